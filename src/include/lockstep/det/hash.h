/* A hash of the game's state, fed one value at a time, so that byte order and padding play no part:
 *
 *     uint64_t hash = LOCKSTEP_HASH_START;
 *     hash = lockstep_hash_int(hash, soldier->health);
 *     hash = lockstep_hash_vec2(hash, soldier->position);
 *
 * Every integer counts as 64 bits, so the width of `long` or `size_t` plays none either. Changing any one
 * number always changes the hash. The two arguments of lockstep_hash_uint() commute, so fold the hashes of
 * two parts into a third, not one into the other. It finds accidents; it is not cryptographic. */
#ifndef LOCKSTEP_DET_HASH_H
#define LOCKSTEP_DET_HASH_H

#include <lockstep/det/random.h>
#include <lockstep/det/vector.h>

#define LOCKSTEP_HASH_START UINT64_C(0)

/* The first output of SplitMix64 when seeded with hash ^ value. The others are made of this one. */
LOCKSTEP_DET_API uint64_t lockstep_hash_uint(uint64_t hash, uint64_t value);
LOCKSTEP_DET_API uint64_t lockstep_hash_int(uint64_t hash, int64_t value);
LOCKSTEP_DET_API uint64_t lockstep_hash_bool(uint64_t hash, bool value);
LOCKSTEP_DET_API uint64_t lockstep_hash_fixed(uint64_t hash, lockstep_fixed value);
LOCKSTEP_DET_API uint64_t lockstep_hash_vec2(uint64_t hash, lockstep_vec2 vector);
LOCKSTEP_DET_API uint64_t lockstep_hash_vec3(uint64_t hash, lockstep_vec3 vector);
LOCKSTEP_DET_API uint64_t lockstep_hash_random(uint64_t hash, const lockstep_random *random);

/* For text and byte arrays, never for a struct: the size, then little-endian words of 8 bytes, the last one
 * filled with zeros. `bytes` may be NULL if size is 0. */
LOCKSTEP_DET_API uint64_t lockstep_hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
