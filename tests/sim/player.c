/* A process around a real client: sends inputs by its habits, and hands all that it sees to the contract and
 * to its game. */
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

uint64_t sim_longest_gap(const sim_player *player, uint32_t first) {
    uint64_t longest_ns = 0;
    for (uint32_t frame = first + 1; frame < sim_frames(player); frame++) {
        longest_ns = ls_max(longest_ns, sim_frame_time(player, frame) - sim_frame_time(player, frame - 1));
    }
    return longest_ns;
}

void sim_jump(sim_player *player, uint32_t next_frame) {
    sim_world *world = player->world;
    const uint64_t never_ns = 0;
    while (sim_frames(player) < next_frame) {
        SIM_CHECK(world, ls_buffer_append(&player->frame_times, &never_ns, sizeof never_ns));
    }
    player->frame_times.size = next_frame * sizeof never_ns;
    /* Its own inputs in the frames skipped are in the snapshot. */
    for (size_t i = 0; i < sim_input_count(world); i++) {
        sim_input *input = sim_input_at(world, i);
        if (input->player == player && input->applied && input->frame < next_frame && !input->echoed_ns) {
            input->echoed_ns = world->now_ns;
        }
    }
}

bool sim_is_spectator(const sim_player *player) {
    return player->seat < 0 && !player->is_referee;
}

uint32_t sim_voice_of(const sim_player *player) {
    return player->is_referee ? LOCKSTEP_SEAT_REFEREE : (uint32_t)player->seat;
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
    if (player->gets_no_relay_key && datagram.size > LS_COOKIE_DATAGRAM_MIN &&
        datagram.data[1] == LS_COOKIE) {
        datagram.size = LS_COOKIE_DATAGRAM_MIN;
    }
    sim_note_cookie(player, datagram);
    if (LS_ITEM_COUNT(&player->inbox, letter) < INBOX_MAX) {
        letter *added = ls_buffer_grow(&player->inbox, sizeof *added);
        SIM_CHECK(player->world, added);
        added->size = datagram.size;
        memcpy(added->data, datagram.data, datagram.size);
    }
    sim_wake(player);
}

lockstep_status sim_send_input(sim_player *player, sim_input input, uint32_t label, const uint8_t *data) {
    sim_world *world = player->world;
    input.player = player;
    input.sent_ns = world->now_ns;
    if (player->history) { /* the frames that half a second surely holds, at the lowest speed */
        uint64_t frames =
            player->history->settings.tick_rate * LOCKSTEP_SPEED_MIN / LOCKSTEP_SPEED_NORMAL / 2;
        input.earliest = (uint32_t)ls_min(input.aim, sim_frames(player) + ls_excess(frames, 1));
    }
    world->in_product = true;
    lockstep_status status = (input.aim ? lockstep_client_send_at : lockstep_client_send_labelled)(
        player->client, label, data, input.size, &input.sequence);
    world->in_product = false;
    SIM_CHECK(world, status != LOCKSTEP_OK || ls_buffer_append(&world->inputs, &input, sizeof input));
    sim_wake(player);
    return status;
}

lockstep_status sim_send_at(sim_player *player, uint32_t aim, uint32_t size) {
    sim_world *world = player->world;
    uint8_t data[LOCKSTEP_INPUT_MAX + 1];
    size = world->has_true_labels ? (uint32_t)ls_max(size, 4) : size;
    size = size == SIM_STEER_SIZE || size == SIM_TICK_SIZE ? SIM_TICK_SIZE + 1 : size;
    size_t index = sim_input_count(world);
    sim_fill_input(index, data, size);
    uint32_t label = aim ? aim : world->has_true_labels ? sim_frames(player) : sim_label_of(index);
    return sim_send_input(player, (sim_input){.size = size, .aim = aim}, label, data);
}

lockstep_status sim_send(sim_player *player, uint32_t size) {
    return player->world->play ? sim_send_play(player) : sim_send_at(player, 0, size);
}

static lockstep_status woken(sim_player *player, lockstep_status status) {
    sim_wake(player);
    return status;
}

lockstep_status sim_pause(sim_player *player) {
    return woken(player, lockstep_client_pause(player->client));
}

lockstep_status sim_resume(sim_player *player) {
    return woken(player, lockstep_client_resume(player->client));
}

lockstep_status sim_set_speed(sim_player *player, uint32_t thousandths) {
    return woken(player, lockstep_client_set_speed(player->client, thousandths));
}

