#include "relay/cluster/copies.h"

#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/cluster/succession.h"
#include "relay/session/directory.h"

#define REQUEST_SIZE (2 * LS_MIB) /* once a request has passed this, copies wait for the next */
#define READS_MAX 8               /* pieces that are in memory or on their way there */

/* What one put writes. */
typedef struct delta {
    const char *mode;
    ls_bytes replay;
    bool is_whole; /* the replay reaches the file's end, and `state` goes with it */
    ls_bytes state;
} delta;

static ls_bytes bytes_from(const ls_buffer *buffer, uint64_t offset) {
    return offset < buffer->size ? (ls_bytes){buffer->data + offset, buffer->size - (size_t)offset}
                                 : (ls_bytes){0};
}

static void read_piece(ls_room *room) {
    ls_shard *shard = room->shard;
    const ls_copy *copy = &room->log.copy;
    if (room->ownership.is_reading ||
        !ls_wal_has_passed(&shard->wal, ls_wal_request(&shard->wal, copy->start_lsn, LS_JOB_APPLY))) {
        return;
    }
    ls_job job = {.type = LS_JOB_READ,
                  .offset = copy->replay_stored,
                  .size = ls_min(copy->replay_start - copy->replay_stored, LS_COPY_PIECE_SIZE)};
    memcpy(job.name, room->log.name, sizeof job.name);
    memcpy(job.match_id, room->match->origin.id, sizeof job.match_id);
    room->ownership.is_reading = ls_shard_submit(shard, &job);
}

void ls_copies_take_read(ls_room *room, const ls_job *job, bool succeeded) {
    ls_ownership *ownership = &room->ownership;
    ownership->is_reading = false;
    ownership->piece_offset = job->offset;
    ls_buffer_clear(&ownership->piece);
    /* A replay that cannot be read back must not hold up the match's result. */
    if (!succeeded && room->phase == LS_ENDED) {
        ls_copy_give_up(&room->log.copy);
    }
    ls_cluster_touch(room, succeeded && ls_buffer_append(&ownership->piece, job->data.data, job->data.size));
}

static delta plan_delta(ls_room *room, size_t *reads) {
    ls_cluster *cluster = room->shard->cluster;
    const ls_ownership *ownership = &room->ownership;
    const ls_copy *copy = &room->log.copy;
    if (!copy->is_kept) {
        return (delta){.mode = "drop"};
    }
    const char *mode = room->phase == LS_ENDED ? "try" : "write";
    if (ls_copy_lag(copy) == 0 || (cluster->is_full && room->phase != LS_ENDED) || cluster->has_failed) {
        return (delta){.mode = "keep"};
    }
    if (cluster->request.bytes.size > REQUEST_SIZE) {
        cluster->has_news = true;
        return (delta){.mode = "keep"};
    }
    if (copy->replay_stored == copy->replay_start) {
        return (delta){mode, bytes_from(&copy->replay, 0), true,
                       bytes_from(&copy->state, copy->state_stored)};
    }
    if (ownership->piece.size > 0 && ownership->piece_offset == copy->replay_stored) {
        return (delta){mode, bytes_from(&ownership->piece, 0), false, {0}};
    }
    if ((*reads)++ < READS_MAX) {
        read_piece(room);
    }
    return (delta){.mode = "keep"};
}

/* A match that was restored from the disk gives way to a longer copy, and after a power cut to any. */
static void add_yield_size(ls_strings *request, const ls_room *room) {
    const ls_match *match = room->match;
    if (room->ownership.state == LS_UNVERIFIED && (match->was_interrupted || match->is_unconfirmed)) {
        ls_strings_add_number(request, match->was_interrupted ? 0 : room->log.replay_size + 1);
    } else {
        ls_strings_add_text(request, "");
    }
}

static void put(ls_room *room, size_t *reads) {
    ls_ownership *ownership = &room->ownership;
    ls_copy *copy = &room->log.copy;
    delta change = plan_delta(room, reads);
    bool is_complete = copy->is_kept && (change.is_whole || ls_copy_lag(copy) == 0);
    ownership->was_copied |= change.is_whole;
    ownership->offers_voters = change.is_whole || !copy->is_kept;
    if (ownership->offers_voters) {
        ls_quorum_offer_voters(room);
    }
    ownership->names_heir = is_complete && (ownership->state == LS_GIVING || ownership->state == LS_GIVEN);
    copy->state_sent = change.is_whole ? copy->state.size : copy->state_stored;

    ls_strings *request = ls_cluster_operation(room->shard->cluster, "put", 9);
    ls_strings_add_id(request, room->match->origin.id);
    ls_strings_add_number(request, copy->epoch);
    add_yield_size(request, room);
    ls_strings_add_text(request, change.mode);
    ls_strings_add_number(request, copy->replay_stored);
    ls_strings_add(request, change.replay);
    if (change.is_whole) {
        ls_strings_add_number(request, copy->state_stored);
    } else {
        ls_strings_add_text(request, "");
    }
    ls_strings_add(request, change.state);
    ls_strings_add_text(request, ownership->names_heir ? ownership->peer.id : "");
    ls_buffer_free(&ownership->piece);
}

