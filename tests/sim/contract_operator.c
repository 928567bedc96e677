/* The contract on commands: what was answered for is never undone, and a match keeps its settings. */
#include "sim/world.h"

#include <stdlib.h>
#include <string.h>

#include "log/block.h"

/* An answer that is held back. */
typedef struct promise {
    ls_answer answer;
    ls_command_type type;
    const ls_shard *relay;
    sim_ledger *ledger;
    uint32_t pace_commands; /* a later pause or resume outdates it */
} promise;

static size_t ledger_count(const sim_world *world) {
    return LS_ITEM_COUNT(&world->ledgers, sim_ledger *);
}

static sim_ledger *ledger_at(const sim_world *world, size_t index) {
    return LS_ITEMS(&world->ledgers, sim_ledger *)[index];
}

sim_ledger *sim_ledger_of(const sim_world *world, const uint8_t *match_id) {
    for (size_t i = ledger_count(world); i-- > 0;) {
        if (memcmp(ledger_at(world, i)->id, match_id, LOCKSTEP_MATCH_ID_SIZE) == 0) {
            return ledger_at(world, i);
        }
    }
    return NULL;
}

static sim_ledger *open_ledger(sim_world *world, const char *room, const uint8_t *match_id) {
    const ls_room_settings *rule = ls_settings_find_room(&world->settings, room);
    sim_ledger *ledger = calloc(1, sizeof *ledger);
    SIM_CHECK(world, ledger && ls_buffer_append(&world->ledgers, &ledger, sizeof(sim_ledger *)));
    SIM_CHECK(world, rule && !world->is_draining);
    memcpy(ledger->id, match_id, sizeof ledger->id);
    ls_label_copy(ledger->room, room);
    ledger->settings = *rule;
    return ledger;
}

void sim_ledgers_free(sim_world *world) {
    for (size_t i = 0; i < ledger_count(world); i++) {
        ls_buffer_free(&ledger_at(world, i)->roster);
        ls_buffer_free(&ledger_at(world, i)->inputs);
        free(ledger_at(world, i));
    }
    ls_buffer_free(&world->ledgers);
    ls_buffer_free(&world->promises);
}

/* ---- Orders ---- */

void sim_check_order(sim_world *world, const ls_create_request *order, const ls_answer *answer) {
    if (answer->status != LS_COMMAND_DONE) {
        SIM_CHECK(world, answer->status != LS_COMMAND_REPEATED || sim_ledger_of(world, answer->match_id));
        return;
    }
    sim_ledger *ledger = open_ledger(world, order->room, answer->match_id);
    ls_room_settings *settings = &ledger->settings;
    settings->players = order->seats ? order->seats : order->roster_count ? 0 : settings->players;
    for (size_t i = 0; i < order->roster_count; i++) {
        SIM_CHECK(world, ls_buffer_append(&ledger->roster, &order->roster[i], sizeof(ls_reservation)));
        settings->players = (uint32_t)ls_max(settings->players, order->roster[i].seat + 1);
    }
    settings->seed = order->seed.fixed ? order->seed : settings->seed;
    if (order->metadata) {
        memcpy(settings->metadata, order->metadata, strlen(order->metadata) + 1);
    }
}

void sim_check_roster(const sim_world *world, const sim_ledger *ledger, const lockstep_player *player) {
    bool may_play = ledger->roster.size == 0;
    for (size_t i = 0; i < LS_ITEM_COUNT(&ledger->roster, ls_reservation); i++) {
        const ls_reservation *kept = &LS_ITEMS(&ledger->roster, ls_reservation)[i];
        may_play |= strcmp(kept->player, player->name) == 0 && kept->seat == player->seat &&
                    kept->team == player->team &&
                    sim_mix_bytes(0, kept->data, kept->data_size) ==
                        sim_mix_bytes(0, player->data, player->data_size);
    }
    SIM_CHECK(world, may_play);
}

/* ---- The server's inputs ---- */

static const sim_server_input *input_at(const sim_world *world, const sim_ledger *ledger, uint64_t sequence) {
    SIM_CHECK(world, sequence >= 1 && sequence <= LS_ITEM_COUNT(&ledger->inputs, sim_server_input));
    return &LS_ITEMS(&ledger->inputs, sim_server_input)[sequence - 1];
}

static void note_input(sim_world *world, sim_ledger *ledger, const ls_command *command,
                       const ls_answer *answer) {
    sim_server_input input = {.hash = sim_mix_bytes(0, command->input.data, command->input.size)};
    ls_label_copy(input.key, command->key);
    if (answer->status == LS_COMMAND_REPEATED) {
        const sim_server_input *first = input_at(world, ledger, answer->sequence);
        SIM_CHECK(world, input.key[0] && strcmp(first->key, input.key) == 0 && first->hash == input.hash);
        return;
    }
    /* Only a crash before its answer frees an input's number. */
    SIM_CHECK(world, answer->sequence > ledger->inputs_known &&
                         answer->sequence <= LS_ITEM_COUNT(&ledger->inputs, sim_server_input) + 1);
    size_t keys = 0;
    for (uint64_t earlier = answer->sequence - 1; earlier > 0 && keys < LS_INPUT_KEYS_MAX; earlier--) {
        const char *key = input_at(world, ledger, earlier)->key;
        SIM_CHECK(world, !key[0] || strcmp(key, input.key) != 0);
        keys += key[0] != '\0';
    }
    ledger->inputs.size = (answer->sequence - 1) * sizeof input;
    ledger->inputs_known = answer->sequence;
    SIM_CHECK(world, ls_buffer_append(&ledger->inputs, &input, sizeof input));
}

