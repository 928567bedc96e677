/* An admitted member that says things no client would, and a state file with a valid checksum over nonsense.
 * The relay must go on, and the honest player beside it must not notice. */
#include <string.h>

#include "client/core.h"
#include "log/checkpoint.h"
#include "relay/session/directory.h"
#include "sim/world.h"

#define PERIOD_NS (LS_SECOND / 30)

/* Well-formed protobuf with small field numbers, and values that are often at an edge. */
static size_t make_fields(uint64_t *random, uint8_t *out, int depth) { /* NOLINT(misc-no-recursion) */
    static const uint64_t edges[] = {0,  1,  2,   3,   5,   6,    9,          11,
                                     30, 60, 127, 254, 255, 2000, UINT32_MAX, UINT64_MAX};
    size_t size = 0;
    for (uint64_t count = seeded_below(random, 5); count > 0; count--) {
        bool is_nested = depth > 0 && seeded_below(random, 3) == 0;
        out[size++] = (uint8_t)((1 + seeded_below(random, depth == 2 ? 9 : 4)) << 3 | (is_nested ? 2 : 0));
        if (is_nested) {
            uint8_t inner[256];
            size_t inner_size = make_fields(random, inner, depth - 1);
            size += ls_put_varint(out + size, inner_size);
            memcpy(out + size, inner, inner_size);
            size += inner_size;
        } else {
            size += ls_put_varint(out + size, edges[seeded_below(random, LS_COUNT(edges))]);
        }
    }
    return size;
}

static void misbehave(sim_player *rogue) {
    uint64_t *random = &rogue->world->random;
    ls_session *session = &rogue->client->session;
    uint8_t body[LS_PACKET_MAX];
    if (seeded_below(random, 4) > 0) {
        ls_byte_log *stream = seeded_below(random, 5) > 0 ? &session->control_out : &session->side_out;
        ls_record_kind kind = (ls_record_kind)(LS_RECORD(STATUS) + seeded_below(random, 13));
        /* The simulator holds results and hashes against what it knows the player gave. */
        if (kind != LS_RECORD(RESULT) && kind != LS_RECORD(HASH)) {
            assert_true(ls_record_append_raw(stream, kind, (ls_bytes){body, make_fields(random, body, 1)}));
        }
        sim_wake(rogue);
        return;
    }
    ls_channel *channel = &session->channel;
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    size_t size = make_fields(random, body, 2);
    ls_header_write(datagram,
                    &(ls_header){LS_DATA, channel->route, channel->connection, ++channel->last_sent});
    ls_noise_encrypt(channel->send_key, channel->last_sent, (ls_bytes){datagram, LS_HEADER_SIZE},
                     (ls_bytes){body, size}, datagram + LS_HEADER_SIZE);
    sim_send_up(rogue, (ls_bytes){datagram, size + LS_DATA_OVERHEAD});
}

static void a_member_that_talks_nonsense_harms_only_itself(void **state) {
    (void)state;
    uint32_t cut_offs = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        sim_world *world = sim_create(seed);
        ls_room_settings *room = sim_add_room(world, "room", 2, 30);
        room->pauses = 0;
        room->snapshot_age_ns = LS_SECOND;
        world->snapshots = true;
        sim_player *players[2];
        sim_fill(world, room, LS_MS, players);
        players[0]->input_interval_ns = PERIOD_NS;
        sim_player *rogue = players[1];
        for (int step = 0; step < 4000 && world->player_count < SIM_PLAYERS_MAX; step++) {
            if (rogue->closed) {
                cut_offs++;
                rogue = sim_return(players[1]);
            } else if (rogue->joined && rogue->client->session.open) {
                misbehave(rogue);
            }
            sim_run(world, 5 * LS_MS);
        }
        sim_drain(players[0], 100 * LS_MS);
        assert_in_range(sim_longest_gap(players[0], 1), 0, PERIOD_NS + LS_US);
        sim_destroy(world);
    }
    assert_in_range(cut_offs, 100, UINT32_MAX);
}

