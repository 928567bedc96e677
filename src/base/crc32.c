#include "base/crc32.h"

#define STEP(value) ((value) >> 1 ^ ((value)&1 ? UINT32_C(0xedb88320) : 0))
#define FOUR_STEPS(value) STEP(STEP(STEP(STEP((uint32_t)(value)))))
#define FOUR_ROWS(first)                                                                                     \
    FOUR_STEPS(first), FOUR_STEPS((first) + 1), FOUR_STEPS((first) + 2), FOUR_STEPS((first) + 3)

static const uint32_t by_nibble[16] = {FOUR_ROWS(0), FOUR_ROWS(4), FOUR_ROWS(8), FOUR_ROWS(12)};

uint32_t ls_crc32(uint32_t crc, const void *data, size_t size) {
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)data)[i];
        crc = crc >> 4 ^ by_nibble[crc & 15];
        crc = crc >> 4 ^ by_nibble[crc & 15];
    }
    return ~crc;
}
