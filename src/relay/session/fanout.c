#include "relay/session/fanout.h"

#include <string.h>

#include "relay/cluster/node.h"
#include "relay/session/aims.h"
#include "relay/session/cursor.h"
#include "relay/session/snapshots.h"

#define ROSTER_IN_FLIGHT_MAX (8 * LS_KIB)

static bool append_seat(ls_member *member, uint32_t index) {
    const ls_member *seated = member->room->seats[index].member;
    ls_pb_player player =
        seated ? ls_participant_message(seated->participant) : (ls_pb_player)LS_PB_INIT(PLAYER);
    ls_pb_seat seat = LS_PB_INIT(SEAT);
    player.seat = index;
    seat.player = &player;
    seat.ready = seated && seated->ready;
    seat.connected = seated && seated->participant->is_present;
    seat.progress = seated ? seated->progress : 0;
    return ls_record_append(&member->connection->control, &member->room->shard->record, LS_RECORD(SEAT),
                            &seat.base);
}

/* Writes only as many seats as the member keeps up with. A slow member so gets each seat's latest state, and
 * not its history. Returns whether all were written. */
static bool append_stale_seats(ls_member *member) {
    const ls_byte_log *control = &member->connection->control;
    for (uint32_t seat = 0; seat < member->room->match->settings.players; seat++) {
        uint8_t bit = (uint8_t)(1U << seat % 8);
        if (!(member->stale_seats[seat / 8] & bit)) {
            continue;
        }
        if (control->end - control->start > ROSTER_IN_FLIGHT_MAX || !append_seat(member, seat)) {
            return false;
        }
        member->stale_seats[seat / 8] &= (uint8_t)~bit;
    }
    return true;
}

/* Writes the latest Lobby record, once it is up to date and the member keeps up. Returns whether it did. */
static bool append_lobby(ls_member *member) {
    ls_byte_log *control = &member->connection->control;
    const ls_buffer *record = &member->room->lobby_record;
    return member->room->listed_version > 0 && control->end - control->start <= ROSTER_IN_FLIGHT_MAX &&
           ls_byte_log_append(control, record->data, record->size);
}

/* Each match starts elsewhere in the list, so that a lost relay's matches spread out, and their members meet.
 */
static void append_relays(ls_member *member) {
    ls_shard *shard = member->room->shard;
    const ls_cluster *cluster = shard->cluster;
    ls_pb_relay relays[LS_RELAYS_MAX];
    ls_pb_relay *pointers[LS_RELAYS_MAX];
    ls_pb_relays message = LS_PB_INIT(RELAYS);
    message.relays = pointers;
    size_t count = LS_ITEM_COUNT(&cluster->nodes, ls_node);
    size_t first = count > 0 ? (size_t)(member->room->match->origin.id[0] % count) : 0;
    for (size_t i = 0; i < count && message.n_relays < LS_RELAYS_MAX; i++) {
        const ls_node *node = &LS_ITEMS(&cluster->nodes, ls_node)[(first + i) % count];
        if (node->index == 0 && strcmp(node->relay.address, cluster->self.relay.address) != 0) {
            relays[message.n_relays] = ls_relay_message(&node->relay);
            pointers[message.n_relays] = &relays[message.n_relays];
            message.n_relays++;
        }
    }
    ls_byte_log *control = &member->connection->control;
    if (control->end - control->start <= ROSTER_IN_FLIGHT_MAX &&
        ls_record_append(control, &shard->record, LS_RECORD(RELAYS), &message.base)) {
        member->relays_version = cluster->relays_version;
    }
}

static uint64_t period_ns(const ls_room *room) {
    return ls_match_is_ticking(room->match) ? ls_schedule_period_ns(&room->schedule) : 0;
}

/* A delayed spectator learns nothing of the present: not even that the match is paused, or over. */
static ls_pb_clock clock_for(const ls_member *member) {
    const ls_room *room = member->room;
    ls_instant now = room->shard->now;
    ls_pb_clock clock = LS_PB_INIT(CLOCK);
    clock.monotonic_us = now.ns / LS_US;
    clock.unix_us = now.unix_ns / LS_US;
    clock.open_frame = ls_member_is_delayed(member) ? ls_member_visible(member).frames : room->match->frames;
    if (!ls_member_is_delayed(member) && period_ns(room) > 0) {
        clock.seal_in_us = (uint32_t)(ls_excess(ls_schedule_deadline(&room->schedule), now.ns) / LS_US);
        clock.period_ns = (uint32_t)period_ns(room);
    }
    return clock;
}

