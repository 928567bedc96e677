/** The shared vectors of the protocol, which come from libraries that share nothing with this package. */
import assert from "node:assert/strict";
import { test } from "node:test";

import { create, ScalarType } from "@bufbuild/protobuf";
import type { DescField, DescMessage } from "@bufbuild/protobuf";

import { join } from "../dist/base/bytes.js";
import { CONTROL_WINDOW, LOG_WINDOW } from "../dist/base/constants.js";
import { LockstepError, Malformed } from "../dist/base/errors.js";
import * as pb from "../dist/generated/lockstep_pb.js";
import { Decompressor } from "../dist/log/compression.js";
import { LogReceiver } from "../dist/log/log-receiver.js";
import { readFrame } from "../dist/log/reading.js";
import { Channel } from "../dist/wire/channel.js";
import { fromAdmission, fromTicket, fromToken, OPEN, parseRelayKey, ticketText } from "../dist/wire/credential.js";
import type { Credential } from "../dist/wire/credential.js";
import { answers, knock, routeOf } from "../dist/wire/datagram.js";
import { Handshake, wrap } from "../dist/wire/handshake.js";
import { Link } from "../dist/wire/link.js";
import { Receiver } from "../dist/wire/receiver.js";
import { decode, encode, encodeRecord, frameRecord, parseRecord } from "../dist/wire/records.js";
import { Sender } from "../dist/wire/sender.js";
import { start } from "./support/stage.js";
import { cases, fromHex, toHex } from "./support/vectors.js";

type Json = Record<string, unknown>;

function valueOf(field: DescField, value: unknown): unknown {
    if (field.message) {
        return fieldsOf(field.message, value as Json);
    }
    if (field.scalar === ScalarType.BYTES) {
        return fromHex(value as string);
    }
    return typeof value === "string" && field.scalar !== ScalarType.STRING ? BigInt(value) : value;
}

/** Converts a message's fields from the notation of the vectors. */
function fieldsOf(schema: DescMessage, json: Json): Json {
    const entries = schema.fields
        .filter(({ name }) => name in json)
        .map((field) => {
            const value = json[field.name];
            return [
                field.localName,
                Array.isArray(value) ? value.map((each) => valueOf(field, each)) : valueOf(field, value),
            ];
        });
    assert.equal(entries.length, Object.keys(json).length);
    return Object.fromEntries(entries) as Json;
}

function credentialOf({ kind, shown, key }: { kind: number; shown: string; key: string }): Credential {
    return { kind, shown: fromHex(shown), key: fromHex(key) };
}

function channelOf(key: string, route = "", connection = 0): Channel {
    return new Channel(fromHex(route), connection, { send: fromHex(key), receive: fromHex(key) });
}

function logReceiverOf(log: Uint8Array): LogReceiver {
    const reader = new LogReceiver();
    reader.receiver.add(0, log);
    reader.scan();
    return reader;
}

test("routes, knocks and their answers", () => {
    for (const { room, route } of cases<"room" | "route">("datagrams", "routes")) {
        assert.equal(toHex(routeOf(room)), route);
    }
    for (const { room, random, datagram } of cases<"room" | "random" | "datagram">("datagrams", "knocks")) {
        assert.equal(toHex(knock(room, fromHex(random))), datagram);
    }
    for (const { answered, datagram } of ["cookies", "refusals"].flatMap((list) =>
        cases<"answered" | "datagram">("datagrams", list),
    )) {
        assert(answers(fromHex(datagram), fromHex(answered)));
        assert(!answers(fromHex(datagram), fromHex(`${answered}00`)));
    }
});

test("credentials", () => {
    type Texts = "text" | "shown" | "key" | "match_id";
    const listed = (list: string) => cases<Texts, { kind: number; member: number }>("credentials", list);
    listed("open").forEach((each) => assert.deepEqual(OPEN, credentialOf(each)));
    listed("tokens").forEach((each) => assert.deepEqual(fromToken(each.text), credentialOf(each)));
    for (const each of listed("tickets")) {
        assert.deepEqual(fromTicket(each.text), credentialOf(each));
        assert.equal(ticketText(fromAdmission(fromHex(each.match_id), each.member, fromHex(each.key))), each.text);
    }
    listed("invalid_tokens").forEach(({ text }) => assert.throws(() => fromToken(text), LockstepError));
    listed("invalid_tickets").forEach(({ text }) => assert.throws(() => fromTicket(text), { code: "ticket" }));
    listed("relay_keys").forEach(({ text, key }) => assert.equal(toHex(parseRelayKey(text)), key));
    listed("invalid_relay_keys").forEach(({ text }) => assert.throws(() => parseRelayKey(text), { code: "relay_key" }));
});