lockstep_status sim_kick(sim_player *player, uint32_t seat) {
    return woken(player, lockstep_client_kick(player->client, seat));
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
    sim_ticks_pace(player);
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
    if (event->type != LOCKSTEP_EVENT_ROSTER && event->type != LOCKSTEP_EVENT_INPUT_FATE) {
        sim_trace(world, "player %u in seat %d at frame %u: event %d, %s %s", player->index, event->seat,
                  sim_frames(player), (int)event->type, lockstep_reason_name(event->reason), event->detail);
    }
    switch (event->type) {
    case LOCKSTEP_EVENT_JOINED:
        SIM_CHECK(world,
                  !player->joined ||
                      (player->searches && player->search_kind == LOCKSTEP_SEARCH_QUICK && !player->history));
        player->moves += player->joined;
        if (player->searches) {
            player->room[0] = '\0';
        }
        player->joined = true;
        player->seat = event->seat;
        SIM_CHECK(world, lockstep_client_ticket(player->client, player->ticket) == LOCKSTEP_OK);
        break;
    case LOCKSTEP_EVENT_LOBBY:
        sim_check_lobby(player);
        break;
    case LOCKSTEP_EVENT_STARTED:
        SIM_CHECK(world, player->joined && !player->history);
        sim_check_start(player, event->match);
        player->match = event->match;
        ls_label_copy(player->room, event->match->room);
        break;
    case LOCKSTEP_EVENT_RECONNECTING:
    case LOCKSTEP_EVENT_RECONNECTED:
        SIM_CHECK(world, player->reconnecting == (event->type == LOCKSTEP_EVENT_RECONNECTED));
        player->reconnecting = !player->reconnecting;
        player->reconnects += player->reconnecting;
        break;
    case LOCKSTEP_EVENT_ENDED:
        player->end_cause = event->end->cause;
        player->end = event->end;
        sim_check_end(player, event->end);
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
        sim_game_take_event(player, event);
    }
}

static const lockstep_frame *next_frame(sim_player *player) {
    player->world->in_product = true;
    const lockstep_frame *frame = player->hoards ? NULL : lockstep_client_next_frame(player->client);
    player->world->in_product = false;
    return frame;
}

void sim_take_frame(sim_player *player, const lockstep_frame *frame) {
    sim_world *world = player->world;
    sim_check_frame(player, frame);
    SIM_CHECK(world, ls_buffer_append(&player->frame_times, &world->now_ns, sizeof world->now_ns));
    sim_game_run(player, frame, sim_seen_at(player->history, frame->number)->hash);
}

static void receive_all(sim_player *player) {
    sim_world *world = player->world;
    world->in_product = true;
    for (; player->inbox.size > 0; ls_buffer_consume(&player->inbox, sizeof(letter))) {
        const letter *first = LS_ITEMS(&player->inbox, letter);
        lockstep_client_receive(player->client, own_time(player), first->data, first->size);
    }
    world->in_product = false;
}

static void read_all(sim_player *player) {
    sim_world *world = player->world;
    const lockstep_event *event = NULL;
    receive_all(player);
    if (sim_has_dead_frames(world)) {
        while ((event = lockstep_client_poll(player->client))) {
            player->closed |= event->type == LOCKSTEP_EVENT_CLOSED;
            player->reason = event->reason;
        }
        return;
    }
    do {
        bool is_predicted = sim_ticks_predict(player);
        for (const lockstep_frame *frame = NULL; !is_predicted && (frame = next_frame(player));) {
            sim_take_frame(player, frame);
        }
        world->in_product = true;
        event = lockstep_client_poll(player->client);
        world->in_product = false;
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
    uint64_t deadline_ns = lockstep_client_deadline_ns(player->client);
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
    if (player->ticks.timing != SIM_UNTIMED) { /* such a game pumps first, which tells its client the time */
        receive_all(player);
        transmit_all(player);
    }
    read_all(player);
    play(player);
    transmit_all(player);
    read_all(player); /* a time-out closes in transmit */
    transmit_all(player);
    ls_timers_move(&world->timers, timer, next_wake(player));
}

void sim_player_start(sim_player *player) {
    SIM_CHECK(player->world, ls_timers_add(&player->world->timers, &player->timer, run_player));
    sim_wake(player);
}

void sim_set_link(sim_player *player, uint64_t delay_ns, double loss) {
    player->up.delay_ns = player->down.delay_ns = delay_ns;
    player->up.loss = player->down.loss = loss;
}

void sim_set_down(sim_player *player, bool down) {
    player->up.down = player->down.down = down;
}

void sim_set_path(sim_player *player, lockstep_path_kind path) {
    player->websocket = path == LOCKSTEP_PATH_RELIABLE ? ++player->world->websockets : 0;
    player->last_arrival_ns[false] = player->last_arrival_ns[true] = 0;
    lockstep_client_set_path(player->client, own_time(player), path);
    sim_wake(player);
}

void sim_drain(sim_player *player, uint64_t limit_ns) {
    player->input_interval_ns = player->steer_interval_ns = 0;
    player->ticks.timing = SIM_UNTIMED;
    SIM_RUN_UNTIL(player->world, sim_stats(player)->inputs_waiting == 0, limit_ns)
}

void sim_kill(sim_player *player) {
    sim_ticks_stop_predictor(player);
    lockstep_client_destroy(player->client);
    player->end = NULL;
    player->client = NULL;
    ls_timers_remove(&player->world->timers, &player->timer);
}

void sim_player_free(sim_player *player) {
    sim_game_free(&player->game);
    ls_buffer_free(&player->ticks.sent);
    ls_buffer_free(&player->nonces);
    ls_buffer_free(&player->inbox);
    ls_buffer_free(&player->frame_times);
    free(player);
}
