#include "sim/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRANGER_NETWORK 0xff
#define FLUSH_TIMEOUT_NS (4 * LS_SECOND) /* as in the daemon */

/* A datagram on its way, or waiting for a stalled server. */
typedef struct flight {
    ls_timer timer;
    sim_world *world;
    bool upward;
    ls_path path;
    sim_cargo cargo;
    size_t size;
    uint8_t data[LOCKSTEP_DATAGRAM_MAX];
} flight;

void sim_fail(const sim_world *world, const char *file, int line, const char *condition) {
    print_error("SIM_SEED=%" PRIu64 " at %.6f s: expected %s\n", world->seed,
                (double)(world->now_ns - world->start_ns) / 1e9, condition);
    _fail(file, line);
    abort();
}

void sim_trace(const sim_world *world, const char *format, ...) {
    if (world->traces) {
        va_list arguments;
        va_start(arguments, format);
        printf("%11.6f ", (double)(world->now_ns - world->start_ns) / 1e9);
        vprintf(format, arguments);
        putchar('\n');
        va_end(arguments);
    }
}

ls_instant sim_instant(const sim_world *world) {
    return (ls_instant){world->now_ns, SIM_UNIX_START_S * LS_SECOND + world->now_ns - world->start_ns +
                                           (uint64_t)world->clock_error_ns};
}

ls_relay_counters sim_counters(const sim_world *world) {
    return ls_shard_counters(world->relay);
}

/* ---- Addresses: ::ffff:NETWORK.0.INDEX, with the client's path generation as the port ---- */

static ls_path path_with(uint32_t network, uint32_t index, uint32_t port) {
    ls_path path = {.remote = {[10] = 0xff, [11] = 0xff, [12] = (uint8_t)network},
                    .remote_port = (uint16_t)port};
    ls_put_be(path.remote + 13, index, 3);
    return path;
}

/* The server's end names the player, so that players can share an address. */
ls_path sim_path_of(const sim_player *player) {
    ls_path path = path_with(player->network, player->index, lockstep_client_path_generation(player->client));
    ls_put_be(path.local, player->index, 4);
    if (player->address) {
        memcpy(path.remote, player->address, sizeof path.remote);
    }
    if (player->websocket) {
        path.socket = LS_SOCKET_STREAM;
        path.scope = player->websocket;
        path.remote_port = 0;
    }
    return path;
}

ls_path sim_stranger(uint32_t number) {
    return path_with(STRANGER_NETWORK, number, 1);
}

static sim_player *player_at(const sim_world *world, const ls_path *path) {
    return path->remote[12] == STRANGER_NETWORK ? NULL : world->players[ls_get_be(path->local, 4)];
}

/* Like the socket wrapper, a player still listens on the port before its present one. */
static bool reaches(const sim_player *player, const ls_path *path) {
    return player->client && memcmp(path->remote, sim_path_of(player).remote, sizeof path->remote) == 0 &&
           path->scope == player->websocket &&
           (player->websocket || path->remote_port + 1U >= lockstep_client_path_generation(player->client));
}

/* ---- The server ---- */

void sim_wake_server(sim_world *world) {
    if (world->cluster) {
        sim_cluster_wake(world);
        return;
    }
    bool has_news = world->relay_inbox.size > 0 || world->disk.done.size > 0;
    uint64_t due_ns = has_news       ? 0
                      : world->relay ? ls_min(ls_shard_deadline(world->relay), world->acknowledge_ns)
                                     : LS_NEVER;
    ls_timers_move(&world->timers, &world->relay_timer, ls_max(due_ns, world->stalled_until_ns));
}

void sim_inject(sim_world *world, const ls_path *from, ls_bytes datagram) {
    if (world->relay) {
        world->in_product = true;
        ls_shard_receive(world->relay, sim_instant(world), from, datagram);
        world->in_product = false;
    }
    sim_wake_server(world);
}

static void run_relay(ls_timer *timer) {
    sim_world *world = LS_OWNER(timer, sim_world, relay_timer);
    sim_disk_complete(world);
    for (; world->relay_inbox.size > 0; ls_buffer_consume(&world->relay_inbox, sizeof(flight))) {
        const flight *waiting = LS_ITEMS(&world->relay_inbox, flight);
        sim_inject(world, &waiting->path, (ls_bytes){waiting->data, waiting->size});
    }
    if (world->relay) {
        if (world->acknowledge_ns <= world->now_ns) {
            world->acknowledge_ns = sim_acknowledge(world);
        }
        world->in_product = true;
        ls_shard_run(world->relay, sim_instant(world));
        world->in_product = false;
        SIM_CHECK(world, ls_shard_deadline(world->relay) > world->now_ns);
        sim_collect_answers(world);
    }
    sim_wake_server(world);
}

