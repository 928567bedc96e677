import { NO_BYTES } from "../base/bytes.js";
import {
    GUESS_LIFE_MIN,
    GUESS_LIFE_MS,
    INPUT_DELAY_FROM_MS,
    INPUT_DELAY_STEERING,
    SPEED_NORMAL,
} from "../base/constants.js";
import { clamp, excess } from "../base/rates.js";
import type { Client } from "../client/client.js";
import type { LogReceiver } from "../log/log-receiver.js";
import type { Frame, Input, Match } from "../log/match.js";
import { Effects } from "./effects.js";
import { Guess, wasPredicted } from "./guess.js";
import type { EffectId, PredictorRequest, PredictorStats, Settings } from "./types.js";

/** What the predictor knows of the state in one of the game's slots. */
interface Slot {
    /** The frame that led to the state. */
    cause?: Frame | undefined;
    hash?: bigint;
    hasHash?: boolean;
}

type Due<Effect extends EffectId> = PredictorRequest<Effect> | undefined;

/**
 * The predictor's state machine, which decides the game's next request. States are counted by the frames that they
 * have run: state 0 is the first.
 */
export class Requests<Effect extends EffectId> {
    /** The game's state; before `confirmed` only in a sync test. */
    head = 0;
    /** Of the drawing, in states. */
    position = 0;
    renderMs = 0;
    rollbacks = 0;
    readonly guesses: readonly Guess[];

    private request: Due<Effect>;
    private readonly slots: Slot[] = [];
    private confirmed = 0; // the newest state that is final
    private arrived: Frame | undefined; // taken from the client, and not confirmed yet
    private jumps = -1; // the log's count, to notice a snapshot; -1 makes the first request save the game's state
    private mustSave = false;

    private isRendering = false;
    private stepsLeft = 0;
    private lastHead = 0; // `head` at the end of the render before
    private delayMs = 0;
    private wanted = 0; // the state to draw in this render

    private readonly effects = new Effects<Effect>();
    private effectsFrom: number; // the effects of earlier frames are not new

    private isSyncTest: boolean;
    private tested = 0; // the sync test has rolled back from this state
    private testFloor = 0; // and cannot go further back than this one
    private isTesting = false; // the game is between such a rollback and `confirmed`
    private awaitsHash = false;
    private hasTestFailed = false; // and the game has not been told

    private framesRolledBack = 0;
    private lateInputs = 0;
    private second = { fromMs: 0, rollbacksByThen: 0, rollbacksPerSecond: 0 };

    constructor(
        private readonly client: Client,
        private readonly match: Match,
        readonly settings: Settings,
    ) {
        this.guesses = Array.from({ length: match.seats }, () => new Guess());
        this.isSyncTest = settings.syncTest;
        // A player who joins a running match must not hear all that has happened in it.
        const { datagramsReceived, framesBehind, serverFrame } = client.stats;
        this.effectsFrom = datagramsReceived > 0 && framesBehind > match.tickRate ? serverFrame : 0;
    }

    get stats(): PredictorStats {
        return {
            confirmedFrames: this.confirmed,
            confirmedSlot: this.slotNumber(this.confirmed),
            depth: excess(this.head, this.confirmed),
            rollbacksPerSecond: this.second.rollbacksPerSecond,
            rollbacks: this.rollbacks,
            framesRolledBack: this.framesRolledBack,
            lateInputs: this.lateInputs,
            inputDelayMs: this.delayMs,
        };
    }

    next(): Due<Effect> {
        if (!this.isRendering) {
            this.client.pumpSocket?.(); // the render needs the present time
        }
        if (this.jumps !== this.log.jumps || this.confirmed + (this.arrived ? 1 : 0) !== this.log.taken.frames) {
            this.restart();
        }
        if (!this.isRendering) {
            this.beginRender();
        }
        this.request =
            this.reportSyncFailure() ??
            this.save() ??
            this.testSync() ??
            this.settleEffect(false, this.confirmed) ??
            this.askInput() ??
            this.advance() ??
            // An effect in doubt is cancelled only once the game is back where it was, since it may come later.
            this.settleEffect(true, this.head >= this.wanted ? Infinity : this.confirmed);
        this.isRendering = this.request !== undefined;
        if (!this.isRendering) {
            this.client.pumpSocket?.(); // the inputs must not wait for the drawing
        }
        return this.request;
    }

