#include "player.h"

#include "command.h"

bool bench_player_open(bench_player *player, const char *address, const lockstep_client_options *options) {
    *player = (bench_player){0};
    lockstep_status status = lockstep_client_create(options, &player->client);
    if (status == LOCKSTEP_OK) {
        status = lockstep_socket_open(player->client, address, &player->socket);
    }
    return status == LOCKSTEP_OK ||
           bench_fail("cannot join \"%s\": %s", options->room, lockstep_status_text(status));
}

void bench_player_close(bench_player *player) {
    lockstep_socket_close(player->socket);
    lockstep_client_destroy(player->client);
}

void bench_player_pump(bench_player *player) {
    lockstep_socket_pump(player->socket);
    for (const lockstep_event *event = NULL; (event = lockstep_client_poll(player->client));) {
        player->joined |= event->type == LOCKSTEP_EVENT_JOINED;
        if (event->type == LOCKSTEP_EVENT_CLOSED) {
            player->closed_for = event->reason;
        }
    }
}

bool bench_player_fail(const bench_player *player) {
    if (player->closed_for) {
        return bench_fail("a player was cut off: %s", lockstep_reason_text(player->closed_for));
    }
    return bench_fail("%s", bench_interrupted ? "interrupted" : "the frames stopped coming");
}