static void transmit(ls_member *member) {
    ls_connection *connection = member->connection;
    ls_link *link = &connection->link;
    uint64_t now_ns = connection->shard->now.ns;
    ls_byte_log_shed(&connection->control, link->senders[LS_STREAM_CONTROL].acked);
    ls_byte_log_shed(&connection->side, link->senders[LS_STREAM_SIDE].acked);
    member->has_stale_lobby = member->has_stale_lobby && !append_lobby(member);
    member->has_stale_seats = member->has_stale_seats && !append_stale_seats(member);
    if (connection->shard->cluster && member->relays_version != connection->shard->cluster->relays_version) {
        append_relays(member);
    }
    ls_link_offer(link, now_ns, LS_STREAM_CONTROL, connection->control.end);
    ls_link_offer(link, now_ns, LS_STREAM_SIDE, connection->side.end);

    ls_pb_clock clock;
    ls_packet_builder builder;
    ls_packet_builder_init(&builder);
    if (now_ns >= member->clock_due_ns) {
        clock = clock_for(member);
        ls_aims_report(member, &clock);
        builder.packet.clock = &clock;
        member->clock_due_ns = now_ns + LS_CLOCK_SPACING_NS;
    }
    const ls_shard_output *output = &connection->shard->output;
    uint8_t spare[LOCKSTEP_DATAGRAM_MAX];
    uint8_t *datagram = output->send_buffer ? output->send_buffer(output->context, &connection->path) : NULL;
    datagram = datagram ? datagram : spare;
    size_t size = ls_link_transmit(link, now_ns, &builder, datagram);
    ls_shard_send(connection->shard, &connection->path, datagram, size);
}

static void follow_log(ls_member *member) {
    const ls_room *room = member->room;
    ls_link_set_period(&member->connection->link, ls_member_is_delayed(member)
                                                      ? LS_SECOND / room->match->settings.tick_rate
                                                      : period_ns(room));
    ls_cursor_update(member);
    if (member->cursor.state != LS_CURSOR_LOST) {
        return;
    }
    if (!member->uses_snapshots || !ls_snapshots_are_possible(room)) {
        ls_member_fail(member, LOCKSTEP_REASON_HISTORY_GONE);
        return;
    }
    ls_cursor_close(member);
    if (!member->download.offered) {
        ls_snapshots_want(member, 0, false);
    }
}

void ls_fanout_serve(ls_member *member) {
    uint64_t due_ns = LS_NEVER;
    if (ls_member_may_send(member)) {
        const ls_link *link = &member->connection->link;
        uint64_t now_ns = member->room->shard->now.ns;
        follow_log(member);
        for (due_ns = ls_link_is_due(link, now_ns) ? 0 : ls_link_due(link); due_ns <= now_ns;
             due_ns = ls_link_due(link)) {
            transmit(member);
        }
    }
    ls_member_set_timer(member, due_ns);
}

/* Players are served on the spot. Spectators go through their timers, behind every tick that is due. */
static void offer_log(ls_member *member) {
    if (member->role != LS_ROLE(SPECTATOR)) {
        ls_fanout_serve(member);
    } else if (ls_member_may_send(member)) {
        ls_member_set_timer(member, member->room->shard->now.ns);
    }
}

void ls_fanout_committed(ls_room *room) {
    uint64_t delay_due_ns = ls_delay_deadline(&room->log.delay);
    if (!ls_commit_log_advance(&room->log, &room->shard->wal, room->shard->now.ns)) {
        return;
    }
    LS_EACH_MEMBER(room, member) {
        if (!ls_member_is_delayed(member)) {
            member->clock_due_ns = room->schedule_changed ? 0 : member->clock_due_ns;
            offer_log(member);
        }
    }
    room->schedule_changed = false;
    ls_cursors_trim_tail(room);
    /* A ticking room runs again soon anyway. Any other might sleep past a deadline that this has set. */
    if (!ls_match_is_ticking(room->match) || ls_delay_deadline(&room->log.delay) < delay_due_ns) {
        ls_room_wake(room);
    }
}

void ls_fanout_delayed(ls_room *room) {
    if (!ls_delay_release(&room->log.delay, room->shard->now.ns)) {
        return;
    }
    LS_EACH_MEMBER(room, member) {
        if (ls_member_is_delayed(member)) {
            offer_log(member);
        }
    }
}
