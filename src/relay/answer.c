#include "relay/answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "relay/cluster/node.h"

ls_answer ls_answer_success(ls_room *room, ls_command_status status) {
    ls_answer answer = {.status = status, .barrier = ls_room_persist(room, LS_JOB_SYNC)};
    memcpy(answer.match_id, room->match->origin.id, sizeof answer.match_id);
    room->ownership.answered_lsn = answer.barrier.lsn;
    ls_room_wake(room);
    if (room->failure) {
        return ls_answer_failure(LS_COMMAND_OUT_OF_MEMORY, "the match is lost: %s", room->failure);
    }
    return answer;
}

bool ls_shard_is_durable(const ls_shard *shard, const ls_answer *answer) {
    const ls_buffer *voided = shard->cluster ? &shard->cluster->void_answers : &(ls_buffer){0};
    for (size_t i = 0; i < LS_ITEM_COUNT(voided, ls_void_answer); i++) {
        const ls_void_answer *each = &LS_ITEMS(voided, ls_void_answer)[i];
        if (answer->barrier.lsn >= each->first_lsn && answer->barrier.lsn <= each->last_lsn &&
            memcmp(each->match_id, answer->match_id, sizeof each->match_id) == 0) {
            return false;
        }
    }
    return ls_wal_has_passed(&shard->wal, answer->barrier);
}

ls_answer ls_answer_failure(ls_command_status status, const char *format, ...) {
    ls_answer answer = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(answer.text, sizeof answer.text, format, arguments);
    va_end(arguments);
    return answer;
}

ls_answer ls_answer_unknown_room(void) {
    return ls_answer_failure(LS_COMMAND_UNKNOWN_ROOM, "no room or pattern of the config fits that name");
}

ls_answer ls_answer_out_of_memory(void) {
    return ls_answer_failure(LS_COMMAND_OUT_OF_MEMORY, "the server is out of memory");
}
