/** Carries out the calls of tests/conformance/predictor.c. */
import assert from "node:assert/strict";

import { LockstepError, Predictor, Smoother } from "lockstepd-client";
import type { Client, PredictorRequest } from "lockstepd-client";

import { nanoseconds, optional, real } from "./driver-pipe.js";
import type { Call, Value } from "./driver-pipe.js";
import { frameValue } from "./driver-values.js";

// In the order of the C client's numbers.
const requestTypes = "- input step save load confirm confirm_effect cancel_effect sync_failed".split(" ");

const made = new WeakMap<Client, { predictor: Predictor<bigint>; smoother: Smoother }>();

function of(client: Client): { predictor: Predictor<bigint>; smoother: Smoother } {
    return made.get(client) ?? assert.fail("the client has no predictor");
}

function requestValue(request: PredictorRequest<bigint> | undefined): Value {
    if (!request) {
        return 0;
    }
    const frame = "frame" in request ? request.frame : undefined;
    const fields = { frameNumber: 0, slot: 0, hashDue: false, effect: 0n, ...request };
    const { type, frameNumber, slot, hashDue, effect } = fields;
    return [requestTypes.indexOf(type), frameNumber, slot, hashDue, effect, optional(frame, frameValue)];
}

export function predictorDefaults(): Value {
    const { window, maxSteps, minInputDelayMs, maxInputDelayMs, smoothingMs } = Predictor.defaults;
    return [window, maxSteps, minInputDelayMs, maxInputDelayMs, smoothingMs];
}

export const predictorQueries: Record<string, (client: Client, call: Call) => Value> = {
    predictor_create(client, call) {
        try {
            const predictor = new Predictor<bigint>(client, {
                window: call.number(),
                maxSteps: call.number(),
                minInputDelayMs: call.number(),
                maxInputDelayMs: call.number(),
                smoothingMs: call.number(),
                syncTest: call.number() > 0,
            });
            made.set(client, { predictor, smoother: new Smoother() });
            return ["ok", predictor.slots];
        } catch (error) {
            if (error instanceof LockstepError && error.code === "try_later") {
                return "try_later"; // a constructor cannot return a status
            }
            throw error;
        }
    },
    predictor_next: (client) => requestValue(of(client).predictor.next()),
    give_hash(client, call) {
        of(client).predictor.giveHash(call.big());
        return [];
    },
    raise_effect: (client, call) => of(client).predictor.raiseEffect(call.big()),
    set_guess(client, call) {
        of(client).predictor.setGuess(call.number(), call.number() ? call.bytes() : undefined);
        return "ok";
    },
    alpha: (client) => real(of(client).predictor.alpha),
    smooth: (client, call) => real(of(client).predictor.smooth(of(client).smoother, call.real(), call.real())),
    predictor_stats(client) {
        const { stats } = of(client).predictor;
        return [
            [stats.confirmedFrames, stats.confirmedSlot, stats.depth, stats.rollbacksPerSecond],
            [stats.rollbacks, stats.framesRolledBack, stats.lateInputs, nanoseconds(stats.inputDelayMs)],
        ];
    },
};
