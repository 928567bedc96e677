#include "relay/votes.h"

#include <stdlib.h>
#include <string.h>

#include "relay/match.h"
#include "relay/member.h"

#define SIDES_MAX 4 /* whose snapshots are kept */

typedef struct vote {
    uint64_t hash;
    bool is_cast;
    bool is_noted;      /* in the replay */
    ls_standing charge; /* the worst that a count has made of it */
} vote;

typedef struct ballot {
    uint32_t frame;
    bool is_used;
    bool has_news;
    bool is_counted;
    uint64_t opened_ns;
    uint64_t reference; /* once counted: the hash that stands for the room */
    vote votes[];       /* by seat, and then the referee's */
} ballot;

static uint32_t column_count(const ls_match *match) {
    return match->settings.players + 1;
}

static size_t ballot_size(const ls_match *match) {
    return sizeof(ballot) + column_count(match) * sizeof(vote);
}

static ballot *ballot_at(const ls_match *match, uint64_t index) {
    return (ballot *)(void *)(match->votes.ring + index % match->votes.ballot_count * ballot_size(match));
}

static uint32_t column_of(const ls_match *match, uint32_t seat) {
    return (uint32_t)ls_min(seat, match->settings.players);
}

static bool make_ring(ls_match *match) {
    const ls_room_settings *settings = &match->settings;
    uint64_t frames =
        (uint64_t)LS_BALLOT_KEEP_S * settings->tick_rate * settings->max_speed / LOCKSTEP_SPEED_NORMAL;
    match->votes.ballot_count = (uint32_t)ls_min(frames / settings->hash_interval + 2, LS_BALLOTS_MAX);
    match->votes.ring = calloc(match->votes.ballot_count, ballot_size(match));
    return match->votes.ring != NULL;
}

void ls_votes_cast(ls_member *member, uint32_t frame, uint64_t hash) {
    ls_match *match = member->match;
    uint32_t interval = match->settings.hash_interval;
    if (match->phase != LS_RUNNING || interval == 0 || frame % interval != 0 ||
        frame >= match->journal.visible.frames || (!match->votes.ring && !make_ring(match)) ||
        (match->frames - 1) / interval - frame / interval >= match->votes.ballot_count) {
        return;
    }
    ballot *box = ballot_at(match, frame / interval);
    if (!box->is_used || box->frame != frame) {
        memset(box, 0, ballot_size(match));
        box->frame = frame;
        box->is_used = true;
        box->opened_ns = match->relay->now.ns;
    }
    vote *own = &box->votes[column_of(match, member->seat)];
    member->hashed_frames = (uint32_t)ls_max(member->hashed_frames, frame + 1);
    if (!own->is_cast) {
        *own = (vote){.hash = hash, .is_cast = true};
        box->has_news = match->votes.has_news = true;
    }
    if (match->pace.paused) {
        ls_match_review(match); /* otherwise the next tick counts it */
    }
}

void ls_votes_forget(ls_match *match, uint32_t seat) {
    uint32_t column = column_of(match, seat);
    match->seats[column].standing = LS_IN_STEP;
    for (uint32_t i = 0; match->votes.ring && i < match->votes.ballot_count; i++) {
        ballot *box = ballot_at(match, i);
        vote *own = &box->votes[column];
        /* A counted vote stays, or a later count would have another majority. It accuses nobody now. */
        if (box->is_counted && own->is_cast) {
            own->charge = LS_DIVERGED;
        } else {
            *own = (vote){0};
        }
    }
}

ls_agreement ls_votes_agreement(const ls_member *member, uint32_t frame, uint64_t *hash) {
    const ls_match *match = member->match;
    const ballot *box = match->votes.ring ? ballot_at(match, frame / match->settings.hash_interval) : NULL;
    const vote *own = box ? &box->votes[column_of(match, member->seat)] : NULL;
    if (!box || box->frame != frame || !box->is_counted || box->has_news || !own->is_cast) {
        return box && box->frame > frame ? LS_FORGOTTEN : LS_UNCOUNTED;
    }
    *hash = box->reference;
    return own->hash == box->reference ? LS_AGREES : LS_DIFFERS;
}

