import { equal } from "../base/bytes.js";
import {
    BACKLOG_MARGIN,
    CLOCK_SPACING_MS,
    CONTROL_UNACKNOWLEDGED_MAX,
    CONTROL_WINDOW,
    ECHO_SIZE,
    INPUT_SPACING_MS,
    KEY_SIZE,
    MATCH_ID_SIZE,
    RECENT_ECHOES,
    SEAT_REFEREE,
    SIDE_UNACKNOWLEDGED_MAX,
} from "../base/constants.js";
import { demand, reasonNumber } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { nameOf } from "../base/text.js";
import * as pb from "../generated/lockstep_pb.js";
import { LogReceiver } from "../log/log-receiver.js";
import { isShapeOfRoom, readPlayer } from "../log/reading.js";
import type { Channel } from "../wire/channel.js";
import { fromAdmission } from "../wire/credential.js";
import { answers } from "../wire/datagram.js";
import { Purpose } from "../wire/packet-builder.js";
import type { PacketFields } from "../wire/packet-builder.js";
import { Link } from "../wire/link.js";
import type { Streams } from "../wire/link.js";
import { Receiver } from "../wire/receiver.js";
import { decode, encodeRecord, exactNumber } from "../wire/records.js";
import type { StreamRecord } from "../wire/records.js";
import { Sender } from "../wire/sender.js";
import { readLobby } from "./lobby.js";
import type { Member, OwnStatus } from "./member.js";
import { ServerClock } from "./server-clock.js";
import { Snapshots } from "./snapshots.js";
import { audiences, roles } from "./types.js";
import type { Audience, Message } from "./types.js";

const { RecordKind } = pb;

/** The packets of one connection. The client makes a new one whenever the server may have forgotten the last. */
export class Session implements Streams {
    readonly link: Link;
    readonly clock = new ServerClock();
    readonly snapshots: Snapshots;
    /** The server has sent a packet on this connection. */
    confirmed = false;
    private admitted = false;
    private readonly claim: NonNullable<PacketFields["claim"]>;
    private readonly controlOut = new Sender(Purpose.control);
    private readonly controlIn = new Receiver(Purpose.control, CONTROL_WINDOW);
    private readonly sideOut = new Sender(Purpose.side);
    private readonly sideIn = new Receiver(Purpose.side, CONTROL_WINDOW);
    private readonly inputs: Sender;
    private urgentControlEnd = 0; // later records are hashes, which wait for a packet that leaves anyway
    private inputsDueMs = 0;
    private statusSent: OwnStatus | undefined;
    private resultSent: Uint8Array | undefined;
    private pathResponse = 0n;
    private readonly openedMs: number;
    private clockDueMs: number;
    private readonly echoes: Uint8Array[] = [];

    /** `graceMs` is added to the silence time-out until the server has answered. */
    constructor(
        private readonly member: Member,
        readonly channel: Channel,
        instance: bigint,
        reliable: boolean,
        readonly graceMs: number,
    ) {
        if (!member.admission) {
            // Until the client has a ticket, a new connection may lead to another match, so drop the log.
            member.log = new LogReceiver();
        }
        const { log, outbox } = member;
        const pass = member.admission ? undefined : member.search?.pass;
        member.lead.forgetClock();
        this.openedMs = member.nowMs;
        this.clockDueMs = member.nowMs + CLOCK_SPACING_MS;
        log.receiver.rewind(Purpose.game, log.scanned);
        this.claim = {
            instance,
            logOffset: BigInt(log.scanned),
            logChecksum: log.checksum,
            inputOffset: BigInt(outbox.settledOffset),
            inputSequence: BigInt(member.admission ? outbox.settled + 1 : 0),
            snapshots: member.usesSnapshots,
            compact: true,
            follows: true,
            epoch: member.admission ? member.relays.epoch : 0,
            ...(pass && { pass, guest: member.search?.alias ?? "" }),
        };
        this.inputs = new Sender(Purpose.game, outbox.log, outbox.settledOffset);
        this.snapshots = new Snapshots(member, this);
        this.link = new Link(channel, this, member.nowMs, reliable);
    }

    get senders(): Sender[] {
        return [this.controlOut, this.inputs, this.sideOut, this.snapshots.outgoing];
    }

    get receivers(): Receiver[] {
        const { incoming } = this.snapshots;
        return [this.controlIn, this.member.log.receiver, this.sideIn, ...(incoming ? [incoming] : [])];
    }

    get owesResult(): boolean {
        const { result } = this.member;
        return result !== undefined && (!this.resultSent || this.controlOut.acked < this.controlOut.log.end);
    }

