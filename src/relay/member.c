#include "relay/member.h"

#include <stdlib.h>
#include <string.h>

#include "relay/connection.h"
#include "relay/control.h"
#include "relay/match.h"

/* Gathers changes, and bounds what a fidgeting player costs the room. */
#define ROSTER_DELAY_NS (20 * LS_MS)

static bool is_player(const ls_member *member) {
    return member->role == LS_ROLE(PLAYER);
}

uint64_t ls_member_inputs_sealed(const ls_member *member) {
    return is_player(member) ? member->match->seats[member->seat].inputs_sealed : 0;
}

ls_pb_player ls_member_player(const ls_member *member) {
    ls_pb_player player = LS_PB_INIT(PLAYER);
    player.seat = member->seat;
    player.name = ls_pb_text(member->name);
    player.team = member->team;
    player.data = ls_pb_bytes(member->data, member->data_size);
    return player;
}

static void notify(const ls_member *member, ls_notice_type type, lockstep_reason reason) {
    ls_relay_notify(member->match->relay, &(ls_notice){
                                              .type = type,
                                              .room = member->match->room,
                                              .match_id = member->match->id,
                                              .player = member->name,
                                              .platform = member->platform[0] ? member->platform : NULL,
                                              .role = member->role,
                                              .seat = member->seat,
                                              .path = member->connection ? &member->connection->path : NULL,
                                              .reason = reason,
                                          });
}

/* ---- Presence ---- */

static void announce(ls_member *member) {
    if (is_player(member)) {
        ls_match_seat_changed(member->match, member->seat);
    } else {
        ls_match_review(member->match);
    }
}

static void mark_disconnected(ls_member *member, lockstep_reason reason) {
    if (member->connected) {
        member->connected = false;
        member->disconnected_ns = member->match->relay->now.ns;
        notify(member, LS_NOTICE_DISCONNECTED, reason);
        announce(member);
    }
}

/* When silence makes a connected member disconnected, or costs a disconnected one its place. */
static uint64_t presence_deadline(const ls_member *member) {
    const ls_match *match = member->match;
    uint64_t awake_ns = match->relay->awake_ns;
    if (member->connected) {
        return ls_max(member->link.heard_ns, awake_ns) + match->settings.disconnect_timeout_ns;
    }
    return ls_max(member->disconnected_ns, awake_ns) + (match->phase == LS_LOBBY
                                                            ? match->settings.loading_timeout_ns
                                                            : match->settings.rejoin_timeout_ns);
}

static void schedule(ls_member *member) {
    uint64_t due_ns = member->connected ? ls_link_due(&member->link) : LS_NEVER;
    ls_timers_move(&member->match->relay->timers, &member->timer, ls_min(due_ns, presence_deadline(member)));
}

/* ---- The connection ---- */

static void release_connection(ls_member *member, lockstep_reason reason) {
    ls_connection *connection = member->connection;
    if (!connection) {
        return;
    }
    member->connection = NULL;
    connection->member = NULL;
    if (reason) {
        uint64_t sealed = ls_member_inputs_sealed(member);
        ls_connection_close(connection, &(ls_verdict){.reason = reason}, &sealed);
    } else {
        ls_connection_destroy(connection);
    }
    ls_link_free(&member->link);
    ls_byte_log_free(&member->control);
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_receiver_free(&member->receivers[i]);
    }
}

void ls_member_cut_off(ls_member *member, lockstep_reason reason) {
    mark_disconnected(member, reason);
    release_connection(member, reason);
    schedule(member);
}

static void transmit(ls_member *member) {
    ls_relay *relay = member->match->relay;
    ls_pb_clock clock;
    ls_draft draft;
    ls_draft_init(&draft);
    if (relay->now.ns >= member->clock_due_ns) {
        clock = ls_match_clock(member->match);
        draft.packet.clock = &clock;
        member->clock_due_ns = relay->now.ns + LS_CLOCK_SPACING_NS;
    }
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    size_t size = ls_link_transmit(&member->link, relay->now.ns, &draft, datagram);
    ls_relay_send(relay, &member->connection->path, datagram, size);
}

/* Sends what is due and sets the timer. */
static void serve(ls_member *member) {
    const ls_match *match = member->match;
    if (member->connected && member->link.senders[LS_STREAM_GAME].acked < match->log.start) {
        ls_member_cut_off(member, LOCKSTEP_REASON_HISTORY_GONE);
        return;
    }
    while (member->connected && ls_link_due(&member->link) <= match->relay->now.ns) {
        ls_control_update(member);
        transmit(member);
    }
    schedule(member);
}

static void on_timer(ls_timer *timer) {
    ls_member *member = LS_OWNER(timer, ls_member, timer);
    if (presence_deadline(member) <= member->match->relay->now.ns) {
        if (!member->connected) {
            ls_member_destroy(member, LOCKSTEP_REASON_SEAT_LOST);
            return;
        }
        mark_disconnected(member, LOCKSTEP_REASON_TIMED_OUT);
    }
    serve(member);
}

static void follow_log(ls_member *member) {
    const ls_match *match = member->match;
    ls_link_set_period(&member->link,
                       match->phase == LS_RUNNING ? ls_schedule_period_ns(&match->schedule) : 0);
    ls_link_offer(&member->link, match->relay->now.ns, LS_STREAM_GAME, match->log.end);
}

