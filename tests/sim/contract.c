/* The contract, checked from the outside: only by what clients were told and what crossed the network.
 * The first member to see a frame checks its contents; all others must see the same. */
#include "sim/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An input's label names its record. Multiplying scatters labels over the whole range, old and far ahead. */
#define LABEL_FACTOR UINT32_C(2654435761)
#define LABEL_INVERSE UINT32_C(244002641)

enum seat_state {
    VACANT,
    CONNECTED,
    DISCONNECTED
};

uint32_t sim_label_of(size_t input_index) {
    return (uint32_t)input_index * LABEL_FACTOR;
}

void sim_fill_input(size_t input_index, uint8_t *data, size_t size) {
    uint64_t state = input_index;
    for (size_t i = 0; i < size; i++) {
        data[i] = (uint8_t)seeded_32(&state);
    }
    ls_put_be(data, input_index, ls_min(size, 4));
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = mix(hash, ((const uint8_t *)data)[i]);
    }
    return mix(hash, size);
}

static uint64_t mix_player(uint64_t hash, const lockstep_player *player) {
    hash = mix_bytes(mix(mix(hash, player->seat), player->team), player->name, strlen(player->name));
    return mix_bytes(hash, player->data, player->data_size);
}

/* ---- One seed, one id ---- */

static sim_history *find_history(sim_world *world, const lockstep_match *match, uint64_t start_hash) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->histories, sim_history *); i++) {
        sim_history *known = LS_ITEMS(&world->histories, sim_history *)[i];
        if (memcmp(known->id, match->id, sizeof known->id) == 0) {
            return known;
        }
    }
    const ls_room_settings *settings = ls_settings_find_room(&world->settings, match->room);
    sim_history *history = calloc(1, sizeof *history);
    SIM_CHECK(world, history && ls_buffer_append(&world->histories, &history, sizeof(sim_history *)));
    SIM_CHECK(world,
              settings && match->tick_rate == settings->tick_rate && match->seats == settings->players);
    *history = (sim_history){.seed = match->seed, .start_hash = start_hash, .settings = *settings};
    memcpy(history->id, match->id, sizeof history->id);
    for (uint32_t i = 0; i < match->player_count; i++) {
        history->seat_states[match->players[i].seat] = CONNECTED;
    }
    return history;
}

void sim_check_start(sim_player *player, const lockstep_match *match) {
    uint64_t hash = mix(mix(mix(0, match->seed), match->tick_rate), match->seats);
    for (uint32_t i = 0; i < match->player_count; i++) {
        hash = mix_player(hash, &match->players[i]);
    }
    player->history = find_history(player->world, match, hash);
    SIM_CHECK(player->world, player->history->start_hash == hash);
}

/* ---- Frames ---- */

static uint64_t frame_hash(const lockstep_frame *frame) {
    uint64_t hash = mix(0, frame->event_count);
    for (uint32_t i = 0; i < frame->event_count; i++) {
        const lockstep_frame_event *event = &frame->events[i];
        hash = mix(mix(mix(hash, event->type), event->seat), event->value);
        hash = event->player ? mix_player(hash, event->player) : hash;
    }
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        hash = mix(mix(mix(hash, input->seat), input->sequence), input->client_frame);
        hash = mix_bytes(hash, input->data, input->size);
    }
    return hash;
}

static void check_event(sim_world *world, sim_history *history, uint32_t frame,
                        const lockstep_frame_event *event) {
    SIM_CHECK(world, event->seat < history->settings.players);
    uint8_t *state = &history->seat_states[event->seat];
    switch (event->type) {
    case LOCKSTEP_FRAME_JOINED:
        SIM_CHECK(world,
                  *state == VACANT && history->settings.late_join && event->player->seat == event->seat);
        *state = CONNECTED;
        break;
    case LOCKSTEP_FRAME_DISCONNECTED:
        SIM_CHECK(world, *state == CONNECTED);
        *state = DISCONNECTED;
        break;
    case LOCKSTEP_FRAME_RECONNECTED:
        SIM_CHECK(world, *state == DISCONNECTED);
        *state = CONNECTED;
        break;
    default:
        SIM_CHECK(world, event->type == LOCKSTEP_FRAME_LEFT && *state != VACANT);
        *state = VACANT;
    }
    sim_event noted = {frame, event->type, event->seat};
    SIM_CHECK(world, ls_buffer_append(&history->events, &noted, sizeof noted));
}

static sim_input *record_of(sim_world *world, const lockstep_input *input) {
    size_t index =
        (uint32_t)(world->has_true_labels ? ls_get_be(input->data, 4) : input->client_frame * LABEL_INVERSE);
    SIM_CHECK(world, index < sim_input_count(world));
    return sim_input_at(world, index);
}

static void check_steer(sim_world *world, uint32_t frame, const lockstep_input *input) {
    sim_player *sender = world->players[ls_get_be(input->data, 4)];
    uint64_t set_ns = ls_get_be(input->data + 4, 8);
    SIM_CHECK(world, (int32_t)input->seat == sender->seat && set_ns > sender->steer_applied_ns);
    sender->steer_applied_ns = set_ns;
    sender->steer_frame = frame;
    sender->steers_applied++;
}

