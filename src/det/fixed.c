#include <lockstep/det/fixed.h>

#include "magnitude.h"
#include "wide.h"

#define FRACTION_MASK (LS_ONE - 1)

lockstep_fixed lockstep_fixed_from_int(int32_t whole) {
    return LOCKSTEP_FIXED(whole);
}

lockstep_fixed lockstep_fixed_from_ratio(int64_t numerator, int64_t denominator) {
    return lockstep_fixed_div(numerator, denominator);
}

int32_t lockstep_fixed_to_int(lockstep_fixed value) {
    return (int32_t)(lockstep_fixed_floor(value) / LOCKSTEP_FIXED_ONE);
}

lockstep_fixed lockstep_fixed_add(lockstep_fixed a, lockstep_fixed b) {
    uint64_t sum = (uint64_t)a + (uint64_t)b;
    bool overflows = (((uint64_t)a ^ sum) & ((uint64_t)b ^ sum)) >> 63 != 0;
    return overflows ? ls_signed(a < 0, UINT64_MAX) : ls_from_bits(sum);
}

lockstep_fixed lockstep_fixed_sub(lockstep_fixed a, lockstep_fixed b) {
    uint64_t difference = (uint64_t)a - (uint64_t)b;
    bool overflows = (((uint64_t)a ^ (uint64_t)b) & ((uint64_t)a ^ difference)) >> 63 != 0;
    return overflows ? ls_signed(a < 0, UINT64_MAX) : ls_from_bits(difference);
}

lockstep_fixed lockstep_fixed_mul(lockstep_fixed a, lockstep_fixed b) {
    return ls_signed((a < 0) != (b < 0), ls_wide_round(ls_wide_mul(ls_magnitude(a), ls_magnitude(b)), 32));
}

lockstep_fixed lockstep_fixed_div(lockstep_fixed a, lockstep_fixed b) {
    if (a == 0) {
        return 0;
    }
    ls_wide dividend = ls_wide_mul(ls_magnitude(a), LS_ONE);
    return ls_signed((a < 0) != (b < 0), ls_wide_div_nearest(dividend, ls_magnitude(b)));
}

lockstep_fixed lockstep_fixed_rem(lockstep_fixed a, lockstep_fixed b) {
    return b == 0 ? a : ls_signed(a < 0, ls_magnitude(a) % ls_magnitude(b));
}

lockstep_fixed lockstep_fixed_neg(lockstep_fixed value) {
    return lockstep_fixed_sub(0, value);
}

lockstep_fixed lockstep_fixed_abs(lockstep_fixed value) {
    return ls_signed(false, ls_magnitude(value));
}

/* Adds `bias` to the magnitude, and drops the fraction. */
static lockstep_fixed to_whole(lockstep_fixed value, uint64_t bias) {
    return ls_signed(value < 0, (ls_magnitude(value) + bias) & ~FRACTION_MASK);
}

lockstep_fixed lockstep_fixed_floor(lockstep_fixed value) {
    return ls_from_bits((uint64_t)value & ~FRACTION_MASK);
}

lockstep_fixed lockstep_fixed_ceil(lockstep_fixed value) {
    return to_whole(value, value < 0 ? 0 : FRACTION_MASK);
}

lockstep_fixed lockstep_fixed_round(lockstep_fixed value) {
    return to_whole(value, LS_ONE / 2);
}

lockstep_fixed lockstep_fixed_min(lockstep_fixed a, lockstep_fixed b) {
    return a < b ? a : b;
}

lockstep_fixed lockstep_fixed_max(lockstep_fixed a, lockstep_fixed b) {
    return a > b ? a : b;
}

lockstep_fixed lockstep_fixed_clamp(lockstep_fixed value, lockstep_fixed low, lockstep_fixed high) {
    return lockstep_fixed_max(lockstep_fixed_min(value, high), low);
}

lockstep_fixed lockstep_fixed_lerp(lockstep_fixed from, lockstep_fixed to, lockstep_fixed t) {
    uint64_t amount = ls_wide_round(ls_wide_mul(ls_gap(from, to), ls_magnitude(t)), 32);
    return ls_offset(from, (to < from) != (t < 0), amount);
}

lockstep_fixed lockstep_fixed_sqrt(lockstep_fixed value) {
    return value <= 0 ? 0 : (lockstep_fixed)ls_wide_sqrt(ls_wide_mul((uint64_t)value, LS_ONE));
}
