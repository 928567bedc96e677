#include <lockstep/matchmaking.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/limits.h"
#include "log/sample.h"
#include "testing.h"

typedef struct game {
    lockstep_client *client;
    scratch_path path;
    uint64_t now_ns;
    watched seen;
} game;

/* In renders of 10 ms, with frames 20 ms apart. */
static void play_for(game *self, uint64_t duration_ms) {
    for (uint64_t ms = 0; ms < duration_ms; ms += 10) {
        self->now_ns += 10 * LS_MS;
        assert_int_equal(lockstep_local_pump(self->client, self->now_ns), LOCKSTEP_OK);
        watch(self->client, &self->seen);
    }
}

static int create(void **state) {
    game *self = *state = calloc(1, sizeof *self);
    assert_non_null(self);
    self->path = scratch_file("", 0);
    lockstep_local_options options = lockstep_local_defaults();
    options.tick_rate = 50;
    options.hash_interval = 10;
    options.seed = 99;
    options.player = "ann";
    options.metadata = "tutorial";
    options.game_version = "1.2";
    options.replay_path = self->path.text;
    return (int)lockstep_local_create(&options, &self->client);
}

static int create_and_start(void **state) {
    assert_int_equal(create(state), 0);
    lockstep_client_set_ready(((game *)*state)->client, true);
    play_for(*state, 10);
    return 0;
}

static int destroy(void **state) {
    game *self = *state;
    lockstep_client_destroy(self->client);
    remove(self->path.text);
    free(self);
    return 0;
}

static lockstep_client *watch_replay(const game *self, watched *seen) {
    lockstep_client *client = NULL;
    assert_int_equal(lockstep_replay_open(self->path.text, &client), LOCKSTEP_OK);
    watch(client, seen);
    return client;
}

static void it_starts_when_ready_with_the_lobbys_choices(void **state) {
    game *self = *state;
    assert_int_equal(lockstep_client_set_choice(self->client, "elf", 3), LOCKSTEP_OK);
    lockstep_client_set_team(self->client, 4);
    assert_int_equal(lockstep_client_own_seat(self->client), 0);
    assert_int_equal(lockstep_client_send(self->client, "early", 5, NULL), LOCKSTEP_OK);
    assert_int_equal(lockstep_client_pause(self->client), LOCKSTEP_OK);
    play_for(self, 1000);
    assert_string_equal(self->seen.events, "JN");
    assert_false(lockstep_client_seat(self->client, 0)->ready);
    lockstep_client_set_ready(self->client, true);
    play_for(self, 30);
    const lockstep_match *match = self->seen.match;
    assert_true(match->seed == 99 && match->tick_rate == 50 && match->players[0].team == 4);
    assert_memory_equal(match->players[0].choice, "elf", 3);
    assert_string_equal(match->game_version, "1.2");
    assert_string_equal(match->metadata, "tutorial");
    assert_int_equal(self->seen.frames, 1);
    assert_string_equal(self->seen.last_input, "early");
}

static void pause_and_speed_set_the_pace_exactly(void **state) {
    game *self = *state;
    play_for(self, 1000);
    assert_int_equal(self->seen.frames, 50);
    lockstep_client_pause(self->client);
    play_for(self, 1000);
    assert_int_equal(self->seen.frames, 51);
    assert_true(lockstep_client_deadline_ns(self->client) == LOCKSTEP_NEVER);
    lockstep_client_resume(self->client);
    lockstep_client_set_speed(self->client, 4000);
    play_for(self, 10 + 20 + 1000);
    assert_int_equal(self->seen.frames, 52 + 200);
    assert_string_equal(self->seen.frame_events, "678");
    assert_string_equal(self->seen.events, "JS");
    lockstep_client_set_speed(self->client, 8000);
    play_for(self, 10);
    lockstep_client_resume(self->client);
    play_for(self, 10);
    assert_string_equal(self->seen.events, "JSNN");
}

static void a_pause_and_a_resume_within_one_frame_give_no_event(void **state) {
    game *self = *state;
    for (int i = 0; i < 100; i++) {
        assert_int_equal(lockstep_client_pause(self->client), LOCKSTEP_OK);
        assert_int_equal(lockstep_client_resume(self->client), LOCKSTEP_OK);
    }
    play_for(self, 100);
    assert_string_equal(self->seen.events, "JS");
    assert_string_equal(self->seen.frame_events, "");
    assert_int_equal(self->seen.frames, 5);
}

