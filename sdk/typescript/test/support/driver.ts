/** Carries out the calls of tests/conformance/client.c on this package's clients. */
import assert from "node:assert/strict";

import { Client, LocalMatch, LockstepError } from "lockstepd-client";
import type { Audience, ClientOptions, SearchKind, Status } from "lockstepd-client";

import { Call, nanoseconds, optional, reply } from "./driver-pipe.js";
import type { Value } from "./driver-pipe.js";
import { predictorDefaults, predictorQueries } from "./driver-predictor.js";
import {
    audiences,
    eventValue,
    frameValue,
    inputsValue,
    lobbyValue,
    pageValue,
    roles,
    searchKinds,
    seatValue,
    statsValue,
} from "./driver-values.js";

const call = new Call();
const clients = new Map<number, Client>();

/** A zero asks for the default. */
function setting(): number | undefined {
    return call.number() || undefined;
}

/** The C client makes no guest by itself, so a missing one is given as empty. */
function search(): ClientOptions {
    return {
        queue: call.optionalText() ?? "",
        guest: call.optionalText() ?? "",
        attributes: call.optionalText(),
        code: call.optionalText(),
        search: searchKinds[call.number()] ?? ("nothing" as SearchKind),
        after: call.big(),
    };
}

function create(): Client {
    const options = {
        room: call.optionalText() ?? "",
        player: call.optionalText(),
        token: call.optionalText(),
        ticket: call.optionalText(),
        relayKey: call.optionalText(),
        gameVersion: call.optionalText(),
        platform: call.optionalText(),
        spectate: call.number() > 0,
        snapshots: call.number() > 0,
        connectTimeoutMs: setting(),
        reconnectTimeoutMs: setting(),
        sendQueueSize: setting(),
    };
    const entropy = call.bytes();
    return new Client({
        ...options,
        ...(call.number() > 0 && search()),
        entropy: entropy.length > 0 ? entropy : undefined,
    });
}

function createLocal(): Client {
    return new LocalMatch({
        tickRate: setting(),
        hashInterval: setting(),
        seed: call.big(),
        player: call.optionalText(),
        gameVersion: call.optionalText(),
        metadata: call.optionalText(),
    });
}

function sent(client: Client, status: Status): Value {
    return [status, client.lastSequence];
}

/** The calls whose only result is a status: "ok", or the code of what they throw. */
const commands: Record<string, (client: Client) => void> = {
    set_ready: (client) => {
        client.setReady(call.number() > 0);
    },
    set_progress: (client) => {
        client.setProgress(call.number());
    },
    set_team: (client) => {
        client.setTeam(call.number());
    },
    set_choice: (client) => {
        client.setChoice(call.bytes());
    },
    leave: (client) => {
        client.leave();
    },
    detach: (client) => {
        client.detach();
    },
    reject_snapshot: (client) => {
        client.rejectSnapshot();
    },
    set_path: (client) => {
        client.setPath(call.timeMs(), call.number() ? "reliable" : "lossy");
    },
    pump: (client) => {
        assert(client instanceof LocalMatch);
        client.pump(call.timeMs());
    },
};

const queries: Record<string, (client: Client, call: Call) => Value> = {
    ...predictorQueries,
    poll: (client) => eventValue(client.poll()),
    next_frame: (client) => optional(client.nextFrame(), frameValue),
    send: (client) => sent(client, client.send(call.bytes())),
    send_labelled(client) {
        const label = call.number();
        return sent(client, client.send(call.bytes(), label));
    },
    send_at: (client) => sent(client, client.sendAt(call.number(), call.bytes())),
    input_due: (client) => optional(client.inputDue(), (frame) => frame),
    waiting_inputs: (client) => inputsValue(client.waitingInputs),
    set_latest: (client) => client.setLatest(call.bytes()),
    send_message: (client) =>
        client.sendMessage(audiences[call.number()] ?? ("nobody" as Audience), call.number(), call.bytes()),
    pause: (client) => client.pause(),
    resume: (client) => client.resume(),
    set_speed: (client) => client.setSpeed(call.number()),
    kick: (client) => client.kick(call.number()),
    lobby: (client) => optional(client.lobby, lobbyValue),
    lobby_page: (client) => optional(client.lobbyPage, pageValue),
    set_metadata: (client) => client.setMetadata(call.text()),
    set_locked: (client) => client.setLocked(call.number() > 0),
    open_lobby: (client) => client.openLobby(),
    start: (client) => client.start(),
    report_hash: (client) => client.reportHash(call.number(), call.big()),
    report_result: (client) => client.reportResult(call.bytes()),
    give_snapshot: (client) => client.giveSnapshot(call.number(), call.bytes()),
    accept_snapshot: (client) => client.acceptSnapshot(call.big()),
    seat: (client) => optional(client.roster[call.number()], seatValue),
    role: (client) => roles.indexOf(client.role),
    seat_count: (client) => client.seatCount,
    metadata: (client) => client.metadata,
    ticket: (client) => client.ticket ?? "",
    relay: ({ relay }) => [relay?.address ?? "", relay?.websocket ?? ""],
    stats: (client) => statsValue(client.stats),
    receive: (client) => client.receive(call.timeMs(), call.bytes()),
    transmit: (client) => client.transmit(call.timeMs()) ?? "",
};

function carryOut(name: string, number: number): Value {
    const client = clients.get(number);
    const [command, query] = [commands[name], queries[name]];
    if (client && query) {
        return query(client, call);
    }
    if (name === "predictor_defaults") {
        return predictorDefaults();
    }
    if (client && command) {
        command(client);
    } else if (name === "create" || name === "create_local") {
        clients.set(number, name === "create" ? create() : createLocal());
    } else if (name === "destroy") {
        clients.delete(number);
    } else {
        throw new Error(`cannot carry out ${name}`);
    }
    return "ok";
}

/** The first nanosecond whose time in milliseconds has reached the deadline. */
function deadlineOf({ deadlineMs }: Client): Value {
    const ns = Math.floor(deadlineMs * 1e6) - 1;
    return (
        [ns, ns + 1, ns + 2].find((each) => each >= 0 && each < Infinity && each / 1e6 >= deadlineMs) ??
        nanoseconds(deadlineMs)
    );
}

while (call.next()) {
    const [name, number] = [call.text(), call.number()];
    let result: Value;
    try {
        result = carryOut(name, number);
    } catch (error) {
        if (!(error instanceof LockstepError)) {
            throw error;
        }
        result = error.code;
    }
    const client = clients.get(number);
    const state = client && [deadlineOf(client), client.pathGeneration, client.framesReady, client.ownSeat ?? -1];
    reply([state ?? [0, 0, 0, 0], result]);
}