static void land(ls_timer *timer) {
    flight *landed = LS_OWNER(timer, flight, timer);
    sim_world *world = landed->world;
    sim_player *player = player_at(world, &landed->path);
    ls_bytes datagram = {landed->data, landed->size};
    ls_timers_remove(&world->timers, timer);
    if (!landed->upward) {
        if (reaches(player, &landed->path) &&
            (!world->cluster || sim_cluster_arrive(player, false, &landed->cargo, &landed->path, datagram))) {
            sim_deliver_down(player, datagram);
        }
    } else if (landed->path.scope && landed->path.scope != player->websocket) {
        sim_trace(world, "player %u loses a datagram with its WebSocket", player->index);
    } else if (world->cluster) {
        sim_cluster_arrive(player, true, &landed->cargo, &landed->path, datagram);
    } else if (world->now_ns < world->stalled_until_ns || world->relay_inbox.size > 0) {
        SIM_CHECK(world, ls_buffer_append(&world->relay_inbox, landed, sizeof *landed));
        sim_wake_server(world);
    } else {
        sim_inject(world, &landed->path, datagram);
    }
    SIM_CHECK(world, ls_buffer_append(&world->spare_flights, &landed, sizeof(flight *)));
}

static flight *take_flight(sim_world *world) {
    ls_buffer *spares = &world->spare_flights;
    if (spares->size == 0) {
        return malloc(sizeof(flight));
    }
    spares->size -= sizeof(flight *);
    return LS_ITEMS(spares, flight *)[LS_ITEM_COUNT(spares, flight *)];
}

static void launch(sim_player *player, bool upward, const ls_path *path, ls_bytes datagram) {
    sim_world *world = player->world;
    sim_check_datagram(player, upward, datagram);
    if (player->tap && !player->tap(player, upward, datagram)) {
        return;
    }
    sim_cargo cargo = {0};
    if ((path->scope && path->scope != player->websocket) ||
        (world->cluster && !sim_cluster_depart(player, upward, datagram, &cargo))) {
        return;
    }
    uint64_t arrivals_ns[2];
    sim_pipe *pipe = upward ? &player->up : &player->down;
    size_t copies = sim_pipe_carry(pipe, &world->random, world->now_ns, datagram.size, arrivals_ns);
    bool is_stale = upward && path->remote_port < player->stale_ports;
    if (!path->scope && (is_stale || !sim_pipe_fits(pipe, datagram.size))) {
        return;
    }
    for (size_t i = 0; i < (path->scope ? ls_min(copies, 1) : copies); i++) {
        flight *copy = take_flight(world);
        SIM_CHECK(world, copy && ls_timers_add(&world->timers, &copy->timer, land));
        copy->world = world;
        copy->upward = upward;
        copy->path = *path;
        copy->cargo = cargo;
        copy->size = datagram.size;
        memcpy(copy->data, datagram.data, datagram.size);
        /* The heap has no order among equals, and a wire has. */
        uint64_t *last_ns = &player->last_arrival_ns[upward];
        bool ties = arrivals_ns[i] <= *last_ns && (path->scope || *last_ns - arrivals_ns[i] < LS_US);
        *last_ns = ties ? *last_ns + 1 : arrivals_ns[i];
        ls_timers_move(&world->timers, &copy->timer, *last_ns);
    }
}

void sim_send_up(sim_player *player, ls_bytes datagram) {
    ls_path path = sim_path_of(player);
    launch(player, true, &path, datagram);
}

void sim_send_down(sim_world *world, const ls_path *path, ls_bytes datagram) {
    sim_player *player = player_at(world, path);
    world->in_product = false;
    if (player) {
        launch(player, false, path, datagram);
    } else {
        world->bytes_to_strangers += datagram.size;
        memcpy(world->last_to_stranger, datagram.data, datagram.size);
    }
    world->in_product = true;
}

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    sim_send_down(context, path, datagram);
}

