// Calls into each header of the kit.
#include <cinttypes>
#include <cstdio>
#include <lockstep/det.h>

static_assert(LOCKSTEP_FIXED_RATIO(1, 2) == LOCKSTEP_FIXED_HALF, "the macros give constants");

static int ascending(const void *a, const void *b, void *) {
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

int main() {
    char root[LOCKSTEP_FIXED_TEXT_SIZE];
    lockstep_fixed_format(lockstep_fixed_sqrt(LOCKSTEP_FIXED(2)), root);
    lockstep_vec2 place = {LOCKSTEP_FIXED(3), LOCKSTEP_FIXED(4)};
    int items[] = {3, 1, 2};
    lockstep_sort(items, 3, sizeof *items, ascending, nullptr);
    bool hit = lockstep_circles_overlap({{0, 0}, LOCKSTEP_FIXED(5)}, {place, 0});
    lockstep_random random = lockstep_random_seed(42, 54);
    std::printf("%s %g %d,%d,%d %s %" PRIx32 " %" PRIx64 "\n", root,
                lockstep_fixed_to_double(lockstep_vec2_length(place)), items[0], items[1], items[2],
                hit ? "hit" : "miss", lockstep_random_u32(&random),
                lockstep_hash_int(LOCKSTEP_HASH_START, 0));
}
