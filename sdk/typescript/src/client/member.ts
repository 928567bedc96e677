import { NO_BYTES } from "../base/bytes.js";
import { DENIALS_MAX, KIB, MESSAGE_BURST_MS, SPEED_NORMAL } from "../base/constants.js";
import { checkTime, checkWhole, reasonOf } from "../base/errors.js";
import type { Reason, Status } from "../base/errors.js";
import { UINT32_MAX } from "../base/limits.js";
import { Budget } from "../base/rates.js";
import { printable } from "../base/text.js";
import type * as pb from "../generated/lockstep_pb.js";
import { LogReceiver } from "../log/log-receiver.js";
import { Entropy } from "../wire/entropy.js";
import { Identity } from "./identity.js";
import { Lead } from "./lead.js";
import type { Lobby } from "./lobby.js";
import { Outbox } from "./outbox.js";
import { Relays } from "./relays.js";
import { Search } from "./search.js";
import type { ClientOptions, Seat, Snapshot, Traffic } from "./types.js";

export type Farewell = Pick<pb.Close, "reason" | "detail"> & Partial<pb.Close>;

/** What the server said on admitting the client. */
export interface Admission {
    readonly seat: number | undefined;
    readonly seats: number;
    readonly tickRate: number;
    readonly metadata: string;
    readonly maxInputSize: number;
    readonly maxSnapshotSize: number;
    readonly messageRate: number;
    readonly holdMs: number;
}

/** The player's lobby status. It is replaced whole, so that a change is a new object. */
export interface OwnStatus {
    readonly ready: boolean;
    readonly progress: number;
    readonly team: number;
    /** In a queue's room, the relay deals the teams unless the game has set one. */
    readonly hasTeam: boolean;
    readonly choice: Uint8Array;
    /** The lobby's revision that `ready` is about. */
    readonly revision: number;
}

/** A downloaded snapshot, which the game must accept or reject. */
export interface Offered {
    readonly header: pb.Snapshot;
    readonly snapshot: Snapshot;
    readonly stream: number;
    /** Identifies the connection on which the snapshot came. */
    readonly exchange: object;
}

/** The value given to setLatest(), until it is queued as an input. */
interface Latest {
    value: Uint8Array | undefined;
    /** The path has just recovered, so one value may be queued despite a long backlog. */
    mayPass: boolean;
    dueMs: number;
}

/** The client's state that outlives its connections. A relay and an offline server both work on it. */
export class Member {
    readonly identity: Identity;
    readonly entropy: Entropy;
    /** Undefined for a client that was given its room. */
    readonly search: Search | undefined;
    readonly usesSnapshots: boolean;
    readonly connectTimeoutMs: number;
    readonly reconnectTimeoutMs: number;
    private readonly sendQueueSize: number;
    private readonly messageBudget = new Budget();

    nowMs = 0;
    phase: "active" | "leaving" | "closed" = "active";
    /** Why the client is leaving or has closed. */
    reason: Reason = "none";
    detail = "";
    reconnecting = false;
    /** The game has left or detached, even if the match was over by then. */
    hasDeparted = false;

    admission: Admission | undefined;
    roster: readonly (Seat | undefined)[] = [];
    lobby: Lobby | undefined;
    status: OwnStatus = { ready: false, progress: 0, team: 0, hasTeam: false, choice: NO_BYTES, revision: 0 };
    result: Uint8Array | undefined;
    log = new LogReceiver();
    offered: Offered | undefined;
    readonly denials: string[] = [];
    readonly outbox = new Outbox();
    /** Inputs up to this sequence need no input-fate event. */
    fatesReported = 0;
    readonly latest: Latest = { value: undefined, mayPass: false, dueMs: 0 };
    readonly lead = new Lead();
    readonly relays = new Relays();
    inputEarlyMs = 0;
    readonly traffic: Traffic = {
        datagramsSent: 0,
        datagramsReceived: 0,
        datagramsRejected: 0,
        bytesSent: 0,
        bytesReceived: 0,
    };

    /** `wake` is called if the client gets work that neither the game nor the network has caused. */
    constructor(options: ClientOptions, wake: () => void) {
        this.identity = new Identity(options);
        this.entropy = new Entropy(options.entropy);
        this.usesSnapshots = options.snapshots ?? false;
        this.connectTimeoutMs = checkWhole("connectTimeoutMs", options.connectTimeoutMs ?? 10_000, 1, UINT32_MAX);
        this.reconnectTimeoutMs = checkTime("reconnectTimeoutMs", options.reconnectTimeoutMs ?? 0);
        this.sendQueueSize = checkWhole("sendQueueSize", options.sendQueueSize ?? 256 * KIB, 1, UINT32_MAX);
        const { queue } = options;
        this.search = queue === undefined ? undefined : new Search(queue, options, this.entropy, wake);
    }

