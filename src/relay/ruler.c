#include "relay/ruler.h"

#define LEVEL_BITS 3

typedef struct notch {
    uint32_t frames;
    uint64_t end;
} notch;

void ls_ruler_note(ls_ruler *ruler, uint32_t frames, uint64_t log_end) {
    ruler->frames = frames;
    for (size_t level = 0; level < LS_RULER_LEVELS; level++, frames >>= LEVEL_BITS) {
        ruler->ends[level][frames % LS_RULER_NOTCHES] = log_end;
        if (frames % (1U << LEVEL_BITS) != 0) {
            break;
        }
    }
}

static uint32_t between(notch low, notch high, uint64_t offset) {
    if (high.end <= offset) {
        return high.frames;
    }
    double share = (double)(offset - low.end) / (double)(high.end - low.end);
    return low.frames + (uint32_t)(share * (high.frames - low.frames));
}

uint32_t ls_ruler_frames_before(const ls_ruler *ruler, uint64_t offset) {
    notch high = {ruler->frames, ruler->ends[0][ruler->frames % LS_RULER_NOTCHES]};
    for (uint32_t level = 0; level < LS_RULER_LEVELS; level++) {
        uint32_t newest = ruler->frames >> level * LEVEL_BITS;
        for (uint32_t index = newest; index > 0 && newest - index < LS_RULER_NOTCHES; index--) {
            notch here = {index << level * LEVEL_BITS, ruler->ends[level][index % LS_RULER_NOTCHES]};
            if (here.end == 0) {
                break;
            }
            if (here.end <= offset) {
                return between(here, high, offset);
            }
            high = here.frames < high.frames ? here : high;
        }
    }
    return between((notch){0}, high, offset);
}
