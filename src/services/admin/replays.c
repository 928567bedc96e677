/* The routes for replays. Their file jobs run one at a time on libuv's thread pool, which leaves its other
 * threads free for downloads. */
#include <string.h>

#include "config/report.h"
#include "services/admin/download.h"
#include "services/admin/shard_job.h"

typedef struct replay_job {
    ls_list node;
    uv_work_t job;
    ls_request *request;
    void (*run)(struct replay_job *work, ls_replay_store *store); /* called on the thread pool */
    ls_replay_search search;
    ls_problem problem;
    json_t *json;
    int descriptor;
    uint64_t size;
} replay_job;

static void run_job(uv_work_t *job) {
    replay_job *work = LS_OWNER(job, replay_job, job);
    ls_replay_store *store = &work->request->admin->replays;
    if (atomic_load(&store->is_closing)) {
        ls_problem_set(&work->problem, LS_FAULT_UNAVAILABLE, "the server is stopping");
    } else {
        work->run(work, store);
    }
}

static void answer_download(const replay_job *work) {
    char disposition[LS_FILE_NAME_SIZE + 32];
    snprintf(disposition, sizeof disposition, "attachment; filename=\"%s" LS_REPLAY_SUFFIX "\"",
             work->request->subject);
    struct MHD_Response *response = ls_download_start(work->request, work->descriptor, work->size);
    if (response) {
        MHD_add_response_header(response, "Content-Disposition", disposition);
    }
    ls_answer_content(work->request, "application/octet-stream", work->size, response);
}

static void start_next(ls_admin *admin);

static void on_job_done(uv_work_t *job, int status) {
    (void)status;
    replay_job *work = LS_OWNER(job, replay_job, job);
    ls_request *request = work->request;
    ls_list_remove(&work->node);
    request->problem = work->problem;
    if (work->problem.fault == LS_FAULT_UNKNOWN_REPLAY && request->admin->forwarder) {
        ls_append(
            request->problem.message, sizeof request->problem.message,
            "; each relay has only its own replays, so ask the one that match.ended names in \"relay\"");
    }
    if (work->json) {
        ls_answer_json(request, MHD_HTTP_OK, work->json);
    } else if (work->problem.fault != LS_FAULT_NONE) {
        ls_answer_problem(request);
    } else {
        answer_download(work);
    }
    start_next(request->admin);
}

static void start_next(ls_admin *admin) {
    if (!ls_list_empty(&admin->fetches)) {
        uv_queue_work(ls_daemon_loop(admin->daemon), &LS_OWNER(admin->fetches.next, replay_job, node)->job,
                      run_job, on_job_done);
    }
}

static void enqueue(ls_request *request, void (*run)(replay_job *work, ls_replay_store *store),
                    ls_replay_search search) {
    replay_job *work =
        request->problem.fault == LS_FAULT_NONE ? ls_request_work(request, sizeof *work) : NULL;
    if (!work) {
        return;
    }
    *work = (replay_job){.request = request, .run = run, .search = search};
    bool is_first = ls_list_empty(&request->admin->fetches);
    ls_list_append(&request->admin->fetches, &work->node);
    if (is_first) {
        start_next(request->admin);
    }
}

static void run_search(replay_job *work, ls_replay_store *store) {
    work->json = ls_replay_store_search(store, &work->search, &work->problem);
}

void ls_serve_replays(ls_request *request) {
    ls_replay_search search = {.limit = ls_query_limit(request), .after = "", .match = "", .text = ""};
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    ls_field_text(&request->query, "after", LS_STEM_SIZE, &search.after);
    ls_field_name(&request->query, "room", search.room);
    ls_field_text(&request->query, "search", LOCKSTEP_NAME_MAX, &search.text);
    if (!ls_label_valid(search.text, strlen(search.text))) {
        ls_field_refuse(&request->query, "search", "must be UTF-8 without control characters");
    }
    if (ls_field_match(&request->query, "match", id)) {
        search.match = json_string_value(ls_field(&request->query, "match"));
    }
    enqueue(request, run_search, search);
}

static void run_description(replay_job *work, ls_replay_store *store) {
    work->json = ls_replay_store_describe(store, work->request->subject, &work->problem);
}

void ls_serve_replay(ls_request *request) {
    enqueue(request, run_description, (ls_replay_search){0});
}

static void run_opening(replay_job *work, ls_replay_store *store) {
    work->descriptor = ls_replay_store_open(store, work->request->subject, &work->size, &work->problem);
}

void ls_serve_download(ls_request *request) {
    enqueue(request, run_opening, (ls_replay_search){0});
}
