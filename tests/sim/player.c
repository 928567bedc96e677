/* A game around a real client: sends inputs by its habits, and hands all that it sees to the contract. */
#include "sim/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INBOX_MAX 2000 /* datagrams: a socket's buffer */

typedef struct letter {
    size_t size;
    uint8_t data[LOCKSTEP_DATAGRAM_MAX];
} letter;

static uint64_t own_time(const sim_player *player) {
    return player->world->now_ns + player->clock_offset_ns;
}

size_t sim_input_count(const sim_world *world) {
    return LS_ITEM_COUNT(&world->inputs, sim_input);
}

sim_input *sim_input_at(const sim_world *world, size_t index) {
    return &LS_ITEMS(&world->inputs, sim_input)[index];
}

uint32_t sim_frames(const sim_player *player) {
    return (uint32_t)LS_ITEM_COUNT(&player->frame_times, uint64_t);
}

uint64_t sim_frame_time(const sim_player *player, uint32_t frame) {
    SIM_CHECK(player->world, frame < sim_frames(player));
    return LS_ITEMS(&player->frame_times, uint64_t)[frame];
}

const lockstep_stats *sim_stats(const sim_player *player) {
    return lockstep_client_stats(player->client);
}

void sim_wake(sim_player *player) {
    if (player->client && !player->render_ns) {
        ls_timers_move(&player->world->timers, &player->timer, player->frozen_until_ns);
    }
}

void sim_deliver_down(sim_player *player, ls_bytes datagram) {
    if (LS_ITEM_COUNT(&player->inbox, letter) < INBOX_MAX) {
        letter *added = ls_buffer_grow(&player->inbox, sizeof *added);
        SIM_CHECK(player->world, added);
        added->size = datagram.size;
        memcpy(added->data, datagram.data, datagram.size);
    }
    sim_wake(player);
}

lockstep_status sim_send(sim_player *player, uint32_t size) {
    sim_world *world = player->world;
    uint8_t data[LOCKSTEP_INPUT_MAX + 1];
    sim_input input = {.player = player, .size = size + (size == SIM_STEER_SIZE), .sent_ns = world->now_ns};
    size_t index = sim_input_count(world);
    sim_fill_input(index, data, input.size);
    world->in_product = true;
    uint32_t label = world->has_true_labels ? sim_frames(player) : sim_label_of(index);
    lockstep_status status =
        lockstep_client_send_labelled(player->client, label, data, input.size, &input.sequence);
    world->in_product = false;
    player->try_laters += status == LOCKSTEP_TRY_LATER;
    SIM_CHECK(world, status != LOCKSTEP_OK || ls_buffer_append(&world->inputs, &input, sizeof input));
    sim_wake(player);
    return status;
}

static void steer(sim_player *player) {
    uint8_t value[SIM_STEER_SIZE] = {0};
    ls_put_be(value, player->index, 4);
    ls_put_be(value + 4, player->world->now_ns, 8);
    player->world->in_product = true;
    if (lockstep_client_set_latest(player->client, value, sizeof value) == LOCKSTEP_OK) {
        player->steered_ns = player->world->now_ns;
    }
    player->world->in_product = false;
}

static void play(sim_player *player) {
    sim_world *world = player->world;
    uint64_t interval_ns = player->input_interval_ns;
    if (interval_ns && world->now_ns >= player->next_input_ns) {
        sim_send(player, player->input_size);
        player->next_input_ns =
            world->now_ns +
            (player->irregular ? 1 + seeded_below(&world->random, 2 * interval_ns) : interval_ns);
    }
    if (player->steer_interval_ns && world->now_ns >= player->next_steer_ns) {
        steer(player);
        player->next_steer_ns = world->now_ns + player->steer_interval_ns;
    }
}

static void take_event(sim_player *player, const lockstep_event *event) {
    sim_world *world = player->world;
    SIM_CHECK(world, !player->closed);
    switch (event->type) {
    case LOCKSTEP_EVENT_JOINED:
        SIM_CHECK(world, !player->joined);
        player->joined = true;
        player->seat = event->seat;
        break;
    case LOCKSTEP_EVENT_STARTED:
        SIM_CHECK(world, player->joined && !player->history);
        sim_check_start(player, event->match);
        break;
    case LOCKSTEP_EVENT_RECONNECTING:
    case LOCKSTEP_EVENT_RECONNECTED:
        SIM_CHECK(world, player->reconnecting == (event->type == LOCKSTEP_EVENT_RECONNECTED));
        player->reconnecting = !player->reconnecting;
        player->reconnects += player->reconnecting;
        break;
    case LOCKSTEP_EVENT_ENDED:
        player->end_cause = event->end_cause;
        sim_check_end(player);
        break;
    case LOCKSTEP_EVENT_INPUT_FATE:
        sim_check_fate(player, event->sequence, event->fate);
        break;
    case LOCKSTEP_EVENT_CLOSED:
        player->closed = true;
        player->closed_ns = world->now_ns;
        player->reason = event->reason;
        snprintf(player->detail, sizeof player->detail, "%s", event->detail);
        break;
    default:
        break;
    }
}

static const lockstep_frame *next_frame(sim_player *player) {
    player->world->in_product = true;
    const lockstep_frame *frame = player->hoards ? NULL : lockstep_client_next_frame(player->client);
    player->world->in_product = false;
    return frame;
}

