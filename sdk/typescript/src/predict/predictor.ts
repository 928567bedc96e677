import { NO_BYTES } from "../base/bytes.js";
import {
    INPUT_DELAY_MAX_MS,
    PREDICTION_WINDOW_MAX,
    PREDICTION_WINDOW_MIN,
    PREDICTION_WINDOW_MS,
} from "../base/constants.js";
import { checkBytes, checkUint64, checkWhole, LockstepError } from "../base/errors.js";
import { limits, UINT32_MAX } from "../base/limits.js";
import type { Client } from "../client/client.js";
import { alphaOf, smooth } from "./drawing.js";
import type { Smoother } from "./drawing.js";
import { Requests } from "./requests.js";
import type { EffectId, PredictorOptions, PredictorRequest, PredictorStats, Settings } from "./types.js";

function settingsOf(options: PredictorOptions, tickRate: number): Settings {
    const whole = (name: Exclude<keyof Settings, "syncTest">, least: number, most: number): number =>
        checkWhole(name, options[name] ?? Predictor.defaults[name], least, most);
    const usualWindow = Math.max(Math.floor((tickRate * PREDICTION_WINDOW_MS) / 1000), PREDICTION_WINDOW_MIN);
    const window = whole("window", 0, PREDICTION_WINDOW_MAX) || usualWindow;
    const minInputDelayMs = whole("minInputDelayMs", 0, INPUT_DELAY_MAX_MS);
    return {
        window,
        maxSteps: whole("maxSteps", 0, UINT32_MAX) || 2 * window,
        minInputDelayMs,
        maxInputDelayMs: whole("maxInputDelayMs", minInputDelayMs, INPUT_DELAY_MAX_MS),
        smoothingMs: whole("smoothingMs", 0, UINT32_MAX),
        syncTest: options.syncTest ?? Predictor.defaults.syncTest,
    };
}

/**
 * Prediction and rollback: the game runs ahead of the frames, on its own inputs and a guess about the others'. Where a
 * frame proves the guess wrong, the game goes back and runs the frames since then again.
 *
 * A predictor takes the client's frames in place of the game and its Clock. The game still polls the client's events.
 * To play on without prediction, load the slot `stats.confirmedSlot` and drop the predictor.
 */
export class Predictor<Effect extends EffectId = number> {
    static readonly defaults: Settings = Object.freeze({
        window: 0,
        maxSteps: 0,
        minInputDelayMs: 0,
        maxInputDelayMs: 100,
        smoothingMs: 50,
        syncTest: false,
    });

    private readonly state: Requests<Effect>;

    /** Make it once "started" was polled. The game's state must be that after the last frame taken, or the first. */
    constructor(client: Client, options: PredictorOptions = {}) {
        const { match } = client;
        const settings = settingsOf(options, match?.tickRate ?? 0);
        if (!match) {
            throw new LockstepError("try_later", "the match has not started");
        }
        this.state = new Requests(client, match, settings);
    }

    /** How many saved states the game must keep: the window and one more. */
    get slots(): number {
        return this.state.settings.window + 1;
    }

    /**
     * The next thing for the game to do, or undefined when the state is ready to draw. Call it until then in every
     * render. It pumps the client's Socket before the first request and after the last. A client without a Socket
     * must be driven just before.
     */
    next(): PredictorRequest<Effect> | undefined {
        return this.state.next();
    }

    /** The requests of one render. Carry out each before taking the next. */
    *requests(): Generator<PredictorRequest<Effect>, void> {
        for (let request; (request = this.next());) {
            yield request;
        }
    }

    /** Gives the hash of the state just saved. The predictor reports it if that state is confirmed. */
    giveHash(hash: bigint): void {
        this.state.giveHash(checkUint64("hash", hash));
    }

    /**
     * Call it within a step for what the player hears or sees once, such as a hit. Returns true if the effect is new,
     * and false if a rollback only brought it again, in whichever frame. Each new one is later confirmed or cancelled.
     * A predictor that starts over a second behind the relay, as after a reload, takes no effect of that past for new.
     */
    raiseEffect(effect: Effect): boolean {
        return this.state.raiseEffect(effect);
    }

    /**
     * Another seat that sends an input for every frame is expected to repeat its held value, and nobody is expected to
     * act. This replaces the guess for a seat until its next held value arrives, so call it on "confirm". With
     * undefined the seat is expected to send nothing.
     */
    setGuess(seat: number, data: Uint8Array | undefined): void {
        const { guesses } = this.state;
        checkWhole("seat", seat, 0, guesses.length - 1);
        checkBytes("a guess", data ?? NO_BYTES, limits.inputMax, "input_size");
        guesses[seat]?.set(data ?? NO_BYTES, data ? Infinity : 0);
    }

    /** Where to draw: 0 is the state before the last step, and 1 the state after it. */
    get alpha(): number {
        return alphaOf(this.state);
    }

    /**
     * The coordinate to draw, given its values before and after the last step. It lies between the two, but when a
     * rollback has moved them, it glides there and does not jump. Call it in every render.
     */
    smooth(smoother: Smoother, previous: number, current: number): number {
        return smooth(this.state, smoother, previous, current);
    }

    get stats(): PredictorStats {
        return this.state.stats;
    }
}