    /** "ok" if the client may send now, or else why not. */
    get sendPermission(): Status {
        if (this.identity.role === "spectator") {
            return "spectator";
        }
        if (this.phase !== "active") {
            return "closed";
        }
        return this.admission ? "ok" : "try_later";
    }

    get isQueueFull(): boolean {
        return this.outbox.size >= this.sendQueueSize;
    }

    get periodMs(): number {
        return (1000 * SPEED_NORMAL) / (this.admission?.tickRate ?? 1) / this.log.arrived.pauseAndSpeed.speed;
    }

    /** When the value of setLatest() may be queued as an input, if the path allows. */
    get latestDueMs(): number {
        const mayGo =
            this.latest.value && this.log.match && !this.log.arrived.pauseAndSpeed.paused && !this.isQueueFull;
        return mayGo && this.phase === "active" ? this.latest.dueMs : Infinity;
    }

    commitLatest(): void {
        const { latest, periodMs } = this;
        this.outbox.add(this.log.taken.frames, 0, latest.value ?? NO_BYTES);
        this.outbox.date(this.nowMs);
        latest.value = undefined;
        latest.mayPass = false;
        // Allow half a period of slack. Renders never fall exactly on ticks, and a strict period would skip some ticks.
        latest.dueMs = Math.max(latest.dueMs, this.nowMs - periodMs / 2) + periodMs;
    }

    /** Counts a message against the room's rate, and gives "ok" if it may be sent. */
    spendMessage(hasCapacity: boolean): Status {
        const { nowMs, admission } = this;
        if (!admission?.messageRate) {
            return "not_allowed";
        }
        if (!hasCapacity || this.messageBudget.earnedAtMs >= nowMs + MESSAGE_BURST_MS) {
            return "try_later";
        }
        this.messageBudget.spend(nowMs, 1000 / admission.messageRate);
        return "ok";
    }

    join(admission: Admission, inputsSealed: number): void {
        this.admission = admission;
        this.roster = Array.from({ length: admission.seats }, () => undefined);
        this.outbox.settled = this.fatesReported = inputsSealed;
    }

    showSeat(seat: Seat): void {
        const shown = seat.player.name ? seat : undefined;
        this.roster = this.roster.map((old, number) => (number === seat.player.seat ? shown : old));
    }

    showLobby(lobby: Lobby): void {
        const { status } = this;
        if (lobby.revision !== status.revision) {
            // Only a change of the lobby resets `ready`, and not its first record.
            this.status = { ...status, revision: lobby.revision, ready: status.ready && !this.lobby };
        }
        this.lobby = lobby;
    }

    /** Before another search. The status and the inputs go along to the next lobby. */
    forgetRoom(): void {
        this.admission = this.lobby = undefined;
        this.roster = [];
        this.status = { ...this.status, revision: 0 };
        this.outbox.sentOffset = this.outbox.settledOffset;
        this.reconnecting = false;
        this.identity.credential = this.identity.given;
    }

    deny(detail: string): void {
        if (this.denials.length < DENIALS_MAX) {
            this.denials.push(printable(detail));
        }
    }

    /** Scans the log's new records, and drops the inputs in them from the outbox. Throws Malformed. */
    readLog(ackedOffset: number): void {
        const { log, outbox } = this;
        try {
            log.scan();
        } finally {
            outbox.settle(log.arrived.sequence(this.admission?.seat));
        }
        outbox.log.dropBefore(Math.min(outbox.settledOffset, ackedOffset));
        if (log.end) {
            outbox.sealedIsFinal = true;
            this.close("match_ended");
        }
    }

    /** Goes on from an accepted snapshot. Throws Malformed. */
    jumpTo({ header }: Offered): void {
        this.fatesReported = Math.max(this.fatesReported, this.log.taken.sequence(this.admission?.seat));
        this.log.jump(header);
        this.readLog(0);
    }

    closeAsTold(close: Farewell): void {
        const reason = reasonOf(close.reason);
        if (close.inputsKnown) {
            this.outbox.knownSealed = Number(close.inputsSealed);
            this.outbox.sealedIsFinal = true;
        }
        this.close(reason, reason === "unknown" ? `reason ${close.reason} ${close.detail}`.trim() : close.detail);
    }

    close(reason: Reason, detail = ""): void {
        if (this.phase !== "closed") {
            this.phase = "closed";
            this.offered = undefined;
            this.reason = reason;
            this.detail = printable(detail);
            this.identity.closed(reason);
        }
    }
}
