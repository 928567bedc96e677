#include "sim/scenario.h"

#include <stdio.h>
#include <string.h>

#include "sim/allocator.h"

static const uint8_t carrier[16] = {[10] = 0xff, [11] = 0xff, 198, 51, 100, 7};

/* On every other seed the links are fair, so that matches get far enough for their features to meet. */
static bool is_calm(const sim_world *world) {
    return world->seed % 2 == 0;
}

static void shake_pipe(sim_world *world, sim_pipe *pipe) {
    if (is_calm(world)) {
        *pipe = (sim_pipe){.delay_ns = skewed(world, 100 * LS_MS), .loss = share(world, 0.3, 0.1)};
        return;
    }
    *pipe = (sim_pipe){
        .delay_ns = skewed(world, LS_SECOND),
        .jitter_ns = skewed(world, 200 * LS_MS),
        .loss = share(world, 0.6, 0.4),
        .burst_start = share(world, 0.3, 0.05),
        .burst_end = 0.2,
        .duplication = share(world, 0.3, 0.3),
        .straggling = share(world, 0.3, 0.05),
        .bandwidth = chance(world, 0.2) ? 20000 + below(world, 1000000) : 0,
        .queue_size = 3000 + below(world, 100000),
        .polices = chance(world, 0.3),
        .mtu = chance(world, 0.15) ? 576 + (size_t)below(world, 700) : 0,
    };
}

/* Mostly the defaults. */
static void shake_timing(sim_world *world, sim_player *player) {
    lockstep_predictor_options *options = &player->ticks.options;
    sim_ticks_stop_predictor(player);
    player->ticks.timing = chance(world, 0.5) ? SIM_UNTIMED : chance(world, 0.25) ? SIM_PACED : SIM_PREDICTED;
    if (player->ticks.timing != SIM_UNTIMED && !player->render_ns) {
        sim_wake(player);
        player->render_ns = 8 * LS_MS + below(world, 30 * LS_MS);
    }
    player->input_interval_ns = player->ticks.timing && chance(world, 0.7) ? 0 : player->input_interval_ns;
    player->steer_interval_ns = player->ticks.timing && chance(world, 0.7) ? 0 : player->steer_interval_ns;
    options->window =
        chance(world, 0.3) ? 1 + (uint32_t)skewed(world, LOCKSTEP_PREDICTION_WINDOW_MAX - 1) : 0;
    options->max_steps = chance(world, 0.2) ? 1 + (uint32_t)below(world, 40) : 0;
    options->max_input_delay_ms = (uint32_t)skewed(world, 300);
    options->min_input_delay_ms = chance(world, 0.3) ? options->max_input_delay_ms : 0;
}

sim_player *scenario_launch(sim_world *world, lockstep_client_options options,
                            const lockstep_search *search) {
    options.send_queue_size = chance(world, 0.3) ? 1 + (uint32_t)below(world, 3000) : 64 * LS_KIB;
    options.connect_timeout_ms = 60000;
    options.snapshots = chance(world, 0.85);
    options.relay_key = chance(world, 0.4) ? world->relay_key_text : NULL;
    sim_player *player = sim_search_with(world, options, search);
    player->gets_no_relay_key = chance(world, options.relay_key ? 0.02 : 0.2);
    player->address = chance(world, 0.3) ? carrier : NULL;
    if (chance(world, 0.2)) {
        sim_set_path(player, LOCKSTEP_PATH_RELIABLE);
    }
    player->tap = scenario_overhear;
    player->game.snapshot_size = (uint32_t)skewed(world, 100 * LS_KIB);
    player->game.lies = chance(world, 0.15);
    player->game.ignores_asks = chance(world, 0.15);
    player->game.cannot_load = chance(world, 0.05);
    player->game.silent = chance(world, 0.1);
    shake_pipe(world, &player->up);
    shake_pipe(world, &player->down);
    player->input_interval_ns = chance(world, 0.8) ? 5 * LS_MS + skewed(world, LS_SECOND) : 0;
    player->irregular = chance(world, 0.5);
    /* Large inputs push frames out of memory, so that they have to be read back. */
    player->input_size = (uint32_t)skewed(world, is_calm(world) && chance(world, 0.3) ? 4000 : 200);
    player->steer_interval_ns = chance(world, 0.3) ? 15 * LS_MS : 0;
    player->render_ns = chance(world, 0.3) ? 8 * LS_MS + below(world, 50 * LS_MS) : 0;
    if (has_ticks(world)) {
        shake_timing(world, player);
    }
    return player;
}

