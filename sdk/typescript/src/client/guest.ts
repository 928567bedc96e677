/** The device's random identities. A browser has one for each tab that is open at once, and any other host has one. */
import { bytesToHex } from "@noble/hashes/utils.js";

import { LockstepError, orNothing } from "../base/errors.js";
import type { Entropy } from "../wire/entropy.js";
import { tabClaimer } from "./tabs.js";
import type { Claimer } from "./tabs.js";
import type { TicketStorage } from "./types.js";

const GUESTS_KEY = "lockstep-guests"; // the most recently used first
const TAB_KEY = "lockstep-tab-guest";
const GUEST_RANDOM_SIZE = 16;

const host = globalThis as {
    document?: object;
    localStorage?: TicketStorage;
    sessionStorage?: TicketStorage;
    addEventListener?(type: string, listener: () => void): void;
};

/** By storage, so that a game's later clients are the same guest even if the storage fails. */
const found = new WeakMap<object, string | Promise<string>>();

function guestsIn(storage: TicketStorage | undefined, key = GUESTS_KEY): string[] {
    return orNothing(() => storage?.getItem(key)?.match(/\b[0-9a-f]{32}\b/g)) ?? [];
}

function putFirst(storage: TicketStorage | undefined, guest: string): string {
    const others = guestsIn(storage).filter((other) => other !== guest);
    orNothing(() => storage?.setItem(GUESTS_KEY, [guest, ...others].join(" ")));
    return guest;
}

/** A reloaded tab gets its own guest back. A new tab gets the guest of the tab that was closed last. */
async function guestOfTab(claim: Claimer, storage: TicketStorage | undefined, fresh: string): Promise<string> {
    const tab = orNothing(() => host.sessionStorage);
    const own = guestsIn(tab, TAB_KEY);
    let guest = fresh;
    for (const candidate of [...own, ...guestsIn(storage), fresh]) {
        if (await claim(candidate, own.includes(candidate))) {
            guest = candidate;
            break;
        }
    }
    orNothing(() => tab?.setItem(TAB_KEY, guest));
    host.addEventListener?.("pagehide", () => putFirst(storage, guest));
    return putFirst(storage, guest);
}

/** Outside a page and without a storage, every call gives a new guest, or throws if the guest `isReturning`. */
export function findGuest(
    given: TicketStorage | undefined,
    entropy: Entropy,
    isReturning: boolean,
): string | Promise<string> {
    const fresh = bytesToHex(entropy.bytes(GUEST_RANDOM_SIZE));
    const storage = given ?? orNothing(() => host.document && host.localStorage);
    const owner = storage ?? host.document;
    if (!owner && isReturning) {
        throw new LockstepError("guest", "to find the seat again, give the earlier client's `guest`, or a `storage`");
    }
    if (!owner) {
        return fresh;
    }
    let guest = found.get(owner);
    if (!guest) {
        const claim = host.document && tabClaimer();
        guest = claim ? guestOfTab(claim, storage, fresh) : putFirst(storage, guestsIn(storage)[0] ?? fresh);
        found.set(owner, guest);
    }
    return guest;
}
