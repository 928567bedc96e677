#include "summary/show.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/numbers.h"
#include "base/text.h"

const char *ls_quote(ls_quoted *out, ls_bytes bytes) {
    char copy[LOCKSTEP_RESULT_MAX + 1] = "";
    size_t size = (size_t)ls_min(bytes.size, LOCKSTEP_RESULT_MAX);
    if (size > 0) {
        memcpy(copy, bytes.data, size);
    }
    /* ls_text_quoted() stops at a zero byte, so quote each run between zero bytes and join the results. */
    char *at = out->text;
    *at++ = '"';
    for (const char *run = copy; run <= copy + size; run += strlen(run) + 1) {
        ls_quoted part;
        size_t length = strlen(ls_text_quoted(part.text, sizeof part.text, run)) - 2;
        at = stpcpy(mempcpy(at, part.text + 1, length), run + strlen(run) < copy + size ? "\\x00" : "\"");
    }
    return out->text;
}

const char *ls_quote_text(ls_quoted *out, const char *text) {
    return ls_text_quoted(out->text, sizeof out->text, text);
}

const char *ls_label_seat(ls_seat_label *out, uint32_t seat) {
    snprintf(out->text, sizeof out->text, "seat %u", seat);
    return seat == LOCKSTEP_SEAT_REFEREE ? "the referee" : out->text;
}

const char *ls_label_id(ls_id_label *out, const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    return sodium_bin2hex(out->text, sizeof out->text, id, LOCKSTEP_MATCH_ID_SIZE);
}

const char *ls_label_time(ls_time_label *out, uint64_t unix_ms) {
    struct tm parts;
    bool is_known = gmtime_r(&(time_t){(time_t)(unix_ms / 1000)}, &parts) &&
                    strftime(out->text, sizeof out->text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return is_known ? out->text : "unknown";
}

/* Returns how many seats that side has. */
static uint32_t seats_of_side(const uint8_t sides[LOCKSTEP_SEATS_MAX], uint32_t side,
                              uint8_t seats[LOCKSTEP_SEATS_MAX]) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < LOCKSTEP_SEATS_MAX; seat++) {
        if (sides[seat] == side) {
            seats[count++] = (uint8_t)seat;
        }
    }
    return count;
}

static char *put_seats(char *at, const uint8_t *seats, uint32_t count) {
    at = stpcpy(at, count == 1 ? "seat" : "seats");
    for (uint32_t i = 0; i < count; i++) {
        at += sprintf(at, "%s %u", i > 0 ? "," : "", seats[i]);
    }
    return at;
}

const char *ls_label_desync(ls_desync_label *out, const ls_desync *desync) {
    const lockstep_desync *told = &desync->told;
    char *at = out->text + sprintf(out->text, "frame %u: ", told->frame);
    if (!told->undecided) {
        stpcpy(put_seats(at, told->seats, told->seat_count),
               told->by_referee ? " diverged, by the referee" : " diverged, by majority");
        return out->text;
    }
    at = stpcpy(at, "hashes differ, undecided");
    uint8_t seats[LOCKSTEP_SEATS_MAX];
    for (uint32_t side = 1, count = 0; (count = seats_of_side(desync->sides, side, seats)) > 0; side++) {
        at = put_seats(stpcpy(at, side == 1 ? ": " : " vs "), seats, count);
    }
    return out->text;
}

json_t *ls_json_seats(const uint8_t *seats, uint32_t count) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++) {
        array = ls_json_push(array, json_integer(seats[i]));
    }
    return array;
}

json_t *ls_json_sides(const uint8_t sides[LOCKSTEP_SEATS_MAX]) {
    json_t *array = json_array();
    uint8_t seats[LOCKSTEP_SEATS_MAX];
    for (uint32_t side = 1, count = 0; (count = seats_of_side(sides, side, seats)) > 0; side++) {
        array = ls_json_push(array, ls_json_seats(seats, count));
    }
    return array;
}

const char *ls_text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

const char *ls_text_in(const json_t *object, const char *key) {
    return ls_text_of(json_object_get(object, key));
}

long long ls_whole_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

double ls_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

bool ls_is_true_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

json_t *ls_json_base64(ls_bytes bytes) {
    size_t capacity = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
    char *text = malloc(capacity);
    json_t *value = text ? json_string_nocheck(sodium_bin2base64(text, capacity, bytes.data, bytes.size,
                                                                 sodium_base64_VARIANT_ORIGINAL))
                         : NULL;
    free(text);
    return value;
}

json_t *ls_json_text(const char *text) {
    ls_quoted escaped;
    json_t *value = json_string(text);
    return value ? value : json_string(ls_text_printable(escaped.text, sizeof escaped.text, text));
}

json_t *ls_json_opaque(ls_bytes bytes) {
    json_t *text = json_stringn(bytes.size > 0 ? (const char *)bytes.data : "", bytes.size);
    return json_pack("{s:o, s:o*}", "data", ls_json_base64(bytes), "text", text);
}

json_t *ls_json_push(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

json_t *ls_json_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

json_t *ls_json_merge(json_t *object, json_t *more) {
    bool is_merged = json_object_update(object, more) == 0;
    json_decref(more);
    if (!is_merged) {
        json_decref(object);
        return NULL;
    }
    return object;
}
