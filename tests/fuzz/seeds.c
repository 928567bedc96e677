/* Writes the targets' first inputs into TARGET/ folders of the working directory. It plays honest matches,
 * and makes a forgery of each kind of thing that it hears, at the point where it heard it. */
#include <stdio.h>
#include <string.h>

#include "client/core.h"
#include "fuzz/stage.h"
#include "relay/commands.h"
#include "relay/context.h"

#define SEED_FILE_MAX 4096
#define SHAPES 512
#define COMPRESSED_FIELD 6 /* of a Frame */

typedef struct step {
    stage_action action;
    uint8_t actor;
    uint8_t argument;
    const char *text;
} step;

static const step opening[] = {
    {DO_JOIN, 0, AS_STRANGER, ""}, {DO_JOIN, 1, AS_PLAYER, "data"},
    {DO_JOIN, 2, AS_PLAYER, ""},   {DO_CHOOSE, 0, 1, "hero"},
    {DO_WAIT, 0, 20, ""},          {DO_SEND, 0, 0, "input"},
    {DO_SEND, 1, 0, "another"},    {DO_SAY, 1, 0, "hello"},
    {DO_WAIT, 0, 16, ""},
};

static const step steering[] = {
    {DO_JOIN, 3, AS_REFEREE, ""}, {DO_PAUSE, 0, 1, ""},     {DO_WAIT, 0, 16, ""},
    {DO_PAUSE, 0, 0, ""},         {DO_SPEED, 1, 150, ""},   {DO_COMMAND, 0, LS_COMMAND_INPUT, "server"},
    {DO_KICK, 0, 1, ""},          {DO_KICK, 3, 2, ""},      {DO_MOVE, 1, 2, ""},
    {DO_WAIT, 0, 16, ""},         {DO_REPORT, 0, 0, "won"}, {DO_WAIT, 0, 4, ""},
    {DO_REPORT, 3, 0, "won"},     {DO_WAIT, 0, 40, ""},
};

static const step mending[] = {
    {DO_DIVERGE, 2, 1, ""},      {DO_WAIT, 0, 20, ""}, {DO_DIVERGE, 2, 0, ""}, {DO_JOIN, 3, AS_SPECTATOR, ""},
    {DO_JOIN, 1, BY_TICKET, ""}, {DO_WAIT, 0, 60, ""}, {DO_LEAVE, 0, 0, ""},   {DO_WAIT, 0, 10, ""},
};

static const step ordered[] = {{DO_COMMAND, 0, LS_COMMAND_PAUSE, ""},
                               {DO_WAIT, 0, 8, ""},
                               {DO_COMMAND, 0, LS_COMMAND_RESUME, ""},
                               {DO_COMMAND, 0, LS_COMMAND_END, ""},
                               {DO_WAIT, 0, 20, ""}};

/* Inputs like the last, which are compressed. */
static const step repeating[] = {{DO_SEND, 0, 0, "move 9 7"},  {DO_SEND, 1, 0, "fire"},
                                 {DO_WAIT, 0, 8, ""},          {DO_SEND, 0, 0, "move 10 7"},
                                 {DO_SEND, 0, 0, "move 11 7"}, {DO_SEND, 1, 0, "fire"},
                                 {DO_SEND, 2, 0, "new"},       {DO_WAIT, 0, 8, ""}};

/* So much that the log's start is on the disk only. */
static const step bulky[] = {{DO_SEND, 0, 255, ""},
                             {DO_SEND, 1, 255, ""},
                             {DO_SEND, 2, 255, ""},
                             {DO_WAIT, 0, 10, ""},
                             {DO_SEND, 0, 255, ""},
                             {DO_SEND, 1, 255, ""},
                             {DO_SEND, 2, 255, ""},
                             {DO_WAIT, 0, 10, ""},
                             {DO_SEND, 0, 255, ""},
                             {DO_SEND, 1, 255, ""},
                             {DO_SEND, 2, 255, ""},
                             {DO_WAIT, 0, 40, ""},
                             {DO_JOIN, 3, 128 + AS_SPECTATOR, ""},
                             {DO_WAIT, 0, 60, ""}};

