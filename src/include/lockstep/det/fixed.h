/* Q32.32 fixed point: a count of steps of 2^-32, from -2,147,483,648 to one step under 2,147,483,648.
 *
 * Unless a comment says otherwise, a result is the exact one, rounded to the nearest step. A tie goes away
 * from zero, so a mirrored game gives mirrored results. What does not fit saturates at LOCKSTEP_FIXED_MIN or
 * LOCKSTEP_FIXED_MAX. Compare with C's own operators; + and - are right too where they cannot overflow. */
#ifndef LOCKSTEP_DET_FIXED_H
#define LOCKSTEP_DET_FIXED_H

#include <lockstep/det/api.h>

typedef int64_t lockstep_fixed;

#define LOCKSTEP_FIXED_ONE INT64_C(0x100000000)
#define LOCKSTEP_FIXED_HALF INT64_C(0x80000000)
#define LOCKSTEP_FIXED_MIN INT64_MIN
#define LOCKSTEP_FIXED_MAX INT64_MAX
#define LOCKSTEP_FIXED_PI INT64_C(13493037705)
#define LOCKSTEP_FIXED_HALF_PI INT64_C(6746518852)
#define LOCKSTEP_FIXED_TWO_PI INT64_C(26986075409)

/* For constants. Each argument is an integer that fits an int32_t, and a denominator is above 0. The values
 * are those of lockstep_fixed_from_int() and lockstep_fixed_from_ratio(). The ~~ keeps a float from
 * compiling. */
#define LOCKSTEP_FIXED(whole) (LOCKSTEP_FIXED_ONE * (int64_t) ~~(whole))
#define LOCKSTEP_FIXED_RATIO(numerator, denominator)                                                         \
    (LOCKSTEP_FIXED(numerator) / (int64_t) ~~(denominator) +                                                 \
     LOCKSTEP_FIXED(numerator) % (int64_t)(denominator)*2 / (int64_t)(denominator))

/* ---- Conversions ---- */

LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_from_int(int32_t whole);
/* A denominator of 0 is treated as in lockstep_fixed_div(). */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_from_ratio(int64_t numerator, int64_t denominator);
/* Rounds down: -0.5 gives -1. */
LOCKSTEP_DET_API int32_t lockstep_fixed_to_int(lockstep_fixed value);

/* For drawing only: nothing computed from these may return to the game's state. */
static inline double lockstep_fixed_to_double(lockstep_fixed value) {
    return (double)value / 4294967296.0;
}

static inline float lockstep_fixed_to_float(lockstep_fixed value) {
    return (float)lockstep_fixed_to_double(value);
}

/* ---- Arithmetic ---- */

LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_add(lockstep_fixed a, lockstep_fixed b);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_sub(lockstep_fixed a, lockstep_fixed b);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_mul(lockstep_fixed a, lockstep_fixed b);
/* a / 0 saturates with the sign of a, and 0 / 0 is 0. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_div(lockstep_fixed a, lockstep_fixed b);
/* Exact, with the sign of a, like fmod(). If b is 0, it is a. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_rem(lockstep_fixed a, lockstep_fixed b);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_neg(lockstep_fixed value);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_abs(lockstep_fixed value);

/* To a whole number. One that would be 2,147,483,648 saturates. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_floor(lockstep_fixed value);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_ceil(lockstep_fixed value);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_round(lockstep_fixed value);

LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_min(lockstep_fixed a, lockstep_fixed b);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_max(lockstep_fixed a, lockstep_fixed b);
/* If low is above high, it is low. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_clamp(lockstep_fixed value, lockstep_fixed low,
                                                     lockstep_fixed high);
/* from + (to - from) * t. The product is rounded, and only the sum saturates. t may lie outside 0 to 1. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_lerp(lockstep_fixed from, lockstep_fixed to, lockstep_fixed t);

/* Off by at most half a step plus |exponent| * 2^-62 of the result. Anything to the power 0 is 1, and 0 to a
 * negative power is LOCKSTEP_FIXED_MAX. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_pow(lockstep_fixed base, int32_t exponent);
/* The nearest step to the true root; 0 for a negative value. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_sqrt(lockstep_fixed value);

/* ---- Trigonometry ----
 * In radians. Each is less than one step (2.4e-10) from the true value, however large the angle. For tan that
 * holds while the result is within 10,000 of zero; nearer to a pole, nine digits are right. */

LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_sin(lockstep_fixed angle);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_cos(lockstep_fixed angle);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_tan(lockstep_fixed angle);
/* Both clamp their argument to -1 to 1. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_asin(lockstep_fixed sine);
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_acos(lockstep_fixed cosine);
/* From -pi to pi. With y at 0, it is pi for a negative x and otherwise 0. */
LOCKSTEP_DET_API lockstep_fixed lockstep_fixed_atan2(lockstep_fixed y, lockstep_fixed x);

/* ---- Decimal text, whatever the locale ---- */

#define LOCKSTEP_FIXED_TEXT_SIZE 23 /* with its terminating zero */

typedef enum lockstep_parse_status {
    LOCKSTEP_PARSE_OK = 0,
    LOCKSTEP_PARSE_EMPTY = 1,
    LOCKSTEP_PARSE_SYNTAX = 2,
    LOCKSTEP_PARSE_RANGE = 3
} lockstep_parse_status;

/* Writes the shortest text that parses back to the value, such as "-12.1" or "3", and returns its length. */
LOCKSTEP_DET_API size_t lockstep_fixed_format(lockstep_fixed value, char text[LOCKSTEP_FIXED_TEXT_SIZE]);

/* Reads all `size` bytes: an optional sign, then any number of digits with at most one point among or beside
 * them. No spaces and no exponent. On failure *value is untouched. */
LOCKSTEP_DET_API lockstep_parse_status lockstep_fixed_parse(const char *text, size_t size,
                                                            lockstep_fixed *value);

/* A stable word for programs ("syntax") and a phrase for people. Both are static. */
LOCKSTEP_DET_API const char *lockstep_parse_status_name(lockstep_parse_status status);
LOCKSTEP_DET_API const char *lockstep_parse_status_text(lockstep_parse_status status);

#endif
