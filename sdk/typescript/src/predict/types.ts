import type { Frame } from "../log/match.js";

export interface PredictorOptions {
    /** The most frames that the game runs ahead, up to 120. Default 0, which takes 400 ms of them. */
    readonly window?: number | undefined;
    /** The most frames in one render. Default 0, which takes twice the window. */
    readonly maxSteps?: number | undefined;
    /**
     * The player's own inputs show this much later, which shortens rollbacks by as much. The delay follows the part of
     * the round trip beyond 200 ms, within these bounds: 0 and 100 by default, and at most 1,000. Make them equal for a
     * fixed delay.
     */
    readonly minInputDelayMs?: number | undefined;
    readonly maxInputDelayMs?: number | undefined;
    /** The time in which smooth() halves a correction; default 50. */
    readonly smoothingMs?: number | undefined;
    /**
     * Predicts nothing, but rolls back the whole window after every frame, and compares the hashes. It needs no server:
     * use it on a local match or a replay.
     */
    readonly syncTest?: boolean | undefined;
}

/** The options, with the defaults worked out. */
export type Settings = { readonly [Key in keyof PredictorOptions]-?: NonNullable<PredictorOptions[Key]> };

/** Says what happened and to whom. Two are the same effect if they are `===`. */
export type EffectId = number | bigint | string;

/** Skip types that you do not know. */
export type PredictorRequest<Effect extends EffectId = number> =
    /**
     * Sample the controls, and send them with sendAt() for `frameNumber`. Send the held value, such as a stick, first
     * and on every request. Then send any actions, such as a shot.
     */
    | { readonly type: "input"; readonly frameNumber: number }
    /** Run `frame` on the state. */
    | { readonly type: "step"; readonly frame: Frame; readonly frameNumber: number }
    /** Copy the state into `slot`. With `hashDue`, also call giveHash(). */
    | { readonly type: "save"; readonly slot: number; readonly hashDue: boolean }
    /** Replace the state by a copy of that in `slot`. */
    | { readonly type: "load"; readonly slot: number }
    /** `frame` is the server's, and `slot` holds the final state after it: the source of snapshots and the result. */
    | { readonly type: "confirm"; readonly frame: Frame; readonly frameNumber: number; readonly slot: number }
    /** `effect` did happen, in `frameNumber`. */
    | { readonly type: "confirm_effect"; readonly effect: Effect; readonly frameNumber: number }
    /** `effect` was reported, and did not happen after all. */
    | { readonly type: "cancel_effect"; readonly effect: Effect; readonly frameNumber: number }
    /** Once, in a sync test: `frameNumber` is the first after which a rollback gave another hash, or none. */
    | { readonly type: "sync_failed"; readonly frameNumber: number };

export interface PredictorStats {
    readonly confirmedFrames: number;
    /** Holds the state after them. */
    readonly confirmedSlot: number;
    /** Frames that the state is ahead of them. */
    readonly depth: number;
    readonly rollbacksPerSecond: number;
    readonly rollbacks: number;
    /** By all rollbacks. */
    readonly framesRolledBack: number;
    /** Own inputs that came into a later frame than they were sent for. */
    readonly lateInputs: number;
    readonly inputDelayMs: number;
}