/* ---- Counting ---- */

static void note_votes(ls_match *match, ballot *box) {
    uint8_t seats[LOCKSTEP_SEATS_MAX + 1];
    uint64_t hashes[LOCKSTEP_SEATS_MAX + 1];
    ls_pb_hashes note = LS_PB_INIT(HASHES);
    for (uint32_t column = 0; column < column_count(match); column++) {
        vote *cast = &box->votes[column];
        if (cast->is_cast && !cast->is_noted) {
            cast->is_noted = true;
            seats[note.n_hashes] =
                (uint8_t)(column < match->settings.players ? column : LOCKSTEP_SEAT_REFEREE);
            hashes[note.n_hashes++] = cast->hash;
        }
    }
    note.frame = box->frame;
    note.seats = ls_pb_bytes(seats, note.n_hashes);
    note.hashes = hashes;
    ls_journal_note(match, LS_NOTE(HASHES), &note.base);
}

/* Sets the reference: the referee's hash, or the largest group's, the lowest seat breaking a tie. Returns
 * whether that is a verdict. */
static bool choose_reference(const ls_match *match, ballot *box) {
    uint32_t players = match->settings.players;
    uint32_t electorate = 0;
    uint32_t largest = 0;
    for (uint32_t seat = 0; seat < players; seat++) {
        const vote *cast = &box->votes[seat];
        const ls_member *member = match->seats[seat].member;
        uint32_t group = 0;
        electorate += cast->is_cast || (member && ls_member_is_present(member));
        for (uint32_t other = seat; cast->is_cast && players - seat > largest && other < players; other++) {
            group += box->votes[other].is_cast && box->votes[other].hash == cast->hash;
        }
        if (group > largest) {
            largest = group;
            box->reference = cast->hash;
        }
    }
    box->reference = box->votes[players].is_cast ? box->votes[players].hash : box->reference;
    return box->votes[players].is_cast || 2 * largest > electorate;
}

/* One member from each side that can give a snapshot; the referee stands for the first. */
static void ask_for_evidence(ls_match *match, const ballot *box) {
    ls_member *witnesses[SIDES_MAX];
    uint64_t sides[SIDES_MAX] = {box->reference};
    size_t side_count = 1;
    witnesses[0] = NULL;
    for (uint32_t column = column_count(match); column-- > 0;) {
        ls_member *member = match->seats[column].member;
        size_t side = 0;
        while (side < side_count && sides[side] != box->votes[column].hash) {
            side++;
        }
        if (side == SIDES_MAX || !box->votes[column].is_cast || !member || !ls_donation_is_possible(member)) {
            continue;
        }
        if (side == side_count || !witnesses[side]) {
            side_count += side == side_count;
            sides[side] = box->votes[column].hash;
            witnesses[side] = member;
        }
    }
    ls_donation_ask_for_evidence(match, witnesses, side_count);
}

static bool announce(ls_match *match, const ballot *box, const lockstep_desync *desync) {
    ls_pb_desync record = LS_PB_INIT(DESYNC);
    record.frame = desync->frame;
    record.seats = ls_pb_bytes(desync->seats, desync->seat_count);
    record.undecided = desync->undecided;
    record.by_referee = desync->by_referee;
    match->relay->counters.desyncs++;
    ls_match_notify(match, (ls_notice){.type = LS_NOTICE_DESYNC, .desync = desync});
    if (!match->has_evidence && match->journal.recording == LS_RECORDING) {
        match->has_evidence = true;
        ask_for_evidence(match, box);
    }
    return ls_journal_append(match, LS_RECORD(DESYNC), &record.base);
}

