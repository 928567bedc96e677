/* The client's connection state machine. It takes datagrams and the time, gives datagrams, and decides when
 * to start a handshake, to try a new path, and to give up. */
#include "client/core.h"

#include <sodium.h>

#define CLOSE_SPACING_NS (100 * LS_MS)
#define ROUND_TRIP_UNKNOWN_NS (500 * LS_MS)
#define SUSPENDED_NS LS_SECOND /* a longer gap between calls means that the game was suspended */

enum joining_step {
    STEP_KNOCK,
    STEP_HELLO,
    STEP_CLAIM
};

static uint64_t round_trip_ns(const lockstep_client *client) {
    uint64_t measured_ns = client->session.link.estimator.round_trip_ns;
    return measured_ns ? measured_ns : ls_max(client->session.grace_ns / 2, ROUND_TRIP_UNKNOWN_NS);
}

static void trust_path(lockstep_client *client) {
    client->new_path_ns = client->now_ns + LS_NEW_PATH_NS + 2 * round_trip_ns(client);
}

static void set_time(lockstep_client *client, uint64_t now_ns) {
    uint64_t gap_ns = ls_excess(now_ns, client->now_ns);
    client->now_ns += gap_ns;
    if (!client->driven) {
        client->driven = true;
        client->give_up_ns = now_ns + client->connect_timeout_ns;
        trust_path(client);
        if (client->phase == LS_ACTIVE && !client->offline) {
            ls_attempt_knock(&client->attempt, now_ns, &client->identity, &client->random);
        }
    } else if (gap_ns > SUSPENDED_NS) {
        /* Do not count a suspension as the server's silence. Count a part of it, though, or a client that is
         * always driven this seldom would never time out. */
        uint64_t excused_ns = gap_ns - LS_SILENCE_NS;
        client->give_up_ns += client->give_up_ns == LS_NEVER ? 0 : excused_ns;
        client->new_path_ns += excused_ns;
        client->relays.since_ns += excused_ns;
    }
    ls_outbox_date(&client->outbox, client->now_ns);
}

/* Restarts the connect time-out the first time that each step is reached, so that a slow path can still
 * join. */
static void reach_step(lockstep_client *client, enum joining_step step) {
    if (!client->joined && step > client->joining_step) {
        client->joining_step = (uint8_t)step;
        client->give_up_ns = client->now_ns + client->connect_timeout_ns;
    }
}

/* Starts a new handshake while the old connection carries on. Whichever the server answers first is kept. */
static void start_resume(lockstep_client *client) {
    ls_attempt_knock(&client->attempt, client->now_ns, &client->identity, &client->random);
}

/* When the server's silence is reported to the game as reconnecting. */
static uint64_t silence_due(const lockstep_client *client) {
    bool applies = client->phase == LS_ACTIVE && client->joined && !client->reconnecting;
    return applies ? client->last_received_ns + LS_SILENCE_NS : LS_NEVER;
}

static bool may_resume(const lockstep_client *client) {
    return client->phase == LS_ACTIVE && client->session.open && client->attempt.stage == LS_ATTEMPT_NONE;
}

static uint64_t resume_due(const lockstep_client *client) {
    const ls_session *session = &client->session;
    if (!may_resume(client)) {
        return LS_NEVER;
    }
    return session->link.heard_ns + LS_SILENCE_NS + (session->confirmed ? 0 : session->grace_ns);
}

static uint64_t turn_due(const lockstep_client *client) {
    bool may_turn = client->phase == LS_ACTIVE && !client->search.is_asking;
    return may_turn ? ls_relays_due(&client->relays, client->path_is_reliable) : LS_NEVER;
}

/* ---- Receiving ---- */

static bool receive_data(lockstep_client *client, ls_bytes datagram) {
    if (client->search.is_asking) {
        client->relays.since_ns = client->now_ns;
        return ls_search_receive(client, datagram);
    }
    if (!ls_session_receive(client, datagram)) {
        return false;
    }
    if (!client->session.open) {
        return true; /* that packet has sent the client back to the queue, or to another relay */
    }
    client->path_generation += ls_relays_note_packet(&client->relays, client->now_ns);
    ls_attempt_abandon(&client->attempt);
    client->last_received_ns = client->now_ns;
    if (client->reconnecting && client->phase == LS_ACTIVE) {
        client->reconnecting = false;
        client->latest.may_pass = true;
        client->give_up_ns = LS_NEVER;
    }
    return true;
}

/* A COOKIE or a REFUSAL is not authenticated, and anyone on the path can forge one. It therefore closes the
 * client only if there is no connection, or the connection has long been silent. */
