/* The contract on starts, frames, inputs and datagrams. */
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

uint64_t sim_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t sim_mix_bytes(uint64_t hash, const void *data, size_t size) {
    const uint8_t *bytes = data;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = sim_mix(hash, word);
    }
    for (; at < size; at++) {
        hash = sim_mix(hash, bytes[at]);
    }
    return sim_mix(hash, size);
}

static uint64_t mix_player(uint64_t hash, const lockstep_player *player) {
    hash =
        sim_mix_bytes(sim_mix(sim_mix(hash, player->seat), player->team), player->name, strlen(player->name));
    hash = sim_mix_bytes(hash, player->choice, player->choice_size);
    return sim_mix_bytes(hash, player->data, player->data_size);
}

/* ---- One seed, one id ---- */

static sim_history *find_history(sim_world *world, const lockstep_match *match, uint64_t start_hash) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->histories, sim_history *); i++) {
        sim_history *known = LS_ITEMS(&world->histories, sim_history *)[i];
        if (memcmp(known->id, match->id, sizeof known->id) == 0) {
            return known;
        }
    }
    const sim_ledger *ledger = sim_ledger_of(world, match->id);
    SIM_CHECK(world, ledger);
    const ls_room_settings *settings = &ledger->settings;
    sim_history *history = calloc(1, sizeof *history);
    SIM_CHECK(world, history && ls_buffer_append(&world->histories, &history, sizeof(sim_history *)));
    SIM_CHECK(world, match->tick_rate == settings->tick_rate && match->seats == settings->players);
    *history =
        (sim_history){.seed = match->seed, .start_hash = start_hash, .settings = *settings, .ledger = ledger};
    memcpy(history->id, match->id, sizeof history->id);
    history->speed = LOCKSTEP_SPEED_NORMAL;
    history->connected = match->player_count;
    history->recording = settings->record && !world->cluster ? sim_recording_of(world, match->id) : NULL;
    size_t expected = ledger->roster.size ? LS_ITEM_COUNT(&ledger->roster, ls_reservation) : match->seats;
    size_t fewest = settings->min_players ? ls_min(settings->min_players, expected) : expected;
    bool has_queue = settings->queue[0]; /* whose hosts start early */
    SIM_CHECK(world, match->player_count >= (ledger->done[LS_COMMAND_START] || has_queue ? 1 : fewest));
    SIM_CHECK(world, match->player_count + match->empty_seat_count == match->seats);
    SIM_CHECK(world, !settings->seed.fixed || match->seed == settings->seed.value);
    SIM_CHECK(world, match->hash_interval == settings->hash_interval);
    SIM_CHECK(world, strcmp(match->metadata, settings->metadata) == 0 ||
                         (has_queue && strcmp(match->metadata, SIM_HOST_METADATA) == 0));
    sim_check_teams(world, settings, match);
    for (uint32_t i = 0; i < match->player_count; i++) {
        history->seat_states[match->players[i].seat] = CONNECTED;
        sim_check_roster(world, ledger, &match->players[i]);
    }
    for (uint32_t i = 0; i < match->empty_seat_count; i++) {
        SIM_CHECK(world, history->seat_states[match->empty_seats[i]] == VACANT);
    }
    return history;
}

void sim_check_start(sim_player *player, const lockstep_match *match) {
    uint64_t hash = sim_mix(sim_mix(sim_mix(0, match->seed), match->tick_rate), match->seats);
    hash = sim_mix_bytes(sim_mix(hash, match->hash_interval), match->metadata, strlen(match->metadata));
    hash = sim_mix_bytes(hash, match->attributes, strlen(match->attributes));
    for (uint32_t i = 0; i < match->player_count; i++) {
        hash = mix_player(hash, &match->players[i]);
    }
    player->history = find_history(player->world, match, hash);
    SIM_CHECK(player->world, player->history->start_hash == hash);
}

/* ---- Frames ---- */

uint32_t sim_seen_count(const sim_history *history) {
    return (uint32_t)LS_ITEM_COUNT(&history->frames, sim_seen);
}

const sim_seen *sim_seen_at(const sim_history *history, uint32_t frame) {
    return &LS_ITEMS(&history->frames, sim_seen)[frame];
}