    giveHash(hash: bigint): void {
        if (this.request?.type !== "save") {
            return;
        }
        const slot = this.slotOf(this.head);
        if (this.isTesting) {
            this.hasTestFailed ||= hash !== slot.hash;
        } else {
            slot.hash = hash;
        }
        this.awaitsHash = false;
        slot.hasHash = true;
    }

    raiseEffect(effect: Effect): boolean {
        const { request } = this;
        const mayBeNew = request?.type === "step" && request.frame.number >= this.effectsFrom;
        return mayBeNew && this.effects.raise(effect, request.frame.number);
    }

    private get log(): LogReceiver {
        return this.client.member.log;
    }

    private slotNumber(state: number): number {
        return state % (this.settings.window + 1);
    }

    private slotOf(state: number): Slot {
        return (this.slots[this.slotNumber(state)] ??= {});
    }

    /** Divides nanoseconds, so that a whole number of frames rounds as it does in the other clients. */
    private framesIn(ms: number): number {
        return (ms * 1e6) / ((1e9 * SPEED_NORMAL) / this.match.tickRate / this.log.arrived.pauseAndSpeed.speed);
    }

    private get delayFrames(): number {
        return this.delayMs > 0 ? Math.floor(this.framesIn(this.delayMs)) + 1 : 0;
    }

    // ---- The start of a render ----

    /** Takes the game's state as confirmed: at first, and after a snapshot. */
    private restart(): void {
        this.jumps = this.log.jumps;
        this.confirmed = this.head = this.tested = this.testFloor = this.log.taken.frames;
        this.arrived = undefined;
        this.mustSave = true;
        this.isRendering = this.isTesting = false;
        this.effects.doubtFrom(0);
        for (const guess of this.guesses) {
            guess.until = 0;
        }
    }

    private followRoundTrip(nowMs: number): void {
        const beyondMs = excess(this.client.peer.estimator.roundTripMs, INPUT_DELAY_FROM_MS);
        const wantedMs = clamp(beyondMs, this.settings.minInputDelayMs, this.settings.maxInputDelayMs);
        const mostMs = this.renderMs === 0 ? Infinity : INPUT_DELAY_STEERING * (nowMs - this.renderMs);
        this.delayMs = clamp(wantedMs, this.delayMs - mostMs, this.delayMs + mostMs);
    }

    private beginRender(): void {
        const { nowMs } = this.client.member;
        const { fromMs, rollbacksByThen } = this.second;
        this.followRoundTrip(nowMs);
        this.renderMs = nowMs;
        this.stepsLeft = this.settings.maxSteps;
        this.lastHead = this.head;
        if (nowMs - fromMs >= 1000) {
            const rollbacksPerSecond = Math.round(((this.rollbacks - rollbacksByThen) * 1000) / (nowMs - fromMs));
            this.second = { fromMs: nowMs, rollbacksByThen: this.rollbacks, rollbacksPerSecond };
        }
    }

    /** Without a tick to follow, as in a pause, the game shows exactly the frames that have arrived. */
    private chooseState(): void {
        const arrived = this.log.arrived.frames;
        if (!this.client.isTicking || this.isSyncTest) {
            this.position = this.wanted = arrived;
            return;
        }
        this.position = this.client.member.lead.position - this.framesIn(this.delayMs);
        const wanted = Math.max(Math.floor(this.position) + 1, this.lastHead, arrived - this.delayFrames);
        this.wanted = Math.min(wanted, arrived + this.settings.window);
    }

    // ---- Requests that follow from the last ----

    private reportSyncFailure(): Due<Effect> {
        if (!this.hasTestFailed && !this.awaitsHash) {
            return undefined;
        }
        this.hasTestFailed = this.awaitsHash = this.isSyncTest = false;
        return { type: "sync_failed", frameNumber: excess(this.tested, 1) };
    }

    private save(): Due<Effect> {
        if (!this.mustSave) {
            return undefined;
        }
        const isDue = this.head > this.confirmed && this.log.isHashDue(this.head - 1);
        this.mustSave = this.slotOf(this.head).hasHash = false;
        this.awaitsHash = this.isSyncTest;
        return { type: "save", slot: this.slotNumber(this.head), hashDue: isDue || this.isSyncTest };
    }

    private step(frame: Frame): Due<Effect> {
        this.slotOf(++this.head).cause = frame;
        this.mustSave = true;
        this.stepsLeft = excess(this.stepsLeft, 1);
        return { type: "step", frame, frameNumber: frame.number };
    }

    private load(state: number): Due<Effect> {
        this.head = state;
        return { type: "load", slot: this.slotNumber(state) };
    }

