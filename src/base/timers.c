#include "base/timers.h"

#include <assert.h>

#include "base/numbers.h"

typedef struct entry {
    uint64_t due_ns;
    ls_timer *timer;
} entry;

static entry *at(const ls_timers *timers, size_t place) {
    return &LS_ITEMS(&timers->heap, entry)[place - 1];
}

static size_t count(const ls_timers *timers) {
    return LS_ITEM_COUNT(&timers->heap, entry);
}

static void put(ls_timers *timers, size_t place, entry item) {
    *at(timers, place) = item;
    item.timer->place = place;
}

/* Fills the hole at `place` with the item, moving the hole up or down until the order holds. */
static void settle(ls_timers *timers, size_t place, entry item) {
    for (; place > 1 && at(timers, place / 2)->due_ns > item.due_ns; place /= 2) {
        put(timers, place, *at(timers, place / 2));
    }
    for (size_t child = 2 * place; child <= count(timers); place = child, child *= 2) {
        if (child < count(timers) && at(timers, child + 1)->due_ns < at(timers, child)->due_ns) {
            child++;
        }
        if (at(timers, child)->due_ns >= item.due_ns) {
            break;
        }
        put(timers, place, *at(timers, child));
    }
    put(timers, place, item);
}

bool ls_timers_add(ls_timers *timers, ls_timer *timer, void (*fire)(ls_timer *)) {
    if (!ls_buffer_grow(&timers->heap, sizeof(entry))) {
        return false;
    }
    timer->fire = fire;
    put(timers, count(timers), (entry){LS_NEVER, timer});
    return true;
}

void ls_timers_move(ls_timers *timers, ls_timer *timer, uint64_t due_ns) {
    assert(timer->place > 0);
    settle(timers, timer->place, (entry){due_ns, timer});
}

void ls_timers_remove(ls_timers *timers, ls_timer *timer) {
    if (timer->place == 0) {
        return;
    }
    entry last = *at(timers, count(timers));
    timers->heap.size -= sizeof(entry);
    if (last.timer != timer) {
        settle(timers, timer->place, last);
    }
    timer->place = 0;
}

uint64_t ls_timers_due(const ls_timers *timers, const ls_timer *timer) {
    return at(timers, timer->place)->due_ns;
}

uint64_t ls_timers_next(const ls_timers *timers) {
    return count(timers) > 0 ? at(timers, 1)->due_ns : LS_NEVER;
}

bool ls_timers_fire_one(ls_timers *timers, uint64_t now_ns) {
    if (ls_timers_next(timers) > now_ns) {
        return false;
    }
    ls_timer *timer = at(timers, 1)->timer;
    timer->fire(timer);
    return true;
}

void ls_timers_free(ls_timers *timers) {
    ls_buffer_free(&timers->heap);
}
