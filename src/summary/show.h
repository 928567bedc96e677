/* Formats a match's data, including untrusted bytes, for a terminal or for JSON. */
#ifndef LS_SUMMARY_SHOW_H
#define LS_SUMMARY_SHOW_H

#include <jansson.h>
#include <lockstep/match.h>

#include "base/bytes.h"
#include "match/ballots.h"

/* Holds the largest result or metadata, with every byte escaped. */
typedef struct ls_quoted {
    char text[4 * LOCKSTEP_RESULT_MAX + 3];
} ls_quoted;

/* Puts the bytes in double quotes. UTF-8 stays as it is, and control characters become \xNN. */
const char *ls_quote(ls_quoted *out, ls_bytes bytes);
const char *ls_quote_text(ls_quoted *out, const char *text);

typedef struct ls_seat_label {
    char text[16];
} ls_seat_label;

/* "seat 3" or "the referee". */
const char *ls_label_seat(ls_seat_label *out, uint32_t seat);

typedef struct ls_desync_label {
    char text[96 + 16 * LOCKSTEP_SEATS_MAX];
} ls_desync_label;

typedef struct ls_id_label {
    char text[2 * LOCKSTEP_MATCH_ID_SIZE + 1];
} ls_id_label;

/* A match's id, in hex. */
const char *ls_label_id(ls_id_label *out, const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]);

typedef struct ls_time_label {
    char text[64];
} ls_time_label;

/* A date and time in UTC, to the second. */
const char *ls_label_time(ls_time_label *out, uint64_t unix_ms);

/* Such as "frame 60: seat 2 diverged, by majority", or "frame 60: hashes differ, undecided: seat 0 vs seat
 * 1". */
const char *ls_label_desync(ls_desync_label *out, const ls_desync *desync);

/* These return "", 0 or false for a value that is missing or of another type. */
const char *ls_text_of(const json_t *value);
const char *ls_text_in(const json_t *object, const char *key);
long long ls_whole_at(const json_t *object, const char *key);
double ls_number_at(const json_t *object, const char *key);
bool ls_is_true_at(const json_t *object, const char *key);

/* Each returns NULL if out of memory. */
json_t *ls_json_seats(const uint8_t *seats, uint32_t count);
json_t *ls_json_sides(const uint8_t sides[LOCKSTEP_SEATS_MAX]); /* each side as a list of its seats */
json_t *ls_json_base64(ls_bytes bytes);
json_t *ls_json_text(const char *text); /* escaped as for a terminal only if it is not UTF-8 */
json_t *ls_json_opaque(ls_bytes bytes); /* {"data": base64}, and "text" too if the bytes are UTF-8 */

/* Each adds to its first argument and returns it, so calls can be chained and checked once. It takes
 * ownership of both JSON values, and returns NULL if either is NULL. */
json_t *ls_json_push(json_t *array, json_t *item);
json_t *ls_json_with(json_t *object, const char *key, json_t *value);
json_t *ls_json_merge(json_t *object, json_t *more);

#endif
