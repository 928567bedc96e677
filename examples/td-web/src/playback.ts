/** The replay viewer. To go back, it simulates forward again from a state that it has kept. */
import { Clock, type Match, reasonText, Replay, SPEED_NORMAL } from "lockstepd-client";
import { start, type Turn } from "./logic/game.ts";
import { copy, type Game, isSide, VERSION } from "./logic/state.ts";
import { Session } from "./session.ts";

const KEEP_EVERY = 120; // frames
const SEEK_STEPS = 240; // frames in one render, so that a long seek does not freeze the page

export class Playback extends Session {
    readonly mode = "replay";
    speed = 1;
    isPaused = false;
    readonly #clock: Clock;
    readonly #kept: Game[];
    #goal = 0; // the count of frames that a seek is heading for

    /** `fault` says why the frames stop early, if they do. */
    constructor(
        match: Match,
        readonly frames: readonly Turn[],
        readonly fault = "",
    ) {
        super();
        // Under other rules the same frames make another game.
        if (match.gameVersion && match.gameVersion !== VERSION) {
            throw new Error(`the replay is of the game "${match.gameVersion}", and this is "${VERSION}"`);
        }
        for (const { seat, name } of match.players) {
            if (isSide(seat)) {
                this.names[seat] = name;
            }
        }
        this.tickRate = match.tickRate;
        this.#clock = new Clock({ tickRate: match.tickRate, stored: true });
        this.#kept = [start(match)];
        this.leap(start(match), -1);
    }

    /** Throws an Error that says why, if the bytes are no replay of this game. */
    static open(file: Uint8Array): Playback {
        const replay = new Replay(file);
        const { reason } = replay.info;
        const fault = reason === "match_ended" ? "" : reasonText(reason);
        const match = [...replay.events()].find((event) => event.type === "started")?.match;
        if (!match) {
            throw new Error(fault);
        }
        return new Playback(match, [...replay.frames()], fault);
    }

    get alpha(): number {
        return this.#clock.alpha;
    }

    get isOver(): boolean {
        return this.frame + 1 === this.frames.length;
    }

    /** How many frames have run, or will have once a seek is done. */
    get position(): number {
        return Math.max(this.#goal, this.frame + 1);
    }

    seek(position: number): void {
        this.#goal = Math.max(Math.min(position, this.frames.length), 0);
        const index = Math.min(Math.floor(this.#goal / KEEP_EVERY), this.#kept.length - 1);
        const kept = this.#kept[index];
        if (kept && (this.#goal <= this.frame || index * KEEP_EVERY > this.frame)) {
            this.leap(copy(kept), index * KEEP_EVERY - 1);
        }
    }

    advance(elapsedMs: number): void {
        const next = this.frame + 1;
        this.#clock.setSpeed(this.isPaused ? 0 : this.speed * SPEED_NORMAL);
        const steps =
            this.#goal > next
                ? Math.min(this.#goal - next, SEEK_STEPS)
                : this.#clock.advance(elapsedMs, this.frames.length - next);
        for (const frame of this.frames.slice(next, next + steps)) {
            this.run(frame);
            if (this.frame + 1 === this.#kept.length * KEEP_EVERY) {
                this.#kept.push(copy(this.current));
            }
        }
    }
}