static void close_unless_alive(lockstep_client *client, lockstep_reason reason) {
    if (!client->session.open || client->now_ns - client->last_received_ns >= LS_DEAD_NS) {
        bool is_token = reason == LOCKSTEP_REASON_BAD_TOKEN;
        ls_client_close(client, reason, is_token ? "it was not signed with the server's secret" : NULL);
    }
}

static void receive_cookie(lockstep_client *client, ls_bytes datagram) {
    if (!ls_attempt_hello(&client->attempt, client->now_ns, &client->identity, &client->random, datagram)) {
        close_unless_alive(client, LOCKSTEP_REASON_WRONG_RELAY_KEY);
        return;
    }
    reach_step(client, STEP_HELLO);
    ls_relays_note_answer(&client->relays, client->now_ns);
    ls_search_meet_relay(&client->search,
                         (ls_bytes){datagram.data + LS_COOKIE_DATAGRAM_MIN,
                                    datagram.size >= LS_COOKIE_DATAGRAM_SIZE ? LS_KEY_SIZE : 0});
    if (client->session.open) {
        /* The cookie shows that the path works again, so retry the old connection too. */
        ls_link_revive(&client->session.link, client->now_ns);
        client->latest.may_pass = true;
    }
}

static bool receive_welcome(lockstep_client *client, ls_bytes datagram) {
    uint64_t handshake_rtt_ns = client->now_ns - client->attempt.stage_ns;
    ls_channel channel;
    LS_STACK_ARENA(arena, LS_PACKET_ARENA_SIZE);
    const ls_pb_welcome *welcome = ls_attempt_finish(&client->attempt, datagram, &arena, &channel);
    if (!welcome) {
        return false;
    }
    if (welcome->refusal) {
        lockstep_reason reason = (lockstep_reason)welcome->refusal->reason;
        if (!ls_search_again(client, reason)) {
            ls_client_close(client, reason, welcome->refusal->detail);
        }
    } else if (client->identity.searches) {
        ls_search_ask(client, &channel, ls_min(handshake_rtt_ns, LS_DEAD_NS));
        reach_step(client, STEP_CLAIM);
    } else {
        ls_session_open(client, &channel, ls_min(handshake_rtt_ns, LS_DEAD_NS));
        client->latest.may_pass = client->joined;
        reach_step(client, STEP_CLAIM);
    }
    sodium_memzero(&channel, sizeof channel);
    return true;
}

static bool receive_refusal(lockstep_client *client, ls_bytes datagram) {
    lockstep_reason reason = (lockstep_reason)ls_get_be(datagram.data + LS_ANSWER_SIZE, 2);
    if (ls_attempt_is_answered_by(&client->attempt, datagram)) {
        close_unless_alive(client, reason);
        return true;
    }
    if (reason != LOCKSTEP_REASON_UNKNOWN_CONNECTION ||
        !ls_session_sent_recently(&client->session, datagram.data + 2)) {
        return false;
    }
    if (may_resume(client)) {
        start_resume(client);
    }
    return true;
}

static bool receive(lockstep_client *client, ls_bytes datagram) {
    if (datagram.size < LS_REFUSAL_SIZE || datagram.size > LOCKSTEP_DATAGRAM_MAX) {
        return false;
    }
    uint8_t type = datagram.data[1];
    if (type == LS_REFUSAL) {
        return receive_refusal(client, datagram);
    }
    if (datagram.data[0] != LS_PROTOCOL_VERSION) {
        return false;
    }
    if (type == LS_DATA) {
        return receive_data(client, datagram);
    }
    if (!ls_attempt_is_answered_by(&client->attempt, datagram)) {
        return type == LS_COOKIE && ls_attempt_take_probe_answer(&client->attempt, datagram);
    }
    if (type == LS_COOKIE && datagram.size >= LS_COOKIE_DATAGRAM_MIN) {
        receive_cookie(client, datagram);
        return true;
    }
    return type == LS_WELCOME && receive_welcome(client, datagram);
}

bool lockstep_client_receive(lockstep_client *client, uint64_t now_ns, const void *datagram, size_t size) {
    set_time(client, now_ns);
    if (client->phase == LS_CLOSED || client->offline || !receive(client, (ls_bytes){datagram, size})) {
        client->stats.datagrams_rejected++;
        return false;
    }
    client->stats.datagrams_received++;
    client->stats.bytes_received += size;
    /* DATA also comes unasked, so only a new ack shows that the server still hears this port. */
    if (((const uint8_t *)datagram)[1] != LS_DATA || client->session.link.acked_ns == client->now_ns) {
        trust_path(client);
    }
    return true;
}

/* ---- Sending ---- */