void sim_note_notice(sim_world *world, const ls_notice *notice) {
    world->notices[notice->type]++;
    sim_trace(world, "notice %d in %s: %s, seat %u, %s, frame %u %s", (int)notice->type,
              notice->room ? notice->room : "-", notice->player ? notice->player : "-", notice->seat,
              lockstep_reason_name(notice->reason),
              notice->desync ? notice->desync->told.frame : notice->frames,
              notice->detail ? notice->detail : "");
    for (uint32_t i = 0; notice->desync && i < notice->desync->told.seat_count; i++) {
        sim_trace(world, "  seat %u differs%s", notice->desync->told.seats[i],
                  notice->desync->told.undecided ? ", undecided" : "");
    }
    snprintf(world->notice_details[notice->type], sizeof world->notice_details[0], "%s",
             notice->detail ? notice->detail : "");
}

static void on_notice(void *context, const ls_notice *notice) {
    sim_world *world = context;
    bool was_in_product = world->in_product;
    world->in_product = false;
    sim_note_notice(world, notice);
    sim_check_notice(world, notice);
    if (notice->type == LS_NOTICE_UNRECORDED) {
        sim_recording_of(world, notice->match_id)->given_up = true;
    }
    world->in_product = was_in_product;
}

static bool on_submit(void *context, const ls_job *job) {
    sim_world *world = context;
    world->in_product = false;
    bool is_queued = sim_disk_submit(world, job);
    world->in_product = true;
    return is_queued;
}

static bool try_to_start(sim_world *world) {
    uint8_t seed[LS_SEED_SIZE] = {0};
    ls_put_be(seed, seeded_64(&world->random), 8);
    world->relay = ls_shard_create(&world->settings, &world->secrets, seed,
                                   (ls_shard_output){world, on_send, on_notice, on_submit, NULL});
    SIM_CHECK(world, world->relay);
    sim_trace(world, "the server starts");
    world->misdated_ns = world->clock_gains_ns;
    if (!sim_recordings_restore(world)) {
        return false;
    }
    /* As in the daemon, a power cut counts until the ends of the matches that it interrupted are on the disk.
     */
    if (world->disk.shutdown == LS_SHUTDOWN_POWER_CUT) {
        ls_shard_flush(world->relay);
    } else {
        world->disk.shutdown = LS_SHUTDOWN_CRASH;
    }
    return true;
}

static void end_process(sim_world *world) {
    sim_disk_abandon_jobs(world);
    world->in_product = true;
    ls_shard_destroy(world->relay);
    world->in_product = false;
    sim_forget_answers(world);
    sim_trace(world, "the server is gone");
    world->relay = NULL;
    world->stalled_until_ns = 0;
    ls_buffer_clear(&world->relay_inbox);
    sim_wake_server(world);
}

/* Like the daemon, it exits rather than leave a match behind for lack of memory, and is started again. */
void sim_start_server(sim_world *world) {
    while (!try_to_start(world)) {
        end_process(world);
    }
    sim_check_promises(world);
    sim_wake_server(world);
}

void sim_crash_server(sim_world *world) {
    if (world->relay && ls_shard_is_flushed(world->relay)) {
        world->disk.shutdown = LS_SHUTDOWN_CRASH;
    }
    end_process(world);
    sim_disk_recover(world);
}

void sim_kill_server(sim_world *world) {
    bool is_behind = world->relay && sim_counters(world).exposed_size > 0;
    sim_crash_server(world);
    if (is_behind || world->disk.shutdown == LS_SHUTDOWN_POWER_CUT) {
        sim_recordings_lose_power(world);
    }
}

void sim_restart_server(sim_world *world) {
    sim_kill_server(world);
    sim_start_server(world);
}

void sim_cut_power(sim_world *world) {
    end_process(world);
    sim_trace(world, "the power fails");
    sim_file_system_lose_power(world);
    sim_recordings_lose_power(world);
    sim_disk_recover(world);
}

bool sim_flush(sim_world *world) {
    uint64_t until_ns = world->now_ns + FLUSH_TIMEOUT_NS;
    ls_shard_flush(world->relay);
    sim_wake_server(world);
    while (!ls_shard_is_flushed(world->relay) && ls_timers_next(&world->timers) <= until_ns) {
        sim_step(world);
    }
    return ls_shard_is_flushed(world->relay);
}

void sim_stop_server(sim_world *world) {
    sim_trace(world, "the operator stops the server");
    world->stalled_until_ns = 0;
    ls_shard_stop(world->relay, sim_instant(world));
    world->in_product = false;
    bool is_flushed = sim_flush(world);
    sim_kill_server(world);
    if (is_flushed) {
        sim_file_system_lose_power(world); /* which must take nothing now */
        world->disk.shutdown = LS_SHUTDOWN_CLEAN;
    }
}