uint64_t sim_frame_hash(const lockstep_frame *frame) {
    uint64_t hash = sim_mix(0, frame->event_count);
    for (uint32_t i = 0; i < frame->event_count; i++) {
        const lockstep_frame_event *event = &frame->events[i];
        hash = sim_mix(sim_mix(sim_mix(hash, event->type), event->seat), event->value);
        hash = event->player ? mix_player(hash, event->player) : hash;
    }
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        hash = sim_mix(sim_mix(sim_mix(hash, input->seat), input->sequence), input->client_frame);
        hash = sim_mix_bytes(hash, input->data, input->size);
    }
    return hash;
}

static void check_seat_event(sim_world *world, sim_history *history, const lockstep_frame_event *event) {
    SIM_CHECK(world, event->seat < history->settings.players);
    uint8_t *state = &history->seat_states[event->seat];
    history->connected -= *state == CONNECTED;
    switch (event->type) {
    case LOCKSTEP_FRAME_JOINED:
        SIM_CHECK(world,
                  *state == VACANT && history->settings.late_join && event->player->seat == event->seat);
        *state = CONNECTED;
        history->pauses_used[event->seat] = 0;
        sim_check_roster(world, history->ledger, event->player);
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
        SIM_CHECK(world, event->type == LOCKSTEP_FRAME_LEFT || event->type == LOCKSTEP_FRAME_KICKED);
        SIM_CHECK(world, *state != VACANT);
        *state = VACANT;
    }
    history->connected += *state == CONNECTED;
}

static void check_pace_event(sim_world *world, sim_history *history, const lockstep_frame_event *event) {
    const ls_room_settings *settings = &history->settings;
    bool by_player = event->seat < settings->players;
    bool by_server = event->seat == LOCKSTEP_SEAT_SERVER;
    SIM_CHECK(world, by_player || by_server || event->seat == LOCKSTEP_SEAT_REFEREE);
    if (event->type == LOCKSTEP_FRAME_PAUSED) {
        SIM_CHECK(world, !history->paused && (!by_server || history->ledger->done[LS_COMMAND_PAUSE]));
        SIM_CHECK(world, !by_player || history->pauses_used[event->seat]++ < settings->pauses);
        history->paused = true;
        history->paused_by = event->seat;
    } else if (event->type == LOCKSTEP_FRAME_RESUMED) {
        SIM_CHECK(world, history->paused && (!by_player || event->seat == history->paused_by));
        SIM_CHECK(world, by_server || history->paused_by != LOCKSTEP_SEAT_SERVER);
        history->paused = false;
    } else {
        SIM_CHECK(world, by_server
                             ? history->ledger->done[LS_COMMAND_SPEED] > 0
                             : event->value >= settings->min_speed && event->value <= settings->max_speed);
        history->speed = event->value;
    }
}

static void check_event(sim_world *world, sim_history *history, uint32_t frame,
                        const lockstep_frame_event *event) {
    bool is_of_pace = event->type >= LOCKSTEP_FRAME_PAUSED && event->type <= LOCKSTEP_FRAME_SPEED;
    (is_of_pace ? check_pace_event : check_seat_event)(world, history, event);
    sim_event noted = {frame, event->type, event->seat};
    SIM_CHECK(world, ls_buffer_append(&history->events, &noted, sizeof noted));
}

/* A player's ticks have rising labels. */
static sim_input *record_of_tick(sim_world *world, const lockstep_input *input) {
    const ls_buffer *sent = &world->players[ls_get_be(input->data, 4)]->ticks.sent;
    size_t low = 0;
    for (size_t high = LS_ITEM_COUNT(sent, size_t); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(sim_input_at(world, LS_ITEMS(sent, size_t)[middle])->aim <= input->client_frame ? &low : &high) =
            middle;
    }
    sim_input *record = sim_input_at(world, LS_ITEMS(sent, size_t)[low]);
    SIM_CHECK(world, record->aim == input->client_frame && record->value == ls_get_be(input->data + 4, 4));
    return record;
}

