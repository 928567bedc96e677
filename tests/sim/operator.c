#include "sim/world.h"

#include <string.h>

static ls_answer answered(sim_world *world, const char *room, const char *verb, ls_answer answer) {
    world->in_product = false;
    sim_trace(world, "the operator's %s in %s: status %d %s", verb, room ? room : "-", (int)answer.status,
              answer.text);
    SIM_CHECK(world, (answer.status > LS_COMMAND_REPEATED) == (answer.text[0] != '\0'));
    SIM_CHECK(world, !answer.text[0] || ls_shard_is_durable(world->relay, &answer));
    sim_wake_server(world);
    return answer;
}

ls_answer sim_create_room(sim_world *world, ls_create_request order) {
    world->in_product = true;
    ls_answer answer =
        answered(world, order.room, "order", ls_shard_create_room(world->relay, sim_instant(world), &order));
    sim_check_order(world, &order, &answer);
    return answer;
}

ls_answer sim_command(sim_world *world, ls_command command) {
    static const char *const verbs[] = {"start", "pause", "resume", "speed", "kick", "end", "move", "input"};
    world->in_product = true;
    ls_answer answer = answered(world, command.room, verbs[command.type],
                                ls_shard_command(world->relay, sim_instant(world), &command));
    sim_check_command(world, &command, &answer);
    return answer;
}

ls_command_status sim_steer(sim_world *world, const char *room, ls_command_type type) {
    return sim_command(world, (ls_command){.type = type, .room = room}).status;
}

ls_answer sim_put(sim_world *world, const char *room, const char *text, const char *key) {
    ls_bytes input = {(const uint8_t *)text, strlen(text)};
    return sim_command(world,
                       (ls_command){.type = LS_COMMAND_INPUT, .room = room, .input = input, .key = key});
}

void sim_await(sim_world *world, ls_answer answer) {
    uint64_t until_ns = world->now_ns + LS_SECOND;
    SIM_CHECK(world, answer.status <= LS_COMMAND_REPEATED);
    while (!ls_shard_is_durable(world->relay, &answer)) {
        SIM_CHECK(world, ls_timers_next(&world->timers) <= until_ns);
        sim_step(world);
    }
}

void sim_reload(sim_world *world) {
    sim_trace(world, "the operator reloads");
    ls_shard_reconfigure(world->relay, &world->settings, &world->secrets);
}

void sim_rotate_secret(sim_world *world) {
    world->secrets.tokens[1] = world->secrets.tokens[0];
    world->secrets.token_count = 2;
    ls_put_be(world->secrets.tokens[0].text, seeded_64(&world->random), 8);
    sim_reload(world);
}

void sim_drain_server(sim_world *world) {
    sim_trace(world, "the operator drains");
    world->is_draining = world->in_product = true;
    ls_shard_drain(world->relay, sim_instant(world));
    world->in_product = false;
    sim_wake_server(world);
}

uint64_t sim_acknowledge(sim_world *world) {
    uint64_t next_ns = LS_NEVER;
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->ledgers, sim_ledger *); i++) {
        sim_ledger *ledger = LS_ITEMS(&world->ledgers, sim_ledger *)[i];
        if (ledger->acknowledge_ns > world->now_ns) {
            next_ns = ls_min(next_ns, ledger->acknowledge_ns);
        } else if (ledger->acknowledge_ns) {
            ledger->acknowledge_ns = 0;
            ledger->is_open = false;
            ls_shard_acknowledge(world->relay, ledger->id);
            world->in_product = false;
        }
    }
    return next_ns;
}

ls_room_view sim_view(const sim_world *world, const char *room) {
    ls_room_view view;
    size_t count = 0;
    SIM_CHECK(world, ls_shard_inspect(world->relay, room, &view, NULL, &count));
    return view;
}