static void a_player_cannot_fill_the_disk_with_checkpoints(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 3, 30);
    room->max_speed = 2000;
    room->late_join = true;
    sim_player *players[3];
    sim_fill(world, room, LS_MS, players);
    sim_player *returning = players[1];
    sim_player *visiting = players[2];
    for (uint32_t step = 0; step < 1500; step++) {
        assert_int_equal(sim_set_speed(players[0], 1000 + step % 2 * 100), LOCKSTEP_OK);
        returning = returning->joined ? sim_return(returning) : returning;
        if (visiting->joined) {
            lockstep_client_leave(visiting->client);
            sim_wake(visiting);
        }
        visiting = visiting->closed ? sim_join(world, "room", "visitor") : visiting;
        sim_run(world, 40 * LS_MS);
    }
    /* Two a second of each, and their bursts. */
    assert_in_range(1500 - players[0]->game.denials, 120, 142);
    assert_in_range(world->notices[LS_NOTICE_REJOINED], 100, 142);
    assert_in_range(world->notices[LS_NOTICE_JOINED], 100, 145);
    assert_true(sim_flush(world));
    assert_in_range(sim_find_recording(world, players[0]->history->id)->state.bytes.size, 1, 200000);
    sim_destroy(world);
}

static void a_broken_invariant_closes_that_match_alone(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *broken;
    sim_player *sound;
    sim_fill(world, sim_add_room(world, "broken", 1, 30), 0, &broken);
    sim_fill(world, sim_add_room(world, "sound", 1, 30), 0, &sound);
    sim_run(world, LS_SECOND);
    sim_ledger_of(world, broken->history->id)->is_tampered_with = true;
    ls_match *match = (ls_match *)ls_directory_by_name(world->relay, "broken")->match;
    match->pending[LS_PENDING_SPEED] = (ls_pending_event){LOCKSTEP_FRAME_SPEED, LOCKSTEP_SEAT_SERVER, 0};
    SIM_EXPECT_CLOSE(broken, LOCKSTEP_REASON_MATCH_INTERRUPTED, LS_SECOND);
    sim_run(world, LS_SECOND);
    assert_non_null(strstr(world->notice_details[LS_NOTICE_MATCH_FAILED], "ls_speed_valid"));
    assert_in_range(sim_longest_gap(sound, 0), 0, PERIOD_NS + LS_US);
    assert_int_equal(sim_counters(world).rooms, 1);
    sim_destroy(world);
}

static void ignore_datagram(void *context, const ls_path *path, ls_bytes datagram) {
    (void)context, (void)path, (void)datagram;
}

static void ignore_notice(void *context, const ls_notice *notice) {
    (void)context, (void)notice;
}

static bool ignore_job(void *context, const ls_job *job) {
    (void)context, (void)job;
    return true;
}

/* Changes a few bytes in one block or another, and mends the checksums. */
static void spoil(uint64_t *random, ls_bytes file, ls_buffer *out) {
    ls_bytes rest = {file.data + LS_FILE_HEADER_SIZE, file.size - LS_FILE_HEADER_SIZE};
    ls_bytes records;
    ls_buffer_clear(out);
    assert_true(ls_buffer_append(out, file.data, LS_FILE_HEADER_SIZE));
    while (ls_block_next(&rest, &records) == LS_PARSED) {
        uint8_t copy[4096];
        assert_in_range(records.size, 1, sizeof copy);
        memcpy(copy, records.data, records.size);
        while (seeded_below(random, rest.size == 0 ? 2 : 8) == 0) {
            copy[seeded_below(random, records.size)] =
                (uint8_t)(seeded_32(random) >> seeded_below(random, 8) & 0x7f);
        }
        assert_true(ls_block_append(out, (ls_bytes){copy, records.size}));
    }
}

static ls_shard *create_deaf_relay(sim_world *world) {
    return ls_shard_create(&world->settings, &world->secrets, (uint8_t[LS_SEED_SIZE]){0},
                           (ls_shard_output){NULL, ignore_datagram, ignore_notice, ignore_job, NULL});
}

