/* Private games, their codes and their hosts. */
#include <ctype.h>
#include <stdio.h>

#include "matchmaker/queue.h"

static sim_player *start_hosting(uint32_t players) {
    sim_world *world = sim_create(1);
    sim_add_queue(world, players);
    return create(world, 1);
}

static void expect_denial(sim_player *player, lockstep_status status, const char *text) {
    player->game.denial[0] = '\0';
    settle(player, status);
    assert_string_equal(player->game.denial, text);
}

static sim_player *watch_by_code(sim_world *world, uint32_t guest, const char *code) {
    ls_name identity;
    lockstep_search search = sim_search_of(LOCKSTEP_SEARCH_CODE, guest, identity);
    lockstep_client_options options = sim_options(NULL, "watcher");
    options.spectate = true;
    search.code = code;
    return sim_search_with(world, options, &search);
}

static void a_code_leads_to_the_game_however_it_is_typed(void **state) {
    (void)state;
    sim_player *host = start_hosting(3);
    sim_world *world = host->world;
    const lockstep_lobby *lobby = sim_lobby(host);
    assert_true(lobby->is_private && lobby->host_seat == 0 && strlen(lobby->code) == LS_CODE_LENGTH);
    assert_string_equal(lobby->host, "g1");
    char typed[16];
    snprintf(typed, sizeof typed, " %.3s-%s ", host->code, host->code + 3);
    for (char *at = typed; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    assert_true(are_together(host, in_lobby(sim_search(world, LOCKSTEP_SEARCH_CODE, 2, typed))));
    sim_player *watcher = in_lobby(watch_by_code(world, 3, typed));
    assert_true(are_together(host, watcher) && sim_is_spectator(watcher));
    sim_destroy(world);
}

static void without_the_code_nobody_joins_watches_or_lists_it(void **state) {
    (void)state;
    sim_player *host = start_hosting(3);
    sim_world *world = host->world;
    SIM_EXPECT_CLOSE(sim_search(world, LOCKSTEP_SEARCH_CODE, 2, "CCCCCC"), LOCKSTEP_REASON_UNKNOWN_CODE,
                     LS_SECOND);
    SIM_EXPECT_CLOSE(sim_search(world, LOCKSTEP_SEARCH_CODE, 2, ""), LOCKSTEP_REASON_UNKNOWN_CODE, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_search(world, LOCKSTEP_SEARCH_CODE, 2, "hello"), LOCKSTEP_REASON_UNKNOWN_CODE,
                     LS_SECOND);
    SIM_EXPECT_CLOSE(sim_join(world, host->room, "g1"), LOCKSTEP_REASON_UNKNOWN_ROOM, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_watch(world, host->room, "g2"), LOCKSTEP_REASON_UNKNOWN_ROOM, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_join(world, "arena-guess", "g2"), LOCKSTEP_REASON_UNKNOWN_ROOM, LS_SECOND);
    assert_int_equal(sim_create_room(world, (ls_create_request){.room = "arena-1"}).status,
                     LS_COMMAND_INVALID);
    assert_int_equal(sim_counters(world).rooms, 1);
    assert_int_equal(list(world)->count, 0);
    assert_false(are_together(host, play(world, 2)));
    sim_destroy(world);
}

static void guessing_is_limited_for_each_address_and_then_tells_nothing(void **state) {
    (void)state;
    static const uint8_t address[16] = {[10] = 0xff, [11] = 0xff, 198, 51, 100, 7};
    sim_player *host = start_hosting(4);
    sim_world *world = host->world;
    for (uint32_t i = 0; i < 12; i++) {
        sim_player *guesser = sim_search(world, LOCKSTEP_SEARCH_CODE, 10 + i, i < 11 ? "CCCCCC" : host->code);
        guesser->address = address;
        SIM_EXPECT_CLOSE(guesser, i < 10 ? LOCKSTEP_REASON_UNKNOWN_CODE : LOCKSTEP_REASON_TOO_MANY_GUESSES,
                         LS_SECOND);
    }
    in_lobby(follow(host, 2));
    sim_player *from_list = follow(play(world, 4), 5);
    from_list->address = address;
    sim_lobby(from_list);
    sim_run(world, LS_GUESS_SPACING_NS);
    sim_player *patient = follow(host, 3);
    patient->address = address;
    assert_true(are_together(host, in_lobby(patient)));
    sim_destroy(world);
}

static void friends_stay_on_one_team_when_strangers_come(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_queue(world, 6)->teams = 2;
    sim_player *host = create(world, 1);
    lockstep_client_set_team(host->client, 1);
    settle(host, LOCKSTEP_OK);
    in_lobby(follow(host, 2));
    settle(host, lockstep_client_open_lobby(host->client));
    for (uint32_t guest = 3; guest <= 6; guest++) {
        lockstep_client_set_team(sim_search(world, LOCKSTEP_SEARCH_QUICK, guest, NULL)->client, 1);
        sim_run(world, 100 * LS_MS);
    }
    SIM_RUN_UNTIL(world, host->history, LS_SECOND)
    static const uint32_t teams[] = {1, 1, 0, 0, 0, 1};
    for (size_t seat = 0; seat < LS_COUNT(teams); seat++) {
        assert_int_equal(host->match->players[seat].team, teams[seat]);
    }
    sim_destroy(world);
}

static void new_metadata_clears_readiness_even_if_that_was_on_its_way(void **state) {
    (void)state;
    sim_player *host = start_hosting(2);
    sim_world *world = host->world;
    sim_player *guest = follow(host, 2);
    set_ready(guest, false);
    sim_lobby(guest);
    sim_set_link(guest, 50 * LS_MS, 0);
    set_ready(guest, true);
    settle(host, lockstep_client_set_metadata(host->client, SIM_HOST_METADATA));
    set_ready(host, true);
    sim_restart_server(world); /* after which every client says again whether it is ready */
    sim_run(world, 3 * LS_SECOND);
    assert_true(!host->history && !lockstep_client_seat(host->client, 1)->ready);
    assert_string_equal(sim_lobby(guest)->metadata, SIM_HOST_METADATA);
    assert_string_equal(lockstep_client_metadata(guest->client), SIM_HOST_METADATA);
    set_ready(guest, true);
    SIM_RUN_UNTIL(world, guest->history, LS_SECOND)
    assert_string_equal(guest->match->metadata, SIM_HOST_METADATA);
    sim_destroy(world);
}

static void only_the_host_has_a_say_and_only_until_the_start(void **state) {
    (void)state;
    sim_player *host = start_hosting(4);
    sim_world *world = host->world;
    sim_player *guest = in_lobby(follow(host, 2));
    const char *refusal = "only the host may do that";
    expect_denial(guest, lockstep_client_start(guest->client), refusal);
    expect_denial(guest, lockstep_client_kick(guest->client, 0), refusal);
    expect_denial(guest, lockstep_client_set_locked(guest->client, true), refusal);
    expect_denial(guest, lockstep_client_open_lobby(guest->client), refusal);
    expect_denial(guest, lockstep_client_set_metadata(guest->client, "mine"), refusal);
    sim_player *stranger = play(world, 3);
    assert_int_equal(sim_lobby(stranger)->host_seat, -1);
    expect_denial(stranger, lockstep_client_start(stranger->client), refusal);

    char large[LOCKSTEP_LOBBY_METADATA_MAX + 2] = "";
    memset(large, 'x', sizeof large - 1);
    assert_int_equal(lockstep_client_set_metadata(host->client, large), LOCKSTEP_ERROR_SIZE);
    set_ready(guest, false);
    sim_run(world, LS_MINUTE);
    expect_denial(host, lockstep_client_start(host->client), "not all the other players are ready");
    set_ready(guest, true);
    sim_run(world, 100 * LS_MS);
    settle(host, lockstep_client_start(host->client));
    assert_true(guest->match->player_count == 2 && guest->match->empty_seat_count == 2);
    expect_denial(host, lockstep_client_kick(host->client, 1),
                  "the host has no say once the match has started");
    sim_destroy(world);
}

static void a_kick_follows_the_identity_and_not_the_name(void **state) {
    (void)state;
    sim_player *host = start_hosting(4);
    sim_world *world = host->world;
    sim_player *kicked = in_lobby(follow(host, 2));
    settle(host, lockstep_client_kick(host->client, 1));
    SIM_EXPECT_CLOSE(kicked, LOCKSTEP_REASON_KICKED, 0);
    settle(host, lockstep_client_open_lobby(host->client));
    sim_restart_server(world);
    ls_name identity;
    lockstep_search search = sim_search_of(LOCKSTEP_SEARCH_CODE, 2, identity);
    search.code = host->code;
    SIM_EXPECT_CLOSE(sim_search_with(world, sim_options(NULL, "new name"), &search), LOCKSTEP_REASON_KICKED,
                     LS_SECOND);
    SIM_EXPECT_CLOSE(watch_by_code(world, 2, host->code), LOCKSTEP_REASON_KICKED, LS_SECOND);
    assert_false(are_together(host, play(world, 2)));
    for (uint32_t guest = 3; guest <= 4; guest++) {
        sim_search_of(LOCKSTEP_SEARCH_CODE, guest, identity);
        assert_true(are_together(host, in_lobby(sim_search_with(world, sim_options(NULL, "g2"), &search))));
    }
    ls_command kick = {.type = LS_COMMAND_KICK, .room = host->room, .player = "g2"};
    assert_int_equal(sim_command(world, kick).status, LS_COMMAND_INVALID);
    in_lobby(watch_by_code(world, 5, host->code));
    in_lobby(watch_by_code(world, 6, host->code));
    kick.player = "watcher"; /* spectators have no seat by which to tell them apart */
    assert_int_equal(sim_command(world, kick).status, LS_COMMAND_DONE);
    assert_int_equal(sim_counters(world).spectators, 0);
    sim_destroy(world);
}

static void a_locked_game_takes_back_its_own_and_nobody_else(void **state) {
    (void)state;
    sim_player *host = start_hosting(4);
    sim_world *world = host->world;
    sim_kill(in_lobby(follow(host, 2)));
    settle(host, lockstep_client_open_lobby(host->client));
    settle(host, lockstep_client_set_locked(host->client, true));
    assert_true(sim_lobby(host)->is_locked && list(world)->count == 0);
    SIM_EXPECT_CLOSE(follow(host, 3), LOCKSTEP_REASON_LOBBY_LOCKED, LS_SECOND);
    assert_int_equal(in_lobby(follow(host, 2))->seat, 1);
    settle(host, lockstep_client_set_locked(host->client, false));
    assert_true(are_together(host, play(world, 3)));
    sim_destroy(world);
}

static void the_role_passes_to_the_longest_present_and_outlasts_a_restart(void **state) {
    (void)state;
    sim_player *host = start_hosting(5);
    sim_world *world = host->world;
    sim_kill(in_lobby(follow(host, 2)));
    sim_player *third = in_lobby(follow(host, 3));
    sim_player *fourth = in_lobby(follow(host, 4));
    sim_run(world, 6 * LS_SECOND);
    leave(host);
    assert_int_equal(sim_lobby(fourth)->host_seat, 2);
    settle(third, lockstep_client_set_metadata(third->client, SIM_HOST_METADATA));
    sim_stop_server(world);
    sim_start_server(world);
    const lockstep_lobby *lobby = sim_lobby(follow(host, 5));
    assert_true(lobby->is_private && lobby->host_seat == 2 && lobby->revision == 1);
    assert_string_equal(lobby->metadata, SIM_HOST_METADATA);
    sim_run(world, 2 * LS_SECOND);
    assert_true(lockstep_client_seat(third->client, 0)->ready); /* the newcomer took the game as it was */
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_code_leads_to_the_game_however_it_is_typed),
        cmocka_unit_test(without_the_code_nobody_joins_watches_or_lists_it),
        cmocka_unit_test(guessing_is_limited_for_each_address_and_then_tells_nothing),
        cmocka_unit_test(friends_stay_on_one_team_when_strangers_come),
        cmocka_unit_test(new_metadata_clears_readiness_even_if_that_was_on_its_way),
        cmocka_unit_test(only_the_host_has_a_say_and_only_until_the_start),
        cmocka_unit_test(a_kick_follows_the_identity_and_not_the_name),
        cmocka_unit_test(a_locked_game_takes_back_its_own_and_nobody_else),
        cmocka_unit_test(the_role_passes_to_the_longest_present_and_outlasts_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