static const step hosting[] = {{DO_SEARCH, 0, LOCKSTEP_SEARCH_CREATE, "mode=duel"},
                               {DO_WAIT, 0, 24, ""},
                               {DO_SEARCH, 1, LOCKSTEP_SEARCH_CODE, ""},
                               {DO_SEARCH, 2, LOCKSTEP_SEARCH_CODE, "CDF-GHJ"},
                               {DO_WAIT, 0, 24, ""},
                               {DO_HOST, 0, HOST_METADATA, "map"},
                               {DO_WAIT, 0, 6, ""},
                               {DO_HOST, 0, HOST_OPEN, ""},
                               {DO_WAIT, 0, 6, ""},
                               {DO_SEARCH, 3, LOCKSTEP_SEARCH_LIST, ""},
                               {DO_SEARCH, 2, LOCKSTEP_SEARCH_QUICK, "mode=duel"},
                               {DO_WAIT, 0, 24, ""},
                               {DO_KICK, 0, 2, ""},
                               {DO_HOST, 0, HOST_LOCK, ""},
                               {DO_WAIT, 0, 6, ""},
                               {DO_HOST, 0, HOST_START, ""},
                               {DO_WAIT, 0, 16, ""},
                               {DO_COMMAND, 0, LS_COMMAND_END, ""},
                               {DO_WAIT, 0, 10, ""},
                               {DO_SEARCH, 0, LOCKSTEP_SEARCH_REMATCH, ""},
                               {DO_SEARCH, 1, LOCKSTEP_SEARCH_REMATCH, ""},
                               {DO_WAIT, 0, 30, ""}};

static const step queueing[] = {{DO_SEARCH, 0, LOCKSTEP_SEARCH_QUICK, "b=1, a=2"},
                                {DO_SEARCH, 1, 128 + LOCKSTEP_SEARCH_QUICK, "a=2,b=1"},
                                {DO_WAIT, 0, 130, ""},
                                {DO_SEARCH, 2, LOCKSTEP_SEARCH_QUICK, "a=2,b=1"},
                                {DO_SEARCH, 0, LOCKSTEP_SEARCH_RETURN, ""},
                                {DO_SEARCH, 3, LOCKSTEP_SEARCH_LIST, "a=2"},
                                {DO_WAIT, 0, 30, ""}};

static const step returning[] = {{DO_JOIN, 0, BY_TICKET, ""},
                                 {DO_SEARCH, 1, LOCKSTEP_SEARCH_REMATCH, ""},
                                 {DO_SEARCH, 2, LOCKSTEP_SEARCH_QUICK, "mode=duel"},
                                 {DO_SEARCH, 3, LOCKSTEP_SEARCH_LIST, ""},
                                 {DO_WAIT, 0, 20, ""},
                                 {DO_HOST, 0, HOST_OPEN, ""},
                                 {DO_SEND, 0, 0, "back"},
                                 {DO_WAIT, 0, 40, ""}};

static stage scene;
static ls_buffer script; /* what the stage has done so far */
static bool has_searched;

static void write_seed(const char *target, ls_bytes content) {
    static unsigned count;
    char path[64];
    snprintf(path, sizeof path, "%s/seed-%u", target, count++);
    fuzz_write_file(path, content);
}

static void put_step(ls_buffer *out, step given, ls_bytes bytes) {
    fuzz_put(out, (ls_bytes){(uint8_t[]){(uint8_t)given.action, given.actor, given.argument}, 3});
    fuzz_put_piece(out, bytes);
}

/* Only the first of each kind, in a room and in a queue. */
static void write_forgery(stage_side to, step forgery, int kind, ls_bytes bytes) {
    static bool seen[2][2][ACTION_COUNT][2 * LS_STREAM_COUNT][SHAPES];
    if (!seen[has_searched][to][forgery.action][forgery.argument][kind]) {
        seen[has_searched][to][forgery.action][forgery.argument][kind] = true;
        ls_buffer seed = {0};
        fuzz_put(&seed, fuzz_bytes_in(&script));
        put_step(&seed, forgery, bytes);
        write_seed(to == SIDE_SERVER ? "server" : "client", fuzz_bytes_in(&seed));
        ls_buffer_free(&seed);
    }
}

static void forge_records_like(stage_side to, uint8_t index, uint8_t argument, ls_bytes rest) {
    while (rest.size > 0) {
        ls_record record;
        bool is_empty = rest.size < 2 || rest.data[1] == 0;
        bool is_request = rest.size > 3 && rest.data[0] >> 3 == LS_RECORD(REQUEST);
        bool is_compressed =
            rest.size > 3 && rest.data[0] >> 3 == LS_RECORD(FRAME) && rest.data[2] >> 3 == COMPRESSED_FIELD;
        int kind = is_request ? 224 + rest.data[3] : rest.data[0] + is_empty + 2 * is_compressed;
        write_forgery(to, (step){FORGE_STREAM, index, argument, ""}, kind, rest);
        rest.size = ls_record_next(&rest, &record) ? rest.size : 0;
    }
}

