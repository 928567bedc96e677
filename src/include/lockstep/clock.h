/* The fixed-step clock: how many frames to run in this render, and where to draw between the last two.
 *
 *     uint32_t steps = lockstep_clock_advance(clock, elapsed_ns, lockstep_client_frames_ready(client));
 *     while (steps-- > 0 && (frame = lockstep_client_next_frame(client))) {
 *         tick(game, frame);
 *     }
 *     draw(game, lockstep_clock_alpha(clock));
 *
 * It stays behind the arriving frames by a buffer that covers the link's recent jitter, which on a steady
 * link is none. It corrects a small error by running up to 5% fast or slow, and catches up when more than
 * 200 ms behind. The drawn position never goes back.
 *
 * It reads no clock and knows nothing of the client. Use it from one thread at a time. */
#ifndef LOCKSTEP_CLOCK_H
#define LOCKSTEP_CLOCK_H

#include <lockstep/error.h>

#define LOCKSTEP_CLOCK_BUFFER_MAX_MS 10000
#define LOCKSTEP_CLOCK_SPEED_MAX (1000 * LOCKSTEP_SPEED_NORMAL)

typedef struct lockstep_clock lockstep_clock;

/* Start from lockstep_clock_defaults(). */
typedef struct lockstep_clock_options {
    uint32_t tick_rate;     /* the match's, 1 to LOCKSTEP_TICK_RATE_MAX; has no default */
    uint32_t min_buffer_ms; /* default 0 */
    uint32_t max_buffer_ms; /* default 250; from min_buffer_ms to LOCKSTEP_CLOCK_BUFFER_MAX_MS */
    /* The most frames in one render, multiplied by the speed when that is above normal; default 16. Keep it
     * above tick_rate divided by the lowest render rate, or the game falls behind. */
    uint32_t max_steps;
    /* The frames are all there already, as in a replay file. The clock then keeps exact pace, with no buffer
     * and no catching up: time that max_steps cuts off is dropped. */
    bool stored;
    uint64_t reserved[8];
} lockstep_clock_options;

LOCKSTEP_API lockstep_clock_options lockstep_clock_defaults(void);

/* Sets *clock, or NULL on failure. */
LOCKSTEP_API lockstep_status lockstep_clock_create(const lockstep_clock_options *options,
                                                   lockstep_clock **clock);

/* Accepts NULL. */
LOCKSTEP_API void lockstep_clock_destroy(lockstep_clock *clock);

/* Call it once a render, with the time since the last call and the count of frames that have arrived and not
 * been run. Returns how many to run now, never more than are ready. */
LOCKSTEP_API uint32_t lockstep_clock_advance(lockstep_clock *clock, uint64_t elapsed_ns,
                                             uint32_t frames_ready);

/* Where to draw once those frames are run: 0 is the state before the last frame, 1 the state after it. It
 * rests at 1 while the next frame is late. For drawing only: it differs between members. */
LOCKSTEP_API float lockstep_clock_alpha(const lockstep_clock *clock);

/* LOCKSTEP_SPEED_NORMAL at first; up to LOCKSTEP_CLOCK_SPEED_MAX, and 0 pauses. In a live match give each
 * frame's `speed`. Leave it alone when the room pauses: the clock waits for frames by itself, and at 0 it
 * would never run the frame that resumes the match. */
LOCKSTEP_API lockstep_status lockstep_clock_set_speed(lockstep_clock *clock, uint32_t thousandths);

/* The delay that the clock aims to add against jitter, for display. */
LOCKSTEP_API uint64_t lockstep_clock_buffer_ns(const lockstep_clock *clock);

/* Whether max_steps kept the last render from catching up: a time to mute sounds or to show progress. */
LOCKSTEP_API bool lockstep_clock_catching_up(const lockstep_clock *clock);

#endif
