/* Fills settings from a YAML map, by the table of keys. */
#ifndef LS_CONFIG_READER_H
#define LS_CONFIG_READER_H

#include "config/keys.h"
#include "config/tree.h"

typedef struct ls_reader {
    const char *folder; /* where relative paths start */
    ls_report *report;
} ls_reader;

/* Everything but the rooms. `root` is a map or null. */
void ls_read_server(const ls_reader *reader, const ls_node *root, ls_config *config);

/* One key outside the rooms, in place of what it was. */
void ls_read_key(const ls_reader *reader, const ls_key *key, const ls_node *value, ls_config *config);

/* `map` is a map. A key with a mistake keeps its default, and a room without a valid name has none. */
void ls_read_room(const ls_reader *reader, const ls_node *map, ls_room_settings *room);

/* Reports that a node is the wrong kind of thing, or that its text `problem`, and what would be right. */
void ls_read_refuse(const ls_reader *reader, size_t line, const char *path, const ls_node *found,
                    const char *problem, const char *expected);

#endif