static void read_all(sim_player *player) {
    sim_world *world = player->world;
    world->in_product = true;
    for (; player->inbox.size > 0; ls_buffer_consume(&player->inbox, sizeof(letter))) {
        const letter *first = LS_ITEMS(&player->inbox, letter);
        lockstep_client_receive(player->client, own_time(player), first->data, first->size);
    }
    world->in_product = false;
    const lockstep_event *event = NULL;
    do {
        for (const lockstep_frame *frame = NULL; (frame = next_frame(player));) {
            sim_check_frame(player, frame);
            SIM_CHECK(world, ls_buffer_append(&player->frame_times, &world->now_ns, sizeof world->now_ns));
        }
        event = lockstep_client_poll(player->client);
        if (event) {
            take_event(player, event);
        }
    } while (event);
}

static void transmit_all(sim_player *player) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    for (int count = 0;; count++) {
        player->world->in_product = true;
        size_t size = lockstep_client_transmit(player->client, own_time(player), datagram);
        player->world->in_product = false;
        if (size == 0) {
            return;
        }
        SIM_CHECK(player->world, count < 200);
        sim_send_up(player, (ls_bytes){datagram, size});
    }
}

static uint64_t next_wake(const sim_player *player) {
    uint64_t deadline_ns = lockstep_client_deadline(player->client);
    SIM_CHECK(player->world, deadline_ns > own_time(player));
    if (player->render_ns) {
        return player->world->now_ns + player->render_ns;
    }
    uint64_t wake_ns = deadline_ns == LS_NEVER ? LS_NEVER : deadline_ns - player->clock_offset_ns;
    if (!player->closed) {
        wake_ns = ls_min(wake_ns, player->input_interval_ns ? player->next_input_ns : LS_NEVER);
        wake_ns = ls_min(wake_ns, player->steer_interval_ns ? player->next_steer_ns : LS_NEVER);
    }
    return wake_ns;
}

static void run_player(ls_timer *timer) {
    sim_player *player = LS_OWNER(timer, sim_player, timer);
    sim_world *world = player->world;
    if (world->now_ns < player->frozen_until_ns) {
        ls_timers_move(&world->timers, timer, player->frozen_until_ns);
        return;
    }
    read_all(player);
    play(player);
    transmit_all(player);
    read_all(player); /* a time-out closes in transmit */
    ls_timers_move(&world->timers, timer, next_wake(player));
}

lockstep_client_options sim_options(const char *room, const char *name) {
    lockstep_client_options options = lockstep_client_defaults();
    options.room = room;
    options.player = name;
    return options;
}

sim_player *sim_join_with(sim_world *world, lockstep_client_options options) {
    sim_player *player = calloc(1, sizeof *player);
    uint8_t entropy[LOCKSTEP_ENTROPY_SIZE] = {0};
    SIM_CHECK(world, player && world->player_count < SIM_PLAYERS_MAX);
    ls_put_be(entropy, seeded_64(&world->random), 8);
    options.entropy = entropy;
    player->world = world;
    player->index = world->player_count;
    player->input_size = 8;
    player->seat = -1;
    /* Its own clock starts near zero, or far ahead of the server's. */
    player->clock_offset_ns =
        sim_chance(&world->random, 0.5) ? 0 - world->now_ns : seeded_below(&world->random, LS_HOUR);
    world->players[world->player_count++] = player;
    SIM_CHECK(world, lockstep_client_create(&options, &player->client) == LOCKSTEP_OK);
    SIM_CHECK(world, ls_timers_add(&world->timers, &player->timer, run_player));
    lockstep_client_set_ready(player->client, true);
    sim_wake(player);
    return player;
}

sim_player *sim_join(sim_world *world, const char *room, const char *name) {
    return sim_join_with(world, sim_options(room, name));
}

sim_player *sim_watch(sim_world *world, const char *room, const char *name) {
    lockstep_client_options options = sim_options(room, name);
    options.spectate = true;
    return sim_join_with(world, options);
}

void sim_fill(sim_world *world, const ls_room_settings *room, uint64_t delay_ns, sim_player **players) {
    for (uint32_t i = 0; i < room->players; i++) {
        char name[16];
        snprintf(name, sizeof name, "p%u", i);
        players[i] = sim_join(world, room->name, name);
        sim_set_link(players[i], delay_ns, 0);
        SIM_RUN_UNTIL(world, players[i]->joined, 20 * LS_SECOND)
    }
    for (uint32_t i = 0; i < room->players; i++) {
        SIM_RUN_UNTIL(world, players[i]->history, 20 * LS_SECOND)
    }
}

void sim_set_link(sim_player *player, uint64_t delay_ns, double loss) {
    player->up.delay_ns = player->down.delay_ns = delay_ns;
    player->up.loss = player->down.loss = loss;
}

void sim_set_down(sim_player *player, bool down) {
    player->up.down = player->down.down = down;
}

void sim_drain(sim_player *player, uint64_t limit_ns) {
    player->input_interval_ns = player->steer_interval_ns = 0;
    SIM_RUN_UNTIL(player->world, sim_stats(player)->inputs_waiting == 0, limit_ns)
}

void sim_kill(sim_player *player) {
    lockstep_client_destroy(player->client);
    player->client = NULL;
    ls_timers_remove(&player->world->timers, &player->timer);
}

void sim_player_free(sim_player *player) {
    ls_buffer_free(&player->inbox);
    ls_buffer_free(&player->frame_times);
    free(player);
}
