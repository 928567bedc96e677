#include "log/copy.h"

static uint64_t replay_end(const ls_copy *copy) {
    return copy->replay_start + copy->replay.size;
}

void ls_copy_follow(ls_copy *copy, const ls_wal_entry *entry, uint64_t lsn) {
    bool is_state = entry->target == LS_TARGET_STATE;
    if (!copy->is_kept) {
        return;
    }
    if (is_state && entry->offset == 0) {
        ls_buffer_clear(&copy->state);
        copy->state_stored = copy->state_sent = 0;
    } else if (!is_state && copy->replay.size > LS_COPY_PIECE_SIZE) {
        copy->replay_start = replay_end(copy);
        copy->start_lsn = lsn;
        ls_buffer_free(&copy->replay);
    }
    copy->end_lsn = lsn;
    if (!ls_buffer_append(is_state ? &copy->state : &copy->replay, entry->data.data, entry->data.size) ||
        replay_end(copy) > LS_COPY_MAX) {
        ls_copy_give_up(copy);
    }
}

void ls_copy_set_stored(ls_copy *copy, uint64_t size) {
    copy->replay_stored = ls_min(size, replay_end(copy));
    size_t done = (size_t)ls_excess(copy->replay_stored, copy->replay_start);
    ls_buffer_consume(&copy->replay, done);
    copy->replay_start += done;
    copy->start_lsn = done > 0 ? copy->end_lsn : copy->start_lsn;
}

uint64_t ls_copy_lag(const ls_copy *copy) {
    return copy->is_kept ? replay_end(copy) - copy->replay_stored + copy->state.size - copy->state_stored : 0;
}

void ls_copy_give_up(ls_copy *copy) {
    ls_buffer_free(&copy->state);
    ls_buffer_free(&copy->replay);
    *copy = (ls_copy){.epoch = copy->epoch};
}
