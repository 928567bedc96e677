#include "relay/session/spent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log/block.h"
#include "relay/cluster/node.h"

#define TELL_MAX 256
#define FILE_SLACK 1000 /* outdated records, before the file is written afresh */

typedef Lockstep__Wire__SpentRoom ls_pb_spent_room;

static uint64_t now_s(const ls_shard *shard) {
    return shard->now.unix_ns / LS_SECOND;
}

static ls_spent_room *oldest(const ls_shard *shard) {
    return ls_list_empty(&shard->spent_order) ? NULL
                                              : LS_OWNER(shard->spent_order.next, ls_spent_room, in_order);
}

static void forget(ls_shard *shard, ls_spent_room *entry) {
    ls_map_remove(&shard->spent, ls_shard_room_key(shard, entry->room), entry);
    ls_list_remove(&entry->in_order);
    ls_list_remove(&entry->in_unshared);
    free(entry);
}

void ls_spent_free(ls_shard *shard) {
    size_t cursor = 0;
    for (ls_spent_room *entry = NULL; (entry = ls_map_any(&shard->spent, &cursor));) {
        forget(shard, entry);
    }
    ls_map_free(&shard->spent);
}

const ls_spent_room *ls_spent_find(const ls_shard *shard, const char *room) {
    const ls_spent_room *entry = ls_map_get(&shard->spent, ls_shard_room_key(shard, room));
    return entry && entry->until_s > now_s(shard) ? entry : NULL;
}

/* Looks at the two oldest entries for each one added. One that is still needed goes to the back of the queue.
 */
static void sweep(ls_shard *shard) {
    for (size_t looked = 0; looked < 2 && shard->spent.count > 0; looked++) {
        ls_spent_room *entry = oldest(shard);
        if (entry->until_s <= now_s(shard)) {
            forget(shard, entry);
        } else {
            ls_list_remove(&entry->in_order);
            ls_list_append(&shard->spent_order, &entry->in_order);
        }
    }
}

static ls_spent_room *remember(ls_shard *shard, const char *room, const uint8_t *match_id, uint64_t floor_s,
                               uint64_t until_s) {
    sweep(shard);
    uint64_t key = ls_shard_room_key(shard, room);
    ls_spent_room *entry = ls_map_get(&shard->spent, key);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry || !ls_map_put(&shard->spent, key, entry)) {
            free(entry);
            return NULL;
        }
        ls_label_copy(entry->room, room);
        ls_list_init(&entry->in_unshared);
        ls_list_append(&shard->spent_order, &entry->in_order);
    }
    memcpy(entry->match_id, match_id, sizeof entry->match_id);
    entry->token_floor_s = floor_s;
    entry->until_s = ls_max(entry->until_s, until_s);
    return entry;
}

static ls_pb_spent_room message_of(const ls_spent_room *entry) {
    ls_pb_spent_room message = LS_PB_INIT(SPENT_ROOM);
    message.room = ls_pb_text(entry->room);
    message.match_id = ls_pb_bytes(entry->match_id, sizeof entry->match_id);
    message.token_floor_s = entry->token_floor_s;
    message.until_s = entry->until_s;
    return message;
}

static bool append_block(ls_shard *shard, ls_buffer *out, const ls_spent_room *entry) {
    ls_pb_spent_room message = message_of(entry);
    return ls_block_append_record(out, &shard->record, LS_NOTE(SPENT_ROOM), &message.base);
}

bool ls_shard_export_spent_rooms(ls_shard *shard, ls_buffer *file) {
    bool is_made = file->size > 0 || ls_file_header_append(file, LS_FILE_SPENT_ROOMS);
    for (ls_list *node = shard->spent_order.next; is_made && node != &shard->spent_order; node = node->next) {
        is_made = append_block(shard, file, LS_OWNER(node, ls_spent_room, in_order));
    }
    return is_made;
}

/* A process's first write is of the whole file, which also mends an end that a crash tore. */
static void save(ls_shard *shard, const ls_spent_room *changed) {
    bool is_whole =
        !changed || shard->spent_records == 0 || shard->spent_records > 2 * shard->spent.count + FILE_SLACK;
    ls_buffer out = {0};
    bool is_made = is_whole ? ls_shard_export_spent_rooms(shard, &out) : append_block(shard, &out, changed);
    ls_wal_entry entry = {
        LS_TARGET_SPENT_ROOMS, is_whole, "", is_whole ? 0 : shard->spent_size, {out.data, out.size}};
    if (shard->partition.count > 1) {
        snprintf(entry.name, sizeof entry.name, ".%u", shard->partition.index);
    }
    shard->has_unsaved_spent = !is_made || !ls_wal_append(&shard->wal, shard->now.ns, &entry, 1);
    shard->spent_size = entry.offset + out.size;
    shard->spent_records = shard->has_unsaved_spent ? 0
                           : is_whole               ? shard->spent.count
                                                    : shard->spent_records + 1;
    ls_buffer_free(&out);
}

void ls_spent_retry(ls_shard *shard) {
    if (shard->has_unsaved_spent) {
        save(shard, NULL);
    }
}