static void a_frame_carries_only_the_net_change_of_speed(void **state) {
    game *self = *state;
    lockstep_client_set_speed(self->client, 2000);
    lockstep_client_set_speed(self->client, LOCKSTEP_SPEED_NORMAL);
    play_for(self, 100);
    assert_string_equal(self->seen.frame_events, "");
    lockstep_client_pause(self->client);
    lockstep_client_set_speed(self->client, 500);
    lockstep_client_set_speed(self->client, 2000);
    play_for(self, 100);
    assert_string_equal(self->seen.frame_events, "86"); /* the speed, and then the pause */
}

static void assert_denied(game *self, lockstep_status status, const char *detail) {
    assert_int_equal(status, LOCKSTEP_OK);
    assert_int_equal(lockstep_local_pump(self->client, self->now_ns), LOCKSTEP_OK);
    const lockstep_event *event = lockstep_client_poll(self->client);
    assert_non_null(event);
    assert_int_equal(event->type, LOCKSTEP_EVENT_DENIED);
    assert_string_equal(event->detail, detail);
}

/* The C# and TypeScript clients are tested for the same texts. */
static void requests_are_denied_in_the_relays_words(void **state) {
    game *self = *state;
    lockstep_client *client = self->client;
    play_for(self, 10);
    assert_denied(self, lockstep_client_pause(client), "the match is not running");
    assert_denied(self, lockstep_client_resume(client), "the match is not paused");
    assert_denied(self, lockstep_client_set_speed(client, 2000), "the match is not running");
    assert_denied(self, lockstep_client_kick(client, 0), "a local match has no referee");
    lockstep_client_set_ready(client, true);
    play_for(self, 10);
    assert_denied(self, lockstep_client_resume(client), "the match is not paused");
    lockstep_client_pause(client);
    assert_denied(self, lockstep_client_pause(client), "the match is paused already");
    assert_denied(self, lockstep_client_set_speed(client, 8000),
                  "that would be more than 240 frames a second");
    assert_denied(self, lockstep_client_kick(client, 0), "a local match has no referee");
    assert_denied(self, lockstep_client_set_locked(client, true), "this server does not know that request");
    assert_denied(self, lockstep_client_start(client), "this server does not know that request");
}

static void a_stall_is_not_made_up_and_the_deadline_runs_flat_out(void **state) {
    game *self = *state;
    self->now_ns += LS_HOUR;
    play_for(self, 10);
    assert_int_equal(self->seen.frames, 1);
    for (int i = 0; i < 1000 && self->seen.frames < 501; i++) {
        lockstep_local_pump(self->client, lockstep_client_deadline_ns(self->client));
        watch(self->client, &self->seen);
    }
    assert_int_equal(lockstep_client_deadline_ns(self->client), self->now_ns + 501 * 20 * LS_MS);
}

static void a_burst_spills_into_later_frames_and_the_slot_keeps_the_latest(void **state) {
    game *self = *state;
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(lockstep_client_send(self->client, "x", 1, NULL), LOCKSTEP_OK);
    }
    play_for(self, 20);
    assert_int_equal(self->seen.inputs, LS_FRAME_BUDGET_INPUTS_MAX);
    lockstep_client_set_latest(self->client, "left", 4);
    lockstep_client_set_latest(self->client, "right", 5);
    play_for(self, 200);
    assert_int_equal(self->seen.inputs, 1001);
    assert_string_equal(self->seen.last_input, "right");
}

static void a_game_that_takes_no_frames_loses_no_input(void **state) {
    static const uint8_t large[LOCKSTEP_INPUT_MAX];
    game *self = *state;
    uint64_t sent = 0;
    while (sent < 1000 && lockstep_client_send(self->client, large, sizeof large, NULL) == LOCKSTEP_OK) {
        sent++;
        lockstep_local_pump(self->client, self->now_ns += 20 * LS_MS);
    }
    assert_in_range(sent, LS_LOG_WINDOW / sizeof large, 999);
    play_for(self, 100);
    assert_int_equal(self->seen.inputs, sent);
}

