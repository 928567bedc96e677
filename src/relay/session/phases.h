/* The life of a room: its lobby opens, the match starts, plays and ends, and the room lingers and closes. */
#ifndef LS_RELAY_SESSION_PHASES_H
#define LS_RELAY_SESSION_PHASES_H

#include "relay/session/room.h"

/* Opens a lobby under a name that is free. It takes over the origin's roster, and fills in the origin's id,
 * seed and time. NULL if out of memory. */
ls_room *ls_phases_open(ls_shard *shard, const ls_room_settings *settings, ls_match_origin *origin,
                        const char *game_version);

/* Sets a restored room going, or ends its match if that was interrupted. False if out of memory. */
bool ls_phases_resume(ls_room *room);

/* Does what the room's timer is due for, which may free the room. */
void ls_phases_run(ls_room *room);

/* After either of these, see whether the room has failed. */
void ls_phases_start(ls_room *room);
void ls_phases_end(ls_room *room, lockstep_end_cause cause);

/* Frees the room's name and its members, who are told the reason once no restart could bring the match
 * back. The room itself is freed later, by its timer. */
void ls_phases_close(ls_room *room, lockstep_reason reason);

/* Frees the room at once. Nobody is told, and its files stay. */
void ls_phases_discard(ls_room *room);

/* Ends a lobby or a running match that must not go on: as abandoned if nobody is there, and else as
 * interrupted. */
void ls_phases_give_up(ls_room *room);

#endif