void ls_spent_note(ls_room *room) {
    ls_shard *shard = room->shard;
    const ls_match *match = room->match;
    const ls_room_settings *settings = &match->settings;
    if (settings->access != LS_ACCESS_TOKEN || !strchr(settings->name, '*') || ls_match_has_queue(match)) {
        return;
    }
    /* In case the match is lost in a crash, its end is taken to be the latest that it could have been. */
    uint64_t end_s = now_s(shard) + (room->phase == LS_ENDED ? 0 : settings->max_duration_ns / LS_SECOND);
    ls_spent_room *entry =
        remember(shard, match->origin.room, match->origin.id, ls_max(end_s, match->latest_issue_s),
                 ls_max(end_s + LS_SPENT_ROOM_S, match->latest_expiry_s));
    if (entry) {
        save(shard, entry);
        room->spent_lsn = ls_wal_end(&shard->wal);
    }
    if (entry && shard->cluster) { /* to the front, so that the store has it no later than the match's end */
        ls_list_remove(&entry->in_unshared);
        ls_list_append(shard->unshared_spent.next, &entry->in_unshared);
        entry->is_news = true;
        entry->told = 0;
    }
}

/* False if out of memory. */
static bool restore_record(ls_shard *shard, const ls_record *record) {
    if (!ls_arena_reset_for_record(&shard->record_arena, record->size)) {
        return false;
    }
    const ls_pb_spent_room *saved = record->kind == LS_NOTE(SPENT_ROOM)
                                        ? LS_DECODE(spent_room, &shard->record_arena, record->body)
                                        : NULL;
    bool is_wanted = saved && saved->match_id.len == LOCKSTEP_MATCH_ID_SIZE &&
                     saved->until_s > now_s(shard) && ls_name_valid(saved->room, strlen(saved->room)) &&
                     ls_shard_owns_room(shard, saved->room);
    const ls_spent_room *known = is_wanted ? ls_spent_find(shard, saved->room) : NULL;
    return !is_wanted || (known && known->is_news) ||
           remember(shard, saved->room, saved->match_id.data, saved->token_floor_s, saved->until_s);
}

bool ls_spent_restore(ls_shard *shard, ls_bytes file) {
    if (file.size == 0 || ls_file_check(file, LS_FILE_SPENT_ROOMS) != LS_FILE_READABLE) {
        return file.size == 0;
    }
    ls_bytes rest = {file.data + LS_FILE_HEADER_SIZE, file.size - LS_FILE_HEADER_SIZE};
    ls_bytes records;
    ls_record record;
    ls_parse_result result = LS_PARSED;
    bool has_all = true;
    while ((result = ls_block_next(&rest, &records)) == LS_PARSED) {
        while (ls_record_next(&records, &record)) {
            has_all = restore_record(shard, &record) && has_all;
        }
    }
    ls_spent_start_over(shard);
    return has_all && result != LS_MALFORMED;
}

/* ---- In a cluster ---- */

bool ls_spent_import(ls_shard *shard, ls_bytes record) {
    ls_record parsed;
    return !ls_record_next(&record, &parsed) || restore_record(shard, &parsed);
}

void ls_spent_tell(ls_shard *shard) {
    ls_list *node = shard->unshared_spent.next;
    for (size_t count = 0; node != &shard->unshared_spent && count < TELL_MAX; node = node->next, count++) {
        ls_spent_room *entry = LS_OWNER(node, ls_spent_room, in_unshared);
        ls_pb_spent_room message = message_of(entry);
        ls_buffer_clear(&shard->record);
        ls_strings *request = ls_cluster_operation(shard->cluster, "spend", 4);
        request->has_failed |= !ls_record_encode(&shard->record, LS_NOTE(SPENT_ROOM), &message.base);
        ls_strings_add_text(request, entry->room);
        ls_strings_add(request, (ls_bytes){shard->record.data, shard->record.size});
        ls_strings_add_number(request, ls_excess(entry->until_s, now_s(shard)) + 1);
        ls_strings_add_number(request, entry->is_news);
        entry->told = shard->cluster->serial;
    }
    shard->cluster->has_news |= node != &shard->unshared_spent;
}

void ls_spent_finish(ls_shard *shard, bool succeeded) {
    ls_list *node = shard->unshared_spent.next;
    for (size_t others = 0; succeeded && node != &shard->unshared_spent && others < TELL_MAX;) {
        ls_spent_room *entry = LS_OWNER(node, ls_spent_room, in_unshared);
        node = node->next;
        if (entry->told == shard->cluster->serial) {
            ls_list_remove(&entry->in_unshared);
            entry->is_news = false;
        } else {
            others++;
        }
    }
}

void ls_spent_start_over(ls_shard *shard) {
    for (ls_list *node = shard->spent_order.next; shard->cluster && node != &shard->spent_order;
         node = node->next) {
        ls_spent_room *entry = LS_OWNER(node, ls_spent_room, in_order);
        if (ls_list_empty(&entry->in_unshared)) {
            ls_list_append(&shard->unshared_spent, &entry->in_unshared);
        }
    }
}
