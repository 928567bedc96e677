/* What the room commands share. */
#ifndef LS_CTL_ROOM_H
#define LS_CTL_ROOM_H

#include "ctl/api.h"

/* The verb may be NULL. */
void ls_room_target(char target[LS_TARGET_SIZE], const char *room, const char *verb);

#endif
