/**
 * The state as bytes: each field as a little-endian number of 64 bits. One walk over the fields both saves and
 * loads, and the hash is that of the bytes, so the three cannot drift apart.
 */
import { fixed, hash, Random, type Vec2 } from "lockstepd-client/det";
import {
    type Bullet,
    CRUMBLE_FRAMES,
    type Game,
    GOLD_MAX,
    HEIGHT,
    type Kind,
    KINDS,
    LEVEL_MAX,
    LIST_MAX,
    LIVES,
    type Side,
    SIDES,
    SIEGE_FRAME,
    type Soldier,
    type Tower,
    WAYPOINTS,
    WIDTH,
} from "./state.ts";

const WORD_SIZE = 8;
const COUNT_MAX = 1 << 24;
const ID_MAX = 1 << 30;

/** Takes the next field's value when saving, and nothing when loading. Either way it returns the value. */
type Tape = (value: bigint | undefined, min: bigint, max: bigint) => bigint;

function word(tape: Tape, value: bigint | undefined): bigint {
    return BigInt.asUintN(64, tape(value, fixed.MIN, fixed.MAX));
}

function number(tape: Tape, value: number | undefined, min: number, max: number): number {
    return Number(tape(value === undefined ? value : BigInt(value), BigInt(min), BigInt(max)));
}

function kind(tape: Tape, value: Kind | undefined): Kind {
    return number(tape, value, 0, KINDS.length - 1) as Kind;
}

function place(tape: Tape, at: Vec2 | undefined): Vec2 {
    return { x: tape(at?.x, 0n, fixed.fromInt(WIDTH - 1)), y: tape(at?.y, 0n, fixed.fromInt(HEIGHT - 1)) };
}

function list<Item>(tape: Tape, items: Item[] | undefined, walk: (tape: Tape, item?: Item) => Item): Item[] {
    return Array.from({ length: number(tape, items?.length, 0, LIST_MAX) }, (_, index) => walk(tape, items?.[index]));
}

function walkSoldier(tape: Tape, soldier?: Soldier): Soldier {
    return {
        id: number(tape, soldier?.id, 0, ID_MAX),
        kind: kind(tape, soldier?.kind),
        health: number(tape, soldier?.health, 1, COUNT_MAX),
        fullHealth: number(tape, soldier?.fullHealth, 1, COUNT_MAX),
        chill: number(tape, soldier?.chill, 0, COUNT_MAX),
        waypoint: number(tape, soldier?.waypoint, 1, WAYPOINTS - 1),
        speed: tape(soldier?.speed, 0n, fixed.ONE),
        walked: tape(soldier?.walked, 0n, fixed.fromInt(COUNT_MAX)),
        at: place(tape, soldier?.at),
    };
}

function walkTower(tape: Tape, tower?: Tower): Tower {
    return {
        tile: { x: number(tape, tower?.tile.x, 0, WIDTH - 1), y: number(tape, tower?.tile.y, 0, HEIGHT - 1) },
        kind: kind(tape, tower?.kind),
        level: number(tape, tower?.level, 1, LEVEL_MAX),
        reload: number(tape, tower?.reload, 0, COUNT_MAX),
    };
}

function walkBullet(tape: Tape, bullet?: Bullet): Bullet {
    return {
        id: number(tape, bullet?.id, 0, ID_MAX),
        kind: kind(tape, bullet?.kind),
        damage: number(tape, bullet?.damage, 0, 0xffff),
        target: number(tape, bullet?.target, 0, ID_MAX),
        at: place(tape, bullet?.at),
        aim: place(tape, bullet?.aim),
    };
}

function walkSide(tape: Tape, side?: Side): Side {
    return {
        gold: number(tape, side?.gold, 0, GOLD_MAX),
        income: number(tape, side?.income, 0, GOLD_MAX),
        lives: number(tape, side?.lives, 0, LIVES),
        soldiers: list(tape, side?.soldiers, walkSoldier),
        towers: list(tape, side?.towers, walkTower),
        bullets: list(tape, side?.bullets, walkBullet),
    };
}

function walkGame(tape: Tape, game?: Game): Game {
    return {
        random: new Random(word(tape, game?.random.state), word(tape, game?.random.increment)),
        age: number(tape, game?.age, 0, SIEGE_FRAME + LIVES * CRUMBLE_FRAMES),
        siegeFrame: number(tape, game?.siegeFrame, 0, SIEGE_FRAME),
        nextId: number(tape, game?.nextId, 0, ID_MAX),
        winner: SIDES[number(tape, game?.winner ?? -1, -1, 1)],
        sides: [walkSide(tape, game?.sides[0]), walkSide(tape, game?.sides[1])],
    };
}

export function save(game: Game): Uint8Array {
    const words: bigint[] = [];
    walkGame((value = 0n) => {
        words.push(value);
        return value;
    }, game);
    const view = new DataView(new ArrayBuffer(words.length * WORD_SIZE));
    words.forEach((value, index) => view.setBigInt64(index * WORD_SIZE, value, true));
    return new Uint8Array(view.buffer);
}

/** Takes any bytes, and gives nothing unless they are a state. */
export function load(bytes: Uint8Array): Game | undefined {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let [end, faults] = [0, 0];
    const game = walkGame((_, min, max) => {
        end += WORD_SIZE;
        const value = end <= bytes.length ? view.getBigInt64(end - WORD_SIZE, true) : min;
        const bounded = fixed.clamp(value, min, max); // so that the rest of the walk is safe
        faults += Number(bounded !== value);
        return bounded;
    });
    return faults === 0 && end === bytes.length ? game : undefined;
}

export function hashOf(game: Game): bigint {
    return hash.bytes(hash.START, save(game));
}

export function hashText(game: Game): string {
    return hashOf(game).toString(16).padStart(16, "0");
}