void sim_check_server_input(const sim_world *world, sim_history *history, const lockstep_input *input) {
    SIM_CHECK(world, input->sequence == ++history->server_inputs);
    SIM_CHECK(world, input_at(world, history->ledger, input->sequence)->hash ==
                         sim_mix_bytes(0, input->data, input->size));
    SIM_CHECK(world, input->client_frame <= sim_seen_count(history));
}

/* ---- Answers ---- */

void sim_check_command(sim_world *world, const ls_command *command, const ls_answer *answer) {
    if (answer->status > LS_COMMAND_REPEATED) {
        return;
    }
    sim_ledger *ledger = sim_ledger_of(world, answer->match_id);
    SIM_CHECK(world, ledger && strcmp(ledger->room, command->room) == 0);
    SIM_CHECK(world, !command->match_id || memcmp(command->match_id, ledger->id, sizeof ledger->id) == 0);
    ledger->done[command->type] += answer->status == LS_COMMAND_DONE;
    if (command->type == LS_COMMAND_INPUT) {
        note_input(world, ledger, command, answer);
    } else if (command->type == LS_COMMAND_PAUSE || command->type == LS_COMMAND_RESUME) {
        ledger->pace_commands++;
        ledger->is_pause_kept = false;
    }
    promise made = {*answer, command->type, world->relay, ledger, ledger->pace_commands};
    SIM_CHECK(world, ls_buffer_append(&world->promises, &made, sizeof made));
    sim_collect_answers(world);
}

void sim_collect_answers(sim_world *world) {
    promise *promises = LS_ITEMS(&world->promises, promise);
    size_t left = 0;
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->promises, promise); i++) {
        sim_ledger *ledger = promises[i].ledger;
        if (!ls_shard_is_durable(promises[i].relay, &promises[i].answer)) {
            promises[left++] = promises[i];
            continue;
        }
        if (world->cluster && sim_lineage_of(world, ledger->id)->is_exposed) {
            continue; /* only one disk has it */
        }
        ledger->inputs_kept = ls_max(ledger->inputs_kept, promises[i].answer.sequence);
        ledger->is_end_kept |= promises[i].type == LS_COMMAND_END;
        ledger->is_pause_kept |=
            promises[i].type == LS_COMMAND_PAUSE && promises[i].pace_commands == ledger->pace_commands;
    }
    world->promises.size = left * sizeof(promise);
}

void sim_forget_promises(sim_world *world, const ls_shard *relay, const sim_ledger *ledger) {
    for (size_t i = LS_ITEM_COUNT(&world->promises, promise); i-- > 0;) {
        const promise *each = &LS_ITEMS(&world->promises, promise)[i];
        if (each->relay == relay || each->ledger == ledger) {
            ls_buffer_remove(&world->promises, i, sizeof(promise));
        }
    }
}

void sim_forget_answers(sim_world *world) {
    ls_buffer_clear(&world->promises);
    world->is_draining = false;
    for (size_t i = 0; i < ledger_count(world); i++) {
        sim_ledger *ledger = ledger_at(world, i);
        ledger->inputs_known = ledger->inputs_kept;
        ledger->awaits_settling = false;
        ledger->is_settled = false;
        ledger->acknowledge_ns = 0;
    }
}

void sim_check_promises(const sim_world *world) {
    for (size_t i = 0; i < ledger_count(world); i++) {
        const sim_ledger *ledger = ledger_at(world, i);
        ls_room_view view;
        size_t count = 0;
        /* A match that the backend knows of comes back, if only to be settled. */
        SIM_CHECK(world, !ledger->is_open || ledger->is_tampered_with ||
                             sim_find_recording(world, ledger->id)->state.exists);
        if (ls_shard_inspect(world->relay, ledger->room, &view, NULL, &count) && view.phase != LS_ENDED &&
            memcmp(view.match_id, ledger->id, sizeof ledger->id) == 0) {
            SIM_CHECK(world, !ledger->is_end_kept && !ledger->cause);
            SIM_CHECK(world, view.paused || !ledger->is_pause_kept);
            SIM_CHECK(world,
                      view.seats == ledger->settings.players && view.tick_rate == ledger->settings.tick_rate);
        }
    }
}

/* ---- Settling ---- */