/* Now and then it is short-lived, left over from earlier, for one match, or for another server. */
static void shake_claims(sim_world *world, ls_claims *claims) {
    ls_room_view view;
    size_t members = 0;
    uint64_t kind = below(world, 40);
    if (kind < 4) {
        claims->expires_s = claims->issued_s + below(world, 10);
    } else if (kind < 6) {
        claims->issued_s = chance(world, 0.5) ? 0 : claims->issued_s - below(world, 60);
    } else if (kind < 9 && ls_shard_inspect(world->relay, claims->room, &view, NULL, &members)) {
        claims->has_match = true;
        memcpy(claims->match_id, view.match_id, sizeof claims->match_id);
    } else if (kind == 9 && chance(world, 0.3)) {
        ls_label_copy(claims->audience, "elsewhere");
    }
}

/* Tokens let a second process take a place over, by the same name. */
void scenario_launch_newcomer(sim_world *world, const char *room, uint64_t name_number, ls_role role) {
    bool needs_token = ls_settings_find_room(&world->settings, room)->access == LS_ACCESS_TOKEN;
    char name[24];
    char token[LOCKSTEP_TOKEN_MAX + 1];
    snprintf(name, sizeof name, "%s%u", role == LS_ROLE(REFEREE) ? "referee" : "player",
             (unsigned)name_number);
    ls_claims claims = sim_claims(world, room, name);
    claims.role = role;
    claims.issued_s = sim_instant(world).unix_ns / LS_SECOND;
    claims.team = (uint32_t)name_number % 2;
    claims.has_seat = role == LS_ROLE(PLAYER) && chance(world, 0.05);
    claims.seat = claims.has_seat ? (uint32_t)name_number : 0;
    shake_claims(world, &claims);
    lockstep_client_options options = sim_options(room, name);
    options.game_version = chance(world, role == LS_ROLE(SPECTATOR) ? 0.1 : 0.01) ? "other" : NULL;
    options.token = needs_token || role == LS_ROLE(REFEREE) || chance(world, 0.1)
                        ? sim_mint(world, &claims, token)
                        : NULL;
    options.spectate = role == LS_ROLE(SPECTATOR);
    scenario_launch(world, options, NULL);
}

static void launch_successor(sim_player *player) {
    char name[24]; /* its own only by chance */
    snprintf(name, sizeof name, "player%u", (unsigned)below(player->world, 6));
    lockstep_client_options options = sim_options(player->room, chance(player->world, 0.5) ? name : NULL);
    options.ticket = player->ticket;
    if (player->joined && player->room[0]) {
        scenario_launch(player->world, options, NULL);
    }
}

static void shake_features(sim_world *world, ls_room_settings *room) {
    room->record = chance(world, 0.9);
    room->compress_inputs = chance(world, 0.8);
    room->min_players = chance(world, 0.3) ? 1 + (uint32_t)below(world, room->players) : 0;
    room->start_timeout_ns = below(world, 5 * LS_SECOND);
    room->spectator_delay_ns = chance(world, 0.5) ? skewed(world, 10 * LS_SECOND) : 0;
    room->pauses = (uint32_t)below(world, 3);
    room->pause_limit_ns = LS_SECOND + below(world, 5 * LS_SECOND);
    if (chance(world, 0.5)) {
        room->min_speed = LOCKSTEP_SPEED_MIN;
        room->max_speed =
            (uint32_t)ls_min(LOCKSTEP_SPEED_MAX, 1000 * LOCKSTEP_TICK_RATE_MAX / room->tick_rate);
    }
    room->hash_interval = chance(world, 0.9) ? 1 + (uint32_t)below(world, room->tick_rate) : 0;
    room->desync = chance(world, 0.4) ? LS_DESYNC_RESYNC : (ls_desync_policy)below(world, 3);
    room->max_snapshot_size = chance(world, 0.1) ? below(world, 20 * LS_KIB) : 4 * LS_MIB;
    room->snapshot_age_ns = LS_SECOND + skewed(world, 5 * LS_SECOND);
    room->snapshot_timeout_ns = LS_SECOND + below(world, 5 * LS_SECOND);
    room->result_timeout_ns = 100 * LS_MS + skewed(world, 5 * LS_SECOND);
    room->result_grace_ns = below(world, 4 * LS_SECOND);
    if (chance(world, 0.3)) {
        room->linger_ns = LS_SECOND + below(world, 10 * LS_SECOND);
    }
}

