#include "fuzz/stage.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "crypto/relay_key.h"
#include "relay/commands.h"
#include "relay/views.h"

#define STEPS_MAX 100
#define TURNS_MAX 400
#define TURN_NS (20 * LS_MS)
#define BURST_MAX 2000 /* datagrams at one instant: more is a loop */
#define UNIX_START_S UINT64_C(1800000000)

/* ---- The network ---- */

void stage_deliver(stage *scene, stage_actor *actor, stage_side to, ls_bytes datagram) {
    uint8_t *copy = fuzz_copy(datagram);
    if (to == SIDE_SERVER) {
        ls_shard_receive(scene->relay, scene->now, &actor->path, (ls_bytes){copy, datagram.size});
    } else {
        lockstep_client_receive(actor->client, scene->now.ns, copy, datagram.size);
    }
    free(copy);
}

static void carry(stage *scene, stage_actor *actor, stage_side to, ls_bytes datagram) {
    FUZZ_CHECK(datagram.size <= LOCKSTEP_DATAGRAM_MAX);
    if (actor->client && !actor->is_cut) {
        if (scene->tap) {
            scene->tap(actor, to, datagram);
        }
        stage_deliver(scene, actor, to, datagram);
    }
}

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    stage *scene = context;
    carry(scene, &scene->actors[path->remote[0]], SIDE_CLIENT, datagram);
}

static void on_notice(void *context, const ls_notice *notice) {
    stage *scene = context;
    const char *texts[] = {notice->room, notice->player, notice->platform, notice->detail, notice->replay};
    for (size_t i = 0; i < LS_COUNT(texts); i++) {
        fuzz_check_printable(texts[i] ? texts[i] : "");
    }
    if (notice->type == LS_NOTICE_JOINED || notice->type == LS_NOTICE_MATCH_RESTORED) {
        ls_label_copy(scene->room, notice->room);
    }
    fuzz_read(notice->start.data, notice->start.size);
    fuzz_read(notice->end.data, notice->end.size);
}

/* ---- The disk ---- */

/* Like the real disk, it leaves no hole in a file. */
static void apply_entry(ls_buffer *file, const ls_wal_entry *entry) {
    if (entry->offset <= file->size) {
        file->size = (size_t)entry->offset;
        fuzz_put(file, entry->data);
    }
}

/* Applies each write at once, so the later stages of the write-ahead log have nothing to do. */
static void apply_write(stage *scene, const ls_job *job) {
    ls_buffer *files[LS_TARGET_COUNT] = {[LS_TARGET_STATE] = &scene->state,
                                         [LS_TARGET_REPLAY] = &scene->replay,
                                         [LS_TARGET_SPENT_ROOMS] = &scene->spent_rooms};
    ls_wal_reader reader = ls_wal_reader_of(job->data, job->offset == 0);
    for (ls_wal_entry entry; ls_wal_read(&reader, &entry);) {
        if (files[entry.target]) {
            apply_entry(files[entry.target], &entry);
        }
    }
    FUZZ_CHECK(reader.rest.size == 0 && reader.entries.size == 0);
    scene->segment.size = (size_t)job->offset;
    fuzz_put(&scene->segment, job->data);
}

static bool on_submit(void *context, const ls_job *job) {
    stage *scene = context;
    FUZZ_CHECK(!strchr(job->name, '/') && job->name[0] != '.');
    if (job->type == LS_JOB_WRITE) {
        apply_write(scene, job);
    }
    return ls_buffer_append(&scene->jobs, job, sizeof *job);
}

static void complete_jobs(stage *scene) {
    while (scene->jobs.size > 0) {
        ls_job job = *LS_ITEMS(&scene->jobs, ls_job);
        ls_buffer_consume(&scene->jobs, sizeof job);
        ls_bytes file = fuzz_bytes_in(&scene->replay);
        fuzz_take(&file, job.offset);
        ls_bytes read = fuzz_take(&file, job.type == LS_JOB_READ ? job.size : 0);
        uint8_t *copy = fuzz_copy(read);
        job.data = (ls_bytes){copy, read.size};
        ls_shard_complete(scene->relay, scene->now, &job, job.type != LS_JOB_READ || read.size == job.size);
        free(copy);
    }
}

/* ---- Time ---- */

static void run_actor(stage *scene, stage_actor *actor) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    fuzz_play(actor->client, actor->salt);
    for (size_t size = 0, count = 0;
         (size = lockstep_client_transmit(actor->client, scene->now.ns, datagram)); count++) {
        FUZZ_CHECK(count < BURST_MAX);
        carry(scene, actor, SIDE_SERVER, (ls_bytes){datagram, size});
    }
    FUZZ_CHECK(lockstep_client_deadline_ns(actor->client) > scene->now.ns);
}

