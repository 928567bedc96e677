/* All of liblockstep. docs/c.md shows how the parts fit. */
#ifndef LOCKSTEP_LOCKSTEP_H
#define LOCKSTEP_LOCKSTEP_H

#include <lockstep/client.h>
#include <lockstep/clock.h>
#include <lockstep/matchmaking.h>
#include <lockstep/predict.h>
#include <lockstep/replay.h>
#include <lockstep/socket.h>

#endif