static bool count_ballot(ls_match *match, ballot *box) {
    bool is_decided = choose_reference(match, box);
    ls_standing charge = is_decided ? LS_DIVERGED : LS_SUSPECTED;
    lockstep_desync desync = {box->frame, !is_decided, box->votes[match->settings.players].is_cast, 0, {0}};
    box->is_counted = true;
    box->has_news = false;
    note_votes(match, box);
    for (uint32_t index = 0; index < match->settings.players; index++) {
        ls_seat *seat = &match->seats[index];
        if (!box->votes[index].is_cast) {
            continue;
        }
        if (box->votes[index].hash != box->reference) {
            /* Each is named once, however long it stays apart, and however often a ballot is counted. */
            if (seat->standing < charge && box->votes[index].charge < charge) {
                seat->parted_frame = seat->standing == LS_IN_STEP ? box->frame : seat->parted_frame;
                seat->standing = charge;
                desync.seats[desync.seat_count++] = (uint8_t)index;
            }
            box->votes[index].charge = (ls_standing)ls_max(box->votes[index].charge, charge);
            seat->differed_frame = (uint32_t)ls_max(seat->differed_frame, box->frame);
        } else if (seat->standing && is_decided && box->frame >= seat->differed_frame) {
            seat->standing = LS_IN_STEP;
            match->journal.state_changed = true;
        }
    }
    return desync.seat_count == 0 || announce(match, box, &desync);
}

/* A member who waits for a snapshot runs no frames. */
static bool is_complete(const ls_match *match, const ballot *box) {
    for (uint32_t column = 0; column < column_count(match); column++) {
        const ls_member *member = match->seats[column].member;
        if (member && member->connected && member->cursor.state != LS_CURSOR_HELD &&
            !box->votes[column].is_cast) {
            return false;
        }
    }
    return true;
}

static bool is_contested(const ls_match *match, const ballot *box) {
    const vote *first = NULL;
    for (uint32_t seat = 0; seat < match->settings.players; seat++) {
        const vote *cast = &box->votes[seat];
        if (cast->is_cast && first && cast->hash != first->hash) {
            return true;
        }
        first = cast->is_cast ? cast : first;
    }
    return false;
}

/* A kick cannot be taken back, so a dispute waits much longer for a referee who may overrule it. */
static uint64_t count_due(const ls_match *match, const ballot *box) {
    uint32_t referee = match->settings.players;
    if (match->seats[referee].member && !box->votes[referee].is_cast && is_contested(match, box)) {
        return box->opened_ns + LS_REFEREE_WAIT_NS;
    }
    return box->is_counted || is_complete(match, box) ? 0 : box->opened_ns + LS_BALLOT_WAIT_NS;
}

uint64_t ls_votes_deadline(const ls_match *match) {
    return match->votes.count_due_ns ? match->votes.count_due_ns : LS_NEVER;
}

bool ls_votes_count(ls_match *match, bool all) {
    ls_votes *votes = &match->votes;
    uint64_t now_ns = match->relay->now.ns;
    if (!votes->ring || (!all && !votes->has_news && ls_votes_deadline(match) > now_ns)) {
        return true;
    }
    votes->has_news = false;
    votes->count_due_ns = 0;
    /* Oldest first, so that the frame named is the first that differs. */
    uint64_t oldest = (match->frames - 1) / match->settings.hash_interval + 1;
    for (uint32_t i = 0; i < votes->ballot_count; i++) {
        ballot *box = ballot_at(match, oldest + i);
        if (!box->has_news) {
            continue;
        }
        /* The oldest quarter of the ring cannot wait: new ballots are about to take its place. */
        uint64_t due_ns = all || i < votes->ballot_count / 4 ? 0 : count_due(match, box);
        if (due_ns > now_ns) {
            votes->count_due_ns = ls_min(ls_votes_deadline(match), due_ns);
        } else if (!count_ballot(match, box)) {
            return false;
        }
    }
    return true;
}