void stage_wait(stage *scene, uint64_t duration_ns) {
    for (uint64_t waited_ns = 0; waited_ns < duration_ns && scene->turns < TURNS_MAX; waited_ns += TURN_NS) {
        scene->turns++;
        scene->now.ns += TURN_NS;
        scene->now.unix_ns += TURN_NS;
        for (size_t i = 0; i < STAGE_ACTORS; i++) {
            if (scene->actors[i].client) {
                run_actor(scene, &scene->actors[i]);
            }
        }
        complete_jobs(scene);
        ls_shard_run(scene->relay, scene->now);
        FUZZ_CHECK(ls_shard_deadline(scene->relay) > scene->now.ns);
    }
}

/* ---- Steps ---- */

static bool inspect(const stage *scene, ls_room_view *view) {
    ls_member_view members[2 * STAGE_ACTORS];
    size_t count = LS_COUNT(members);
    return ls_shard_inspect(scene->relay, scene->room, view, members, &count);
}

static void write_ticket(const stage *scene, uint32_t member, char text[LOCKSTEP_TICKET_SIZE]) {
    ls_room_view view = {0};
    ls_credential ticket;
    inspect(scene, &view);
    ls_credential_from_ticket(&ticket, view.match_id, member, (uint8_t[LS_KEY_SIZE]){0});
    ls_credential_key(ticket.kind, (ls_bytes){scene->secrets.ticket.text, scene->secrets.ticket.size},
                      (ls_bytes){ticket.shown, ticket.shown_size}, scene->room, ticket.key);
    ls_credential_ticket_text(&ticket, text);
}

static void join(stage *scene, stage_actor *actor, uint32_t argument, ls_bytes data) {
    stage_entry entry = argument % 128 % ENTRY_COUNT;
    uint8_t index = actor->path.remote[0];
    ls_claims claims = {.player = {(char)('a' + index)},
                        .room = STAGE_ROOM,
                        .expires_s = UNIX_START_S + 3600,
                        .role = entry == AS_REFEREE ? LS_ROLE(REFEREE) : LS_ROLE(PLAYER),
                        .data_size = ls_min(data.size, LS_TOKEN_DATA_MAX)};
    memcpy(claims.data, data.data, claims.data_size);
    const ls_secret *secret = &scene->secrets.tokens[0];
    char credential[LOCKSTEP_TOKEN_MAX + 1];
    uint8_t entropy[LOCKSTEP_ENTROPY_SIZE] = {++scene->joins};
    lockstep_client_options options = lockstep_client_defaults();
    options.room = entry == BY_TICKET ? scene->room : STAGE_ROOM;
    options.player = claims.player;
    options.spectate = entry == AS_SPECTATOR;
    options.snapshots = argument < 128;
    options.entropy = entropy;
    char pin[LS_RELAY_KEY_TEXT_SIZE];
    ls_bytes ticket_secret = {scene->secrets.ticket.text, scene->secrets.ticket.size};
    options.relay_key = argument < 128 ? ls_relay_key_text(ticket_secret, pin) : NULL;
    if (entry == BY_TICKET) {
        write_ticket(scene, index + 1U, credential);
        options.ticket = credential;
    } else if (entry != AS_STRANGER &&
               !ls_token_mint(&claims, (ls_bytes){secret->text, secret->size}, credential)) {
        options.token = credential;
    }
    lockstep_client_destroy(actor->client);
    FUZZ_CHECK(lockstep_client_create(&options, &actor->client) == LOCKSTEP_OK);
    lockstep_client_set_ready(actor->client, true);
    actor->is_cut = false;
}

