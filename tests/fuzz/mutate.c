#include "fuzz/mutate.h"

#include <string.h>

#include "base/numbers.h"
#include "base/seeded.h"
#include "fuzz/stage.h"

#define GROWTH_MAX 16
#define WIRE_VARINT 0
#define WIRE_FIXED64 1
#define WIRE_SIZED 2
#define WIRE_FIXED32 5

typedef struct field {
    ls_bytes whole;
    uint64_t tag;
    uint64_t value; /* of a varint */
    ls_bytes body;  /* of any other */
} field;

static uint64_t take_varint(ls_bytes *input) {
    uint64_t value = 0;
    for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = fuzz_take_number(input, 1);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return value;
}

static void put_varint(ls_buffer *out, uint64_t value) {
    uint8_t bytes[10];
    fuzz_put(out, (ls_bytes){bytes, ls_put_varint(bytes, value)});
}

static bool take_field(ls_bytes *input, field *taken) {
    *taken = (field){.whole = *input};
    taken->tag = take_varint(input);
    uint64_t type = taken->tag % 8;
    taken->value = type == WIRE_VARINT || type == WIRE_SIZED ? take_varint(input) : 0;
    uint64_t size = type == WIRE_SIZED ? taken->value : 0;
    size = type == WIRE_FIXED64 ? 8 : size;
    size = type == WIRE_FIXED32 ? 4 : size;
    taken->body = fuzz_take(input, size);
    taken->whole.size = (size_t)(input->data - taken->whole.data);
    return taken->tag >= 8 && taken->body.size == size && (type <= WIRE_SIZED || type == WIRE_FIXED32);
}

/* Appends what comes before `part` in `whole`, and returns what comes after it. */
static ls_bytes put_before(ls_buffer *out, ls_bytes whole, ls_bytes part) {
    fuzz_put(out, fuzz_take(&whole, (size_t)(part.data - whole.data)));
    fuzz_take(&whole, part.size);
    return whole;
}

static void mutate_bytes(ls_bytes input, ls_buffer *out) {
    fuzz_put(out, input);
    FUZZ_CHECK(ls_buffer_grow(out, GROWTH_MAX));
    size_t start = out->size - GROWTH_MAX - input.size;
    out->size = start + LLVMFuzzerMutate(out->data + start, input.size, input.size + GROWTH_MAX);
}

static uint64_t draw_value(uint64_t *random, uint64_t old) {
    const uint64_t values[] = {old + 1,
                               old - 1,
                               seeded_below(random, 16),
                               254 + seeded_below(random, 3),
                               (UINT64_C(1) << seeded_below(random, 64)) - seeded_below(random, 2),
                               UINT32_MAX,
                               UINT64_MAX};
    return values[seeded_below(random, LS_COUNT(values))];
}

static void mutate_fields(uint64_t *random, ls_bytes input, ls_buffer *out) { /* NOLINT(misc-no-recursion) */
    field chosen = {0};
    size_t count = 0;
    for (ls_bytes rest = input; rest.size > 0;) {
        field next;
        if (!take_field(&rest, &next)) {
            mutate_bytes(input, out);
            return;
        }
        chosen = seeded_below(random, ++count) == 0 ? next : chosen;
    }
    uint64_t way = seeded_below(random, 10);
    if (count == 0 || way == 0) { /* proto3 leaves out a field that is 0 */
        fuzz_put(out, input);
        put_varint(out, (1 + seeded_below(random, 15)) * 8);
        put_varint(out, draw_value(random, 0));
        return;
    }
    ls_bytes after = put_before(out, input, chosen.whole);
    if (way == 1) {
        for (uint64_t copies = seeded_below(random, 4); copies > 0; copies--) {
            fuzz_put(out, chosen.whole);
        }
    } else if (chosen.tag % 8 == WIRE_VARINT) {
        put_varint(out, chosen.tag);
        put_varint(out, draw_value(random, chosen.value));
    } else if (chosen.tag % 8 == WIRE_SIZED) {
        ls_buffer body = {0};
        mutate_fields(random, chosen.body, &body);
        put_varint(out, chosen.tag);
        put_varint(out, body.size);
        fuzz_put(out, fuzz_bytes_in(&body));
        ls_buffer_free(&body);
    } else {
        mutate_bytes(chosen.whole, out);
    }
    fuzz_put(out, after);
}

/* `part` lies in `input`, with its size in the `width` bytes before it. */
static void mutate_part(uint64_t *random, ls_bytes input, ls_bytes part, size_t width, ls_buffer *out) {
    if (part.size == 0) {
        mutate_bytes(input, out);
        return;
    }
    ls_bytes after = put_before(out, input, part);
    size_t start = out->size;
    mutate_fields(random, part, out);
    ls_put_be(out->data + start - width, out->size - start, width);
    fuzz_put(out, after);
}

void fuzz_mutate_file(uint64_t *random, ls_bytes input, ls_buffer *out) {
    ls_bytes chosen = {0};
    ls_bytes rest = input;
    fuzz_take(&rest, LS_FILE_HEADER_SIZE);
    for (size_t total = 0; rest.size > 0; fuzz_take(&rest, 4)) {
        ls_bytes records = fuzz_take(&rest, fuzz_take_number(&rest, 4));
        total += records.size;
        chosen = seeded_below(random, total + 1) < records.size ? records : chosen;
    }
    mutate_part(random, input, chosen, 4, out);
}

void fuzz_mutate_script(uint64_t *random, ls_bytes input, ls_buffer *out) {
    ls_bytes chosen = {0};
    ls_bytes rest = input;
    fuzz_take(&rest, 1);
    for (size_t count = 0; rest.size > 0;) {
        bool is_forgery = fuzz_take_number(&rest, 1) % ACTION_COUNT >= FORGE_DATAGRAM;
        fuzz_take(&rest, 2);
        ls_bytes bytes = fuzz_take_piece(&rest);
        chosen = is_forgery && seeded_below(random, ++count) == 0 ? bytes : chosen;
    }
    mutate_part(random, input, chosen, 2, out);
}

size_t fuzz_mutate(fuzz_mutator *mutator, uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    uint64_t random = seed;
    if (seeded_below(&random, 4) == 0) {
        return LLVMFuzzerMutate(data, size, size_max);
    }
    ls_buffer out = {0};
    mutator(&random, (ls_bytes){data, size}, &out);
    size = ls_min(out.size, size_max);
    memcpy(data, fuzz_bytes_in(&out).data, size);
    ls_buffer_free(&out);
    return size;
}