static void tighten_limits(sim_world *world, ls_room_settings *room) {
    room->spectators = (uint32_t)below(world, 3);
    room->message_rate = (uint32_t)below(world, 3);
    room->max_history_size = 64 * LS_KIB;
    room->max_bandwidth = 64 * LS_KIB + skewed(world, LS_MIB);
    room->abandon_timeout_ns = LS_SECOND + below(world, 10 * LS_SECOND);
    room->lobby_timeout_ns = 5 * LS_SECOND + below(world, 30 * LS_SECOND);
}

void scenario_shake_room(sim_world *world, ls_room_settings *room) {
    static const uint32_t rates[] = {1, 5, 15, 30, 30, 60, 144, 240};
    room->players = 1 + (uint32_t)below(world, 5);
    room->tick_rate = rates[below(world, LS_COUNT(rates))];
    room->access = chance(world, 0.5) ? LS_ACCESS_OPEN : LS_ACCESS_TOKEN;
    room->late_join = chance(world, 0.5);
    room->frame_budget_inputs = 64 / (uint32_t)ls_min(room->tick_rate, 32) + (uint32_t)skewed(world, 190);
    room->frame_budget_size = 8000 / room->tick_rate + skewed(world, 4000);
    room->disconnect_timeout_ns = LS_SECOND + skewed(world, 10 * LS_SECOND);
    if (chance(world, 0.3)) {
        room->rejoin_timeout_ns = room->loading_timeout_ns = LS_SECOND + below(world, 10 * LS_SECOND);
    }
    if (chance(world, 0.2)) {
        room->max_duration_ns = LS_SECOND + below(world, 30 * LS_SECOND);
    }
    shake_features(world, room);
    if (room->queue[0]) {
        room->teams = room->players % 2 == 0 && chance(world, 0.5) ? 2 : 0;
        room->ready_timeout_ns = LS_SECOND + below(world, 10 * LS_SECOND);
    }
    if (chance(world, 0.15)) {
        tighten_limits(world, room);
    }
}

void scenario_shake_server(sim_world *world) {
    ls_relay_settings *settings = &world->settings;
    world->disk.latency_ns = skewed(world, 20 * LS_MS);
    world->disk.is_in_product = true;
    world->acknowledge_latency_ns = 1 + skewed(world, 30 * LS_SECOND);
    ls_label_copy(settings->token_audience, chance(world, 0.3) ? "here" : "");
    if (chance(world, 0.15)) {
        settings->max_rooms = 1 + (uint32_t)below(world, 3);
        settings->max_members = 5 + (uint32_t)below(world, 6);
    }
    if (chance(world, 0.1)) {
        settings->handshake_rate = 10;
        settings->max_snapshot_memory = LS_MIB;
    }
    if (chance(world, 0.1)) {
        settings->write_deadline_ns = 10 * LS_MS + skewed(world, 2 * LS_SECOND);
    }
    if (chance(world, 0.1)) {
        settings->max_backlog_size = 16 * LS_KIB + skewed(world, LS_MIB);
    }
}

void scenario_gather(sim_world *world, const char *name) {
    const ls_room_settings *room = ls_settings_find_room(&world->settings, name);
    for (uint32_t i = room->players > 1 && room->min_players && chance(world, 0.5); i < room->players; i++) {
        scenario_launch_newcomer(world, name, i, LS_ROLE(PLAYER));
    }
    if (chance(world, 0.3)) {
        scenario_launch_newcomer(world, name, 0, LS_ROLE(REFEREE));
    }
}

ls_room_settings *scenario_add_room(sim_world *world, const char *name) {
    ls_room_settings *room = sim_add_room(world, name, 1, 1);
    scenario_shake_room(world, room);
    return room;
}