    get dueMs(): number {
        const { controlOut, sideOut } = this;
        const hasPending =
            this.isControlStale || this.urgentControlEnd > controlOut.end || sideOut.log.end > sideOut.end;
        return hasPending ? 0 : Math.min(this.link.dueMs, this.newInputsDueMs, this.latestDueMs);
    }

    /** Takes a decrypted packet. Throws Malformed. */
    accept(packet: pb.Packet): void {
        const { member, link } = this;
        link.accept(member.nowMs, packet);
        for (const sender of [this.controlOut, this.sideOut, this.snapshots.outgoing]) {
            sender.log.dropBefore(sender.acked);
        }
        if (packet.clock) {
            this.clock.add(member.nowMs, packet.clock);
            link.setPeriod(this.clock.periodMs);
            member.lead.report(member.nowMs, packet.clock);
            if (packet.clock.aimedFrame) {
                member.inputEarlyMs = packet.clock.earlyUs / 1000;
            }
        }
        if (packet.pathChallenge) {
            this.pathResponse = packet.pathChallenge;
            link.estimator.forgetMinRtt();
            link.wake(member.nowMs);
        }
        for (let record; (record = this.controlIn.take());) {
            this.readControl(record);
        }
        this.snapshots.readIncoming();
        if (member.admission) {
            member.readLog(this.inputs.acked);
        }
    }

    sentRecently(answer: Uint8Array): boolean {
        return this.echoes.some((echo) => answers(answer, echo));
    }

    /** The next datagram, if one is due. */
    transmit(): Uint8Array | undefined {
        const { nowMs, outbox } = this.member;
        if (this.dueMs > nowMs) {
            return undefined;
        }
        this.offerPending();
        const datagram =
            this.link.dueMs <= nowMs ? this.link.transmit(nowMs, this.withClock(this.ownFields())) : undefined;
        if (datagram && this.echoes.push(datagram.slice(-ECHO_SIZE)) > RECENT_ECHOES) {
            this.echoes.shift();
        }
        outbox.sentOffset = Math.max(outbox.sentOffset, this.inputs.sent);
        return datagram;
    }

    transmitClose(): Uint8Array | undefined {
        const close = { reason: reasonNumber(this.member.reason) };
        return this.link.transmitBare(this.member.nowMs, { ...this.ownFields(), close });
    }

    /** Appends a record to the control stream. False if too much of the stream is unacked. */
    sendControl(record: Uint8Array, isUrgent = true): boolean {
        const { log } = this.controlOut;
        if (log.size >= CONTROL_UNACKNOWLEDGED_MAX) {
            return false;
        }
        log.append(record);
        this.urgentControlEnd = isUrgent ? log.end : this.urgentControlEnd;
        return true;
    }

    request(type: pb.RequestType, value: number, text = ""): boolean {
        return this.sendControl(encodeRecord(RecordKind.RECORD_REQUEST, pb.RequestSchema, { type, value, text }));
    }

    get hasMessageCapacity(): boolean {
        return this.sideOut.log.size < SIDE_UNACKNOWLEDGED_MAX;
    }

    sendMessage(audience: Audience, target: number, data: Uint8Array): void {
        const fields = { audience: audiences.indexOf(audience), target, data };
        this.sideOut.log.append(encodeRecord(RecordKind.RECORD_MESSAGE, pb.MessageSchema, fields));
    }

    /** Messages stay in the stream until the game polls, so the receive window limits them. Throws Malformed. */
    takeMessage(): Message | undefined {
        for (let record; this.member.admission && (record = this.sideIn.take());) {
            if (record.kind === RecordKind.RECORD_MESSAGE) {
                const { sender, audience, target, data } = decode(pb.MessageSchema, record.body);
                demand(sender < this.member.admission.seats || sender >= SEAT_REFEREE, "a message is from no seat");
                return { sender, audience: nameOf(audiences, audience), target, data };
            }
        }
        return undefined;
    }

    /** Each new connection sends the status and the result again, since the last one may have lost them. */
    private get isControlStale(): boolean {
        const { status, result } = this.member;
        const hasCapacity = this.controlOut.log.size < CONTROL_UNACKNOWLEDGED_MAX;
        return hasCapacity && (this.statusSent !== status || this.resultSent !== result);
    }

    private get newInputsDueMs(): number {
        return this.inputs.log.end > this.inputs.end ? this.inputsDueMs : Infinity;
    }