static sim_input *record_of(sim_world *world, const lockstep_input *input) {
    if (world->play) {
        const ls_buffer *sent = &world->players[input->seat]->ticks.sent;
        SIM_CHECK(world, input->sequence <= LS_ITEM_COUNT(sent, size_t));
        return sim_input_at(world, LS_ITEMS(sent, size_t)[input->sequence - 1]);
    }
    if (input->size == SIM_TICK_SIZE) {
        return record_of_tick(world, input);
    }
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
    bool is_applied_once = !sent->applied;
    bool is_none_missing = sent->sequence <= input->sequence;
    SIM_CHECK(world, is_applied_once);
    SIM_CHECK(world, is_none_missing);
    SIM_CHECK(world, sent->fate != LOCKSTEP_FATE_NOT_APPLIED);
    bool may_have_moved = sent->player->searches && !sent->player->history; /* and not know it yet */
    SIM_CHECK(world, sent->sequence == input->sequence);
    SIM_CHECK(world, may_have_moved || sent->player->seat == (int32_t)input->seat);
    SIM_CHECK(world, !sent->player->history || sent->player->history == history);
    sim_fill_input((size_t)(sent - sim_input_at(world, 0)), data, sent->size);
    if (world->play) {
        memcpy(data, (uint32_t[2]){sent->value, 0}, 2 * sizeof(uint32_t));
    }
    SIM_CHECK(world, sent->size == input->size);
    SIM_CHECK(world, sent->size == SIM_TICK_SIZE || memcmp(data, input->data, input->size) == 0);
    bool was_held_for_its_frame = frame >= sent->earliest || world->has_lacked_memory;
    SIM_CHECK(world, was_held_for_its_frame);
    sent->applied = true;
    sent->frame = frame;
}

/* Before the rest, to which an input that was overtaken would seem lost. */
static void check_order(sim_world *world, const lockstep_frame *frame) {
    const sim_input *last = NULL;
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        if (input->seat != LOCKSTEP_SEAT_SERVER && input->size != SIM_STEER_SIZE) {
            const sim_input *sent = record_of(world, input);
            bool is_in_order = !last || last->player != sent->player || last->sequence <= sent->sequence;
            SIM_CHECK(world, is_in_order);
            last = sent;
        }
    }
}

static void check_inputs(sim_world *world, sim_history *history, const lockstep_frame *frame,
                         sim_seen *seen) {
    const ls_room_settings *settings = &history->settings;
    uint64_t count = 0;
    uint64_t size = 0;
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        bool same_seat = i > 0 && input->seat == frame->inputs[i - 1].seat;
        SIM_CHECK(world, i == 0 || input->seat >= frame->inputs[i - 1].seat);
        count = same_seat ? count + 1 : 1;
        size = (same_seat ? size : 0) + input->size;
        bool is_within_budget =
            count <= settings->frame_budget_inputs && (count == 1 || size <= settings->frame_budget_size);
        if (input->seat == LOCKSTEP_SEAT_SERVER) {
            sim_check_server_input(world, history, input);
            history->had_last_frame |= !is_within_budget;
            continue;
        }
        SIM_CHECK(world, input->seat < settings->players && history->seat_states[input->seat] != VACANT);

        if (input->size == SIM_STEER_SIZE) {
            check_steer(world, frame->number, input);
            seen->floor_ns = ls_max(seen->floor_ns, ls_get_be(input->data + 4, 8));
        } else {
            check_input(world, history, frame->number, input);
            seen->floor_ns = ls_max(seen->floor_ns, record_of(world, input)->sent_ns);
        }
        SIM_CHECK(world, is_within_budget);
        /* From any frame on, a seat gets its budget for each frame and one input of the largest size. */
        uint64_t earned = frame->number * settings->frame_budget_size;
        uint64_t *spent = &history->bytes_spent[input->seat];
        *spent = ls_max(*spent, earned) + input->size;
        SIM_CHECK(world, *spent <= earned + ls_max(settings->max_input_size, settings->frame_budget_size));
    }
}

static void check_events(sim_world *world, sim_history *history, const lockstep_frame *frame,
                         sim_seen *seen) {
    bool awaits_resume = history->paused;
    seen->fewest_connected = (uint8_t)history->connected;
    for (uint32_t i = 0; i < frame->event_count; i++) {
        check_event(world, history, frame->number, &frame->events[i]);
        awaits_resume &= frame->events[i].type != LOCKSTEP_FRAME_RESUMED;
        seen->fewest_connected = (uint8_t)ls_min(seen->fewest_connected, history->connected);
    }
    SIM_CHECK(world, !awaits_resume);
    seen->paused = history->paused;
    seen->speed = history->speed;
}

