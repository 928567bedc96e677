#include "relay/cluster/inquiries.h"

#include <stdlib.h>
#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/session/capacity.h"
#include "relay/session/directory.h"
#include "relay/session/spent.h"

#define LIFE_NS (3 * LS_SECOND) /* of an answer; less than the time for which the store holds a name */
#define RETRY_NS (20 * LS_MS)
#define LOADS_MAX 16       /* pieces in one exchange */
#define BUSIER_MEMBERS 100 /* a smaller difference is not worth a second handshake */

typedef struct entry {
    ls_list in_order;
    uint64_t key;
    ls_name room;
    bool has_id;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    bool opens;
    bool is_open; /* the question goes into the next exchange */
    uint64_t asked_ns;
    uint64_t answered; /* the serial of the exchange, or 0 */
    ls_whereabouts answer;
    ls_relay_address relay;
    bool is_loading;
    ls_inheritance copy;
} entry;

static uint64_t key_of(const ls_shard *shard, const char *room, const uint8_t *match_id) {
    return ls_shard_room_key(shard, room) ^
           (match_id ? ls_shard_hash(shard, match_id, LOCKSTEP_MATCH_ID_SIZE) : 0);
}

static void drop(ls_cluster *cluster, entry *self) {
    ls_map_remove(&cluster->inquiries, self->key, self);
    ls_list_remove(&self->in_order);
    ls_buffer_free(&self->copy.replay);
    free(self);
}

void ls_inquiries_free(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    size_t cursor = 0;
    for (entry *self = NULL; (self = ls_map_any(&cluster->inquiries, &cursor));) {
        drop(cluster, self);
    }
    ls_map_free(&cluster->inquiries);
}

/* NULL if there are too many, or memory ran out. */
static entry *add(ls_shard *shard, uint64_t key, const ls_inquiry *inquiry) {
    ls_cluster *cluster = shard->cluster;
    entry *self = cluster->inquiries.count < LS_UNCLAIMED_MAX ? calloc(1, sizeof *self) : NULL;
    if (!self || !ls_map_put(&cluster->inquiries, key, self)) {
        free(self);
        return NULL;
    }
    self->key = key;
    self->has_id = inquiry->match_id != NULL;
    ls_label_copy(self->room, inquiry->room);
    memcpy(self->match_id, self->has_id ? inquiry->match_id : self->copy.match_id, sizeof self->match_id);
    ls_list_append(&cluster->inquiry_order, &self->in_order);
    return self;
}

/* A player with a later epoch may have been counted by an heir. Only the store knows what came of that. */
static ls_whereabouts confirm_own(ls_room *room, ls_inquiry *inquiry) {
    const ls_cluster *cluster = room->shard->cluster;
    if (cluster->has_failed) {
        return LS_UNAVAILABLE;
    }
    if (inquiry->since == 0) {
        inquiry->since = cluster->serial + 1;
        ls_cluster_touch(room, true);
    }
    return cluster->acknowledged >= inquiry->since ? LS_HERE : LS_UNDECIDED;
}

static ls_whereabouts locate_own(ls_room *room, ls_inquiry *inquiry) {
    const ls_ownership *ownership = &room->ownership;
    bool is_leaving = ownership->state == LS_GIVING || ownership->state == LS_GIVEN;
    if (!is_leaving && inquiry->epoch > ls_quorum_epoch(room)) {
        return confirm_own(room, inquiry);
    }
    inquiry->since = 0; /* what was said before the room came here is outdated */
    if (ownership->state == LS_GIVEN) {
        inquiry->relay = ownership->peer.relay;
        return LS_ELSEWHERE;
    }
    bool waits = is_leaving || (ownership->state == LS_UNVERIFIED && !ls_cluster_is_behind(room->shard));
    return waits ? LS_UNDECIDED : LS_HERE;
}

ls_whereabouts ls_inquire(ls_shard *shard, ls_inquiry *inquiry) {
    ls_cluster *cluster = shard->cluster;
    if (!cluster) {
        return LS_HERE;
    }
    ls_room *room = inquiry->match_id ? ls_directory_by_id(shard, inquiry->match_id)
                                      : ls_directory_by_name(shard, inquiry->room);
    if (room) {
        return locate_own(room, inquiry);
    }
    if (cluster->has_failed) {
        return LS_UNAVAILABLE;
    }
    uint64_t key = key_of(shard, inquiry->room, inquiry->match_id);
    entry *self = ls_map_get(&cluster->inquiries, key);
    self = self ? self : add(shard, key, inquiry);
    inquiry->since = inquiry->since ? inquiry->since : cluster->serial + 1;
    if (!self) {
        return LS_UNDECIDED;
    }
    uint64_t age_ns = shard->now.ns - self->asked_ns;
    bool is_answered =
        self->answered >= inquiry->since && age_ns < LIFE_NS && (self->opens || !inquiry->opens);
    if (is_answered && (self->answer != LS_UNDECIDED || age_ns < RETRY_NS)) {
        inquiry->relay = self->relay;
        return self->answer;
    }
    self->answered = inquiry->opens && !self->opens ? 0 : self->answered;
    self->opens |= inquiry->opens;
    self->is_open = !self->is_loading;
    cluster->has_news = true;
    return LS_UNDECIDED;
}

/* ---- The request ---- */

