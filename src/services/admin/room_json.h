/* Rooms and members as the API shows them. Each function returns NULL if out of memory. */
#ifndef LS_SERVICES_ADMIN_ROOM_JSON_H
#define LS_SERVICES_ADMIN_ROOM_JSON_H

#include <jansson.h>

#include "relay/views.h"
#include "summary/show.h"

json_t *ls_room_json(const ls_room_view *room);
json_t *ls_empty_room_json(const ls_room_settings *rule);
json_t *ls_member_json(const ls_member_view *member);
json_t *ls_rule_json(const ls_room_settings *rule);

json_t *ls_match_id_json(const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]);
json_t *ls_seed_json(uint64_t seed);
json_t *ls_text_or_null_json(const char *text); /* JSON null for an empty text */

#endif