static void disturb_link(sim_world *world, sim_player *player) {
    switch (below(world, 12)) {
    case 0:
        shake_pipe(world, &player->up);
        shake_pipe(world, &player->down);
        break;
    case 1:
        (chance(world, 0.5) ? &player->up : &player->down)->down = true;
        break;
    case 2:
        sim_set_down(player, true);
        break;
    case 3:
        player->network = (uint32_t)below(world, 4);
        player->address = chance(world, 0.3) ? carrier : NULL;
        break;
    case 4:
        sim_set_path(player,
                     player->websocket && chance(world, 0.6) ? LOCKSTEP_PATH_LOSSY : LOCKSTEP_PATH_RELIABLE);
        break;
    case 5:
        (chance(world, 0.5) ? &player->up : &player->down)->held_until_ns =
            world->now_ns + skewed(world, 4 * LS_SECOND);
        break;
    case 6:
    case 7:
        scenario_meddle(world);
        break;
    case 8:
        player->stale_ports = lockstep_client_path_generation(player->client) + 1;
        break;
    default:
        sim_set_down(player, false);
    }
}

static void disturb_process(sim_world *world, sim_player *player) {
    switch (below(world, 13)) {
    case 0:
        launch_successor(player);
        sim_kill(player);
        break;
    case 1:
        launch_successor(player);
        break;
    case 2:
        lockstep_client_detach(player->client);
        launch_successor(player);
        break;
    case 3:
        lockstep_client_leave(player->client);
        break;
    case 4:
    case 5:
        player->frozen_until_ns = world->now_ns + skewed(world, 10 * LS_SECOND);
        break;
    case 6:
        player->hoards = !player->hoards;
        break;
    case 7:
    case 8:
        sim_send(player, (uint32_t)below(world, LOCKSTEP_INPUT_MAX + 1));
        break;
    case 9:
        player->clock_offset_ns += skewed(world, chance(world, 0.1) ? LS_HOUR : 20 * LS_SECOND);
        break;
    default:
        for (uint64_t i = skewed(world, 1000); i > 0; i--) {
            sim_send(player, (uint32_t)below(world, 20));
        }
    }
    sim_wake(player);
}

/* Some member of the player's room who can still speak, and is the referee if one can. */
static sim_player *authority_over(sim_world *world, sim_player *player) {
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_player *other = world->players[i];
        if (other->is_referee && other->client && !other->closed && other->history == player->history) {
            return other;
        }
    }
    return player;
}

/* The game is over, and most of those who play it notice. */
static void report_all(sim_world *world, const sim_history *history) {
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_player *player = world->players[i];
        if (player->client && player->history == history && chance(world, 0.8)) {
            sim_report(player, chance(world, 0.8) ? "red" : "blue");
        }
    }
}

/* The player reports, and in half of the cases the others stop playing. */
static void report_unopposed(sim_world *world, sim_player *player) {
    bool do_others_stop = chance(world, 0.5);
    sim_report(player, "green");
    for (uint32_t i = 0; do_others_stop && i < world->player_count; i++) {
        sim_player *other = world->players[i];
        if (other->history == player->history) {
            other->ticks.timing = SIM_UNTIMED;
            other->input_interval_ns = other->steer_interval_ns = 0;
        }
    }
}

static void act(sim_world *world, sim_player *player) {
    switch (below(world, 15)) {
    case 0:
    case 1:
        sim_pause(player);
        sim_run(world, below(world, 2 * LS_SECOND));
        if (chance(world, 0.6)) {
            sim_resume(player);
        }
        break;
    case 2:
        sim_resume(authority_over(world, player));
        break;
    case 3:
    case 4:
        sim_set_speed(player, LOCKSTEP_SPEED_MIN + (uint32_t)skewed(world, LOCKSTEP_SPEED_MAX));
        break;
    case 5:
        sim_kick(authority_over(world, player), (uint32_t)below(world, 5));
        break;
    case 6:
        if (chance(world, 0.3)) {
            report_all(world, player->history);
        } else {
            report_unopposed(world, player);
        }
        break;
    case 7:
    case 8:
    case 9:
    case 10:
        sim_diverge(player, below(world, 2));
        break;
    case 11:
        lockstep_client_set_ready(player->client, false);
        lockstep_client_set_progress(player->client, (uint32_t)below(world, 101));
        lockstep_client_set_choice(player->client, carrier, below(world, sizeof carrier));
        sim_wake(player);
        sim_run(world, skewed(world, LS_SECOND));
        lockstep_client_set_ready(player->client, true);
        sim_wake(player);
        break;
    default:
        for (uint64_t i = 1 + below(world, 8); i > 0; i--) {
            sim_say(player, (lockstep_audience)below(world, 3), (uint32_t)below(world, 3));
        }
    }
}

