/* A merge sort that merges by swapping blocks, and so needs no second array. */
#include <lockstep/det/sort.h>

#include "memory.h"

#define INSERTION_RUN 8

typedef struct sorting {
    uint8_t *items;
    size_t item_size;
    lockstep_compare *compare;
    void *context;
} sorting;

static uint8_t *item(const sorting *sort, size_t index) {
    return sort->items + index * sort->item_size;
}

static bool out_of_order(const sorting *sort, size_t earlier, size_t later) {
    return sort->compare(item(sort, earlier), item(sort, later), sort->context) > 0;
}

static void insertion_sort(const sorting *sort, size_t start, size_t end) {
    for (size_t next = start + 1; next < end; next++) {
        for (size_t i = next; i > start && out_of_order(sort, i - 1, i); i--) {
            ls_swap_bytes(item(sort, i - 1), item(sort, i), sort->item_size);
        }
    }
}

/* Merges the sorted runs on either side of `middle`. The last few of the left run change places with as many
 * from the front of the right one, after which all on the left belong before all on the right, and each side
 * is two sorted runs again. Only the shorter side recurses, which keeps the depth under log2 of the count. */
// NOLINTNEXTLINE(misc-no-recursion)
static void merge(const sorting *sort, size_t start, size_t middle, size_t end) {
    while (start < middle && middle < end && out_of_order(sort, middle - 1, middle)) {
        bool left_is_shorter = middle - start < end - middle;
        size_t crossing = 1;
        size_t most = left_is_shorter ? middle - start : end - middle;
        while (crossing < most) {
            size_t probe = crossing + (most - crossing) / 2;
            if (out_of_order(sort, middle - 1 - probe, middle + probe)) {
                crossing = probe + 1;
            } else {
                most = probe;
            }
        }
        ls_swap_bytes(item(sort, middle - crossing), item(sort, middle), crossing * sort->item_size);
        if (left_is_shorter) {
            merge(sort, start, middle - crossing, middle);
            start = middle;
            middle += crossing;
        } else {
            merge(sort, middle, middle + crossing, end);
            end = middle;
            middle -= crossing;
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves
static void merge_sort(const sorting *sort, size_t start, size_t end) {
    if (end - start <= INSERTION_RUN) {
        insertion_sort(sort, start, end);
        return;
    }
    size_t middle = start + (end - start) / 2;
    merge_sort(sort, start, middle);
    merge_sort(sort, middle, end);
    merge(sort, start, middle, end);
}

void lockstep_sort(void *items, size_t count, size_t item_size, lockstep_compare *compare, void *context) {
    merge_sort(&(sorting){items, item_size, compare, context}, 0, count);
}
