/* JSON that holds values for the game, which the relay passes on unread. jansson keeps a number as a double,
 * so 7.6 would come out as 7.5999999999999996, and a game that parses it to fixed point would get another
 * number. */
#ifndef LS_BASE_GAME_JSON_H
#define LS_BASE_GAME_JSON_H

#include <jansson.h>

#include "base/buffer.h"

/* Parses like json_loadb(), but each member named "data" or "metadata" becomes a string unless it is null.
 * The string holds the member's value as compact JSON, with each number as it was written. `error` may be
 * NULL. */
json_t *ls_game_json_load(ls_bytes text, size_t flags, json_error_t *error);

/* Appends compact JSON, and takes ownership of `value`. False if that is NULL, or out of memory. */
bool ls_json_append(ls_buffer *out, json_t *value);

#endif