static void forge_packet_like(stage_side to, uint8_t index, const ls_pb_packet *packet) {
    uint8_t plain[LS_PACKET_MAX];
    const bool lacks[] = {!packet->claim,         !packet->close,          !packet->clock,
                          !packet->n_receipts,    !packet->path_challenge, !packet->path_response,
                          !packet->game_received, !packet->game_data.len};
    int shape = 0;
    for (size_t i = 0; i < LS_COUNT(lacks); i++) {
        shape = 2 * shape + lacks[i];
    }
    /* Each kind of search has a seed of its own, and so has its answer. */
    const ls_search *search = &scene.actors[index].client->search;
    shape = search->is_asking
                ? SHAPES / 2 + 2 * (int)search->kind + (packet->close && packet->close->answer.len > 0)
                : shape;
    write_forgery(to, (step){FORGE_PACKET, index, 0, ""}, shape,
                  (ls_bytes){plain, protobuf_c_message_pack(&packet->base, plain)});
    forge_records_like(to, index, LS_STREAM_COUNT + LS_STREAM_GAME, ls_bytes_of(packet->game_data));
    for (size_t i = 0; i < packet->n_chunks; i++) {
        const ls_pb_chunk *chunk = packet->chunks[i];
        forge_records_like(to, index, (uint8_t)(chunk->stream % LS_STREAM_STRIDE), ls_bytes_of(chunk->data));
    }
}

static void overhear(const stage_actor *actor, stage_side to, ls_bytes datagram) {
    uint8_t index = actor->path.remote[0];
    uint8_t type = datagram.data[1];
    write_forgery(to, (step){FORGE_DATAGRAM, index, 1, ""}, type, datagram);
    if (type == LS_HELLO) {
        uint8_t bare[LOCKSTEP_DATAGRAM_MAX];
        memcpy(bare, datagram.data, datagram.size);
        size_t size = ls_hello_unwrap(bare, datagram.size, &scene.relay->relay_key);
        FUZZ_CHECK(size > 0);
        write_forgery(to, (step){FORGE_DATAGRAM, index, 1, ""}, 0, (ls_bytes){bare, size});
        write_forgery(to, (step){FORGE_ENVELOPE, index, 0, ""}, index,
                      (ls_bytes){bare + LS_HELLO_BODY_AT, size - LS_HELLO_BODY_AT});
        write_forgery(
            to, (step){FORGE_HANDSHAKE, index, index % 2, ""}, index,
            fuzz_text(actor->client->identity.searches ? "\x0a\x01z\x28\x01" : "\x0a\x01z\x22\x02os"));
        write_forgery(SIDE_CLIENT, (step){FORGE_HANDSHAKE, index, 0, ""}, index,
                      fuzz_text(index % 2 ? "\x0dwxyz" : "\x12\x06\x08\x03\x12\x02no"));
    }
    const ls_channel *own = stage_channel(actor);
    ls_channel listener = {0};
    memcpy(listener.receive_key, to == SIDE_SERVER ? own->send_key : own->receive_key, LS_KEY_SIZE);
    ls_arena arena = {0};
    const ls_pb_packet *packet = NULL;
    if (ls_channel_decrypt(&listener, 0, datagram, &arena, &packet) == LS_ACCEPTED) {
        forge_packet_like(to, index, packet);
    }
    ls_arena_free(&arena);
}

static void write_state(void) {
    ls_buffer seed = {0};
    fuzz_put(&seed, (ls_bytes){(const uint8_t[]){0}, 1});
    fuzz_put_piece(&seed, fuzz_bytes_in(&scene.state));
    fuzz_put_piece(&seed, fuzz_bytes_in(&scene.replay));
    fuzz_put_piece(&seed, fuzz_bytes_in(&scene.spent_rooms));
    for (size_t i = 0; i < LS_COUNT(returning); i++) {
        put_step(&seed, returning[i], fuzz_text(returning[i].text));
    }
    write_seed("state", fuzz_bytes_in(&seed));
    ls_buffer_free(&seed);
}

static void take_step(step next) {
    ls_buffer encoded = {0};
    put_step(&encoded, next, fuzz_text(next.text));
    stage_run(&scene, fuzz_bytes_in(&encoded));
    fuzz_put(&script, fuzz_bytes_in(&encoded));
    ls_buffer_free(&encoded);
}

