/* Listing and inspecting rooms. */
#include <stdlib.h>
#include <string.h>

#include "services/admin/relays.h"
#include "services/admin/room_json.h"
#include "services/admin/room_pages.h"
#include "services/admin/shard_job.h"

#define MEMBERS_MAX (LOCKSTEP_SEATS_MAX + 1 + LS_SPECTATORS_MAX)

static bool is_standing(const ls_room_settings *rule) {
    return strchr(rule->name, '*') == NULL;
}

/* ---- The list ---- */

typedef struct listing {
    ls_room_pages pages;
    ls_shard_job job;
    ls_name after;
    ls_room_page page; /* one more than the limit, to learn whether there is a next */
    ls_room_view rooms[];
} listing;

static void list_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    (void)now;
    listing *work = LS_OWNER(base, listing, job.base);
    ls_shard_list(shard, &work->page);
    if (work->job.request->hops == 0) { /* a relay that is asked by another lists only its own */
        ls_note_cluster(work->job.request, shard);
    }
}

static int compare_rules(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Fills `names` with sorted pointers to the names of the standing rooms that come after `after`. A standing
 * room is one that the config lists by name, not by pattern. */
static bool find_standing(const ls_relay_settings *settings, const char *after, ls_buffer *names) {
    for (size_t i = 0; i < settings->room_count; i++) {
        const char *name = settings->rooms[i].name;
        if (is_standing(&settings->rooms[i]) && strcmp(name, after) > 0 &&
            !ls_buffer_append(names, &name, sizeof name)) {
            return false;
        }
    }
    if (names->size > 0) {
        qsort(names->data, LS_ITEM_COUNT(names, const char *), sizeof(const char *), compare_rules);
    }
    return true;
}

/* Merges two sorted lists: the rooms that hold a match, and the standing rooms, which may be empty. */
static void answer_list(ls_request *request) {
    const listing *work = request->work;
    ls_buffer names = {0};
    bool is_found = find_standing(&ls_daemon_config(request->admin->daemon)->relay, work->after, &names);
    json_t *rooms = is_found ? json_array() : NULL;
    size_t rule_count = LS_ITEM_COUNT(&names, const char *);
    size_t rules = 0;
    size_t matches = 0;
    const char *last = NULL;
    for (size_t i = 1; i < work->page.capacity && (rules < rule_count || matches < work->page.count); i++) {
        const char *standing = rules < rule_count ? LS_ITEMS(&names, const char *)[rules] : NULL;
        const ls_room_view *match = matches < work->page.count ? &work->rooms[matches] : NULL;
        if (match && (!standing || strcmp(match->room, standing) <= 0)) {
            rooms = ls_json_push(rooms, ls_with_relay(request, ls_room_json(match)));
            last = match->room;
            matches++;
        } else {
            json_t *empty = ls_empty_room_json(LS_OWNER(standing, ls_room_settings, name));
            rooms = ls_json_push(rooms, ls_with_relay(request, empty));
            last = standing;
        }
        rules += standing && strcmp(last, standing) == 0;
    }
    bool has_more = rules < rule_count || matches < work->page.count;
    ls_buffer_free(&names);
    ls_room_pages_gather(request, json_pack("{s:o, s:s?}", "rooms", rooms, "next", has_more ? last : NULL),
                         work->page.capacity - 1);
}

void ls_serve_rooms(ls_request *request) {
    size_t capacity = ls_query_limit(request) + 1;
    listing *work = ls_request_work(request, sizeof *work + capacity * sizeof(ls_room_view));
    const char *after = "";
    if (!work) {
        return;
    }
    ls_field_text(&request->query, "after", LOCKSTEP_NAME_MAX, &after);
    snprintf(work->after, sizeof work->after, "%s", after);
    work->page = (ls_room_page){.after = work->after, .rooms = work->rooms, .capacity = capacity};
    ls_shard_job_send(&work->job, request, list_on_shard, answer_list);
}

/* ---- One room ---- */

typedef struct inspection {
    ls_shard_job job;
    bool is_found;
    ls_room_view room;
    size_t member_count;
    ls_member_view members[MEMBERS_MAX];
} inspection;

static void inspect_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    (void)now;
    inspection *work = LS_OWNER(base, inspection, job.base);
    work->member_count = MEMBERS_MAX;
    work->is_found =
        ls_shard_inspect(shard, work->job.request->subject, &work->room, work->members, &work->member_count);
}

static void answer_room(ls_request *request) {
    const inspection *work = request->work;
    if (work->is_found) {
        json_t *members = json_array();
        for (size_t i = 0; i < work->member_count; i++) {
            members = ls_json_push(members, ls_member_json(&work->members[i]));
        }
        json_t *room = ls_with_relay(request, ls_room_json(&work->room));
        ls_answer_json(request, MHD_HTTP_OK, ls_json_with(room, "members", members));
        return;
    }
    const ls_room_settings *rule = ls_require_rule(request);
    if (rule && is_standing(rule)) {
        json_t *room = ls_with_relay(request, ls_empty_room_json(rule));
        ls_answer_json(request, MHD_HTTP_OK, ls_json_with(room, "members", json_array()));
    } else {
        ls_problem_set(&request->problem, LS_FAULT_NO_MATCH, "the room \"%s\" holds no match",
                       request->subject);
    }
}

void ls_serve_room(ls_request *request) {
    inspection *work = ls_query_room(request) ? ls_request_work(request, sizeof *work) : NULL;
    if (work) {
        ls_shard_job_send(&work->job, request, inspect_on_shard, answer_room);
    }
}