static void search(stage *scene, stage_actor *actor, uint32_t argument, ls_bytes bytes) {
    char text[LOCKSTEP_NAME_MAX + 1] = "";
    memcpy(text, bytes.data, ls_min(bytes.size, sizeof text - 1));
    char guest[] = "the identity of ?";
    guest[sizeof guest - 2] = (char)('a' + actor->path.remote[0]);
    ls_room_view view = {0};
    inspect(scene, &view);
    lockstep_search wanted = {
        .queue = STAGE_QUEUE, .guest = guest, .kind = argument % 128 % LS_SEARCH_KIND_COUNT};
    if (wanted.kind == LOCKSTEP_SEARCH_CODE) {
        wanted.code = text[0] ? text : view.code;
    } else {
        wanted.attributes = text;
    }
    ls_claims claims = {
        .player = {guest[sizeof guest - 2]}, .queue = STAGE_QUEUE, .expires_s = UNIX_START_S + 3600};
    const ls_secret *secret = &scene->secrets.tokens[0];
    char token[LOCKSTEP_TOKEN_MAX + 1];
    uint8_t entropy[LOCKSTEP_ENTROPY_SIZE] = {++scene->joins};
    lockstep_client_options options = lockstep_client_defaults();
    options.entropy = entropy;
    if (argument < 128) {
        options.player = "guest";
    } else {
        FUZZ_CHECK(!ls_token_mint(&claims, (ls_bytes){secret->text, secret->size}, token));
        options.token = token;
    }
    lockstep_client_destroy(actor->client);
    if (lockstep_client_search(&options, &wanted, &actor->client) == LOCKSTEP_OK) {
        lockstep_client_set_ready(actor->client, true);
    }
    actor->is_cut = false;
}

static void ask_as_host(lockstep_client *client, stage_request request, ls_bytes bytes) {
    char metadata[LOCKSTEP_LOBBY_METADATA_MAX + 1] = "";
    memcpy(metadata, bytes.data, ls_min(bytes.size, sizeof metadata - 1));
    if (request == HOST_METADATA) {
        lockstep_client_set_metadata(client, metadata);
    } else if (request == HOST_LOCK || request == HOST_UNLOCK) {
        lockstep_client_set_locked(client, request == HOST_LOCK);
    } else {
        (request == HOST_OPEN ? lockstep_client_open_lobby : lockstep_client_start)(client);
    }
}

static void move(stage *scene, stage_actor *actor, uint32_t port) {
    actor->path.remote_port = (uint16_t)port;
    actor->path.socket = port % 2 ? LS_SOCKET_STREAM : 0;
    lockstep_client_set_path(actor->client, scene->now.ns,
                             port % 2 ? LOCKSTEP_PATH_RELIABLE : LOCKSTEP_PATH_LOSSY);
}

static void act(stage *scene, stage_actor *actor, stage_action action, uint32_t argument, ls_bytes bytes) {
    lockstep_client *client = actor->client;
    switch (action) {
    case DO_SEND:
        lockstep_client_send(client, bytes.data, bytes.size, NULL);
        if (argument > 0) {
            static const uint8_t bulk[LOCKSTEP_INPUT_MAX];
            lockstep_client_send(client, bulk, 64 * (size_t)argument, NULL);
        }
        break;
    case DO_SAY:
        lockstep_client_send_message(client, argument % 3, argument / 3, bytes.data, bytes.size);
        break;
    case DO_CHOOSE:
        lockstep_client_set_team(client, argument);
        lockstep_client_set_choice(client, bytes.data, bytes.size);
        break;
    case DO_REPORT:
        lockstep_client_report_result(client, bytes.data, bytes.size);
        break;
    case DO_PAUSE:
        (argument % 2 ? lockstep_client_pause : lockstep_client_resume)(client);
        break;
    case DO_SPEED:
        lockstep_client_set_speed(client, 10 * argument);
        break;
    case DO_KICK:
        lockstep_client_kick(client, argument);
        break;
    case DO_LEAVE:
        (argument % 2 ? lockstep_client_detach : lockstep_client_leave)(client);
        break;
    case DO_DIVERGE:
        actor->salt = argument;
        break;
    case DO_MOVE:
        move(scene, actor, argument);
        break;
    case DO_CUT:
        actor->is_cut = argument % 2;
        break;
    case DO_HOST:
        ask_as_host(client, argument % REQUEST_COUNT, bytes);
        break;
    default:
        stage_forge(scene, actor, action, argument, bytes);
    }
}

void stage_run(stage *scene, ls_bytes steps) {
    for (; steps.size > 0 && scene->steps < STEPS_MAX; scene->steps++) {
        stage_action action = fuzz_take_number(&steps, 1) % ACTION_COUNT;
        stage_actor *actor = &scene->actors[fuzz_take_number(&steps, 1) % STAGE_ACTORS];
        uint32_t argument = fuzz_take_number(&steps, 1);
        ls_bytes bytes = fuzz_take_piece(&steps);
        if (action == DO_WAIT) {
            stage_wait(scene, 10 * LS_MS * argument);
        } else if (action == DO_JOIN) {
            join(scene, actor, argument, bytes);
        } else if (action == DO_SEARCH) {
            search(scene, actor, argument, bytes);
        } else if (action == DO_COMMAND) {
            ls_shard_command(scene->relay, scene->now,
                             &(ls_command){.type = argument % (LS_COMMAND_INPUT + 1),
                                           .room = scene->room,
                                           .speed = 10 * argument,
                                           .seat = actor->path.remote[0],
                                           .input = bytes,
                                           .key = "key"});
        } else if (actor->client) {
            act(scene, actor, action, argument, bytes);
        }
    }
}

