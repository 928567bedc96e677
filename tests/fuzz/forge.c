/* Speaks to one end of a connection with the other end's keys. */
#include <string.h>

#include "client/core.h"
#include "fuzz/stage.h"
#include "relay/net/connection.h"
#include "relay/net/cookie.h"

#define CHUNK_MAX 1000

ls_channel *stage_channel(const stage_actor *actor) {
    lockstep_client *client = actor->client;
    return client->search.is_asking ? &client->search.channel : &client->session.channel;
}

/* NULL if the relay has none. */
static ls_connection *connection_of(const stage *scene, const stage_actor *actor) {
    return ls_map_get(&scene->relay->connections, stage_channel(actor)->connection);
}

/* Gives the datagram what only somebody on the path would know. */
static void mend_datagram(const stage *scene, const stage_actor *actor, uint8_t *datagram, size_t size) {
    const ls_attempt *attempt = &actor->client->attempt;
    if (scene->victim == SIDE_SERVER && size >= LS_HEADER_SIZE + LS_COOKIE_SIZE) {
        ls_put_be(datagram + 2, ls_route(actor->client->identity.room), 4);
        ls_cookie_make(scene->relay, &actor->path, datagram + LS_HEADER_SIZE);
    } else if (scene->victim == SIDE_CLIENT && size >= LS_ANSWER_SIZE) {
        memcpy(datagram + 2,
               attempt->stage == LS_ATTEMPT_NONE ? actor->client->session.echoes[0]
                                                 : ls_echo_of((ls_bytes){attempt->datagram, attempt->size}),
               LS_ECHO_SIZE);
    }
}

static void forge_datagram(stage *scene, stage_actor *actor, bool mends, ls_bytes bytes) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX + 1];
    size_t size = ls_min(bytes.size, sizeof datagram);
    memcpy(datagram, bytes.data, size);
    if (mends) {
        mend_datagram(scene, actor, datagram, size);
    }
    stage_deliver(scene, actor, scene->victim, (ls_bytes){datagram, size});
}

/* Adds the Noise message to a datagram of `size` bytes. Returns the whole. */
static ls_bytes add_message(ls_noise *noise, uint8_t *datagram, size_t size, ls_bytes payload) {
    payload.size = ls_min(payload.size, LOCKSTEP_DATAGRAM_MAX - LS_NOISE_OVERHEAD - size);
    FUZZ_CHECK(ls_noise_write(noise, (uint8_t[LS_KEY_SIZE]){1}, payload, datagram + size));
    return (ls_bytes){datagram, size + LS_NOISE_OVERHEAD + payload.size};
}

static size_t wrap(const stage *scene, uint8_t *out, ls_bytes hello) {
    return ls_hello_wrap(out, hello, scene->relay->relay_key.public_key, (uint8_t[LS_KEY_SIZE]){0, 2});
}

static void forge_envelope(stage *scene, stage_actor *actor, ls_bytes body) {
    uint8_t bare[LOCKSTEP_DATAGRAM_MAX - LS_ENVELOPE_OVERHEAD];
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    body.size = ls_min(body.size, sizeof bare - LS_HELLO_BODY_AT);
    ls_header_write(bare, &(ls_header){.type = LS_HELLO, .route = ls_route(actor->client->identity.room)});
    ls_cookie_make(scene->relay, &actor->path, bare + LS_HEADER_SIZE);
    memcpy(bare + LS_HELLO_BODY_AT, body.data, body.size);
    size_t size = wrap(scene, datagram, (ls_bytes){bare, LS_HELLO_BODY_AT + body.size});
    stage_deliver(scene, actor, SIDE_SERVER, (ls_bytes){datagram, size});
}

/* It takes the place of the client's own, so that the client goes on from the WELCOME. */
static void forge_hello(stage *scene, stage_actor *actor, bool wraps, ls_bytes payload) {
    ls_attempt *attempt = &actor->client->attempt;
    const ls_credential *credential = &actor->client->identity.credential;
    uint8_t cookie[LS_COOKIE_SIZE];
    ls_cookie_make(scene->relay, &actor->path, cookie);
    size_t size =
        ls_hello_write_prologue(attempt->datagram, actor->client->identity.room, cookie, credential);
    ls_noise_start(&attempt->noise, (ls_bytes){attempt->datagram, size}, credential->key);
    ls_bytes hello = add_message(&attempt->noise, attempt->datagram, size, payload);
    attempt->size = hello.size;
    if (wraps && hello.size + LS_ENVELOPE_OVERHEAD <= LOCKSTEP_DATAGRAM_MAX) {
        uint8_t wrapped[LOCKSTEP_DATAGRAM_MAX];
        attempt->size = wrap(scene, wrapped, hello);
        memcpy(attempt->datagram, wrapped, attempt->size);
    }
    attempt->stage = LS_ATTEMPT_GREETING;
    stage_deliver(scene, actor, SIDE_SERVER, (ls_bytes){attempt->datagram, attempt->size});
}