test("handshakes, after each invalid welcome", () => {
    type Texts =
        | "room"
        | "cookie"
        | "shown"
        | "key"
        | "relay_key"
        | "envelope_secret"
        | `${"hello" | "welcome"}_datagram`
        | `${"client" | "server"}_${"key" | "secret"}`;
    interface Others {
        kind: number;
        hello: Json;
        welcome: Json;
        invalid_welcomes: { datagram: string }[];
    }
    for (const each of cases<Texts, Others>("handshakes", "handshakes")) {
        const hello = encode(pb.HelloSchema, fieldsOf(pb.HelloSchema, each.hello));
        const handshake = new Handshake(
            each.room,
            fromHex(each.cookie),
            credentialOf(each),
            fromHex(each.client_secret),
            hello,
        );
        const bare = handshake.datagram;
        const sent = each.relay_key ? wrap(bare, fromHex(each.relay_key), fromHex(each.envelope_secret)) : bare;
        assert(sent);
        assert.equal(toHex(sent), each.hello_datagram);
        for (const invalid of each.invalid_welcomes.map(({ datagram }) => fromHex(datagram))) {
            assert(!answers(invalid, sent) || !handshake.finish(invalid));
        }
        assert.deepEqual(handshake.finish(fromHex(each.welcome_datagram)), {
            payload: encode(pb.WelcomeSchema, fieldsOf(pb.WelcomeSchema, each.welcome)),
            keys: { send: fromHex(each.client_key), receive: fromHex(each.server_key) },
        });
    }
});

test("packets are encrypted and decrypted", () => {
    interface Others {
        connection: number;
        number: number;
        packet: Json;
    }
    const listed = (list: string) => cases<"key" | "route" | "plaintext" | "datagram", Others>("packets", list);
    for (const each of ["packets", "short_forms"].flatMap(listed)) {
        const channel = channelOf(each.key, each.route, each.connection);
        const fields = fieldsOf(pb.PacketSchema, each.packet);
        channel.lastSent = each.number - 1;
        assert.equal(toHex(encode(pb.PacketSchema, fields)), each.plaintext);
        assert.equal(toHex(channel.encrypt(fromHex(each.plaintext))), each.datagram);
        assert.deepEqual(channel.decrypt(0, fromHex(each.datagram)), create(pb.PacketSchema, fields));
    }
    for (const { key, datagram, fault } of cases<"key" | "datagram" | "fault">("packets", "invalid")) {
        assert.equal(channelOf(key).decrypt(0, fromHex(datagram)), fault);
    }
});

/** What a packet does to the game's stream, both ways, and to the estimator. */
function effectOf(json: Json): unknown {
    const packet = create(pb.PacketSchema, fieldsOf(pb.PacketSchema, json));
    const offsets = packet.chunks.filter(({ stream }) => stream === 1).map(({ offset }) => offset);
    const from = Math.min(...[...offsets, ...(packet.gameData.length ? [packet.gameOffset] : [])].map(Number));
    const receiver = new Receiver(1, LOG_WINDOW, from === Infinity ? 0 : from);
    const sender = new Sender(1);
    const acks: unknown[] = [];
    sender.acknowledge = ({ received, window, ranges }) => acks.push([received, window, ranges]);
    const link = new Link(channelOf("00".repeat(32)), { senders: [sender], receivers: [receiver] }, 0, false);
    link.estimator.sent(0, packet.latestPacket, 100);
    link.accept(10, packet);
    return { acks: new Set(acks), receiver, estimator: link.estimator };
}

test("short forms have the effect of long ones", () => {
    for (const { name, packet, long } of cases<"name", Record<"packet" | "long", Json>>("packets", "short_forms")) {
        assert.deepEqual(effectOf(packet), effectOf(long), name);
    }
});

