/* The inputs of seat 255. No client holds them to send again, so each is saved, once, in the checkpoint that
 * follows it; the later checkpoints and frames say how many have been sealed. */
#ifndef LS_RELAY_SERVER_INPUTS_H
#define LS_RELAY_SERVER_INPUTS_H

#include "relay/core.h"

typedef struct ls_server_input {
    uint32_t client_frame; /* the frame that was open when it came */
    ls_bytes data;
    const char *key; /* a label; empty for none */
} ls_server_input;

typedef struct ls_input_key {
    ls_name key;
    uint32_t checksum; /* of the data */
    uint64_t sequence;
} ls_input_key;

/* All zeros has had none. */
typedef struct ls_server_inputs {
    uint64_t sealed;
    ls_buffer waiting;
    ls_buffer data; /* of those */
    ls_buffer keys;
} ls_server_inputs;

size_t ls_server_inputs_waiting(const ls_server_inputs *inputs);
bool ls_server_inputs_have_room(const ls_server_inputs *inputs, size_t size);

/* NULL unless it is among the last LS_INPUT_KEYS_MAX. */
const ls_input_key *ls_server_inputs_find(const ls_server_inputs *inputs, const char *key);

/* Copies it. False, and no change, if out of memory. */
bool ls_server_inputs_add(ls_server_inputs *inputs, const ls_server_input *input);

/* Adds as many to the frame as a player's budget allows, or else `all`, and leaves them waiting. False if
 * out of memory. */
bool ls_server_inputs_offer(const ls_match *match, bool all, ls_frame_builder *frame, size_t *count);

/* The first of those waiting are in a frame. False, and no change, if there are not so many. */
bool ls_server_inputs_seal(ls_server_inputs *inputs, uint64_t count);

void ls_server_inputs_free(ls_server_inputs *inputs);

#endif