static void forge_welcome(stage *scene, stage_actor *actor, ls_bytes payload) {
    const ls_attempt *attempt = &actor->client->attempt;
    ls_bytes sent = {attempt->datagram, attempt->size};
    ls_hello hello;
    ls_noise noise;
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    uint8_t bare[LOCKSTEP_DATAGRAM_MAX];
    memcpy(bare, sent.data, sent.size);
    /* A forged COOKIE may have had the client encrypt to some other key. */
    size_t bare_size = attempt->stage == LS_ATTEMPT_GREETING
                           ? ls_hello_unwrap(bare, sent.size, &scene->relay->relay_key)
                           : 0;
    if (bare_size > 0) {
        FUZZ_CHECK(ls_hello_read((ls_bytes){bare, bare_size}, &hello));
        ls_noise_start(&noise, hello.prologue, actor->client->identity.credential.key);
        FUZZ_CHECK(ls_noise_read(&noise, hello.noise_message, datagram));
        size_t size = ls_answer_write(datagram, LS_WELCOME, ls_echo_of(sent));
        stage_deliver(scene, actor, SIDE_CLIENT, add_message(&noise, datagram, size, payload));
    }
}

/* Takes the real sender's next packet number, so that its later packets are no replays. */
static void forge_packet(stage *scene, stage_actor *actor, ls_bytes plain) {
    ls_channel *own = stage_channel(actor);
    ls_connection *connection = connection_of(scene, actor);
    bool is_upward = scene->victim == SIDE_SERVER;
    uint32_t number = own->latest_received + 1;
    if (is_upward || connection) {
        number = ++(is_upward ? own : &connection->channel)->last_sent;
    }
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    plain.size = ls_min(plain.size, LS_PACKET_MAX);
    ls_header_write(datagram, &(ls_header){LS_DATA, own->route, own->connection, number});
    ls_noise_encrypt(is_upward ? own->send_key : own->receive_key, number,
                     (ls_bytes){datagram, LS_HEADER_SIZE}, plain, datagram + LS_HEADER_SIZE);
    stage_deliver(scene, actor, scene->victim, (ls_bytes){datagram, plain.size + LS_DATA_OVERHEAD});
}

static const ls_receiver *receiver_of(const stage *scene, const stage_actor *actor, ls_stream stream) {
    if (scene->victim == SIDE_CLIENT) {
        return actor->client->session.link.receivers[stream];
    }
    const ls_connection *connection = connection_of(scene, actor);
    return connection && connection->state == LS_SERVING ? connection->link.receivers[stream] : NULL;
}

static void forge_stream(stage *scene, stage_actor *actor, ls_stream stream, bool shortens, ls_bytes bytes) {
    actor->is_cut = true;
    for (const ls_receiver *receiver = NULL;
         bytes.size > 0 && (receiver = receiver_of(scene, actor, stream));) {
        ls_bytes piece = fuzz_take(&bytes, CHUNK_MAX);
        ls_pb_chunk chunk = LS_PB_INIT(CHUNK);
        chunk.stream = stream + receiver->restarts * LS_STREAM_STRIDE;
        chunk.offset = receiver->received;
        chunk.data = ls_pb_bytes(piece.data, piece.size);
        ls_pb_packet packet = LS_PB_INIT(PACKET);
        ls_pb_chunk *chunks[] = {&chunk};
        if (shortens && chunk.stream == LS_STREAM_GAME) {
            packet.game_offset = chunk.offset;
            packet.game_data = chunk.data;
        } else {
            packet.n_chunks = 1;
            packet.chunks = chunks;
        }
        uint8_t plain[LS_PACKET_MAX];
        forge_packet(scene, actor, (ls_bytes){plain, protobuf_c_message_pack(&packet.base, plain)});
    }
}

void stage_forge(stage *scene, stage_actor *actor, stage_action action, uint32_t argument, ls_bytes bytes) {
    if (action == FORGE_DATAGRAM) {
        forge_datagram(scene, actor, argument % 2, bytes);
    } else if (action == FORGE_HANDSHAKE && scene->victim == SIDE_SERVER) {
        forge_hello(scene, actor, argument % 2 == 0, bytes);
    } else if (action == FORGE_HANDSHAKE) {
        forge_welcome(scene, actor, bytes);
    } else if (action == FORGE_ENVELOPE) {
        forge_envelope(scene, actor, bytes);
    } else if (action == FORGE_PACKET) {
        forge_packet(scene, actor, bytes);
    } else {
        forge_stream(scene, actor, argument % LS_STREAM_COUNT, argument / LS_STREAM_COUNT % 2, bytes);
    }
}
