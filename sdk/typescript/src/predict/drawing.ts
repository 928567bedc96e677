/** Where to draw between two states, and how a correction fades. */
import { LN_2 } from "../base/constants.js";
import { clamp } from "../base/rates.js";
import type { Requests } from "./requests.js";
import type { EffectId } from "./types.js";

/** One for each coordinate that is drawn. Take a new one after a jump that should show, such as a teleport. */
export class Smoother {
    /** @internal How far the drawn coordinate is from the true one. */
    offset = 0;
    /** @internal The coordinate, the time and the predictor's counts at the last render. */
    last = { value: 0, atMs: 0, rollbacks: 0, frames: 0 };
}

export function alphaOf({ position, head }: Requests<EffectId>): number {
    return clamp(position - head + 1, 0, 1);
}

/** About 2 to the power of -halvings, by the same series as in the other clients. */
function decay(halvings: number): number {
    const x = LN_2 * halvings;
    return 1 / (1 + x * (1 + x * (1 / 2 + x / 6)));
}

export function smooth(state: Requests<EffectId>, smoother: Smoother, previous: number, current: number): number {
    const { head, renderMs, rollbacks, settings } = state;
    const { last } = smoother;
    const steps = head - last.frames;
    let { offset } = smoother;
    if (last.rollbacks !== rollbacks) {
        // The correction is the last drawn value less its new version, estimated by the last step's motion.
        offset += last.value - (current - (current - previous) * steps);
    }
    const isRecent = last.frames > 0 && steps <= settings.window && settings.smoothingMs > 0;
    smoother.offset = isRecent ? offset * decay((renderMs - last.atMs) / settings.smoothingMs) : 0;
    smoother.last = { value: current, atMs: renderMs, rollbacks, frames: head };
    return previous + (current - previous) * alphaOf(state) + smoother.offset;
}