    private rollBack(state: number): Due<Effect> {
        this.rollbacks++;
        this.framesRolledBack += this.head - state;
        this.effects.doubtFrom(state);
        return this.load(state);
    }

    private settleEffect(isInDoubt: boolean, end: number): Due<Effect> {
        const taken = this.effects.take(isInDoubt, end);
        const type = isInDoubt ? "cancel_effect" : "confirm_effect";
        return taken && { type, effect: taken.effect, frameNumber: taken.frameNumber };
    }

    private askInput(): Due<Effect> {
        const frameNumber = this.client.takeDueFrame(this.settings.window + this.delayFrames);
        return frameNumber === undefined ? undefined : { type: "input", frameNumber };
    }

    // ---- The sync test: back to the oldest state that it can, and forward through the stored frames ----

    private testSync(): Due<Effect> {
        const again = this.head < this.confirmed && this.slotOf(this.head + 1).cause;
        if (again) {
            return this.step(again);
        }
        this.isTesting = this.isSyncTest && this.tested < this.confirmed;
        if (!this.isTesting) {
            return undefined;
        }
        const oldest = Math.max(this.testFloor, this.confirmed - this.settings.window);
        this.tested = this.confirmed;
        if (this.slotOf(this.confirmed).cause?.events.length) {
            this.testFloor = this.confirmed; // as in the C client, which cannot store a frame's events
        }
        this.mustSave = true; // for the hash of the state as loaded
        return this.load(oldest);
    }

    // ---- The server's frames ----

    private observe({ number, events, inputs }: Frame): void {
        const life = Math.max(GUESS_LIFE_MIN, Math.floor(this.framesIn(GUESS_LIFE_MS)));
        for (const { type, seat } of events) {
            if (type === "left" || type === "kicked") {
                this.guesses[seat]?.set(NO_BYTES, 0);
            }
        }
        for (const input of inputs) {
            if (input.seat === this.client.ownSeat) {
                this.lateInputs += input.clientFrame < number ? 1 : 0;
            } else {
                this.guesses[input.seat]?.observe(input, number, life);
            }
        }
    }

    private confirm(frame: Frame): Due<Effect> {
        const { hash, hasHash } = this.slotOf(++this.confirmed);
        this.arrived = undefined;
        this.effectsFrom = Math.max(this.effectsFrom, this.confirmed);
        this.observe(frame);
        if (frame.hashDue && hasHash && hash !== undefined) {
            this.client.reportHash(frame.number, hash);
        }
        return { type: "confirm", frame, frameNumber: frame.number, slot: this.slotNumber(this.confirmed) };
    }

    private takeFrame(): Due<Effect> {
        const isAhead = this.head > this.confirmed;
        if (!this.arrived && this.confirmed < this.wanted && this.stepsLeft > 0) {
            this.arrived = this.client.nextFrame();
            if (this.arrived && isAhead && !wasPredicted(this.arrived, this.slotOf(this.confirmed + 1).cause)) {
                return this.rollBack(this.confirmed);
            }
        }
        return this.arrived && (isAhead ? this.confirm(this.arrived) : this.step(this.arrived));
    }

    // ---- Predicted frames ----

    /** A waiting input is expected in the frame that it was sent for, but not before one that it follows. */
    private ownInputs(): Input[] {
        let frame = this.confirmed;
        return this.client.waitingInputs.filter((input) => (frame = Math.max(frame, input.clientFrame)) === this.head);
    }

    private guessedInputs({ value, until, lag }: Guess, seat: number): Input[] {
        const sequence = this.log.taken.sequence(seat) + (this.head - this.confirmed) + 1;
        return this.confirmed < until ? [{ seat, sequence, clientFrame: (this.head - lag) >>> 0, data: value }] : [];
    }

    private predict(): Due<Effect> {
        const { frames, pauseAndSpeed } = this.log.arrived;
        if (this.confirmed < frames) {
            return undefined;
        }
        if (this.head > this.wanted) {
            return this.rollBack(Math.max(this.wanted, this.confirmed));
        }
        if (this.head === this.wanted || this.stepsLeft === 0) {
            return undefined;
        }
        const inputs = this.guesses.flatMap((guess, seat) =>
            seat === this.client.ownSeat ? this.ownInputs() : this.guessedInputs(guess, seat),
        );
        const { speed } = pauseAndSpeed;
        return this.step({ number: this.head, events: [], inputs, speed, hashDue: false, snapshotDue: false });
    }

    private advance(): Due<Effect> {
        this.chooseState();
        return this.takeFrame() ?? this.predict();
    }
}
