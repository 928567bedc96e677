#include "relay/delay.h"

#include "relay/match.h"

typedef struct step {
    ls_horizon horizon;
    uint64_t due_ns;
} step;

void ls_delay_add(ls_match *match, ls_horizon horizon, uint64_t age_ns) {
    ls_buffer *waiting = &match->delay.waiting;
    size_t count = LS_ITEM_COUNT(waiting, step);
    step *last = count > 0 ? &LS_ITEMS(waiting, step)[count - 1] : NULL;
    step added = {horizon, match->relay->now.ns + ls_excess(match->settings.spectator_delay_ns, age_ns)};
    if (match->settings.spectator_delay_ns == 0 ||
        horizon.log_end <= (last ? last->horizon : match->delay.shown).log_end) {
        return;
    }
    /* Short of memory two steps become one, at the later time. */
    if (!ls_buffer_append(waiting, &added, sizeof added) && last) {
        *last = added;
    }
}

bool ls_delay_release(ls_match *match) {
    ls_delay *delay = &match->delay;
    bool moved = false;
    for (; ls_delay_deadline(match) <= match->relay->now.ns; moved = true) {
        delay->shown = LS_ITEMS(&delay->waiting, step)->horizon;
        ls_buffer_consume(&delay->waiting, sizeof(step));
    }
    return moved;
}

uint64_t ls_delay_deadline(const ls_match *match) {
    return match->delay.waiting.size > 0 ? LS_ITEMS(&match->delay.waiting, step)->due_ns : LS_NEVER;
}

ls_horizon ls_delay_horizon(const ls_match *match) {
    return match->settings.spectator_delay_ns > 0 ? match->delay.shown : match->journal.visible;
}