/* A wait is one turn at a time, so that a forgery comes just before the real thing. */
static void wait_by_turns(uint8_t hundredths) {
    put_step(&script, (step){.action = DO_WAIT}, fuzz_text(""));
    for (uint8_t *waited = script.data + script.size - 3; *waited < hundredths; *waited += 2) {
        stage_wait(&scene, 20 * LS_MS);
    }
    if (scene.replay.size <= SEED_FILE_MAX) {
        write_state();
    }
    write_seed("wal",
               (ls_bytes){fuzz_bytes_in(&scene.segment).data, ls_min(scene.segment.size, SEED_FILE_MAX)});
}

static void take_steps(const step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (steps[i].action == DO_WAIT) {
            wait_by_turns(steps[i].argument);
        } else {
            take_step(steps[i]);
        }
    }
}

/* What only a relay in a cluster says to a member: a list of the others, and a redirect to one. */
static void forge_cluster_news(void) {
    ls_pb_relay relay = LS_PB_INIT(RELAY);
    relay.address = ls_pb_text("b.example:1");
    relay.websocket = ls_pb_text("wss://b.example");
    ls_pb_relays relays = LS_PB_INIT(RELAYS);
    relays.n_relays = 2;
    relays.relays = (ls_pb_relay *[]){&relay, &relay};
    ls_buffer record = {0};
    FUZZ_CHECK(ls_record_encode(&record, LS_RECORD(RELAYS), &relays.base));
    put_step(&script, (step){FORGE_STREAM, 0, LS_STREAM_CONTROL, ""}, fuzz_bytes_in(&record));
    ls_buffer_free(&record);

    ls_pb_close close = LS_PB_INIT(CLOSE);
    close.reason = (ls_pb_reason)LOCKSTEP_REASON_MOVED;
    close.relay = &relay;
    ls_pb_packet packet = LS_PB_INIT(PACKET);
    packet.close = &close;
    uint8_t plain[LS_PACKET_MAX];
    put_step(&script, (step){FORGE_PACKET, 1, 0, ""},
             (ls_bytes){plain, protobuf_c_message_pack(&packet.base, plain)});
    put_step(&script, (step){DO_WAIT, 0, 250, ""}, fuzz_text(""));
    write_seed("client", fuzz_bytes_in(&script));
}

static void play(uint8_t rules, const step *steps, size_t count) {
    stage_open(&scene, SIDE_SERVER, rules);
    scene.tap = overhear;
    fuzz_put(&script, (ls_bytes){&rules, 1});
    has_searched = steps[0].action == DO_SEARCH;
    take_steps(opening, has_searched ? 0 : LS_COUNT(opening));
    take_steps(steps, count);
    write_seed("server", fuzz_bytes_in(&script));
    write_seed("client", fuzz_bytes_in(&script));
    if (scene.replay.size <= SEED_FILE_MAX) {
        write_seed("replay", fuzz_bytes_in(&scene.replay));
    }
    if (steps == repeating) {
        forge_cluster_news();
    }
    fuzz_write_file("match.lsr", fuzz_bytes_in(&scene.replay));
    stage_close(&scene);
    ls_buffer_free(&script);
}

int main(void) {
    play(0, hosting, LS_COUNT(hosting));
    play(0, queueing, LS_COUNT(queueing));
    play(LS_DESYNC_RESYNC, mending, LS_COUNT(mending));
    play(LS_DESYNC_KICK | RULE_SPECTATOR_DELAY, mending, LS_COUNT(mending));
    play(0, repeating, LS_COUNT(repeating));
    play(0, bulky, LS_COUNT(bulky));
    play(RULE_PATTERN | RULE_ROSTER | RULE_TOKENS_ONLY, ordered, LS_COUNT(ordered));
    play(RULE_PATTERN, steering, LS_COUNT(steering));

    char token[LOCKSTEP_TOKEN_MAX + 1];
    FUZZ_CHECK(!ls_token_mint(&(ls_claims){.player = "a", .room = "r"}, fuzz_text("secret"), token));
    write_seed("token", fuzz_text(token));
    write_seed("token", (ls_bytes){(const uint8_t *)token, (size_t)(strrchr(token, '.') - token)});
    ls_credential_ticket_text(&(ls_credential){0}, token);
    write_seed("token", fuzz_text(token));
    return 0;
}
