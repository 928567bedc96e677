import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import {
    ASKING_MS,
    GUEST_MIN,
    HANDSHAKE_RETRY_MS,
    LIST_PADDING_SIZE,
    PADDING_SIZE,
    PASS_MAX,
    RELIABLE_RETRY_MS,
    SEARCH_BACKOFF_MS,
    SEARCH_RETRIES_MAX,
} from "../base/constants.js";
import { checkUint64, demand, LockstepError } from "../base/errors.js";
import type { Reason } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { isLabel, isText, utf8 } from "../base/text.js";
import { AnswerSchema, PacketSchema } from "../generated/lockstep_pb.js";
import type { Channel } from "../wire/channel.js";
import type { Entropy } from "../wire/entropy.js";
import { decode, encode } from "../wire/records.js";
import { findGuest } from "./guest.js";
import { readLobby } from "./lobby.js";
import type { LobbyPage } from "./lobby.js";
import type { Member } from "./member.js";
import { searchKinds } from "./types.js";
import type { ClientOptions, SearchKind } from "./types.js";

const SEAT_IS_UNAVAILABLE: readonly Reason[] = [
    "server_full",
    "room_full",
    "match_started",
    "lobby_locked",
    "match_gone",
    "seat_lost",
    "cluster_unavailable",
];

function attributesText(attributes: ClientOptions["attributes"] = ""): string {
    if (typeof attributes === "string") {
        return attributes;
    }
    const pairs = Object.entries(attributes).map(([name, value]) => {
        if (/[,=]/.test(name) || String(value).includes(",")) {
            throw new LockstepError("argument", "an attribute has no comma, and its name no =");
        }
        return `${name}=${String(value)}`;
    });
    return pairs.join(",");
}

/** What a client asks the matchmaker, on a connection of its own, and what it has been told. */
export class Search {
    /** Undefined while a browser's tabs are still sharing out the device's identities. */
    guest: string | undefined;
    /** The connection to the queue, from its handshake until the answer. */
    channel: Channel | undefined;
    /** When to make a new handshake, since the relay may have restarted. */
    giveUpMs = 0;
    /** From the latest COOKIE. */
    relayKey: Uint8Array = new Uint8Array();
    pass: Uint8Array | undefined;
    page: LobbyPage | undefined;
    private readonly kind: SearchKind;
    private readonly fields: { attributes: string; code: string; after: bigint };
    private repeatMs = 0;
    private refusals = 0; // since the client last joined

    constructor(
        readonly queue: string,
        options: ClientOptions,
        entropy: Entropy,
        wake: () => void,
    ) {
        const hasCode = options.code !== undefined; // a player who leaves the field blank has not asked for strangers
        const { code = "", search = hasCode ? "code" : "quick", guest } = options;
        if (options.room || options.ticket || !searchKinds.includes(search)) {
            throw new LockstepError("argument", `a search is one of ${searchKinds.join(", ")}, with no room or ticket`);
        }
        if ((search === "code" ? !hasCode : code !== "") || !isLabel(code)) {
            throw new LockstepError(
                "argument",
                'the search "code" needs a code of up to 64 bytes, and no other takes one',
            );
        }
        if (options.spectate && search !== "code" && search !== "list") {
            throw new LockstepError("argument", "a spectator needs a code");
        }
        const attributes = attributesText(options.attributes);
        if (!isText(attributes, limits.attributesMax)) {
            throw new LockstepError("size", `attributes are text of up to ${limits.attributesMax} bytes`);
        }
        this.kind = search;
        this.fields = { attributes, code, after: checkUint64("after", options.after ?? 0n) };

        const needsGuest = !options.token && search !== "list";
        if (needsGuest && guest !== undefined && !(isLabel(guest) && utf8(guest).length >= GUEST_MIN)) {
            throw new LockstepError("guest");
        }
        const isReturning = search === "return" || search === "rematch";
        const found = needsGuest ? (guest ?? findGuest(options.storage, entropy, isReturning)) : "";
        if (typeof found === "string") {
            this.guest = found;
        } else {
            void found.then((known) => {
                this.guest = known;
                wake();
            });
        }
    }

    /** What is sent in place of the identity. Each relay gets another, so that none can take a seat on another. */
    get alias(): string {
        return this.guest ? bytesToHex(hmac(sha256, utf8(this.guest), this.relayKey).subarray(0, 16)) : "";
    }

    /** The wait before the next search, since a crowd's own handshakes can make the server too busy for a moment. */
    backoffMs(reason: Reason): number {
        return reason === "server_full" ? this.refusals * SEARCH_BACKOFF_MS : 0;
    }

    get dueMs(): number {
        return !this.channel ? Infinity : this.guest === undefined ? this.giveUpMs : this.repeatMs;
    }

    ask(nowMs: number, channel: Channel, graceMs: number): void {
        this.channel = channel;
        this.repeatMs = nowMs;
        this.giveUpMs = nowMs + ASKING_MS + graceMs;
    }

    transmit({ nowMs, outbox }: Member, reliable: boolean): Uint8Array | undefined {
        const search = {
            ...this.fields,
            kind: searchKinds.indexOf(this.kind),
            guest: this.alias,
            lobbyOnly: outbox.count > 0,
            // The relay's answer may be no larger than the datagram that asks.
            padding: new Uint8Array(this.kind === "list" ? LIST_PADDING_SIZE : PADDING_SIZE),
        };
        this.repeatMs = nowMs + (reliable ? RELIABLE_RETRY_MS : HANDSHAKE_RETRY_MS);
        return this.channel?.encrypt(encode(PacketSchema, { search }));
    }

    /** Returns the room to join, or undefined for a list. Throws Malformed. */
    takeAnswer(body: Uint8Array): string | undefined {
        const { room, pass, lobbies, next } = decode(AnswerSchema, body);
        if (this.kind === "list") {
            this.page = { lobbies: lobbies.map(readLobby), next: next || undefined };
            return undefined;
        }
        demand(room && isLabel(room) && pass.length <= PASS_MAX, "the answer has an impossible room or pass");
        this.pass = pass;
        return room;
    }

    /** Notes a room's refusal or close, and returns whether a quick match starts over. */
    retries({ admission, phase, log, outbox }: Member, reason: Reason): boolean {
        this.refusals = admission ? 0 : this.refusals + 1;
        if (this.kind !== "quick" || phase !== "active" || log.match || this.refusals > SEARCH_RETRIES_MAX) {
            return false;
        }
        // A lost seat may mean that the match has started with the client's inputs, which must not go into a second one.
        return reason === "requeued" || (SEAT_IS_UNAVAILABLE.includes(reason) && (!admission || outbox.count === 0));
    }
}
