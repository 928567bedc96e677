/* The routes that send a command to one match: start, pause, resume, speed, kick, end and inputs. */
#include <sodium.h>

#include "services/admin/shard_job.h"
#include "summary/show.h"

#define BASE64_MAX sodium_base64_ENCODED_LEN(LOCKSTEP_INPUT_MAX, sodium_base64_VARIANT_ORIGINAL)

typedef struct command_work {
    ls_shard_job job;
    ls_command command;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_name player;
    ls_role role;
    ls_name key;
    uint8_t decoded[LOCKSTEP_INPUT_MAX];
} command_work;

static void read_speed(const ls_fields *body, command_work *work) {
    double thousandths = json_number_value(ls_field(body, "speed")) * LOCKSTEP_SPEED_NORMAL;
    ls_field_require(body, "speed");
    if (thousandths < LOCKSTEP_SPEED_MIN || thousandths > LOCKSTEP_SPEED_MAX) {
        ls_field_refuse(body, "speed", "must be a number from %g to %g",
                        (double)LOCKSTEP_SPEED_MIN / LOCKSTEP_SPEED_NORMAL,
                        (double)LOCKSTEP_SPEED_MAX / LOCKSTEP_SPEED_NORMAL);
        return;
    }
    work->command.speed = ((uint32_t)(2 * thousandths) + 1) / 2;
}

static void read_target(const ls_fields *body, command_work *work) {
    ls_fields_require_one(body, "player", "seat");
    work->command.player = ls_field_name(body, "player", work->player) ? work->player : NULL;
    ls_field_whole(body, "seat", 0, LOCKSTEP_SEATS_MAX - 1, &work->command.seat);
    work->command.role = ls_field_role(body, "role", &work->role) ? &work->role : NULL;
    if (work->command.role && !work->command.player) {
        ls_field_refuse(body, "role", "goes only with \"player\"");
    }
}

static void read_input(const ls_fields *body, command_work *work) {
    ls_bytes *input = &work->command.input;
    ls_bytes encoded;
    ls_fields_require_one(body, "text", "data");
    ls_field_bytes(body, "text", LOCKSTEP_INPUT_MAX, input);
    if (ls_field_bytes(body, "data", BASE64_MAX, &encoded)) {
        input->data = work->decoded;
        if (sodium_base642bin(work->decoded, sizeof work->decoded, (const char *)encoded.data, encoded.size,
                              NULL, &input->size, NULL, sodium_base64_VARIANT_ORIGINAL) != 0) {
            ls_field_refuse(body, "data", "must be base64, with padding, of up to %d bytes",
                            LOCKSTEP_INPUT_MAX);
        }
    }
    work->command.key = ls_field_name(body, "key", work->key) ? work->key : NULL;
}

static void command_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    command_work *work = LS_OWNER(base, command_work, job.base);
    work->job.answer = ls_shard_command(shard, now, &work->command);
}

static void answer_command(ls_request *request) {
    const command_work *work = request->work;
    json_t *json = ls_shard_job_json(&work->job);
    if (work->command.type == LS_COMMAND_INPUT) {
        json = ls_json_with(json, "sequence", json_integer((json_int_t)work->job.answer.sequence));
    }
    ls_answer_json(request, MHD_HTTP_OK, json);
}

void ls_serve_command(ls_request *request) {
    const ls_fields *body = &request->body;
    command_work *work = ls_query_room(request) ? ls_request_work(request, sizeof *work) : NULL;
    if (!work) {
        return;
    }
    work->command = (ls_command){.type = (ls_command_type)request->route->variant, .room = request->subject};
    work->command.match_id = ls_field_match(body, "match", work->match_id) ? work->match_id : NULL;
    work->job.inquiry.match_id = work->command.match_id;
    if (work->command.type == LS_COMMAND_SPEED) {
        read_speed(body, work);
    } else if (work->command.type == LS_COMMAND_KICK) {
        read_target(body, work);
    } else if (work->command.type == LS_COMMAND_INPUT) {
        read_input(body, work);
    }
    ls_shard_job_send(&work->job, request, command_on_shard, answer_command);
}
