/** Decodes and validates the records of a match's log. Each function throws Malformed. */
import { bytesToHex } from "@noble/hashes/utils.js";

import { MATCH_ID_SIZE, SEAT_REFEREE, SEAT_SERVER, SPEED_NORMAL } from "../base/constants.js";
import { demand } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { isLabel, isText, nameOf } from "../base/text.js";
import * as pb from "../generated/lockstep_pb.js";
import { decode } from "../wire/records.js";
import type { Decompressor } from "./compression.js";
import { endCauses, frameEventTypes, outcomes } from "./match.js";
import type { Desync, End, FrameEvent, Match, Player } from "./match.js";

/** A frame, before its inputs are numbered. */
export interface FrameContent {
    readonly events: readonly FrameEvent[];
    readonly inputs: readonly { readonly seat: number; readonly lag: number; readonly data: Uint8Array }[];
}

export interface PauseAndSpeed {
    readonly speed: number;
    readonly paused: boolean;
}

export const INITIAL_PAUSE_AND_SPEED: PauseAndSpeed = { speed: SPEED_NORMAL, paused: false };
const EMPTY_FRAME: FrameContent = { events: Object.freeze([]), inputs: [] };

export function isSpeed(speed: number): boolean {
    return speed >= limits.speedMin && speed <= limits.speedMax;
}

export function isShapeOfRoom(room: { matchId: Uint8Array; tickRate: number; seats: number }): boolean {
    const { matchId, tickRate, seats } = room;
    const hasRate = tickRate >= 1 && tickRate <= limits.tickRateMax;
    return matchId.length === MATCH_ID_SIZE && hasRate && seats >= 1 && seats <= limits.seatsMax;
}

/** A seat that can report a hash or a result. */
export function isVoter(seat: number, seats: number): boolean {
    return seat < seats || seat === SEAT_REFEREE;
}

export function readPlayer(player: pb.Player | undefined, seats: number): Player {
    demand(player && player.seat < seats && isLabel(player.name), "a player has an impossible seat or name");
    const { seat, name, team, data, choice } = player;
    return { seat, name, team, data, choice };
}

export function readStart(body: Uint8Array): Match {
    const start = decode(pb.StartSchema, body);
    const { seed, tickRate, seats, room, gameVersion, metadata, hashInterval, attributes } = start;
    demand(isShapeOfRoom(start), "the start has an impossible id, tick rate or count of seats");
    const hasTexts = isLabel(room) && isLabel(gameVersion) && isText(metadata, limits.metadataMax);
    demand(hasTexts, "the start has an impossible room, game version or metadata");
    const players = start.players.map((player) => readPlayer(player, seats));
    const isOrdered = players.every(({ seat }, i) => seat > (players[i - 1]?.seat ?? -1));
    demand(isOrdered, "the start's players are out of order");
    const emptySeats = Array.from({ length: seats }, (_, seat) => seat).filter(
        (seat) => !players.some((player) => player.seat === seat),
    );
    const settings = { seed, tickRate, seats, room, gameVersion, metadata, hashInterval, attributes };
    return { id: bytesToHex(start.matchId), ...settings, players, emptySeats };
}

function readEvent({ type: code, seat, value, player }: pb.Event, seats: number): FrameEvent {
    const type = nameOf(frameEventTypes, code);
    const isAboutPlayer = code >= pb.EventType.EVENT_JOINED && code <= pb.EventType.EVENT_KICKED;
    const hasSeat = isAboutPlayer ? seat < seats : isVoter(seat, seats) || seat === SEAT_SERVER;
    const hasPlayer = player ? player.seat === seat : type !== "joined";
    demand(hasSeat && hasPlayer && (type !== "speed" || isSpeed(value)), "a frame has an impossible event");
    return { type, code, seat, value, player: player && readPlayer(player, seats) };
}

/** Moves the decompressor's history on, so it must be given every frame, in order. */
export function readFrame(body: Uint8Array, seats: number, decompressor: Decompressor): FrameContent {
    if (body.length === 0) {
        return EMPTY_FRAME;
    }
    const frame = decode(pb.FrameSchema, body);
    decompressor.decompress(frame);
    const count = frame.seats.length;
    demand(frame.sizes.length === count && frame.lags.length === count, "a frame's columns differ in length");
    let end = 0;
    const inputs = Array.from(frame.seats, (seat, i) => {
        const size = frame.sizes[i] ?? 0;
        const isInPlace = (seat < seats || seat === SEAT_SERVER) && seat >= (frame.seats[i - 1] ?? 0);
        demand(
            isInPlace && size <= limits.inputMax,
            "a frame has an input that is too large, out of order or from no seat",
        );
        end += size;
        return { seat, lag: frame.lags[i] ?? 0, data: frame.data.subarray(end - size, end) };
    });
    demand(end === frame.data.length, "a frame's sizes do not add up to its data");
    const events = frame.events.map((event) => readEvent(event, seats));
    decompressor.follow(frame);
    return { events, inputs };
}

export function pauseAndSpeedAfter(pauseAndSpeed: PauseAndSpeed, events: readonly FrameEvent[]): PauseAndSpeed {
    for (const { type, value } of events) {
        pauseAndSpeed = {
            speed: type === "speed" ? value : pauseAndSpeed.speed,
            paused: type === "paused" || (pauseAndSpeed.paused && type !== "resumed"),
        };
    }
    return pauseAndSpeed;
}

/** `frames` is the number of frames before this record. */
export function readDesync(body: Uint8Array, seats: number, frames: number): Desync {
    const { frame, seats: apart, undecided, byReferee } = decode(pb.DesyncSchema, body);
    const exists = frame < frames && apart.length <= seats && apart.every((seat) => seat < seats);
    demand(exists, "a desync names a frame or a seat that does not exist");
    return { frame, seats: Array.from(apart), undecided, byReferee };
}

export function readEnd(body: Uint8Array, seats: number, frames: number): End {
    const end = decode(pb.EndSchema, body);
    const reports = end.reports.map(({ seat, data }) => ({ seat, data }));
    const isPossible = reports.every(({ seat, data }) => isVoter(seat, seats) && data.length <= limits.resultMax);
    const fits = reports.length <= seats + 1 && end.result.length <= limits.resultMax;
    demand(isPossible && fits, "the end has an impossible result");
    demand(end.frames === frames, "the end's count of frames is not the log's");
    return {
        cause: nameOf(endCauses, end.cause),
        outcome: nameOf(outcomes, end.outcome),
        frames,
        result: end.hasResult ? end.result : undefined,
        reports,
    };
}