static void open_streams(ls_member *member, const ls_pb_claim *claim) {
    ls_match *match = member->match;
    ls_link *link = &member->link;
    ls_link_init(link, &member->connection->channel, match->relay->now.ns, match->settings.max_bandwidth);
    link->shared_backlog = &match->relay->backlog_budget;
    ls_sender_init(&link->senders[LS_STREAM_CONTROL], LS_STREAM_CONTROL, &member->control, 0);
    ls_sender_init(&link->senders[LS_STREAM_GAME], LS_STREAM_GAME, &match->log, claim->log_offset);
    ls_receiver_init(&member->receivers[LS_STREAM_CONTROL], 0, LS_CONTROL_WINDOW);
    ls_receiver_init(&member->receivers[LS_STREAM_GAME], claim->input_offset, LS_INPUT_WINDOW);
    link->receivers[LS_STREAM_CONTROL] = &member->receivers[LS_STREAM_CONTROL];
    link->receivers[LS_STREAM_GAME] = is_player(member) ? &member->receivers[LS_STREAM_GAME] : NULL;
    member->queue_sequence =
        claim->input_sequence ? claim->input_sequence : ls_member_inputs_sealed(member) + 1;
    memset(member->stale_seats, 0xff, sizeof member->stale_seats);
    member->has_stale_seats = true;
    member->clock_due_ns = 0;
    follow_log(member);
}

void ls_member_attach(ls_member *member, ls_connection *connection, const ls_pb_claim *claim) {
    bool is_new = member->instance == 0;
    bool same_process = member->instance == claim->instance;
    release_connection(member, same_process ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_REPLACED);
    memcpy(member->platform, connection->handshake->applicant.platform, sizeof(ls_name));
    ls_connection_serve(connection, member);
    member->connection = connection;
    member->connection_serial = connection->serial;
    member->instance = claim->instance;
    member->ready = member->ready && same_process;
    member->connected = true;
    open_streams(member, claim);
    notify(member, is_new ? LS_NOTICE_JOINED : LS_NOTICE_REJOINED, LOCKSTEP_REASON_NONE);
    announce(member);
    if (!ls_control_admit(member)) {
        ls_member_cut_off(member, LOCKSTEP_REASON_OUT_OF_MEMORY);
    }
}

static void take_farewell(ls_member *member, lockstep_reason reason) {
    if (reason == LOCKSTEP_REASON_LEFT ||
        (reason == LOCKSTEP_REASON_MATCH_ENDED && member->match->phase == LS_ENDED)) {
        ls_member_destroy(member, reason);
    } else {
        ls_member_cut_off(member, LOCKSTEP_REASON_DETACHED);
    }
}

void ls_member_receive(ls_member *member, const ls_pb_packet *packet) {
    if (packet->close) {
        take_farewell(member, (lockstep_reason)packet->close->reason);
        return;
    }
    lockstep_reason fault = ls_link_accept(&member->link, member->match->relay->now.ns, packet)
                                ? ls_control_read(member)
                                : LOCKSTEP_REASON_PROTOCOL_ERROR;
    if (fault) {
        ls_member_cut_off(member, fault);
        return;
    }
    if (!member->connected) {
        member->connected = true;
        notify(member, LS_NOTICE_RECONNECTED, LOCKSTEP_REASON_NONE);
        announce(member);
        follow_log(member);
    }
    serve(member);
}

/* ---- News ---- */

void ls_member_moved(ls_member *member) {
    ls_meter_forget_floor(&member->link.meter);
    ls_link_wake(&member->link, member->match->relay->now.ns);
    notify(member, LS_NOTICE_MOVED, LOCKSTEP_REASON_NONE);
    serve(member);
}

void ls_member_offer_log(ls_member *member, bool schedule_changed) {
    if (schedule_changed) {
        member->clock_due_ns = 0;
    }
    if (member->connected) {
        follow_log(member);
    }
    if (is_player(member)) {
        serve(member);
    } else {
        schedule(member);
    }
}

void ls_member_seat_changed(ls_member *member, uint32_t seat) {
    member->stale_seats[seat / 8] |= (uint8_t)(1U << seat % 8);
    if (member->connected && !member->has_stale_seats) {
        ls_link_wake(&member->link, member->match->relay->now.ns + ROSTER_DELAY_NS);
        schedule(member);
    }
    member->has_stale_seats = true;
}

/* ---- The place ---- */

ls_member *ls_member_create(ls_match *match, const ls_applicant *applicant, uint32_t seat) {
    const ls_claims *claims = &applicant->claims;
    ls_member *member = calloc(1, sizeof *member);
    if (!member || !ls_timers_add(&match->relay->timers, &member->timer, on_timer)) {
        free(member);
        return NULL;
    }
    member->match = match;
    member->number = ++match->last_member;
    member->role = claims->role;
    member->seat = seat;
    member->team = claims->team;
    member->data_size = claims->data_size;
    member->has_token = applicant->kind == LS_CREDENTIAL_TOKEN;
    memcpy(member->name, claims->player, sizeof member->name);
    memcpy(member->data, claims->data, claims->data_size);
    ls_list_append(&match->members, &member->in_match);
    match->relay->counters.members++;
    if (is_player(member)) {
        match->seats[seat].member = member;
        match->player_count++;
    } else {
        match->spectator_count++;
    }
    return member;
}

void ls_member_destroy(ls_member *member, lockstep_reason reason) {
    ls_match *match = member->match;
    if (match->phase != LS_ENDED) {
        notify(member, LS_NOTICE_LEFT, reason);
    }
    release_connection(member, reason);
    ls_timers_remove(&match->relay->timers, &member->timer);
    ls_list_remove(&member->in_match);
    match->relay->counters.members--;
    if (is_player(member)) {
        match->seats[member->seat].member = NULL;
        match->player_count--;
    } else {
        match->spectator_count--;
    }
    announce(member);
    free(member);
}
