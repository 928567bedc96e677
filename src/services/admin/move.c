/* The route that moves a match to another relay. The command only starts the move, so a second job waits
 * for its outcome. */
#include <string.h>

#include "relay/views.h"
#include "services/admin/shard_job.h"
#include "summary/show.h"

typedef struct move_work {
    ls_shard_job job;
    ls_command command;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_worker_request watch;
    ls_inquiry inquiry;
    ls_whereabouts whereabouts;
    uint64_t give_up_ns;
} move_work;

static void answer_moved(const move_work *work, const char *relay) {
    ls_answer_json(work->job.request, MHD_HTTP_OK,
                   ls_json_with(ls_shard_job_json(&work->job), "relay", ls_json_text(relay)));
}

static bool has_match(const ls_shard *shard, const ls_inquiry *inquiry) {
    ls_room_view room;
    return ls_shard_inspect(shard, inquiry->room, &room, NULL, &(size_t){0}) &&
           memcmp(room.match_id, inquiry->match_id, sizeof room.match_id) == 0;
}

/* A shard names the other relay as soon as it has sent the players there, but it keeps the match until that
 * relay has taken it, and takes it back if the players do not arrive. */
static void watch_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    move_work *work = LS_OWNER(base, move_work, watch);
    work->whereabouts = ls_shard_locate(shard, now, &work->inquiry);
    if (work->whereabouts == LS_ELSEWHERE && has_match(shard, &work->inquiry)) {
        work->whereabouts = LS_UNDECIDED;
    }
    base->runs_again = work->whereabouts == LS_UNDECIDED && uv_hrtime() < work->give_up_ns;
}

static void on_watched(ls_worker_request *base) {
    move_work *work = LS_OWNER(base, move_work, watch);
    ls_request *request = work->job.request;
    if (!base->was_cancelled && work->whereabouts == LS_ELSEWHERE) {
        answer_moved(work, work->inquiry.relay.address);
        return;
    }
    if (!base->was_cancelled && work->whereabouts == LS_HERE) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_MOVED,
                       "the match has not left %s: the other relay did not take it, or most players did not "
                       "reach that relay in time",
                       request->admin->relay);
    } else {
        ls_problem_set(&request->problem,
                       base->was_cancelled ? LS_FAULT_UNAVAILABLE : LS_FAULT_CLUSTER_UNAVAILABLE,
                       "the move has begun, but its outcome is unknown; look at the room");
    }
    ls_answer_problem(request);
}

static void move_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    move_work *work = LS_OWNER(base, move_work, job.base);
    work->job.answer = ls_shard_command(shard, now, &work->command);
}

static void watch_move(ls_request *request) {
    move_work *work = request->work;
    if (work->job.answer.status == LS_COMMAND_REPEATED) {
        answer_moved(work, request->admin->relay);
        return;
    }
    work->inquiry = (ls_inquiry){.room = request->subject, .match_id = work->job.answer.match_id};
    work->give_up_ns = uv_hrtime() + LS_SYNC_WAIT_NS;
    work->watch = (ls_worker_request){.run = watch_on_shard, .done = on_watched};
    ls_daemon_request(request->admin->daemon, request->subject, &work->watch);
}

void ls_serve_move(ls_request *request) {
    move_work *work = ls_query_room(request) ? ls_request_work(request, sizeof *work) : NULL;
    if (!work) {
        return;
    }
    work->command = (ls_command){.type = LS_COMMAND_MOVE, .room = request->subject};
    work->command.match_id = ls_field_match(&request->body, "match", work->match_id) ? work->match_id : NULL;
    work->job.inquiry.match_id = work->command.match_id;
    ls_field_text(&request->body, "relay", LS_RELAY_ADDRESS_MAX, &work->command.relay);
    ls_shard_job_send(&work->job, request, move_on_shard, watch_move);
}
