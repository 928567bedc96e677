#include "log/entry.h"

#include <lockstep/match.h>

#include "base/numbers.h"
#include "match/apply.h"
#include "match/log_rules.h"

/* A seat that can report a hash or a result. */
static bool is_voter(const ls_replay_totals *totals, uint32_t seat) {
    return seat < totals->seats || seat == LOCKSTEP_SEAT_REFEREE;
}

static bool are_voters(const ls_replay_totals *totals, ProtobufCBinaryData seats) {
    bool all = seats.len <= LOCKSTEP_SEATS_MAX + 1;
    for (size_t i = 0; all && i < seats.len; i++) {
        all = is_voter(totals, seats.data[i]);
    }
    return all;
}

static const char *check_start(const ls_pb_start *start, ls_replay_totals *totals) {
    const char *problem = ls_start_problem(start);
    totals->seats = problem ? 0 : start->seats;
    return problem;
}

static const char *check_frame(ls_pb_frame *frame, ls_replay_totals *totals, ls_decompressor *decompressor) {
    lockstep_reason failure = decompressor ? ls_frame_decompress(decompressor, frame) : LOCKSTEP_REASON_NONE;
    if (failure) {
        return failure == LOCKSTEP_REASON_OUT_OF_MEMORY ? ls_out_of_memory : "a frame cannot be decompressed";
    }
    const char *problem = ls_frame_problem(frame, totals->seats, totals->frames);
    if (!problem && decompressor && !ls_input_history_follow(&decompressor->history, frame)) {
        return ls_out_of_memory;
    }
    totals->frames += !problem;
    return problem;
}

static const char *check_end(const ls_pb_end *end, ls_replay_totals *totals) {
    const char *problem = ls_end_problem(end, totals->seats, totals->frames);
    totals->ended = !problem;
    return problem;
}

static const char *check_hashes(const ls_pb_hashes *hashes, const ls_replay_totals *totals) {
    bool valid = hashes->frame < totals->frames && hashes->n_hashes == hashes->seats.len &&
                 are_voters(totals, hashes->seats);
    return valid ? NULL : "hashes name a frame or a seat that does not exist";
}

static const char *check_message(const ls_entry *entry, ls_replay_totals *totals,
                                 ls_decompressor *decompressor) {
    switch (entry->kind) {
    case LS_RECORD(START):
        return check_start(entry->start, totals);
    case LS_RECORD(FRAME):
        return check_frame((ls_pb_frame *)entry->frame, totals, decompressor);
    case LS_RECORD(DESYNC):
        return ls_desync_problem(entry->desync, totals->seats, totals->frames);
    case LS_RECORD(END):
        return check_end(entry->end, totals);
    case LS_NOTE_KIND(HASHES):
        return check_hashes(entry->hashes, totals);
    case LS_NOTE_KIND(ATTENDANCE):
        return is_voter(totals, entry->attendance->seat) ? NULL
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

static const char *check_place(const ls_entry *entry, const ls_replay_totals *totals) {
    if ((totals->records == 0) != (entry->kind == LS_NOTE_KIND(RECORDING)) ||
        (totals->records == 1) != (entry->kind == LS_RECORD(START))) {
        return "there is not one recording note and then one start, before all else";
    }
    if (entry->kind < LS_FIRST_NOTE_KIND && totals->ended) {
        return "the log goes on after its end";
    }
    return NULL;
}

const char *ls_entry_check(ls_entry *entry, ls_replay_totals *totals, ls_arena *arena,
                           ls_decompressor *decompressor) {
    const char *problem = check_place(entry, totals);
    if (problem) {
        return problem;
    }
    const ProtobufCMessageDescriptor *type = type_of(entry->kind);
    entry->message = type ? ls_message_decode(type, arena, entry->body) : NULL;
    if (type && !entry->message) {
        return "a record cannot be decoded";
    }
    problem = check_message(entry, totals, decompressor);
    totals->records += !problem;
    return problem;
}