static void disturb_disk(sim_world *world) {
    sim_disk *disk = &world->disk;
    disk->latency_ns = skewed(world, 100 * LS_MS);
    disk->jitter_ns = skewed(world, 100 * LS_MS);
    disk->write_failure = share(world, 0.1, 0.05);
    disk->sync_failure = share(world, 0.1, 0.5);
    disk->read_failure = share(world, 0.1, 0.5);
    disk->full = chance(world, 0.05);
    disk->refuses = chance(world, 0.05);
    if (chance(world, 0.3)) {
        disk->stalled_until_ns = world->now_ns + skewed(world, 3 * LS_SECOND);
    }
}

static void shift_clock(sim_world *world) {
    int64_t by_ns = (int64_t)skewed(world, chance(world, 0.3) ? 48 * LS_HOUR : 10 * LS_SECOND);
    sim_shift_clock(world, chance(world, 0.5) ? by_ns : -by_ns);
}

/* Of whichever process allocates next, the server or a client. */
static void fail_allocations(sim_world *world) {
    sim_heap.failing_from = sim_heap.allocations + skewed(world, 100);
    sim_heap.failing_count = 1 + (chance(world, 0.3) ? below(world, 20) : 0);
}

/* On some seeds only, since each of these excuses something that the other seeds must not see. */
static void disturb_machine(sim_world *world) {
    if (world->seed % 5 < 2 && chance(world, 0.1)) {
        fail_allocations(world);
    }
    if (world->seed % 7 < 3 && chance(world, 0.08)) {
        shift_clock(world);
    }
}

/* Sometimes the next process dies too, while it restores. */
static void restart_server(sim_world *world) {
    if (world->cluster) {
        scenario_disturb_cluster(world);
        return;
    }
    for (bool again = true; again;) {
        uint64_t kind = below(world, 20);
        (kind < 2 ? sim_cut_power : kind < 7 ? sim_stop_server : sim_kill_server)(world);
        sim_run(world, skewed(world, 4 * LS_SECOND));
        sim_start_server(world);
        again = chance(world, 0.25);
        sim_run(world, skewed(world, LS_SECOND));
    }
}

/* Mostly one that is still there. */
static sim_player *pick_player(sim_world *world) {
    sim_player *player = NULL;
    for (int tries = 0; tries < 3 && (!player || !player->client || player->closed); tries++) {
        player = world->players[below(world, world->player_count)];
    }
    return player;
}

static void change_controls(sim_world *world) {
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_player *player = world->players[i];
        player->ticks.value = chance(world, 0.3) ? (uint32_t)below(world, 4) : player->ticks.value;
        if (player->client && world->has_true_labels && chance(world, 0.1)) {
            sim_send_at(player, sim_frames(player) + 1 + (uint32_t)skewed(world, 200), 8);
        }
        if (player->client && chance(world, 0.02)) {
            shake_timing(world, player);
        }
    }
}

void scenario_disturb(sim_world *world) {
    if (has_ticks(world)) {
        change_controls(world);
    }
    disturb_machine(world);
    if (is_operated(world) && chance(world, 0.25)) {
        scenario_operate(world);
        if (chance(world, 0.15)) {
            restart_server(world);
        }
        return;
    }
    sim_player *player = pick_player(world);
    uint64_t kind = below(world, 100);
    if (has_queue(world) && (chance(world, 0.3) || (!player->room[0] && kind >= 11 && kind < 22))) {
        scenario_search(world);
    } else if (world->cluster && (kind < 11 || chance(world, 0.1))) {
        scenario_disturb_cluster(world);
    } else if (kind < 2) {
        sim_stall(world, skewed(world, 8 * LS_SECOND));
    } else if (kind < 7) {
        restart_server(world);
    } else if (kind < 11) {
        disturb_disk(world);
    } else if (kind < 22) {
        ls_role role = kind == 11 ? LS_ROLE(REFEREE) : kind < 16 ? LS_ROLE(SPECTATOR) : LS_ROLE(PLAYER);
        scenario_launch_newcomer(world, player->room, below(world, 6), role);
    } else if (!player->client || player->closed) {
        if (kind < 35) {
            launch_successor(player);
        } else if (kind < 40 && player->end_cause) {
            scenario_gather(world, player->room);
        }
    } else {
        uint64_t link_until = is_calm(world) ? 30 : 60;
        (kind < link_until ? disturb_link : kind < link_until + 20 ? disturb_process : act)(world, player);
    }
}