static void run_timers(lockstep_client *client) {
    uint64_t now_ns = client->now_ns;
    if (client->phase == LS_LEAVING && client->give_up_ns == LS_NEVER) {
        client->give_up_ns = now_ns + LS_FAREWELL_NS + (client->has_result ? 4 : 2) * round_trip_ns(client);
    }
    if (now_ns >= client->give_up_ns) {
        lockstep_reason failure = ls_attempt_is_too_large(&client->attempt)
                                      ? LOCKSTEP_REASON_HANDSHAKE_TOO_LARGE
                                      : LOCKSTEP_REASON_TIMED_OUT;
        ls_client_close(client, client->phase == LS_LEAVING ? client->reason : failure, NULL);
        return;
    }
    if (now_ns >= silence_due(client)) {
        client->reconnecting = true;
        client->give_up_ns = now_ns + client->reconnect_timeout_ns;
    }
    if (now_ns >= resume_due(client)) {
        start_resume(client);
    }
    if (now_ns >= turn_due(client) && ls_relays_turn(&client->relays, now_ns)) {
        start_resume(client);
        client->new_path_ns = now_ns;
    }
    if (now_ns >= client->new_path_ns) {
        client->path_generation++;
        trust_path(client);
    }
}

/* A leaving client keeps sending until its result is acked, since a game may report and leave at once. */
static bool is_sending_streams(const lockstep_client *client) {
    const ls_session *session = &client->session;
    bool owes_result =
        client->has_result &&
        (!session->result_sent || session->link.senders[LS_STREAM_CONTROL].acked < session->control_out.end);
    return client->phase == LS_ACTIVE || (client->phase == LS_LEAVING && owes_result);
}

static size_t transmit_close(lockstep_client *client, uint8_t *datagram) {
    client->close_due_ns = client->phase == LS_LEAVING ? client->now_ns + CLOSE_SPACING_NS : LS_NEVER;
    return ls_session_transmit_close(client, datagram);
}

static size_t transmit(lockstep_client *client, uint8_t *datagram) {
    if (client->offline) {
        ls_client_serve_offline(client);
        return 0;
    }
    if (client->phase != LS_CLOSED) {
        run_timers(client);
    }
    size_t size = is_sending_streams(client) ? ls_session_transmit(client, datagram) : 0;
    if (size > 0) {
        return size;
    }
    if (!is_sending_streams(client) && client->now_ns >= client->close_due_ns) {
        return transmit_close(client, datagram);
    }
    if (client->now_ns >= ls_search_due(client)) {
        return ls_search_transmit(client, datagram);
    }
    if (client->now_ns >= ls_attempt_due(&client->attempt)) {
        return ls_attempt_transmit(&client->attempt, client->now_ns, client->path_is_reliable, datagram);
    }
    return 0;
}

size_t lockstep_client_transmit(lockstep_client *client, uint64_t now_ns,
                                uint8_t datagram[LOCKSTEP_DATAGRAM_MAX]) {
    set_time(client, now_ns);
    size_t size = transmit(client, datagram);
    client->stats.datagrams_sent += size > 0;
    client->stats.bytes_sent += size;
    return size;
}

uint64_t lockstep_client_deadline_ns(const lockstep_client *client) {
    if (client->phase == LS_CLOSED) {
        return client->close_due_ns;
    }
    if (client->offline) {
        return ls_min(client->offline->deadline(client), ls_latest_due(client));
    }
    uint64_t due_ns = ls_min(ls_min(client->give_up_ns, client->new_path_ns), ls_search_due(client));
    if (!is_sending_streams(client)) {
        return ls_min(due_ns, client->close_due_ns);
    }
    return ls_min(ls_min(due_ns, ls_min(resume_due(client), silence_due(client))),
                  ls_min(ls_min(ls_attempt_due(&client->attempt), turn_due(client)), ls_session_due(client)));
}

void lockstep_client_set_path(lockstep_client *client, uint64_t now_ns, lockstep_path_kind path) {
    client->path_is_reliable = path == LOCKSTEP_PATH_RELIABLE;
    set_time(client, now_ns);
    trust_path(client);
    if (client->attempt.stage != LS_ATTEMPT_NONE) {
        uint64_t held_ns = client->attempt.held_ns;
        start_resume(client); /* a cookie is valid only on the path that it came by */
        ls_attempt_hold(&client->attempt, held_ns);
    }
    if (client->session.open) {
        ls_link_move(&client->session.link, client->now_ns, client->path_is_reliable);
    }
}

uint32_t lockstep_client_path_generation(const lockstep_client *client) {
    return client->path_generation;
}

const lockstep_relay *lockstep_client_relay(const lockstep_client *client) {
    return client->relays.current.address[0] ? &client->relays.view : NULL;
}