/* ---- The whole ---- */

/* Everything is allowed, and every wait is short enough for a script to outlast. */
static ls_room_settings room_with(uint32_t rules) {
    ls_room_settings room = ls_room_defaults();
    ls_label_copy(room.name, rules & RULE_PATTERN ? "r*" : STAGE_ROOM);
    room.access = rules & RULE_TOKENS_ONLY ? LS_ACCESS_TOKEN : LS_ACCESS_OPEN;
    room.max_input_size = room.frame_budget_size = LOCKSTEP_INPUT_MAX;
    room.players = 3;
    room.min_players = 1;
    room.tick_rate = 20;
    room.spectators = 2;
    room.late_join = true;
    room.max_speed = 2 * LOCKSTEP_SPEED_NORMAL;
    room.hash_interval = 2;
    room.desync = rules % 4;
    room.record = !(rules & RULE_UNRECORDED);
    room.spectator_delay_ns = rules & RULE_SPECTATOR_DELAY ? LS_SECOND : 0;
    room.max_history_size = rules & RULE_SHORT_HISTORY ? 64 * LS_KIB : room.max_history_size;
    room.snapshot_age_ns = room.result_grace_ns = 200 * LS_MS;
    room.start_timeout_ns = room.snapshot_timeout_ns = room.pause_limit_ns = room.linger_ns = LS_SECOND;
    room.rejoin_timeout_ns = room.loading_timeout_ns = room.abandon_timeout_ns = LS_SECOND;
    room.disconnect_timeout_ns = LS_SECOND;
    return room;
}

static ls_room_settings queue_with(uint32_t rules) {
    ls_room_settings room = room_with(rules);
    ls_label_copy(room.name, "q-*");
    ls_label_copy(room.queue, STAGE_QUEUE);
    room.players = STAGE_ACTORS;
    room.min_players = room.teams = 2;
    room.ready_timeout_ns = LS_SECOND;
    return room;
}

void stage_open(stage *scene, stage_side victim, uint32_t rules) {
    *scene = (stage){
        .victim = victim,
        .rooms = {room_with(rules), queue_with(rules)},
        .room = STAGE_ROOM,
        .settings = ls_relay_defaults(),
        .secrets = {.tokens = {{"j", LS_SECRET_MIN}}, .token_count = 1, .ticket = {"t", LS_SECRET_MIN}},
        .now = {LS_HOUR, UNIX_START_S * LS_SECOND},
    };
    scene->settings.rooms = scene->rooms;
    scene->settings.room_count = LS_COUNT(scene->rooms);
    for (uint8_t i = 0; i < STAGE_ACTORS; i++) {
        scene->actors[i].path.remote[0] = i;
    }
    scene->relay = ls_shard_create(&scene->settings, &scene->secrets, (uint8_t[LS_SEED_SIZE]){0},
                                   (ls_shard_output){scene, on_send, on_notice, on_submit, NULL});
    FUZZ_CHECK(scene->relay);
    if (rules & RULE_ROSTER) {
        static const ls_reservation roster[] = {{.player = "b", .data = "d", .data_size = 1},
                                                {.player = "c", .seat = 2}};
        ls_create_request request = {.room = STAGE_ROOM, .roster = roster, .roster_count = LS_COUNT(roster)};
        FUZZ_CHECK(ls_shard_create_room(scene->relay, scene->now, &request).status == LS_COMMAND_DONE);
    }
}

void stage_close(stage *scene) {
    ls_room_view view;
    inspect(scene, &view);
    ls_shard_stop(scene->relay, scene->now);
    ls_shard_destroy(scene->relay);
    for (size_t i = 0; i < STAGE_ACTORS; i++) {
        lockstep_client_destroy(scene->actors[i].client);
    }
    ls_buffer_free(&scene->jobs);
    ls_buffer_free(&scene->segment);
    ls_buffer_free(&scene->replay);
    ls_buffer_free(&scene->state);
    ls_buffer_free(&scene->spent_rooms);
}

void stage_perform(stage_side victim, ls_bytes script) {
    stage scene;
    stage_open(&scene, victim, fuzz_take_number(&script, 1));
    stage_run(&scene, script);
    stage_wait(&scene, 5 * TURN_NS);
    stage_close(&scene);
}
