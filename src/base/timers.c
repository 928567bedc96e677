#include "base/timers.h"

#include <assert.h>

#include "base/numbers.h"

typedef struct entry {
    uint64_t due_ns;
    uint32_t number;
} entry;

/* Both count from 1. */
static entry *at(const ls_timers *timers, size_t place) {
    return &LS_ITEMS(&timers->heap, entry)[place - 1];
}

static uint32_t *place_of(const ls_timers *timers, uint32_t number) {
    return &LS_ITEMS(&timers->places, uint32_t)[number - 1];
}

static ls_timer **timer_of(const ls_timers *timers, uint32_t number) {
    return &LS_ITEMS(&timers->numbered, ls_timer *)[number - 1];
}

static uint32_t count(const ls_timers *timers) {
    return (uint32_t)LS_ITEM_COUNT(&timers->heap, entry);
}

static void put(ls_timers *timers, size_t place, entry item) {
    *at(timers, place) = item;
    *place_of(timers, item.number) = (uint32_t)place;
}

/* Fills the hole at `place` with the item, moving the hole up or down until the order holds. */
static void settle(ls_timers *timers, size_t place, entry item) {
    for (; place > 1 && at(timers, place / 2)->due_ns > item.due_ns; place /= 2) {
        put(timers, place, *at(timers, place / 2));
    }
    for (size_t child = 2 * place; child <= count(timers); place = child, child *= 2) {
        child += child < count(timers) && at(timers, child + 1)->due_ns < at(timers, child)->due_ns;
        if (at(timers, child)->due_ns >= item.due_ns) {
            break;
        }
        put(timers, place, *at(timers, child));
    }
    put(timers, place, item);
}

static void truncate_to(ls_timers *timers, uint32_t size) {
    timers->heap.size = size * sizeof(entry);
    timers->places.size = size * sizeof(uint32_t);
    timers->numbered.size = size * sizeof(ls_timer *);
}

bool ls_timers_add(ls_timers *timers, ls_timer *timer, void (*fire)(ls_timer *)) {
    uint32_t number = count(timers) + 1;
    if (!ls_buffer_grow(&timers->heap, sizeof(entry)) || !ls_buffer_grow(&timers->places, sizeof(uint32_t)) ||
        !ls_buffer_append(&timers->numbered, &timer, sizeof(ls_timer *))) {
        truncate_to(timers, number - 1);
        return false;
    }
    *timer = (ls_timer){fire, number};
    put(timers, number, (entry){LS_NEVER, number});
    return true;
}

void ls_timers_move(ls_timers *timers, ls_timer *timer, uint64_t due_ns) {
    assert(timer->number > 0);
    settle(timers, *place_of(timers, timer->number), (entry){due_ns, timer->number});
}

/* The timer with the highest number takes over this one's, so that the numbers have no gaps. */
void ls_timers_remove(ls_timers *timers, ls_timer *timer) {
    if (timer->number == 0) {
        return;
    }
    uint32_t last = count(timers);
    uint32_t hole = *place_of(timers, timer->number);
    uint32_t heirs_place = *place_of(timers, last);
    ls_timer *heir = *timer_of(timers, last);
    heir->number = timer->number;
    *timer_of(timers, heir->number) = heir;
    put(timers, heirs_place, (entry){at(timers, heirs_place)->due_ns, heir->number});
    entry filler = *at(timers, last);
    truncate_to(timers, last - 1);
    if (hole < last) {
        settle(timers, hole, filler);
    }
    timer->number = 0;
}

uint64_t ls_timers_due(const ls_timers *timers, const ls_timer *timer) {
    return at(timers, *place_of(timers, timer->number))->due_ns;
}

uint64_t ls_timers_next(const ls_timers *timers) {
    return count(timers) > 0 ? at(timers, 1)->due_ns : LS_NEVER;
}

bool ls_timers_fire_one(ls_timers *timers, uint64_t now_ns) {
    if (ls_timers_next(timers) > now_ns) {
        return false;
    }
    ls_timer *timer = *timer_of(timers, at(timers, 1)->number);
    timer->fire(timer);
    return true;
}

void ls_timers_free(ls_timers *timers) {
    ls_buffer_free(&timers->heap);
    ls_buffer_free(&timers->places);
    ls_buffer_free(&timers->numbered);
}
