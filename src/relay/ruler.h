/* Turns an offset of the log into a count of frames, in fixed memory. Each level notes where its last few
 * frames ended, eight times further apart than the one before: exact near the end, estimated further back. */
#ifndef LS_RELAY_RULER_H
#define LS_RELAY_RULER_H

#include "base/numbers.h"

#define LS_RULER_LEVELS 5
#define LS_RULER_NOTCHES 32

/* All zeros knows only that no frames take no bytes. */
typedef struct ls_ruler {
    uint32_t frames;
    uint64_t ends[LS_RULER_LEVELS][LS_RULER_NOTCHES]; /* 0 where it was not told */
} ls_ruler;

/* That many frames end there. After the first call, each count is one more than the last. */
void ls_ruler_note(ls_ruler *ruler, uint32_t frames, uint64_t log_end);

/* The frames that lie wholly before the offset. */
uint32_t ls_ruler_frames_before(const ls_ruler *ruler, uint64_t offset);

#endif
