#include "pending.h"

#include <string.h>

typedef struct sent_input {
    uint64_t sent_ns;
    uint8_t bytes[BENCH_INPUT_SIZE];
} sent_input;

uint64_t bench_pending_next_sequence(const bench_pending *pending) {
    return pending->echoed + LS_ITEM_COUNT(&pending->queue, sent_input) + 1;
}

bool bench_pending_add(bench_pending *pending, uint64_t sent_ns, const uint8_t input[BENCH_INPUT_SIZE]) {
    sent_input *added = ls_buffer_grow(&pending->queue, sizeof *added);
    if (added) {
        added->sent_ns = sent_ns;
        memcpy(added->bytes, input, BENCH_INPUT_SIZE);
    }
    return added != NULL;
}

bool bench_pending_take(bench_pending *pending, uint64_t sequence, const uint8_t input[BENCH_INPUT_SIZE],
                        uint64_t *sent_ns) {
    if (sequence <= pending->echoed || sequence >= bench_pending_next_sequence(pending)) {
        return false;
    }
    size_t count = (size_t)(sequence - pending->echoed);
    const sent_input *sent = LS_ITEMS(&pending->queue, sent_input) + count - 1;
    if (memcmp(sent->bytes, input, BENCH_INPUT_SIZE) != 0) {
        return false;
    }
    *sent_ns = sent->sent_ns;
    pending->echoed = sequence;
    ls_buffer_consume(&pending->queue, count * sizeof *sent);
    return true;
}

void bench_pending_free(bench_pending *pending) {
    ls_buffer_free(&pending->queue);
}
