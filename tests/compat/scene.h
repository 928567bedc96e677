/* One short match between the real relay and two real clients, on simulated time, in which either side can be
 * a recording of an earlier release.
 *
 * A recording fits a later release as long as that shakes hands with the same bytes, so every random draw is
 * a constant here and every cookie passes. It does not depend on pacing: the recorded side acknowledges bytes
 * a whole round trip after they left, and what is compared is the story, never the datagrams. */
#ifndef TESTS_COMPAT_SCENE_H
#define TESTS_COMPAT_SCENE_H

#include <stdint.h>
#include <stdio.h>

#define SCENE_TAPE "exchange.txt" /* lines of: arrival in ms, `up` or `down`, seat, datagram in hex */
#define SCENE_CLIENTS_STORY "exchange.clients.txt"
#define SCENE_RELAY_STORY "exchange.relay.txt"

/* A side without a story is played from the tape. With both, the tape is written. */
typedef struct scene_options {
    FILE *tape;
    FILE *clients_story; /* what the two clients gave their games */
    FILE *relay_story;   /* what the relay put into its replay */
    uint32_t pace_ms;    /* how often the live side gets to send */
} scene_options;

void scene_play(scene_options options);

#endif