static void a_spoilt_state_file_is_refused_or_runs_without_harm(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[3];
    sim_fill(world, sim_add_room(world, "room", 3, 30), LS_MS, players);
    sim_player *referee = sim_referee(world, "room");
    players[0]->input_interval_ns = PERIOD_NS;
    players[0]->input_size = 2000;
    sim_run(world, LS_SECOND);
    sim_kick(referee, 2);
    sim_report(players[1], "won");
    sim_run(world, LS_SECOND);
    assert_true(sim_flush(world));
    const sim_recording *files = sim_find_recording(world, players[0]->history->id);
    uint32_t results[LS_RESTORE_NO_MEMORY + 1] = {0};
    ls_buffer spoilt = {0};
    for (int round = 0; round < 3000; round++) {
        spoil(&world->random, sim_file_bytes(&files->state), &spoilt);
        ls_saved_match saved = {files->name,
                                {spoilt.data, spoilt.size},
                                sim_file_bytes(&files->replay),
                                (ls_shutdown)(round % 3)};
        ls_shard *relay = create_deaf_relay(world);
        ls_instant now = sim_instant(world);
        results[ls_shard_restore(relay, now, &saved)]++;
        for (int turn = 0; turn < 30 && ls_shard_deadline(relay) != LS_NEVER; turn++) {
            now.ns = ls_max(now.ns, ls_shard_deadline(relay)) + (uint64_t)turn * 10 * LS_MS;
            ls_shard_run(relay, now);
        }
        ls_shard_destroy(relay);
    }
    assert_in_range(results[LS_RESTORED], 500, 2500);
    assert_int_equal(results[LS_RESTORED] + results[LS_RESTORE_DAMAGED], 3000);
    ls_buffer_free(&spoilt);
    sim_destroy(world);
}

typedef enum exaggerated {
    NOTHING,
    LOG_OFFSET,
    FRAMES,
    INPUTS,
    MARK,
    EXAGGERATED_COUNT
} exaggerated;

/* Copies a state file, and repeats its last checkpoint with one count at its largest. */
static void exaggerate(ls_bytes file, exaggerated what, ls_buffer *out) {
    ls_bytes rest = {file.data + LS_FILE_HEADER_SIZE, file.size - LS_FILE_HEADER_SIZE};
    ls_bytes records;
    ls_record last = {0};
    while (ls_block_next(&rest, &records) == LS_PARSED) {
        assert_true(ls_record_next(&records, &last));
    }
    ls_arena arena = {0};
    assert_true(ls_arena_reset_for_record(&arena, last.size));
    ls_pb_checkpoint checkpoint = *LS_DECODE(checkpoint, &arena, last.body);
    ls_pb_seek_point mark = *checkpoint.here;
    checkpoint.n_marks = 1;
    checkpoint.marks = &(ls_pb_seek_point *){&mark};
    checkpoint.here->log_offset |= what == LOG_OFFSET ? UINT64_MAX : 0;
    checkpoint.frames |= what == FRAMES ? UINT32_MAX : 0;
    checkpoint.seats[0]->inputs_sealed |= what == INPUTS ? UINT64_MAX : 0;
    mark.replay_offset |= what == MARK ? UINT64_MAX : 0;
    ls_buffer record = {0};
    assert_true(ls_record_encode(&record, LS_NOTE(CHECKPOINT), &checkpoint.base) &&
                ls_buffer_append(out, file.data, file.size) &&
                ls_block_append(out, (ls_bytes){record.data, record.size}));
    ls_buffer_free(&record);
    ls_arena_free(&arena);
}

static void a_state_file_that_counts_more_than_its_replay_holds_is_damaged(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *player = NULL;
    sim_fill(world, sim_add_room(world, "room", 1, 30), LS_MS, &player);
    sim_run(world, LS_SECOND);
    assert_true(sim_flush(world));
    const sim_recording *files = sim_find_recording(world, player->history->id);
    for (exaggerated what = NOTHING; what < EXAGGERATED_COUNT; what++) {
        ls_buffer file = {0};
        exaggerate(sim_file_bytes(&files->state), what, &file);
        ls_saved_match saved = {
            files->name, {file.data, file.size}, sim_file_bytes(&files->replay), LS_SHUTDOWN_CLEAN};
        ls_shard *relay = create_deaf_relay(world);
        assert_int_equal(ls_shard_restore(relay, sim_instant(world), &saved),
                         what == NOTHING ? LS_RESTORED : LS_RESTORE_DAMAGED);
        ls_shard_destroy(relay);
        ls_buffer_free(&file);
    }
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_that_talks_nonsense_harms_only_itself),
        cmocka_unit_test(a_player_cannot_fill_the_disk_with_checkpoints),
        cmocka_unit_test(a_broken_invariant_closes_that_match_alone),
        cmocka_unit_test(a_spoilt_state_file_is_refused_or_runs_without_harm),
        cmocka_unit_test(a_state_file_that_counts_more_than_its_replay_holds_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