test("the replay window", () => {
    const steps = cases<"key" | "datagram", { accepted: boolean }>("packets", "replay_window");
    const channel = channelOf(steps[0]?.key ?? "");
    const taken = steps.map(({ datagram }) => channel.decrypt(0, fromHex(datagram)) !== "replayed");
    assert.deepEqual(
        taken,
        steps.map(({ accepted }) => accepted),
    );
});

test("records", () => {
    for (const { type, kind, message, record } of cases<"type" | "record", { kind: number; message: Json }>(
        "records",
        "records",
    )) {
        const schema = pb.file_lockstep.messages.find(({ name }) => name === type);
        const bytes = fromHex(record);
        const parsed = parseRecord(bytes, Infinity);
        assert(schema && parsed);
        assert.equal(toHex(encodeRecord(kind, schema, fieldsOf(schema, message))), record);
        assert.deepEqual(decode(schema, parsed.body), create(schema, fieldsOf(schema, message)));
        bytes.forEach((_, size) => assert.equal(parseRecord(bytes.subarray(0, size), Infinity), undefined));
    }
    for (const list of ["snapshot_data", "unknown_kinds"]) {
        for (const { kind, body, record } of cases<"body" | "record", { kind: number }>("records", list)) {
            assert.equal(toHex(frameRecord(kind, fromHex(body))), record);
            assert.deepEqual(parseRecord(fromHex(record), Infinity), {
                kind,
                body: fromHex(body),
                bytes: fromHex(record),
            });
        }
    }
    for (const { bytes, name } of cases<"bytes" | "name">("records", "malformed_on_stream_0")) {
        assert.throws(() => parseRecord(fromHex(bytes), CONTROL_WINDOW), Malformed, name);
    }
});

interface FrameCase {
    body: string;
    number: number;
    inputs: Json[];
    events: { type: number; seat?: number; value?: number; player?: { name: string } }[];
}

function logOf(bodies: string[], compressed: boolean): Uint8Array {
    const records = bodies.map((body) => frameRecord(pb.RecordKind.RECORD_FRAME, fromHex(body)));
    return join([start({ seats: 128, compressed }), ...records]);
}

function assertFrames(frames: FrameCase[], compressed: boolean): void {
    const bodies = frames.map(({ body }) => body);
    const reader = logReceiverOf(logOf(bodies, compressed));
    for (const { number, inputs, events } of frames) {
        reader.taken.frames = number;
        reader.arrived.frames = number + 1;
        const frame = reader.next(undefined);
        assert.deepEqual(
            frame?.inputs.map(({ seat, clientFrame, data }) => ({
                seat,
                client_frame: clientFrame,
                data: toHex(data),
            })),
            inputs,
        );
        assert.deepEqual(
            frame.events.map(({ code, seat, value, player }) => [code, seat, value, player?.name]),
            events.map(({ type, seat = 0, value = 0, player }) => [type, seat, value, player?.name]),
        );
    }
}

test("frames", () => {
    cases<never, FrameCase>("frames", "frames").forEach((each) => assertFrames([each], false));
    for (const { body, name } of cases<"body" | "name">("frames", "invalid")) {
        assert.throws(() => readFrame(fromHex(body), 128, new Decompressor()), Malformed, name);
    }
});

test("compressed frames", () => {
    cases<never, { frames: FrameCase[] }>("compression", "sequences").forEach(({ frames }) =>
        assertFrames(frames, true),
    );
    for (const { name, bodies } of cases<"name", { bodies: string[] }>("compression", "invalid")) {
        assert.equal(logReceiverOf(logOf(bodies.slice(0, -1), true)).framesReady, bodies.length - 1, name);
        assert.throws(() => logReceiverOf(logOf(bodies, true)), Malformed, name);
    }
});

test("logs", () => {
    for (const each of cases<"log", Record<"frames" | "log_offset" | "log_checksum", number>>("logs", "logs")) {
        const { framesReady, scanned, checksum } = logReceiverOf(fromHex(each.log));
        assert.deepEqual([framesReady, scanned, checksum], [each.frames, each.log_offset, each.log_checksum]);
    }
    for (const { log, name } of cases<"log" | "name">("logs", "invalid")) {
        assert.throws(() => logReceiverOf(fromHex(log)), Malformed, name);
    }
});
