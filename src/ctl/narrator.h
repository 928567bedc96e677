/* What lockstepctl connect says on standard error about the room. */
#ifndef LS_CTL_NARRATOR_H
#define LS_CTL_NARRATOR_H

#include <lockstep/client.h>

/* All zeros has said nothing. */
typedef struct ls_narrator {
    uint64_t seats[LOCKSTEP_SEATS_MAX]; /* a hash of what was last said of each; 0 if vacant */
    uint32_t seats_taken;
    uint64_t fates[LOCKSTEP_FATE_UNKNOWN + 1];
    bool started;
} ls_narrator;

void ls_narrate(ls_narrator *narrator, const lockstep_client *client, const lockstep_event *event);

/* After a round of events: how many seats the start still waits for. */
void ls_narrate_lobby(ls_narrator *narrator, const lockstep_client *client);

#endif