static void the_replay_plays_back_identically(void **state) {
    game *self = *state;
    for (uint32_t i = 0; i < 100; i++) {
        lockstep_client_send(self->client, &i, sizeof i, NULL);
        lockstep_client_set_speed(self->client, 500 + 20 * i);
        play_for(self, 30);
    }
    play_for(self, 100);
    assert_int_equal(lockstep_client_report_result(self->client, "won", 3), LOCKSTEP_OK);
    play_for(self, 10);
    assert_string_equal(self->seen.events, "JSEC");
    assert_int_equal(self->seen.inputs, 100);

    watched again = {0};
    const lockstep_recorded_hash *hashes = NULL;
    lockstep_client *client = watch_replay(self, &again);
    assert_true(again.frames == self->seen.frames && again.digest == self->seen.digest);
    assert_int_equal(again.end->outcome, LOCKSTEP_OUTCOME_AGREED);
    assert_memory_equal(again.end->result, "won", 3);
    assert_memory_equal(again.match->id, self->seen.match->id, LOCKSTEP_MATCH_ID_SIZE);
    for (uint32_t frame = 0; frame + 10 < again.frames; frame++) {
        assert_int_equal(lockstep_replay_hashes(client, frame, &hashes), frame % 10 == 0);
    }
    lockstep_client_destroy(client);
}

static void the_file_is_cut_while_it_runs_and_whole_once_it_is_destroyed(void **state) {
    game *self = *state;
    watched live = {0};
    watched whole = {0};
    play_for(self, 1500);
    lockstep_client_destroy(watch_replay(self, &live));
    assert_int_equal(live.reason, LOCKSTEP_REASON_REPLAY_CUT);
    assert_in_range(live.frames, 25, 75);
    lockstep_client_destroy(self->client);
    self->client = watch_replay(self, &whole);
    assert_int_equal(whole.end->cause, LOCKSTEP_END_ABANDONED);
    assert_int_equal(whole.frames, 75);
}

static void a_full_disk_is_reported_and_the_match_goes_on(void **state) {
    game *self = *state;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, before.rlim_max});
    lockstep_status status = lockstep_local_pump(self->client, self->now_ns += 2 * LS_SECOND);
    int cause = errno;
    setrlimit(RLIMIT_FSIZE, &before);
    assert_true(status == LOCKSTEP_ERROR_FILE && cause == EFBIG);
    assert_int_equal(lockstep_local_pump(self->client, self->now_ns + 100 * LS_MS), LOCKSTEP_ERROR_FILE);
    assert_int_equal(lockstep_client_frames_ready(self->client), 6);
}

static void bad_options_are_refused_by_name(void **state) {
    (void)state;
    lockstep_client *client = NULL;
    lockstep_local_options options = lockstep_local_defaults();
    options.replay_path = SOURCE_DIR "/no such folder/match.lsr";
    assert_int_equal(lockstep_local_create(&options, &client), LOCKSTEP_ERROR_FILE);
    assert_int_equal(errno, ENOENT);
    options.player = "two\nlines";
    assert_int_equal(lockstep_local_create(&options, &client), LOCKSTEP_ERROR_PLAYER_NAME);
    options.tick_rate = 0;
    assert_int_equal(lockstep_local_create(&options, &client), LOCKSTEP_ERROR_ARGUMENT);
    assert_null(client);
}

#define STARTED_TEST(name) cmocka_unit_test_setup_teardown(name, create_and_start, destroy)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_starts_when_ready_with_the_lobbys_choices, create, destroy),
        STARTED_TEST(pause_and_speed_set_the_pace_exactly),
        STARTED_TEST(a_pause_and_a_resume_within_one_frame_give_no_event),
        STARTED_TEST(a_frame_carries_only_the_net_change_of_speed),
        cmocka_unit_test_setup_teardown(requests_are_denied_in_the_relays_words, create, destroy),
        STARTED_TEST(a_stall_is_not_made_up_and_the_deadline_runs_flat_out),
        STARTED_TEST(a_burst_spills_into_later_frames_and_the_slot_keeps_the_latest),
        STARTED_TEST(a_game_that_takes_no_frames_loses_no_input),
        STARTED_TEST(the_replay_plays_back_identically),
        STARTED_TEST(the_file_is_cut_while_it_runs_and_whole_once_it_is_destroyed),
        STARTED_TEST(a_full_disk_is_reported_and_the_match_goes_on),
        cmocka_unit_test(bad_options_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
