/* All of liblockstep-det: arithmetic, random numbers, sorting and hashing that give the same bits on every
 * processor and compiler. docs/determinism.md shows how to use them.
 *
 * Every function has a stated result for every number. None allocates or keeps state of its own, so any
 * thread may call them. Pointers must be valid, unless a comment allows NULL. */
#ifndef LOCKSTEP_DET_H
#define LOCKSTEP_DET_H

#include <lockstep/det/fixed.h>
#include <lockstep/det/hash.h>
#include <lockstep/det/random.h>
#include <lockstep/det/shapes.h>
#include <lockstep/det/sort.h>
#include <lockstep/det/vector.h>

#endif
