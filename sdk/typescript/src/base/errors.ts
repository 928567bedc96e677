/** Why a call threw, why it did nothing, and why a client closed. */
import { reasons, statuses } from "./wording.js";

/** The outcome of a call with valid arguments. Unless it is "ok", the call had no effect. */
export type Status = "ok" | "try_later" | "closed" | "spectator" | "not_due" | "not_allowed" | "size" | "snapshot_hash";

/** The C client's other statuses, less those that cannot happen here. A constructor may also throw "try_later". */
export type ErrorCode =
    Exclude<keyof typeof statuses, Status | "memory" | "host_not_found" | "file"> | "size" | "try_later";

/** Thrown for a bad argument or file. Nothing that the network does throws. */
export class LockstepError extends Error {
    override readonly name = "LockstepError";

    constructor(
        readonly code: ErrorCode,
        detail?: string,
    ) {
        super(detail === undefined ? statuses[code] : `${statuses[code]}: ${detail}`);
    }
}

/** A phrase for people. */
export function statusText(status: Status): string {
    return statuses[status];
}

export type Reason = keyof typeof reasons | "unknown";

export function reasonOf(number: number): Reason {
    return (Object.keys(reasons) as Reason[]).find((name) => reasonNumber(name) === number) ?? "unknown";
}

export function reasonNumber(reason: Reason): number {
    return reason === "unknown" ? 0 : reasons[reason][0];
}

/** A phrase for people. */
export function reasonText(reason: Reason): string {
    return reason === "unknown" ? "the server gave a reason that this release does not know" : reasons[reason][1];
}

/** What a promise rejects with when the relay refuses or does not answer. */
export class RelayError extends Error {
    override readonly name = "RelayError";

    constructor(
        readonly reason: Reason,
        readonly detail: string,
    ) {
        super(detail ? `${reasonText(reason)}: ${detail}` : reasonText(reason));
    }
}

/** Runs a step that may throw harmlessly, as when the page may not use storage. */
export function orNothing<Value>(step: () => Value): Value | undefined {
    try {
        return step();
    } catch {
        return undefined;
    }
}

/** Thrown for bytes from a server or a file that break a rule. Caught by problemIn(). */
export class Malformed extends Error {}

export function demand(condition: unknown, problem: string): asserts condition {
    if (!condition) {
        throw new Malformed(problem);
    }
}

/** Runs a step that reads untrusted bytes, and returns what was wrong with them, if anything. */
export function problemIn(step: () => void): string | undefined {
    try {
        step();
        return undefined;
    } catch (error) {
        if (error instanceof Malformed) {
            return error.message;
        }
        throw error;
    }
}

export function checkWhole(name: string, value: number, least: number, most: number): number {
    if (!Number.isInteger(value) || value < least || value > most) {
        const range = `a whole number from ${least} to ${most}`;
        throw new LockstepError("argument", `${name} must be ${range}, not ${String(value)}`);
    }
    return value;
}

export function checkTime(name: string, valueMs: number): number {
    if (!Number.isFinite(valueMs) || valueMs < 0) {
        throw new LockstepError("argument", `${name} must be 0 ms or more, not ${String(valueMs)}`);
    }
    return valueMs;
}

export function checkUint64(name: string, value: bigint): bigint {
    if (typeof value !== "bigint" || BigInt.asUintN(64, value) !== value) {
        throw new LockstepError("argument", `${name} must be a bigint from 0 to 2^64 - 1`);
    }
    return value;
}

export function checkBytes(name: string, data: Uint8Array, sizeMax = Infinity, code: ErrorCode = "size"): void {
    // Not instanceof: a host's arrays may come from another realm.
    if (Object.prototype.toString.call(data) !== "[object Uint8Array]") {
        throw new LockstepError("argument", `${name} must be a Uint8Array`);
    }
    if (data.length > sizeMax) {
        throw new LockstepError(code, `${name} has ${data.length} bytes, and may have ${sizeMax}`);
    }
}
