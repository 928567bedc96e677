#include "client/offline/welcome.h"

#include <errno.h>

void ls_offline_admit(lockstep_client *client, const ls_pb_start *start, ls_role role) {
    static const uint8_t no_key[LS_KEY_SIZE] = {0};
    ls_pb_admitted admitted = LS_PB_INIT(ADMITTED);
    admitted.match_id = start->match_id;
    admitted.role = role;
    admitted.seats = start->seats;
    admitted.tick_rate = start->tick_rate;
    admitted.max_input_size = LOCKSTEP_INPUT_MAX;
    admitted.metadata = start->metadata;
    admitted.ticket_key = ls_pb_bytes(no_key, sizeof no_key);
    ls_client_take_control(client, LS_RECORD(ADMITTED), &admitted.base);
}

void ls_offline_show_seat(lockstep_client *client, ls_pb_player *player, bool ready, uint32_t progress) {
    ls_pb_seat seat = LS_PB_INIT(SEAT);
    seat.player = player;
    seat.ready = ready;
    seat.connected = true;
    seat.progress = progress;
    ls_client_take_control(client, LS_RECORD(SEAT), &seat.base);
}

void ls_offline_deny(lockstep_client *client, ls_request_type type, const char *detail) {
    ls_pb_denial denial = LS_PB_INIT(DENIAL);
    denial.type = type;
    denial.detail = ls_pb_text(detail);
    ls_client_take_control(client, LS_RECORD(DENIAL), &denial.base);
}

lockstep_status ls_offline_opened(lockstep_status status, lockstep_client **client) {
    if (status == LOCKSTEP_OK) {
        ls_client_serve_offline(*client);
        status = (*client)->reason == LOCKSTEP_REASON_OUT_OF_MEMORY ? LOCKSTEP_ERROR_MEMORY : LOCKSTEP_OK;
    }
    if (status != LOCKSTEP_OK) {
        int cause = errno;
        lockstep_client_destroy(*client);
        *client = NULL;
        errno = cause;
    }
    return status;
}
