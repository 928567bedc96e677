/* Replies from a cluster's store, to a relay at which three players join, and a fourth then searches.
 *
 * The input is text. A semicolon ends a reply, a line is a record, and bars part its fields. The fields I, N,
 * S and R stand for the latest match's id, its name, its state file and its replay. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/stage.h"
#include "relay/session/directory.h"

#define REPLIES_MAX 60
#define SEARCH_INTERVAL 8

typedef struct node {
    stage scene;
    bool is_asking;
    char id[2 * LOCKSTEP_MATCH_ID_SIZE + 1];
    char name[LS_STEM_SIZE];
    ls_buffer state;
    ls_buffer replay;
} node;

static bool on_exchange(void *context, const ls_strings *arguments) {
    node *self = context;
    FUZZ_CHECK(!self->is_asking);
    fuzz_read(arguments->bytes.data, arguments->bytes.size);
    return self->is_asking = true;
}

static bool on_probe(void *context, const char *address) {
    (void)context;
    fuzz_read(address, strlen(address));
    return true;
}

/* The copy outlives the room, as the store's would. */
static void remember_match(node *self) {
    const ls_room *room = ls_directory_latest(self->scene.relay, STAGE_ROOM);
    if (room && room->log.copy.state.size > 0) {
        self->state.size = self->replay.size = 0;
        fuzz_put(&self->state, fuzz_bytes_in(&self->scene.state));
        fuzz_put(&self->replay, fuzz_bytes_in(&self->scene.replay));
    }
    if (room) {
        sodium_bin2hex(self->id, sizeof self->id, room->match->origin.id, LOCKSTEP_MATCH_ID_SIZE);
        memcpy(self->name, room->log.name, sizeof self->name);
    }
}

static void add_record(const node *self, ls_bytes line, ls_strings *reply) {
    ls_strings fields = {0};
    while (line.size > 0) {
        ls_bytes field = fuzz_take_until(&line, '|');
        ls_strings_add(&fields, ls_string_is(field, "I")   ? fuzz_text(self->id)
                                : ls_string_is(field, "N") ? fuzz_text(self->name)
                                : ls_string_is(field, "S") ? fuzz_bytes_in(&self->state)
                                : ls_string_is(field, "R") ? fuzz_bytes_in(&self->replay)
                                                           : field);
    }
    ls_strings_add_number(reply, fields.count);
    fuzz_put(&reply->bytes, fuzz_bytes_in(&fields.bytes));
    ls_buffer_free(&fields.bytes);
}

static void answer(node *self, ls_bytes text) {
    ls_strings reply = {0};
    while (text.size > 0) {
        add_record(self, fuzz_take_until(&text, '\n'), &reply);
    }
    ls_bytes exact = {fuzz_copy(fuzz_bytes_in(&reply.bytes)), reply.bytes.size};
    self->is_asking = false;
    ls_shard_exchanged(self->scene.relay, self->scene.now, &exact);
    fuzz_check_printable(ls_shard_view_cluster(self->scene.relay).problem);
    free((void *)exact.data);
    ls_buffer_free(&reply.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t joins[] = {DO_JOIN, 0, AS_PLAYER, 0, 0,         DO_JOIN, 1, AS_PLAYER,
                                    0,       0, DO_JOIN,   2, AS_PLAYER, 0,       0};
    static const uint8_t searches[][5] = {{DO_SEARCH, 3, LOCKSTEP_SEARCH_LIST},
                                          {DO_SEARCH, 3, LOCKSTEP_SEARCH_QUICK}};
    ls_bytes input = {data, size};
    node self = {0};
    stage_open(&self.scene, SIDE_SERVER, RULE_PATTERN);
    FUZZ_CHECK(ls_shard_join_cluster(self.scene.relay, "", &(ls_relay_address){.address = "a:1"},
                                     (ls_cluster_output){&self, on_exchange, on_probe}));
    stage_run(&self.scene, (ls_bytes){joins, sizeof joins});
    for (int count = 0; count < REPLIES_MAX && input.size > 0; count++) {
        if (count % SEARCH_INTERVAL == SEARCH_INTERVAL - 1) {
            stage_run(&self.scene, (ls_bytes){searches[count / SEARCH_INTERVAL % 2], sizeof *searches});
        }
        stage_wait(&self.scene, 60 * LS_MS);
        remember_match(&self);
        if (self.is_asking) {
            answer(&self, fuzz_take_until(&input, ';'));
        }
    }
    stage_close(&self.scene);
    ls_buffer_free(&self.state);
    ls_buffer_free(&self.replay);
    return 0;
}