void sim_stall(sim_world *world, uint64_t duration_ns) {
    world->stalled_until_ns = world->now_ns + duration_ns;
    sim_wake_server(world);
}

void sim_shift_clock(sim_world *world, int64_t by_ns) {
    sim_trace(world, "the wall clock jumps by %.3f s", (double)by_ns / 1e9);
    world->clock_error_ns += by_ns;
    world->clock_gains_ns += by_ns > 0 ? (uint64_t)by_ns : 0;
}

/* ---- The world ---- */

static void set_secret(ls_secret *secret, char letter) {
    secret->size = LS_SECRET_MIN;
    memset(secret->text, letter, secret->size);
}

sim_world *sim_create(uint64_t seed) {
    sim_world *world = calloc(1, sizeof *world);
    assert_non_null(world);
    world->seed = seed;
    world->traces = getenv("SIM_TRACE") != NULL;
    world->random = seed * UINT64_C(0x9e3779b97f4a7c15);
    world->now_ns = world->start_ns = seeded_below(&world->random, 1000 * LS_HOUR);
    world->settings = ls_relay_defaults();
    world->settings.rooms = world->rooms;
    world->acknowledge_latency_ns = 5 * LS_SECOND;
    world->acknowledge_ns = LS_NEVER;
    world->secrets.token_count = 1;
    set_secret(&world->secrets.tokens[0], 'j');
    set_secret(&world->secrets.ticket, 't');
    ls_bytes ticket_secret = {world->secrets.ticket.text, world->secrets.ticket.size};
    ls_relay_key_derive(ticket_secret, &world->relay_key);
    ls_relay_key_text(ticket_secret, world->relay_key_text);
    SIM_CHECK(world, ls_timers_add(&world->timers, &world->relay_timer, run_relay));
    sim_disk_init(world);
    sim_start_server(world);
    return world;
}

void sim_destroy(sim_world *world) {
    for (size_t i = 0; world->cluster && i < SIM_NODES; i++) {
        sim_node_kill(&world->cluster->nodes[i]);
    }
    sim_kill_server(world);
    if (!sim_has_dead_frames(world)) {
        sim_check_all_accounted_for(world);
    }
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_kill(world->players[i]);
    }
    sim_run(world, LS_HOUR); /* lands what is in flight */
    if (world->cluster) {
        sim_cluster_free(world);
    }
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_player_free(world->players[i]);
    }
    while (world->spare_flights.size > 0) {
        free(take_flight(world));
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->histories, sim_history *); i++) {
        sim_history_free(LS_ITEMS(&world->histories, sim_history *)[i]);
    }
    sim_disk_free(world);
    sim_ledgers_free(world);
    ls_buffer_free(&world->spare_flights);
    ls_buffer_free(&world->relay_inbox);
    ls_buffer_free(&world->inputs);
    ls_buffer_free(&world->histories);
    ls_timers_free(&world->timers);
    free(world);
}

ls_room_settings *sim_add_room(sim_world *world, const char *name, uint32_t players, uint32_t tick_rate) {
    SIM_CHECK(world, world->settings.room_count < SIM_ROOMS_MAX);
    ls_room_settings *room = &world->rooms[world->settings.room_count++];
    *room = ls_room_defaults();
    ls_label_copy(room->name, name);
    room->players = players;
    room->tick_rate = tick_rate;
    room->access = LS_ACCESS_OPEN;
    return room;
}

void sim_step(sim_world *world) {
    world->now_ns = ls_max(world->now_ns, ls_timers_next(&world->timers));
    ls_timers_fire_one(&world->timers, world->now_ns);
}

void sim_run(sim_world *world, uint64_t duration_ns) {
    uint64_t until_ns = world->now_ns + duration_ns;
    while (ls_timers_next(&world->timers) <= until_ns) {
        sim_step(world);
    }
    world->now_ns = until_ns;
}

ls_claims sim_claims(const sim_world *world, const char *room, const char *player) {
    ls_claims claims = {.expires_s = (sim_instant(world).unix_ns + LS_HOUR) / LS_SECOND};
    ls_label_copy(claims.room, room);
    ls_label_copy(claims.player, player);
    ls_label_copy(claims.audience, world->settings.token_audience);
    return claims;
}

const char *sim_mint(const sim_world *world, const ls_claims *claims, char token[LOCKSTEP_TOKEN_MAX + 1]) {
    const ls_secret *secret = &world->secrets.tokens[0];
    SIM_CHECK(world, ls_token_mint(claims, (ls_bytes){secret->text, secret->size}, token) == NULL);
    return token;
}
