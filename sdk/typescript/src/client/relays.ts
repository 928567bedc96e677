import {
    REDIRECT_PAUSE_MS,
    RELAY_ADDRESS_MAX,
    RELAYS_MAX,
    SILENCE_MS,
    TURN_ANSWERS,
    TURN_GROWTH_MS,
    TURN_GROWTHS_MAX,
    TURN_MS,
} from "../base/constants.js";
import { demand } from "../base/errors.js";
import type { Relay } from "./types.js";

const isPlain = (text: string): boolean => text.length <= RELAY_ADDRESS_MAX && /^[!-~]*$/.test(text);

/** Undefined if the relay has no address, or one that is too long or not plain ASCII. */
export function readRelay(relay: Relay | undefined): Relay | undefined {
    const isValid = relay?.address && isPlain(relay.address) && isPlain(relay.websocket);
    return isValid ? { address: relay.address, websocket: relay.websocket } : undefined;
}

/**
 * Which relay of a cluster the client talks to. It goes where a relay sends it. In a silence it tries the others by
 * turns with its own, since the silence may as well be the player's. An undefined relay stands for the address that
 * the game gave. turn(), follow() and notePacket() return whether `current` has changed.
 */
export class Relays {
    current: Relay | undefined;
    /** When the present try began, or last got further. */
    sinceMs = 0;
    /** The latest that a relay gave, for the next claim. */
    epoch = 0;
    private others: readonly Relay[] = [];
    private home: Relay | undefined;
    private ofSession: Relay | undefined;
    private roundTripMs = 0;
    private turns = 0; // since the last packet
    private redirects = 0; // likewise
    private answers = 0; // of the handshake, in this turn
    private isAway = false; // `current` or `home` may not be the relay of the session

    /** Relays may disagree for a moment, and send a client back and forth. */
    get pauseMs(): number {
        return Math.min(Math.floor(this.redirects / 2) * REDIRECT_PAUSE_MS, SILENCE_MS);
    }

    /** Takes the list of a Relays record. Throws Malformed. */
    read(listed: readonly Relay[]): void {
        this.others = listed.slice(0, RELAYS_MAX).map((each) => {
            const relay = readRelay(each);
            demand(relay, "a relay's address is impossible");
            return relay;
        });
    }

    /** When to try the next one. A WebSocket must first be opened, and a stall of one is no loss. */
    dueMs(reliable: boolean): number {
        const turnMs = TURN_MS + 2 * this.roundTripMs + Math.min(this.turns, TURN_GROWTHS_MAX) * TURN_GROWTH_MS;
        const silenceMs = this.turns + this.redirects === 0 ? SILENCE_MS : 0; // until a resume starts
        return this.alternatives === 0 ? Infinity : this.sinceMs + silenceMs + (reliable ? 3 : 1) * turnMs;
    }

    turn(nowMs: number): boolean {
        const index = Math.floor(this.turns / 2) % this.alternatives;
        return this.goTo(nowMs, this.turns++ % 2 === 1 ? this.home : this.others[index]);
    }

    follow(nowMs: number, relay: Relay): boolean {
        // A relay does not list itself, and may be the only one left if it sends the client to a lost one.
        const sender = this.current;
        if (sender && !this.others.some((other) => other.address === sender.address)) {
            this.others = [sender, ...this.others].slice(0, RELAYS_MAX);
        }
        this.home = relay;
        this.turns += this.turns % 2; // the next turn is to an alternative
        this.redirects++;
        return this.goTo(nowMs, relay);
    }

    notePacket(nowMs: number): boolean {
        const hasChanged = this.isAway && this.goTo(nowMs, this.ofSession);
        this.home = this.isAway ? this.ofSession : this.home;
        this.isAway = false;
        this.sinceMs = nowMs;
        this.turns = this.redirects = this.answers = 0;
        return hasChanged;
    }

    /**
     * Only the first answers of a turn prolong it, or a relay that shakes hands and admits nobody would keep the client
     * for ever.
     */
    noteAnswer(nowMs: number): void {
        if (this.answers < TURN_ANSWERS) {
            this.answers++;
            this.sinceMs = nowMs;
        }
    }

    noteSession(nowMs: number, handshakeRttMs: number): void {
        this.ofSession = this.current;
        this.roundTripMs = Math.min(handshakeRttMs, 1000);
        this.noteAnswer(nowMs);
    }

    /** The others, and then the game's address unless that is the home. */
    private get alternatives(): number {
        return this.others.length + (this.home ? 1 : 0);
    }

    private goTo(nowMs: number, relay: Relay | undefined): boolean {
        const isOther = this.current?.address !== relay?.address;
        this.current = relay;
        this.sinceMs = nowMs;
        this.answers = 0;
        this.isAway = true;
        return isOther;
    }
}
