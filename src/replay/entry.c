#include "replay/entry.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "wire/frame.h"

static bool is_label(const char *text) {
    return ls_label_valid(text, strlen(text));
}

/* A seat that can report a hash or a result. */
static bool is_voter(const ls_story *story, uint32_t seat) {
    return seat < story->seats || seat == LOCKSTEP_SEAT_REFEREE;
}

static bool are_voters(const ls_story *story, ProtobufCBinaryData seats) {
    bool all = seats.len <= LOCKSTEP_SEATS_MAX + 1;
    for (size_t i = 0; all && i < seats.len; i++) {
        all = is_voter(story, seats.data[i]);
    }
    return all;
}

static const char *check_start(const ls_pb_start *start, ls_story *story) {
    if (start->match_id.len != LOCKSTEP_MATCH_ID_SIZE || start->tick_rate < 1 ||
        start->tick_rate > LOCKSTEP_TICK_RATE_MAX || start->seats < 1 || start->seats > LOCKSTEP_SEATS_MAX) {
        return "the start has an impossible id, tick rate or count of seats";
    }
    if (!is_label(start->room) || !is_label(start->game_version) ||
        strlen(start->metadata) > LOCKSTEP_METADATA_MAX) {
        return "the start has an impossible room, game version or metadata";
    }
    for (size_t i = 0; i < start->n_players; i++) {
        const ls_pb_player *player = start->players[i];
        if (!ls_player_valid(player) || player->seat >= start->seats ||
            (i > 0 && player->seat <= start->players[i - 1]->seat)) {
            return "the start has an impossible player";
        }
    }
    story->seats = start->seats;
    return NULL;
}

static bool event_valid(const ls_pb_event *event, const ls_story *story) {
    uint32_t type = (uint32_t)event->type;
    bool is_of_player = type >= LOCKSTEP_FRAME_JOINED && type <= LOCKSTEP_FRAME_KICKED;
    if (type == LOCKSTEP_FRAME_SPEED &&
        (event->value < LOCKSTEP_SPEED_MIN || event->value > LOCKSTEP_SPEED_MAX)) {
        return false;
    }
    const ls_pb_player *player = event->player;
    if (player ? !ls_player_valid(player) || player->seat != event->seat : type == LOCKSTEP_FRAME_JOINED) {
        return false;
    }
    return event->seat < story->seats ||
           (!is_of_player && (event->seat == LOCKSTEP_SEAT_REFEREE || event->seat == LOCKSTEP_SEAT_SERVER));
}

static const char *check_frame(const ls_pb_frame *frame, ls_story *story) {
    const uint8_t *seats = frame->seats.data;
    uint64_t data_size = 0;
    if (frame->n_sizes != frame->seats.len || frame->n_lags != frame->seats.len) {
        return "a frame's columns differ in length";
    }
    for (size_t i = 0; i < frame->n_sizes; i++) {
        bool exists = seats[i] < story->seats || seats[i] == LOCKSTEP_SEAT_SERVER;
        if (!exists || (i > 0 && seats[i] < seats[i - 1]) || frame->sizes[i] > LOCKSTEP_INPUT_MAX) {
            return "a frame has an input that is too large, out of order or from no seat";
        }
        data_size += frame->sizes[i];
    }
    if (data_size != frame->data.len) {
        return "a frame's sizes do not add up to its data";
    }
    for (size_t i = 0; i < frame->n_events; i++) {
        if (!event_valid(frame->events[i], story)) {
            return "a frame has an impossible event";
        }
    }
    return ++story->frames == UINT32_MAX ? "there are too many frames" : NULL;
}

static const char *check_desync(const ls_pb_desync *desync, const ls_story *story) {
    bool valid = desync->frame < story->frames && desync->seats.len <= story->seats;
    for (size_t i = 0; valid && i < desync->seats.len; i++) {
        valid = desync->seats.data[i] < story->seats;
    }
    return valid ? NULL : "a desync names a frame or a seat that does not exist";
}

static const char *check_end(const ls_pb_end *end, ls_story *story) {
    bool valid = end->n_reports <= story->seats + 1 && end->result.len <= LOCKSTEP_RESULT_MAX;
    for (size_t i = 0; valid && i < end->n_reports; i++) {
        valid = is_voter(story, end->reports[i]->seat) && end->reports[i]->data.len <= LOCKSTEP_RESULT_MAX;
    }
    if (!valid) {
        return "the end has an impossible result";
    }
    story->ended = end->frames == story->frames;
    return story->ended ? NULL : "the end's count of frames is not the file's";
}

static const char *check_hashes(const ls_pb_hashes *hashes, const ls_story *story) {
    bool valid = hashes->frame < story->frames && hashes->n_hashes == hashes->seats.len &&
                 are_voters(story, hashes->seats);
    return valid ? NULL : "hashes name a frame or a seat that does not exist";
}

static const char *check_message(const ls_entry *entry, ls_story *story) {
    switch (entry->kind) {
    case LS_RECORD(START):
        return check_start(entry->start, story);
    case LS_RECORD(FRAME):
        return check_frame(entry->frame, story);
    case LS_RECORD(DESYNC):
        return check_desync(entry->desync, story);
    case LS_RECORD(END):
        return check_end(entry->end, story);
    case LS_NOTE_KIND(HASHES):
        return check_hashes(entry->hashes, story);
    case LS_NOTE_KIND(ATTENDANCE):
        return is_voter(story, entry->attendance->seat) ? NULL
                                                        : "attendance names a seat that does not exist";
    default:
        return NULL;
    }
}

static const ProtobufCMessageDescriptor *type_of(uint32_t kind) {
    static const ProtobufCMessageDescriptor *const types[] = {
        [LS_RECORD(START)] = &lockstep__wire__start__descriptor,
        [LS_RECORD(FRAME)] = &lockstep__wire__frame__descriptor,
        [LS_RECORD(DESYNC)] = &lockstep__wire__desync__descriptor,
        [LS_RECORD(END)] = &lockstep__wire__end__descriptor,
        [LS_NOTE_KIND(RECORDING)] = &lockstep__wire__recording__descriptor,
        [LS_NOTE_KIND(HASHES)] = &lockstep__wire__hashes__descriptor,
        [LS_NOTE_KIND(ATTENDANCE)] = &lockstep__wire__attendance__descriptor,
    };
    return kind < LS_COUNT(types) ? types[kind] : NULL;
}

static const char *check_place(const ls_entry *entry, const ls_story *story) {
    if ((story->records == 0) != (entry->kind == LS_NOTE_KIND(RECORDING)) ||
        (story->records == 1) != (entry->kind == LS_RECORD(START))) {
        return "there is not one recording note and then one start, before all else";
    }
    if (entry->kind < LS_FIRST_NOTE_KIND && story->ended) {
        return "the log goes on after its end";
    }
    return NULL;
}

const char *ls_entry_check(ls_entry *entry, ls_story *story, ls_arena *arena) {
    const char *problem = check_place(entry, story);
    if (problem) {
        return problem;
    }
    const ProtobufCMessageDescriptor *type = type_of(entry->kind);
    entry->message = type ? ls_message_decode(type, arena, entry->body) : NULL;
    if (type && !entry->message) {
        return "a record cannot be decoded";
    }
    problem = check_message(entry, story);
    story->records += !problem;
    return problem;
}
