/* The replays on the disk, as the API shows them. Every call here blocks. Any thread may make it,
 * but only one at a time. */
#ifndef LS_SERVICES_ADMIN_REPLAY_STORE_H
#define LS_SERVICES_ADMIN_REPLAY_STORE_H

#include <stdatomic.h>

#include "config/config.h"
#include "services/admin/problem.h"
#include "services/admin/replay_index.h"

typedef struct ls_replay_store {
    ls_disk *disk;
    ls_replay_index index;
    atomic_bool is_closing; /* set at shutdown, to abort a long read */
} ls_replay_store;

/* The filters of a listing. An empty string matches every replay. */
typedef struct ls_replay_search {
    size_t limit;
    const char *after;
    ls_name room;
    const char *match; /* in hex */
    const char *text;  /* see ls_replay_terms_contain() */
} ls_replay_search;

/* On failure each returns NULL or -1, with a problem set. `name` may be untrusted. */
json_t *ls_replay_store_search(ls_replay_store *store, const ls_replay_search *search, ls_problem *problem);
json_t *ls_replay_store_describe(ls_replay_store *store, const char *name, ls_problem *problem);
int ls_replay_store_open(ls_replay_store *store, const char *name, uint64_t *size, ls_problem *problem);

#endif
