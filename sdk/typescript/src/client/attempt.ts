import { equal } from "../base/bytes.js";
import {
    ANSWER_SIZE,
    COOKIE_SIZE,
    ECHO_SIZE,
    HANDSHAKE_RETRY_MS,
    KEY_SIZE,
    PROBE_AFTER_MS,
    PROBE_ANSWERS_MIN,
    RELIABLE_RETRY_MS,
} from "../base/constants.js";
import { answers, knock } from "../wire/datagram.js";
import { Handshake, wrap } from "../wire/handshake.js";
import type { Member } from "./member.js";

/**
 * One step of a handshake: a KNOCK or a HELLO. It is repeated until it is answered.
 *
 * A HELLO may go unanswered because the path drops datagrams of its size. To find out, the attempt then also sends
 * probes: KNOCKs that are by turns small and as large as the HELLO.
 */
export class Attempt {
    dueMs: number;
    /** The end of the pause that holdUntil() asked for, which a new path must not cut short. */
    heldMs = 0;
    private probes: { readonly small: Uint8Array; readonly large: Uint8Array } | undefined;
    private turn = 0; // counts the datagrams sent while probing
    private smallAnswers = 0;
    private largeWasAnswered = false;

    private constructor(
        readonly startedMs: number,
        private readonly datagram: Uint8Array,
        readonly handshake?: Handshake,
    ) {
        this.dueMs = startedMs;
    }

    static knock({ identity, entropy, nowMs }: Member): Attempt {
        return new Attempt(nowMs, knock(identity.room, entropy.bytes(ECHO_SIZE)));
    }

    /** The answer to a COOKIE. Undefined if that lacks the pinned relay key, or has a key that cannot be used. */
    static hello({ identity, entropy, nowMs, search }: Member, answer: Uint8Array): Attempt | undefined {
        const keyAt = ANSWER_SIZE + COOKIE_SIZE;
        const relayKey = answer.length >= keyAt + KEY_SIZE ? answer.subarray(keyAt, keyAt + KEY_SIZE) : undefined;
        if (identity.relayKey && !(relayKey && equal(relayKey, identity.relayKey))) {
            return undefined;
        }
        if (search) {
            search.relayKey = relayKey?.slice() ?? new Uint8Array();
        }
        const { room, credential, hello } = identity;
        const cookie = answer.subarray(ANSWER_SIZE, keyAt);
        const handshake = new Handshake(room, cookie, credential, entropy.bytes(KEY_SIZE), hello);
        const datagram = relayKey ? wrap(handshake.datagram, relayKey, entropy.bytes(KEY_SIZE)) : handshake.datagram;
        return datagram && new Attempt(nowMs, datagram, handshake);
    }

    holdUntil(untilMs: number): this {
        this.heldMs = untilMs;
        this.dueMs = Math.max(this.dueMs, untilMs);
        return this;
    }

    isAnsweredBy(answer: Uint8Array): boolean {
        return answers(answer, this.datagram);
    }

    /** Whether a COOKIE answers a probe. Notes it if so. */
    takeProbeAnswer(answer: Uint8Array): boolean {
        const isSmall = this.probes !== undefined && answers(answer, this.probes.small);
        const isLarge = this.probes !== undefined && answers(answer, this.probes.large);
        this.smallAnswers += Number(isSmall);
        this.largeWasAnswered ||= isLarge;
        return isSmall || isLarge;
    }

    /** Whether the probes show that the HELLO is too large for the path. */
    get isTooLarge(): boolean {
        return this.smallAnswers >= PROBE_ANSWERS_MIN && !this.largeWasAnswered;
    }

    transmit({ identity, entropy, nowMs }: Member, reliable: boolean): Uint8Array | undefined {
        if (nowMs < this.dueMs) {
            return undefined;
        }
        const isProbing =
            this.handshake && !reliable && !this.largeWasAnswered && nowMs - this.startedMs >= PROBE_AFTER_MS;
        const retryMs = reliable ? RELIABLE_RETRY_MS : HANDSHAKE_RETRY_MS;
        this.dueMs = nowMs + (isProbing ? retryMs / 2 : retryMs);
        if (!isProbing || this.turn++ % 2 === 0) {
            return this.datagram.slice();
        }
        this.probes ??= {
            small: knock(identity.room, entropy.bytes(ECHO_SIZE)),
            large: knock(identity.room, entropy.bytes(ECHO_SIZE), this.datagram.length),
        };
        return this.probes[this.turn % 4 === 2 ? "large" : "small"].slice();
    }
}