static void check_new_frame(sim_world *world, sim_history *history, const lockstep_frame *frame) {
    const sim_recording *recording = history->recording;
    sim_seen seen = frame->number > 0 ? *sim_seen_at(history, frame->number - 1) : (sim_seen){0};
    SIM_CHECK(world,
              !sim_is_whole(history) && !history->had_last_frame && frame->number == sim_seen_count(history));
    seen.hash = sim_frame_hash(frame);
    seen.state = sim_mix(seen.state, seen.hash);
    if (recording && sim_recording_is_whole(recording)) {
        /* The kernel holds a frame before anyone is sent it, unless the relay knows the disk to be behind. */
        bool is_written = frame->number < recording->frames;
        bool is_on_disk = is_written || (world->relay && sim_counters(world).exposed_size > 0);
        SIM_CHECK(world, is_on_disk);
        if (is_written) {
            seen.floor_ns =
                ls_max(seen.floor_ns, LS_ITEMS(&recording->frame_floors, uint64_t)[frame->number]);
        }
    }
    check_events(world, history, frame, &seen);
    check_order(world, frame);
    check_inputs(world, history, frame, &seen);
    SIM_CHECK(world, ls_buffer_append(&history->frames, &seen, sizeof seen));
}

void sim_check_delay(const sim_player *player, uint32_t frame) {
    const sim_world *world = player->world;
    const sim_history *history = player->history;
    uint64_t floor_ns = ls_max(sim_seen_at(history, frame)->floor_ns, world->start_ns);
    SIM_CHECK(world, !sim_is_spectator(player) || world->now_ns + world->misdated_ns >=
                                                      floor_ns + history->settings.spectator_delay_ns);
}

void sim_check_frame(sim_player *player, const lockstep_frame *frame) {
    sim_world *world = player->world;
    sim_history *history = player->history;
    SIM_CHECK(world, history && frame->number == sim_frames(player));
    if (frame->number < sim_seen_count(history)) {
        SIM_CHECK(world, sim_frame_hash(frame) == sim_seen_at(history, frame->number)->hash);
    } else {
        check_new_frame(world, history, frame);
    }
    uint32_t interval = history->settings.hash_interval;
    SIM_CHECK(world, frame->hash_due == (interval > 0 && frame->number % interval == 0));
    SIM_CHECK(world, frame->speed == sim_seen_at(history, frame->number)->speed);
    sim_check_delay(player, frame->number);
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        if ((int32_t)input->seat == player->seat && input->size != SIM_STEER_SIZE &&
            record_of(world, input)->player == player && !record_of(world, input)->echoed_ns) {
            SIM_CHECK(world, !record_of(world, input)->fate);
            record_of(world, input)->echoed_ns = world->now_ns;
        }
    }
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
        bool history_is_whole = player->history && sim_is_whole(player->history);
        SIM_CHECK(world, input->fate != LOCKSTEP_FATE_APPLIED || input->applied || !history_is_whole);
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->histories, sim_history *); i++) {
        const sim_history *history = LS_ITEMS(&world->histories, sim_history *)[i];
        bool seals_all = sim_is_whole(history) && history->ledger->cause != LOCKSTEP_END_INTERRUPTED;
        SIM_CHECK(world, !seals_all || history->server_inputs >= history->ledger->inputs_known);
        sim_check_verdicts(world, history);
        sim_check_replay(world, history);
    }
}

/* ---- The wire ---- */

/* The last packet number each way, under one handshake. */
typedef struct nonces {
    uint32_t connection;
    uint32_t last[2];
} nonces;

static nonces *nonces_of(sim_player *player, uint32_t connection) {
    for (size_t i = LS_ITEM_COUNT(&player->nonces, nonces); i-- > 0;) {
        if (LS_ITEMS(&player->nonces, nonces)[i].connection == connection) {
            return &LS_ITEMS(&player->nonces, nonces)[i];
        }
    }
    nonces *added = ls_buffer_grow(&player->nonces, sizeof *added);
    SIM_CHECK(player->world, added);
    *added = (nonces){.connection = connection};
    return added;
}

void sim_check_datagram(sim_player *player, bool upward, ls_bytes datagram) {
    SIM_CHECK(player->world, datagram.size >= LS_REFUSAL_SIZE && datagram.size <= LOCKSTEP_DATAGRAM_MAX);
    ls_header header = ls_header_read(datagram.data);
    /* The server's DATA names the players, and not every run encrypts it. */
    if (upward || header.type != LS_DATA) {
        sim_check_privacy(player, datagram);
    }
    if (header.type == LS_DATA) {
        uint32_t *last = &nonces_of(player, header.connection)->last[upward];
        SIM_CHECK(player->world, header.packet_number > *last);
        *last = header.packet_number;
        player->last_packet[upward] = (uint64_t)header.connection << 32 | header.packet_number;
    }
}

void sim_history_free(sim_history *history) {
    ls_buffer_free(&history->frames);
    ls_buffer_free(&history->desyncs);
    ls_buffer_free(&history->wrong_votes);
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
