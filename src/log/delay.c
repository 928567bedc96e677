#include "log/delay.h"

void ls_delay_add(ls_delay *delay, uint64_t now_ns, ls_log_position position, uint64_t age_ns) {
    size_t count = LS_ITEM_COUNT(&delay->steps, ls_delay_step);
    ls_delay_step *last = count > 0 ? &LS_ITEMS(&delay->steps, ls_delay_step)[count - 1] : NULL;
    ls_delay_step added = {position, now_ns + ls_excess(delay->delay_ns, age_ns)};
    if (delay->delay_ns == 0 || position.offset <= (last ? last->position : delay->shown).offset) {
        return;
    }
    /* If memory runs out, the last step takes this one in, and is shown at the later time. */
    if (!ls_buffer_append(&delay->steps, &added, sizeof added) && last) {
        *last = added;
    }
}

bool ls_delay_release(ls_delay *delay, uint64_t now_ns) {
    bool moved = false;
    for (; ls_delay_deadline(delay) <= now_ns; moved = true) {
        delay->shown = LS_ITEMS(&delay->steps, ls_delay_step)->position;
        ls_buffer_consume(&delay->steps, sizeof(ls_delay_step));
    }
    return moved;
}

uint64_t ls_delay_deadline(const ls_delay *delay) {
    return delay->steps.size > 0 ? LS_ITEMS(&delay->steps, ls_delay_step)->due_ns : LS_NEVER;
}