/* A room opens where it was asked for, unless this node is full or much busier than another. */
static void add_nodes(ls_strings *request, ls_shard *shard, const entry *self) {
    const char *own = shard->cluster->self.id;
    const ls_node *other = ls_cluster_choose(shard, self->room, NULL);
    bool is_open = ls_capacity_is_open(shard);
    bool is_better = other && (!is_open || other->members + BUSIER_MEMBERS < shard->counters.members);
    ls_strings_add_text(request, !self->opens ? "" : is_better ? other->id : own);
    ls_strings_add_text(request, is_open ? own : other ? other->id : "");
}

static ls_strings *start_operation(ls_cluster *cluster, const char *name, size_t fields, const entry *self) {
    ls_strings *request = ls_cluster_operation(cluster, name, fields);
    ls_strings_add_text(request, self->room);
    ls_strings_add_id(request, self->has_id ? self->match_id : NULL);
    return request;
}

void ls_inquiries_ask(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    size_t loads = 0;
    for (ls_list *node = cluster->inquiry_order.next; node != &cluster->inquiry_order;) {
        entry *self = LS_OWNER(node, entry, in_order);
        node = node->next;
        if (self->is_loading && loads++ < LOADS_MAX) {
            ls_strings *request = start_operation(cluster, "load", 5, self);
            ls_strings_add_id(request, self->copy.match_id);
            ls_strings_add_number(request, self->copy.replay.size);
            ls_strings_add_number(request, LS_COPY_PIECE_SIZE);
        } else if (self->is_open) {
            add_nodes(start_operation(cluster, "find", 4, self), shard, self);
            self->is_open = false;
            self->answered = self->answer == LS_HERE ? 0 : self->answered; /* its hold may have run out */
            self->asked_ns = shard->now.ns;
        } else if (!self->is_loading && shard->now.ns - self->asked_ns >= LIFE_NS) {
            drop(cluster, self);
        }
    }
}

/* ---- The reply ---- */

static entry *entry_of(const ls_shard *shard, const ls_bytes *fields) {
    ls_name room;
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    ls_string_copy(room, sizeof room, fields[0]);
    return ls_map_get(&shard->cluster->inquiries,
                      key_of(shard, room, ls_string_id(fields[1], id) ? id : NULL));
}

/* Whether the match is here or on its way, by the other of its two keys. */
static bool is_known(const ls_shard *shard, const char *room, const uint8_t *match_id) {
    const entry *by_name = ls_map_get(&shard->cluster->inquiries, key_of(shard, room, NULL));
    const entry *by_id = ls_map_get(&shard->cluster->inquiries, key_of(shard, room, match_id));
    return ls_directory_by_id_or_closed(shard, match_id) || (by_name && by_name->is_loading) ||
           (by_id && by_id->is_loading);
}

void ls_inquiries_take_answer(ls_shard *shard, const ls_bytes *fields) {
    entry *self = entry_of(shard, fields);
    if (!self) {
        return;
    }
    self->answered = shard->cluster->serial;
    self->answer = LS_UNDECIDED;
    if (ls_string_is(fields[2], "here")) {
        self->answer = ls_spent_import(shard, fields[5]) ? LS_HERE : LS_UNDECIDED;
    } else if (ls_string_is(fields[2], "there") && ls_relay_read(&self->relay, &fields[3])) {
        self->answer = LS_ELSEWHERE;
    } else if (ls_string_is(fields[2], "full")) {
        self->answer = LS_UNAVAILABLE;
    } else if (ls_string_is(fields[2], "load") && ls_string_id(fields[3], self->copy.match_id)) {
        self->is_loading = !is_known(shard, self->room, self->copy.match_id);
        self->is_open &= !self->is_loading;
        shard->cluster->has_news |= self->is_loading;
    }
}

bool ls_inquiries_take_piece(ls_shard *shard, const ls_bytes *fields, ls_inheritance *whole) {
    entry *self = entry_of(shard, fields);
    if (!self || !self->is_loading) {
        return false;
    }
    ls_inheritance *copy = &self->copy;
    bool is_sound = (copy->replay.size == 0 || ls_string_is(fields[2], copy->stamp)) && fields[2].size > 0 &&
                    ls_string_copy(copy->stamp, sizeof copy->stamp, fields[2]) &&
                    copy->replay.size <= LS_COPY_MAX &&
                    ls_buffer_append(&copy->replay, fields[3].data, fields[3].size);
    if (is_sound && fields[3].size > 0 && fields[4].size == 0) {
        shard->cluster->has_news = true;
        return false;
    }
    *whole = *copy;
    whole->state = fields[4];
    whole->epoch = ls_string_number(fields[5]);
    copy->replay = (ls_buffer){0};
    self->is_loading = false;
    if (!is_sound || !ls_string_copy(whole->name, sizeof whole->name, fields[6])) {
        ls_buffer_free(&whole->replay);
        return false;
    }
    return true;
}

void ls_inquiries_take_orphan(ls_shard *shard, const ls_bytes *fields) {
    ls_name room;
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    if (ls_string_copy(room, sizeof room, fields[0]) && ls_string_id(fields[1], id) &&
        ls_capacity_is_open(shard)) {
        ls_inquire(shard, &(ls_inquiry){.room = room, .match_id = id});
    }
}