    private get latestDueMs(): number {
        const { outbox, latest, periodMs, latestDueMs } = this.member;
        const limit = Math.floor(this.link.estimator.roundTripMs / periodMs) + BACKLOG_MARGIN;
        // The second limit covers inputs that the server has acked but not yet sealed, as after a burst.
        const isShort = !outbox.hasBeyond(this.inputs.acked, limit) && outbox.count < 2 * limit;
        return latest.mayPass || isShort ? latestDueMs : Infinity;
    }

    private ownFields(): PacketFields {
        const { pathResponse, claim } = this;
        this.pathResponse = 0n;
        return this.confirmed ? { pathResponse } : { pathResponse, claim };
    }

    /** Our clock lets the server tell a queue on its way out from one on its way in. */
    private withClock(fields: PacketFields): PacketFields {
        const { nowMs } = this.member;
        if (nowMs < this.clockDueMs) {
            return fields;
        }
        this.clockDueMs = nowMs + CLOCK_SPACING_MS;
        return { ...fields, clock: { monotonicUs: BigInt(Math.floor((nowMs - this.openedMs) * 1000)) } };
    }

    /** Offers the link the records and inputs that the game has added since the last call. */
    private offerPending(): void {
        const { member, link } = this;
        const { nowMs, status, result } = member;
        if (
            status !== this.statusSent &&
            this.sendControl(encodeRecord(RecordKind.RECORD_STATUS, pb.StatusSchema, status))
        ) {
            this.statusSent = status;
        }
        if (result && !this.resultSent) {
            const isSent = this.sendControl(encodeRecord(RecordKind.RECORD_RESULT, pb.ResultSchema, { data: result }));
            this.resultSent = isSent ? result : undefined;
        }
        link.offer(nowMs, this.controlOut);
        link.offer(nowMs, this.sideOut);
        if (this.latestDueMs <= nowMs) {
            member.commitLatest();
        }
        if (this.newInputsDueMs < Infinity && Math.min(this.inputsDueMs, link.dueMs) <= nowMs) {
            this.inputsDueMs = nowMs + INPUT_SPACING_MS;
            link.offer(nowMs, this.inputs);
        }
    }

    private readControl({ kind, body }: StreamRecord): void {
        const { member } = this;
        demand(this.admitted !== (kind === RecordKind.RECORD_ADMITTED), "a connection must open with one admission");
        if (kind === RecordKind.RECORD_ADMITTED) {
            this.readAdmitted(decode(pb.AdmittedSchema, body));
        } else if (kind === RecordKind.RECORD_SEAT) {
            const { player, ready, connected, progress } = decode(pb.SeatSchema, body);
            const holder = readPlayer(player, member.roster.length);
            member.showSeat({ player: holder, ready, connected, progress: Math.min(progress, 100) });
        } else if (kind === RecordKind.RECORD_LOBBY) {
            member.showLobby(readLobby(decode(pb.LobbySchema, body)));
        } else if (kind === RecordKind.RECORD_RELAYS) {
            member.relays.read(decode(pb.RelaysSchema, body).relays);
        } else if (kind === RecordKind.RECORD_DENIAL) {
            member.deny(decode(pb.DenialSchema, body).detail);
        } else if (kind === RecordKind.RECORD_SNAPSHOT_ASK) {
            this.snapshots.readAsk(decode(pb.SnapshotAskSchema, body));
        } else if (kind === RecordKind.RECORD_SNAPSHOT_OFFER) {
            this.snapshots.readOffer(decode(pb.SnapshotOfferSchema, body));
        }
    }

    private readAdmitted(admitted: pb.Admitted): void {
        const { member } = this;
        const { matchId, ticketKey, seat, seats, tickRate, metadata, messageRate, holdMs } = admitted;
        const role = nameOf(roles, admitted.role);
        const isPossible = isShapeOfRoom(admitted) && ticketKey.length === KEY_SIZE && seat < seats;
        demand(role !== "unknown" && isPossible, "the admission is impossible");
        const shownId = member.identity.credential.shown.subarray(0, MATCH_ID_SIZE);
        demand(!member.admission || equal(shownId, matchId), "the admission is to another match");
        this.admitted = true;
        member.relays.epoch = admitted.epoch;
        member.outbox.knownSealed = exactNumber(admitted.inputsSealed);
        if (member.admission) {
            return;
        }
        member.identity.admit(fromAdmission(matchId, admitted.member, ticketKey), role);
        const admission = {
            seat: role === "player" ? seat : undefined,
            maxInputSize: Math.min(admitted.maxInputSize, limits.inputMax),
            maxSnapshotSize: Math.min(admitted.maxSnapshotSize, limits.snapshotMax),
            ...{ seats, tickRate, metadata, messageRate, holdMs },
        };
        member.join(admission, member.outbox.knownSealed);
    }
}