static void describe(ls_room *room) {
    const ls_match_origin *origin = &room->match->origin;
    const ls_buffer *listing = &room->ownership.listing;
    ls_strings *request = ls_cluster_operation(room->shard->cluster, "describe", 7);
    ls_strings_add_id(request, origin->id);
    ls_strings_add_text(request, origin->room);
    ls_strings_add_number(request, ls_route(origin->room));
    ls_strings_add_text(request, room->log.name);
    ls_strings_add_number(request, ls_directory_latest(room->shard, origin->room) == room);
    ls_strings_add_number(request, room->phase == LS_ENDED);
    ls_strings_add(request, listing->size > 0 ? bytes_from(listing, 0) : (ls_bytes){(const uint8_t *)"-", 1});
    room->ownership.is_described = true;
}

void ls_copies_tell(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    size_t reads = 0;
    /* First, since a match that is gone may have come back. */
    for (size_t at = 0; at < cluster->forgotten.size; at += LOCKSTEP_MATCH_ID_SIZE) {
        ls_strings_add_id(ls_cluster_operation(cluster, "forget", 1), cluster->forgotten.data + at);
    }
    cluster->forgotten_sent = cluster->forgotten.size;
    while (!ls_list_empty(&cluster->changed)) {
        ls_room *room = LS_OWNER(cluster->changed.next, ls_room, ownership.in_changed);
        ls_succession_watch(room);
        ls_list_remove(&room->ownership.in_changed);
        ls_list_append(&cluster->told, &room->ownership.in_told);
        if (ls_room_is_inherited(room)) {
            ls_succession_ask(room);
            continue;
        }
        put(room, &reads);
        if (!room->ownership.is_described) {
            describe(room);
        }
    }
}

/* ---- The reply ---- */

static ls_room *take_told(ls_shard *shard, ls_bytes field) {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    ls_room *room = ls_string_id(field, id) ? ls_directory_by_id_or_closed(shard, id) : NULL;
    if (!room || ls_list_empty(&room->ownership.in_told)) {
        return NULL;
    }
    ls_list_remove(&room->ownership.in_told);
    return room;
}

void ls_copies_take_put(ls_shard *shard, const ls_bytes *fields) {
    ls_room *room = take_told(shard, fields[0]);
    if (!room) {
        return;
    }
    if (ls_string_is(fields[1], "lost")) {
        ls_succession_lose(room);
        return;
    }
    ls_ownership *ownership = &room->ownership;
    ls_copy *copy = &room->log.copy;
    uint64_t held = ls_string_number(fields[2]);
    bool is_stored = ls_string_is(fields[1], "stored");
    bool is_as_sent = (is_stored || ls_string_is(fields[1], "kept")) && held >= copy->replay_stored;
    if (ls_string_is(fields[1], "dropped")) {
        ls_copy_give_up(copy);
    }
    if (ownership->offers_voters && (is_stored || !copy->is_kept)) {
        ls_quorum_confirm_voters(room);
    }
    copy->state_stored = is_as_sent ? copy->state_sent : 0;
    ls_copy_set_stored(copy, held);
    ownership->state = ownership->state == LS_UNVERIFIED ? LS_OWNED : ownership->state;
    if (ownership->state == LS_GIVING && ownership->names_heir && is_as_sent) {
        ls_succession_given(room);
    }
    if (ls_copy_lag(copy) > 0 || ownership->state != LS_OWNED) {
        ls_cluster_touch(room, ls_copy_lag(copy) > 0 && (is_stored || ls_string_is(fields[1], "again")));
    }
}

void ls_copies_take_succession(ls_shard *shard, const ls_bytes *fields) {
    ls_room *room = take_told(shard, fields[0]);
    if (room && ls_room_is_inherited(room)) {
        ls_succession_take_answer(room, &fields[1]);
    }
}

static void tell_again(ls_room *room) {
    room->log.copy.state_stored = room->log.copy.state_sent = 0;
    ls_cluster_describe(room);
}

void ls_copies_finish(ls_shard *shard, bool succeeded) {
    ls_cluster *cluster = shard->cluster;
    ls_buffer_consume(&cluster->forgotten, succeeded ? cluster->forgotten_sent : 0);
    while (!ls_list_empty(&cluster->told)) {
        ls_room *room = LS_OWNER(cluster->told.next, ls_room, ownership.in_told);
        ls_list_remove(&room->ownership.in_told);
        tell_again(room);
    }
}

void ls_copies_start_over(ls_shard *shard) {
    for (size_t i = 0; i < shard->matches.capacity; i++) {
        if (shard->matches.slots[i].value) {
            tell_again(shard->matches.slots[i].value);
        }
    }
}

uint64_t ls_copies_lag(const ls_shard *shard) {
    uint64_t size = 0;
    for (size_t i = 0; i < shard->matches.capacity; i++) {
        const ls_room *room = shard->matches.slots[i].value;
        size += room ? ls_copy_lag(&room->log.copy) : 0;
    }
    return size;
}