static bool replay_has_end(const sim_recording *recording) {
    ls_bytes rest = sim_file_bytes(&recording->replay);
    rest = (ls_bytes){rest.data + LS_FILE_HEADER_SIZE, rest.size - LS_FILE_HEADER_SIZE};
    for (ls_bytes records; ls_block_next(&rest, &records) == LS_PARSED;) {
        for (ls_record record; ls_record_next(&records, &record);) {
            if (record.kind == LS_RECORD(END)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_one_record(ls_bytes bytes, ls_record_kind kind) {
    ls_record record;
    return ls_record_next(&bytes, &record) && record.kind == kind && bytes.size == 0;
}

/* What was reported once stands, whatever happens to the machine. */
static void check_end(const sim_world *world, sim_ledger *ledger, const ls_notice *notice) {
    SIM_CHECK(world,
              !ledger->cause || (notice->cause == ledger->cause && notice->outcome == ledger->outcome));
    ledger->cause = notice->cause;
    ledger->outcome = notice->outcome;
}

static void check_settling(sim_world *world, sim_ledger *ledger, const ls_notice *notice) {
    const sim_recording *recording = sim_find_recording(world, ledger->id);
    SIM_CHECK(world, !ledger->is_settled && notice->cause && is_one_record(notice->start, LS_RECORD(START)));
    SIM_CHECK(world,
              ledger->awaits_settling ? is_one_record(notice->end, LS_RECORD(END)) : notice->end.size == 0);
    SIM_CHECK(world, notice->settings->tick_rate == ledger->settings.tick_rate);
    SIM_CHECK(world, !notice->is_recorded || ledger->is_tampered_with ||
                         (recording->state.exists && replay_has_end(recording)));
    SIM_CHECK(world, notice->is_recorded || !recording || !sim_recording_is_whole(recording));
    check_end(world, ledger, notice);
    ledger->awaits_settling = false;
    ledger->is_settled = true;
    ledger->acknowledge_ns = world->now_ns + world->acknowledge_latency_ns;
    world->acknowledge_ns = ls_min(world->acknowledge_ns, ledger->acknowledge_ns);
    ledger->settlings++;
    ledger->was_recorded = notice->is_recorded;
    ledger->had_end = notice->end.size > 0;
    ledger->verifier = notice->settings->verifier;
}

void sim_check_notice(sim_world *world, const ls_notice *notice) {
    if (!notice->match_id) {
        return;
    }
    sim_ledger *ledger = sim_ledger_of(world, notice->match_id);
    if (notice->type == LS_NOTICE_JOINED && !ledger) {
        SIM_CHECK(world, !open_ledger(world, notice->room, notice->match_id)->settings.api_only);
    } else if (notice->type == LS_NOTICE_MATCH_STARTED && ledger) {
        ledger->is_open = notice->is_recorded;
    } else if (notice->type == LS_NOTICE_UNRECORDED && ledger) {
        ledger->is_open = false;
    } else if (notice->type == LS_NOTICE_MATCH_ENDED && ledger) {
        check_end(world, ledger, notice);
        ledger->awaits_settling = true;
    } else if (notice->type == LS_NOTICE_MATCH_SETTLED && ledger) {
        check_settling(world, ledger, notice);
    } else if (notice->type == LS_NOTICE_MATCH_FAILED && ledger) {
        SIM_CHECK(world, !notice->detail || ledger->is_tampered_with); /* a detail is a broken invariant */
        ledger->is_open = false;
    }
}

void sim_check_state_may_go(const sim_world *world, const sim_recording *recording) {
    sim_ledger *ledger = sim_ledger_of(world, recording->match_id);
    if (ledger && !recording->given_up && !ledger->is_tampered_with) {
        SIM_CHECK(world, !ledger->awaits_settling && ledger->acknowledge_ns == 0);
        /* A match that ran out of memory is reported as failed only after this, which a crash can prevent. */
        SIM_CHECK(world, !ledger->is_open || world->has_lacked_memory);
        ledger->is_open = false;
    }
}

/* ---- Views ---- */

void sim_check_views(const sim_world *world) {
    ls_relay_counters counters = sim_counters(world);
    ls_room_view view;
    ls_name last = "";
    uint64_t rooms = 0;
    uint64_t lobbies = 0;
    uint64_t players = 0;
    uint64_t spectators = 0;
    for (;; rooms++) {
        ls_room_page page = {.after = last, .rooms = &view, .capacity = 1};
        ls_shard_list(world->relay, &page);
        if (page.count == 0) {
            break;
        }
        SIM_CHECK(world, strcmp(view.room, last) > 0 && view.phase != LS_ENDED);
        SIM_CHECK(world,
                  memcmp(sim_view(world, view.room).match_id, view.match_id, sizeof view.match_id) == 0);
        SIM_CHECK(world, view.connected <= view.players && view.worst.frames_behind <= view.frames);
        lobbies += view.phase == LS_LOBBY;
        players += view.players;
        spectators += view.spectators;
        memcpy(last, view.room, sizeof last);
    }
    SIM_CHECK(world, counters.rooms == rooms && counters.lobbies == lobbies);
    uint64_t referees = counters.members - players - spectators;
    SIM_CHECK(world,
              counters.spectators == spectators && referees <= rooms && counters.members <= counters.places);
}