/* Exactly once, and in order: a sequence is a count of the seat's inputs, so it must be the one given. */
static void check_input(sim_world *world, const sim_history *history, uint32_t frame,
                        const lockstep_input *input) {
    sim_input *sent = record_of(world, input);
    uint8_t data[LOCKSTEP_INPUT_MAX];
    SIM_CHECK(world, !sent->applied && sent->fate != LOCKSTEP_FATE_NOT_APPLIED);
    SIM_CHECK(world, sent->sequence == input->sequence && sent->player->seat == (int32_t)input->seat);
    SIM_CHECK(world, !sent->player->history || sent->player->history == history);
    sim_fill_input((size_t)(sent - sim_input_at(world, 0)), data, sent->size);
    SIM_CHECK(world, sent->size == input->size && memcmp(data, input->data, input->size) == 0);
    sent->applied = true;
    sent->frame = frame;
}

static void check_contents(sim_world *world, sim_history *history, const lockstep_frame *frame) {
    const ls_room_settings *settings = &history->settings;
    for (uint32_t i = 0; i < frame->event_count; i++) {
        check_event(world, history, frame->number, &frame->events[i]);
    }
    uint64_t count = 0;
    uint64_t size = 0;
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        bool same_seat = i > 0 && input->seat == frame->inputs[i - 1].seat;
        SIM_CHECK(world, i == 0 || input->seat >= frame->inputs[i - 1].seat);
        SIM_CHECK(world, input->seat < settings->players && history->seat_states[input->seat] != VACANT);
        count = same_seat ? count + 1 : 1;
        size = (same_seat ? size : 0) + input->size;
        SIM_CHECK(world, count <= settings->frame_budget_inputs);
        SIM_CHECK(world, count == 1 || size <= settings->frame_budget_size);
        if (input->size == SIM_STEER_SIZE) {
            check_steer(world, frame->number, input);
        } else {
            check_input(world, history, frame->number, input);
        }
    }
}

void sim_check_frame(sim_player *player, const lockstep_frame *frame) {
    sim_world *world = player->world;
    sim_history *history = player->history;
    SIM_CHECK(world, history && frame->number == sim_frames(player));
    uint64_t hash = frame_hash(frame);
    if (frame->number < LS_ITEM_COUNT(&history->frame_hashes, uint64_t)) {
        SIM_CHECK(world, hash == LS_ITEMS(&history->frame_hashes, uint64_t)[frame->number]);
    } else {
        SIM_CHECK(world, !history->ended && ls_buffer_append(&history->frame_hashes, &hash, sizeof hash));
        check_contents(world, history, frame);
    }
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        if ((int32_t)input->seat == player->seat && input->size != SIM_STEER_SIZE &&
            record_of(world, input)->player == player) {
            SIM_CHECK(world, !record_of(world, input)->fate);
            record_of(world, input)->echoed_ns = world->now_ns;
        }
    }
}

void sim_check_end(sim_player *player) {
    SIM_CHECK(player->world, sim_frames(player) == LS_ITEM_COUNT(&player->history->frame_hashes, uint64_t));
    player->history->ended = true;
}

/* ---- Nothing is lost without a word ---- */

void sim_check_fate(sim_player *player, uint64_t sequence, lockstep_fate fate) {
    sim_world *world = player->world;
    /* Fates come in order, so each search goes on from the last. A slot's value has no record. */
    for (; player->fate_cursor < sim_input_count(world); player->fate_cursor++) {
        sim_input *input = sim_input_at(world, player->fate_cursor);
        if (input->player == player && input->sequence >= sequence) {
            if (input->sequence == sequence) {
                SIM_CHECK(world, !input->fate && !input->echoed_ns);
                SIM_CHECK(world, fate != LOCKSTEP_FATE_NOT_APPLIED || !input->applied);
                input->fate = fate;
            }
            return;
        }
    }
}

void sim_check_all_accounted_for(sim_world *world) {
    for (size_t i = 0; i < sim_input_count(world); i++) {
        const sim_input *input = sim_input_at(world, i);
        const sim_player *player = input->player;
        bool is_done = player->closed && player->client && lockstep_client_frames_ready(player->client) == 0;
        SIM_CHECK(world, !is_done || input->echoed_ns || input->fate);
        bool history_is_whole = player->history && player->history->ended;
        SIM_CHECK(world, input->fate != LOCKSTEP_FATE_APPLIED || input->applied || !history_is_whole);
    }
}

/* ---- The wire ---- */

void sim_check_datagram(sim_player *player, bool upward, ls_bytes datagram) {
    SIM_CHECK(player->world, datagram.size >= LS_REFUSAL_SIZE && datagram.size <= LOCKSTEP_DATAGRAM_MAX);
    ls_header header = ls_header_read(datagram.data);
    if (header.type == LS_DATA) {
        /* The number is the nonce. */
        uint64_t packet = (uint64_t)header.connection << 32 | header.packet_number;
        uint64_t *last = &player->last_packet[upward];
        SIM_CHECK(player->world, *last >> 32 != header.connection || packet > *last);
        *last = packet;
    }
}

void sim_history_free(sim_history *history) {
    ls_buffer_free(&history->frame_hashes);
    ls_buffer_free(&history->events);
    free(history);
}

const char *sim_events_text(const sim_player *player) {
    static char text[1024];
    const ls_buffer *events = &player->history->events;
    size_t size = 0;
    text[0] = '\0';
    for (size_t i = 0; i < LS_ITEM_COUNT(events, sim_event) && size < sizeof text; i++) {
        const sim_event *event = &LS_ITEMS(events, sim_event)[i];
        size += (size_t)snprintf(text + size, sizeof text - size, "%s%s:%u", i > 0 ? " " : "",
                                 lockstep_frame_event_name(event->type), event->seat);
    }
    return text;
}
