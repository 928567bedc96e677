/* What a match's log may hold, the same on the wire and in a replay. Each check of a record gives NULL, or a
 * static phrase that says what is wrong. `frames` counts those before the record. */
#ifndef LS_MATCH_LOG_RULES_H
#define LS_MATCH_LOG_RULES_H

#include "transport/messages.h"

const char *ls_start_problem(const ls_pb_start *start);
const char *ls_frame_problem(const ls_pb_frame *frame, uint32_t seat_count, uint32_t frames);
const char *ls_desync_problem(const ls_pb_desync *desync, uint32_t seat_count, uint32_t frames);
const char *ls_end_problem(const ls_pb_end *end, uint32_t seat_count, uint32_t frames);

/* Whether the seat and the name are what the public API promises. */
bool ls_player_valid(const ls_pb_player *player);

bool ls_speed_valid(uint32_t speed);

#endif
