/* What a client gives its game, as text. It leaves out all that depends on timing, such as empty frames. */
#ifndef TESTS_COMPAT_STORY_H
#define TESTS_COMPAT_STORY_H

#include <lockstep/client.h>
#include <stdio.h>

/* Takes all the events and frames that are ready, and reports the hashes that are due, up to a frame. */
void story_tell(FILE *out, lockstep_client *client);

void story_tell_replay(FILE *out, const uint8_t *replay, size_t size);

#endif
