/* The settings that valid files produce. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/units.h"
#include "fixture.h"

static const ls_room_settings *room_with(const char *line) {
    char text[256];
    snprintf(text, sizeof text, ROOM "    %s\n", line);
    return load(text)->relay.rooms;
}

static void assert_address(const ls_host_port *address, const char *expected) {
    char text[LS_HOST_PORT_TEXT_SIZE];
    assert_string_equal(ls_host_port_format(address, text), expected);
}

static void a_name_is_enough(void **state) {
    (void)state;
    const ls_config *config = load("server:\nlog: {}\n" ROOM);
    assert_int_equal(config->listen.count, 1);
    assert_address(&config->listen.items[0], "127.0.0.1:7777");
    assert_address(&config->admin_listen, "127.0.0.1:7780");
    assert_string_equal(config->state_dir, scratch_path("state"));
    assert_int_equal(config->workers, 1);
    assert_int_equal(config->socket_buffer_size, 4 * LS_MIB);
    assert_int_equal(config->token_secret_files.count, 0);
    assert_int_equal(config->log_level, LS_LOG_INFO);
    assert_int_equal(config->relay.max_rooms, ls_relay_defaults().max_rooms);
    assert_int_equal(config->relay.room_count, 1);
    assert_int_equal(config->relay.rooms[0].access, LS_ACCESS_TOKEN);
    assert_int_equal(config->relay.rooms[0].max_duration_ns, ls_room_defaults().max_duration_ns);
}

static void each_server_key_sets_its_field(void **state) {
    (void)state;
    const ls_config *config =
        load("server: {socket_buffer: 1MiB, token_secret_files: [/a, /b], max_rooms: 11,\n"
             "  max_members: 12, handshake_rate: 13, max_address_share: 0.05, workers: 1}\n"
             "admin: {listen: localhost}\nlog: {level: DEBUG}\n" ROOM);
    assert_int_equal(config->socket_buffer_size, LS_MIB);
    assert_int_equal(config->token_secret_files.count, 2);
    assert_string_equal(config->token_secret_files.items[1], "/b");
    assert_int_equal(config->relay.max_rooms, 11);
    assert_int_equal(config->relay.max_members, 12);
    assert_int_equal(config->relay.handshake_rate, 13);
    assert_int_equal(config->relay.max_address_share, 50);
    assert_address(&config->admin_listen, "localhost:7780");
    assert_int_equal(config->log_level, LS_LOG_DEBUG);
}

static void each_room_key_sets_its_field(void **state) {
    (void)state;
    assert_int_equal(room_with("players: 128")->players, 128);
    assert_int_equal(room_with("tick_rate: 240")->tick_rate, 240);
    assert_int_equal(room_with("access: Open")->access, LS_ACCESS_OPEN);
    assert_int_equal(room_with("max_duration: 100ms")->max_duration_ns, 100 * LS_MS);
    assert_string_equal(room_with("game_version: 1.10")->game_version, "1.10");
    assert_int_equal(room_with("spectators: 0")->spectators, 0);
    assert_true(room_with("late_join: tRuE")->late_join);
    assert_int_equal(room_with("max_input_size: 0")->max_input_size, 0);
    assert_int_equal(room_with("frame_budget_size: 16KiB")->frame_budget_size, 16384);
    assert_int_equal(room_with("frame_budget_inputs: 256")->frame_budget_inputs, 256);
    assert_int_equal(room_with("disconnect_timeout: 10m")->disconnect_timeout_ns, 10 * LS_MINUTE);
    assert_int_equal(room_with("loading_timeout: 24h")->loading_timeout_ns, 24 * LS_HOUR);
    assert_int_equal(room_with("rejoin_timeout: 1s")->rejoin_timeout_ns, LS_SECOND);
    assert_int_equal(room_with("abandon_timeout: 1m1s")->abandon_timeout_ns, 61 * LS_SECOND);
    assert_int_equal(room_with("max_history_size: 4GiB")->max_history_size, 4 * LS_GIB);
    assert_int_equal(room_with("max_bandwidth: 8 kib")->max_bandwidth, 8192);
}

static void each_key_of_a_matchs_course_sets_its_field(void **state) {
    (void)state;
    assert_int_equal(room_with("min_players: 2")->min_players, 2);
    assert_int_equal(room_with("start_timeout: 0s")->start_timeout_ns, 0);
    assert_int_equal(room_with("lobby_timeout: 7s")->lobby_timeout_ns, 7 * LS_SECOND);
    assert_int_equal(room_with("message_rate: 100")->message_rate, 100);
    assert_int_equal(room_with("spectator_delay: 1h")->spectator_delay_ns, LS_HOUR);
    assert_int_equal(room_with("pauses: 0")->pauses, 0);
    assert_int_equal(room_with("pause_limit: 7s")->pause_limit_ns, 7 * LS_SECOND);
    assert_int_equal(room_with("min_speed: 0.25")->min_speed, 250);
    assert_int_equal(room_with("max_speed: 8x")->max_speed, 8000);
    assert_int_equal(room_with("hash_interval: 0")->hash_interval, 0);
    assert_int_equal(room_with("desync: resync")->desync, LS_DESYNC_RESYNC);
    assert_int_equal(room_with("max_snapshot_size: 32MiB")->max_snapshot_size, LOCKSTEP_SNAPSHOT_MAX);
    assert_int_equal(room_with("snapshot_age: 7s")->snapshot_age_ns, 7 * LS_SECOND);
    assert_int_equal(room_with("snapshot_timeout: 7s")->snapshot_timeout_ns, 7 * LS_SECOND);
    assert_int_equal(room_with("result_grace: 0s")->result_grace_ns, 0);
    assert_int_equal(room_with("linger: 7s")->linger_ns, 7 * LS_SECOND);
    assert_false(room_with("record: off")->record);
}

static void replays_are_kept_for_30_days_and_10_gib_unless_told(void **state) {
    (void)state;
    const ls_config *config = load(ROOM);
    assert_int_equal(config->retention.max_age_ns, LS_HOUR * 24 * 30);
    assert_int_equal(config->retention.max_size, 10 * LS_GIB);
    config = load("replays: {write_deadline: 10ms, max_age: 1h, max_size: 1MiB}\n" ROOM);
    assert_int_equal(config->relay.write_deadline_ns, 10 * LS_MS);
    assert_int_equal(config->retention.max_age_ns, LS_HOUR);
    assert_int_equal(config->retention.max_size, LS_MIB);
}

static void metadata_is_any_text_up_to_its_limit(void **state) {
    (void)state;
    assert_string_equal(room_with("metadata: '{\"map\": \"峡谷\"}'")->metadata, "{\"map\": \"峡谷\"}");
    assert_string_equal(room_with("metadata: |\n      a\n      b")->metadata, "a\nb\n");
    char text[2 * LOCKSTEP_METADATA_MAX];
    snprintf(text, sizeof text, ROOM "    metadata: %0*d\n", LOCKSTEP_METADATA_MAX, 0);
    assert_int_equal(strlen(load(text)->relay.rooms->metadata), LOCKSTEP_METADATA_MAX);
    snprintf(text, sizeof text, ROOM "    metadata: %0*d\n", LOCKSTEP_METADATA_MAX + 1, 0);
    assert_mistake(text, "3: rooms[].metadata", "is too long");
}

static void metadata_as_a_map_or_a_list_is_its_json_with_the_same_digits(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{map: harbour}", "{\"map\":\"harbour\"}"},
        {"{\"map\": \"峡谷\", \"crit\": 7.6}", "{\"map\":\"峡谷\",\"crit\":7.6}"},
        {"\n      waves:\n        - {1: True, b: ~}\n        - []",
         "{\"waves\":[{\"1\":true,\"b\":null},[]]}"},
        {"[0.10, -.5, +2, 1E-3, 18446744073709551616]", "[0.10,-0.5,2,1E-3,18446744073709551616]"},
        {"['7', !!str 8, 'no', 1.2.3, 2v2, \"a\\n\\\"\"]",
         "[\"7\",\"8\",\"no\",\"1.2.3\",\"2v2\",\"a\\u000a\\\"\"]"},
        {"{<<: {a: 1, b: 2}, b: 3}", "{\"b\":3,\"a\":1}"},
        {"\n      note: null", "{\"note\":null}"},
        {"{}", "{}"},
    };
    for (size_t i = 0; i < LS_COUNT(cases); i++) {
        char line[128];
        snprintf(line, sizeof line, "metadata: %s", cases[i][0]);
        assert_string_equal(room_with(line)->metadata, cases[i][1]);
    }
}

static void metadata_with_two_meanings_or_too_much_json_is_a_mistake(void **state) {
    (void)state;
    assert_mistake(ROOM "    metadata:\n      fog: off", "4: rooms[].metadata: \"off\"", "true or false");
    assert_mistake(ROOM "    metadata: [007]", "3: rooms[].metadata: \"007\"", "text or a number");
    assert_mistake(ROOM "    metadata: [.inf]", "3: rooms[].metadata: \".inf\"", "text or a number");
    assert_mistake(ROOM "    metadata: {gold: 1,000}", "3: rooms[].metadata: \"000\"", "has no value");
    assert_mistake(ROOM "    metadata: {title: Hi, you}", "3: rooms[].metadata: \"you\"", "has no value");
    assert_mistake(ROOM "    metadata: {map:harbour}", "3: rooms[].metadata", "a space after the colon");
    assert_mistake(ROOM "    metadata: {map：harbour}", "3: rooms[].metadata", "full-width colon");
    assert_mistake(ROOM "    metadata: {map: “a”}", "3: rooms[].metadata", "curly quotes");
    char text[2 * LOCKSTEP_METADATA_MAX];
    snprintf(text, sizeof text, ROOM "    metadata: [1%0*d]", LOCKSTEP_METADATA_MAX - 3, 0);
    assert_int_equal(strlen(load(text)->relay.rooms->metadata), LOCKSTEP_METADATA_MAX);
    snprintf(text, sizeof text, ROOM "    metadata: [&a 1%0999d, *a, *a, *a, *a, *a]", 0);
    assert_mistake(text, "3: rooms[].metadata", "is too long");
}

static void units_have_the_names_that_other_tools_give_them(void **state) {
    (void)state;
    const ls_config *config = load("replays: {max_age: 30d, max_size: 10Gi}\n" ROOM);
    assert_int_equal(config->retention.max_age_ns, LS_HOUR * 24 * 30);
    assert_int_equal(config->retention.max_size, 10 * LS_GIB);
    config = load("replays: {max_age: 1w 2 days, max_size: 0.001953125TiB}\n" ROOM);
    assert_int_equal(config->retention.max_age_ns, LS_HOUR * 24 * 9);
    assert_int_equal(config->retention.max_size, 2 * LS_GIB);
    assert_int_equal(room_with("max_duration: 1 hour 30min")->max_duration_ns, 90 * LS_MINUTE);
    assert_int_equal(room_with("start_timeout: 0")->start_timeout_ns, 0);
    assert_int_equal(room_with("min_speed: .5")->min_speed, 500);
    assert_int_equal(room_with("max_input_size: 512 bytes")->max_input_size, 512);
    assert_int_equal(room_with("max_bandwidth: 1.048576e+06")->max_bandwidth, LS_MIB);
}

static void a_port_after_a_colon_is_on_every_interface(void **state) {
    (void)state;
    const ls_config *config = load("server:\n  listen: :7777\nadmin: {listen: '*:80'}\n" ROOM);
    assert_address(&config->listen.items[0], "[::]:7777");
    assert_address(&config->admin_listen, "[::]:80");
    assert_mistake("admin: {listen: ':65536'}\n" ROOM, "1: admin.listen", "port above 65535");
}

static void only_an_app_shells_origin_may_lack_a_host(void **state) {
    (void)state;
    const ls_origins *origins = &load("websocket: {origins: [file://, 'APP:///']}\n" ROOM)->websocket.origins;
    assert_string_equal(origins->items[0], "file://");
    assert_string_equal(origins->items[1], "app://");
    assert_mistake("websocket: {origins: 'https://'}\n" ROOM, "1: websocket.origins", "no valid host");
    assert_mistake("websocket: {origins: 'file:///a.html'}\n" ROOM, "1: websocket.origins", "has a path");
}

static void speeds_are_thousandths_within_the_highest_frame_rate(void **state) {
    (void)state;
    char text[LS_AMOUNT_TEXT_SIZE];
    assert_string_equal(ls_factor_format(room_with("max_speed: 1.050 X")->max_speed, text), "1.05");
    assert_mistake(ROOM "    min_speed: 0.2\n", "3: rooms[].min_speed", "from 0.25 to 1");
    assert_mistake(ROOM "    max_speed: 1.0001\n", "3: rooms[].max_speed", "finer than a thousandth");
    assert_mistake(ROOM "    max_speed: 200%\n", "3: rooms[].max_speed", "is not a factor");
    assert_mistake(ROOM "    tick_rate: 100\n    max_speed: 2.401\n", "4: rooms[].max_speed", "is 2.4");
}

static void a_desync_policy_that_could_never_act_is_a_mistake(void **state) {
    (void)state;
    assert_mistake(ROOM "    hash_interval: 0\n    desync: kick\n", "4: rooms[].desync",
                   "compares no hashes");
    assert_mistake(ROOM "    max_snapshot_size: 0\n    desync: resync\n", "4: rooms[].desync", "allows none");
    assert_int_equal(room_with("hash_interval: 0")->hash_interval, 0);
}

static void min_players_cannot_pass_players(void **state) {
    (void)state;
    assert_mistake(ROOM "    min_players: 3\n", "3: rooms[].min_players", "the room's 2 players");
}

static void numbers_and_flags_have_several_spellings(void **state) {
    (void)state;
    assert_int_equal(room_with("tick_rate: \"60\"")->tick_rate, 60);
    assert_int_equal(room_with("tick_rate: 060")->tick_rate, 60);
    assert_int_equal(room_with("tick_rate: !!int +60")->tick_rate, 60);
    assert_int_equal(room_with("tick_rate: 30.0")->tick_rate, 30);
    assert_int_equal(room_with("spectators: 1e3")->spectators, 1000);
    assert_int_equal(room_with("spectators: 1_000")->spectators, 1000);
    assert_true(room_with("late_join: Yes")->late_join);
    assert_false(room_with("late_join: 'off'")->late_join);
}

static void a_seed_has_all_64_bits(void **state) {
    (void)state;
    assert_int_equal(room_with("seed: 18446744073709551615")->seed.value, UINT64_MAX);
    assert_int_equal(room_with("seed: 0xFEDCBA9876543210")->seed.value, UINT64_C(0xfedcba9876543210));
    assert_true(room_with("seed: 0")->seed.fixed);
    assert_false(room_with("seed: random")->seed.fixed);
    assert_false(room_with("seed:")->seed.fixed);
    assert_false(room_with("")->seed.fixed);
}

static void durations_parse_alone(void **state) {
    (void)state;
    uint64_t duration_ns = 0;
    assert_true(ls_duration_parse("1h30m", &duration_ns));
    assert_int_equal(duration_ns, 90 * LS_MINUTE);
    assert_true(ls_duration_parse("1.5 S", &duration_ns));
    assert_int_equal(duration_ns, 1500 * LS_MS);
    static const char *const bad[] = {"",
                                      "30",
                                      "1h30",
                                      "s",
                                      "-1s",
                                      "1y",
                                      "1s1m",
                                      "1m1m",
                                      "0.5ms",
                                      "1.s",
                                      "1,5s",
                                      "5124096h",
                                      "18446744073709551617s"};
    for (size_t i = 0; i < LS_COUNT(bad); i++) {
        assert_false(ls_duration_parse(bad[i], &duration_ns));
    }
}

static void names_are_taken_as_written(void **state) {
    (void)state;
    const ls_room_settings *rooms =
        load("rooms: [{name: 大厅：一}, {name: 007}, {name: no}, {name: '*'}, {name: 'null'}, {name: '“a”'}]")
            ->relay.rooms;
    static const char *const names[] = {"大厅：一", "007", "no", "*", "null", "“a”"};
    for (size_t i = 0; i < LS_COUNT(names); i++) {
        assert_string_equal(rooms[i].name, names[i]);
    }
}

static void a_standing_room_wins_and_then_the_first_pattern(void **state) {
    (void)state;
    const ls_relay_settings *relay = &load("rooms: [{name: a-*}, {name: '*'}, {name: a-1}]")->relay;
    assert_ptr_equal(ls_settings_find_room(relay, "a-1"), &relay->rooms[2]);
    assert_ptr_equal(ls_settings_find_room(relay, "a-2"), &relay->rooms[0]);
    assert_ptr_equal(ls_settings_find_room(relay, "b"), &relay->rooms[1]);
}

static void addresses_get_a_port_and_one_spelling(void **state) {
    (void)state;
    const ls_config *config = load("server:\n  listen: [LocalHost, '[0:0::1]:9', '[FE80::1%eth0]', "
                                   "'0.0.0.0:0', '[::]:0', 3com.example]\n" ROOM);
    static const char *const expected[] = {"localhost:7777", "[::1]:9", "[fe80::1%eth0]:7777",
                                           "0.0.0.0:0",      "[::]:0",  "3com.example:7777"};
    assert_int_equal(config->listen.count, LS_COUNT(expected));
    for (size_t i = 0; i < LS_COUNT(expected); i++) {
        assert_address(&config->listen.items[i], expected[i]);
    }
}

static void paths_start_at_the_files_folder(void **state) {
    (void)state;
    assert_int_equal(mkdir("etc", 0700), 0);
    write_text("etc/a.yaml", "server: {state_dir: ..//x/./y/, token_secret_files: key}\n" ROOM);
    const ls_config *config = load_path("./etc/../etc/a.yaml");
    assert_string_equal(config->state_dir, scratch_path("x/y"));
    assert_string_equal(config->token_secret_files.items[0], scratch_path("etc/key"));
    assert_string_equal(load("server: {state_dir: /a/../..}\n" ROOM)->state_dir, "/");
}

static void own_keys_win_over_merged_ones_and_earlier_maps_over_later(void **state) {
    (void)state;
    const ls_config *config = load("x-a: &a {players: 3, seed: 1}\n"
                                   "x-b: &b {<<: *a, players: 4, tick_rate: &rate 15}\n"
                                   "x-top: &top {server: {max_rooms: 5}, log: {level: error}}\n"
                                   "<<: *top\n"
                                   "server: {max_members: 50}\n"
                                   "rooms:\n"
                                   "  - {name: x, players: 5, <<: *b, seed: ~}\n"
                                   "  - {name: y, <<: [*a, *b], spectators: *rate}\n");
    const ls_room_settings *rooms = config->relay.rooms;
    assert_int_equal(rooms[0].players, 5);
    assert_int_equal(rooms[0].tick_rate, 15);
    assert_false(rooms[0].seed.fixed);
    assert_int_equal(rooms[1].players, 3);
    assert_int_equal(rooms[1].spectators, 15);
    assert_int_equal(config->log_level, LS_LOG_ERROR);
    assert_int_equal(config->relay.max_rooms, ls_relay_defaults().max_rooms);
}

static void the_environment_names_the_default_file(void **state) {
    (void)state;
    setenv("LOCKSTEPD_CONFIG", "/a.yaml", 1);
    assert_string_equal(ls_config_default_path(), "/a.yaml");
    setenv("LOCKSTEPD_CONFIG", "", 1);
    assert_string_equal(ls_config_default_path(), "/etc/lockstepd/lockstepd.yaml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_name_is_enough),
        SCRATCH_TEST(each_server_key_sets_its_field),
        SCRATCH_TEST(each_room_key_sets_its_field),
        SCRATCH_TEST(each_key_of_a_matchs_course_sets_its_field),
        SCRATCH_TEST(replays_are_kept_for_30_days_and_10_gib_unless_told),
        SCRATCH_TEST(metadata_is_any_text_up_to_its_limit),
        SCRATCH_TEST(metadata_as_a_map_or_a_list_is_its_json_with_the_same_digits),
        SCRATCH_TEST(metadata_with_two_meanings_or_too_much_json_is_a_mistake),
        SCRATCH_TEST(units_have_the_names_that_other_tools_give_them),
        SCRATCH_TEST(a_port_after_a_colon_is_on_every_interface),
        SCRATCH_TEST(only_an_app_shells_origin_may_lack_a_host),
        SCRATCH_TEST(speeds_are_thousandths_within_the_highest_frame_rate),
        SCRATCH_TEST(a_desync_policy_that_could_never_act_is_a_mistake),
        SCRATCH_TEST(min_players_cannot_pass_players),
        SCRATCH_TEST(numbers_and_flags_have_several_spellings),
        SCRATCH_TEST(a_seed_has_all_64_bits),
        SCRATCH_TEST(durations_parse_alone),
        SCRATCH_TEST(names_are_taken_as_written),
        SCRATCH_TEST(a_standing_room_wins_and_then_the_first_pattern),
        SCRATCH_TEST(addresses_get_a_port_and_one_spelling),
        SCRATCH_TEST(paths_start_at_the_files_folder),
        SCRATCH_TEST(own_keys_win_over_merged_ones_and_earlier_maps_over_later),
        SCRATCH_TEST(the_environment_names_the_default_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
