import {
    ACK_COPIES,
    ACK_DELAY_IDLE_MS,
    ACK_DELAY_MAX_MS,
    ACK_DELAY_MIN_MS,
    BLACK_HOLE_LOSSES,
    BULK_CHUNK_SIZE,
    EXTRA_SPACING_MS,
    IP_OVERHEAD,
    KEEP_ALIVE_MS,
    PROBE_SPACING_MS,
    PROMPT_ACK_SIZE,
    QUIET_MS,
    REPEAT_ALLOWANCE_MAX,
    SEGMENT_MARGIN,
    SILENCE_MS,
    SILENT_REPAIR_SIZE,
    SMALL_DATAGRAM,
    STREAM_STRIDE,
    TIMEOUT_UNKNOWN_MS,
    WINDOW_SPACING,
} from "../base/constants.js";
import { limits, UINT32_MAX } from "../base/limits.js";
import { clamp, excess } from "../base/rates.js";
import type { Packet } from "../generated/lockstep_pb.js";
import type { Channel } from "./channel.js";
import { PacketBuilder, Purpose } from "./packet-builder.js";
import type { PacketFields } from "./packet-builder.js";
import { Estimator } from "./estimator.js";
import { Pacer } from "./pacer.js";
import type { Receiver } from "./receiver.js";
import { ONE_COPY, Redundancy } from "./redundancy.js";
import type { Copies } from "./redundancy.js";
import { Stall } from "./sender.js";
import type { Ack, RepeatRule, Sender } from "./sender.js";

/** The owner's streams as they are now, in order of priority. */
export interface Streams {
    readonly senders: readonly Sender[];
    readonly receivers: readonly Receiver[];
}

/** When a datagram is next due, for each of its causes. */
interface Plan {
    round: number;
    overflow: number;
    extra: number;
    probe: number;
    backlog: number;
}

/**
 * Reliable streams over one channel. A link decides when a datagram leaves and what is in it.
 *
 * Sending goes in rounds. A round is one datagram with acks, retransmissions, new bytes, and repeats: redundant copies
 * of recent bytes, sent without waiting for a loss. More datagrams follow only if live bytes (see Sender) or their
 * repeats did not fit. The owner starts a round with each input, and the link starts one itself after `maxAckDelayMs`.
 * Between rounds the link sends extra copies, on a lossy path, and the backlog.
 *
 * A black hole is a path that silently drops large datagrams. While nothing is acked, the link sends a small probe now
 * and then. If the probes arrive and large datagrams do not, it halves the size of its datagrams.
 */
export class Link {
    readonly estimator = new Estimator();
    lastReceivedMs: number;
    /** When the peer last reported a new packet. */
    ackedMs: number;
    private smallMs = 0; // when a datagram last left that passes any path
    private datagramMax: number = limits.datagramMax; // lowered for a black hole, until the path changes
    private readonly pacer = new Pacer(this.estimator);
    private readonly redundancy = new Redundancy(this.estimator, this.pacer);
    private maxAckDelayMs = ACK_DELAY_IDLE_MS; // how long an ack or a repeat waits for a packet that leaves anyway
    private roundMs: number; // when the last round started
    private roundDueMs: number; // when the next round must start, not counting keep-alives
    private extraDueMs = 0;
    private extrasLeft = 0;
    private unacknowledgedSize = 0; // new bytes received since the last round
    private repeat: RepeatRule = { firstPacket: 0, copies: 0 };
    private repeatAllowance = 0; // bytes of repeats for which this round may still send more datagrams
    private liveSize = 0; // live bytes in the last round that had any
    private roundHasLive = false;
    /** The latest datagram had no space for what was due, as beside a claim. */
    private isBlocked = false;
    private isCompact = false; // the peer reads a packet's short forms, since it has sent one
    private gameAcks = 0; // sent for the game's stream; at 0 the next one has the window

    /** On a `reliable` path there are no repeats: bytes are resent only once they are known to be lost. */
    constructor(
        private readonly channel: Channel,
        private readonly streams: Streams,
        nowMs: number,
        private reliable: boolean,
    ) {
        this.lastReceivedMs = this.ackedMs = this.roundMs = this.roundDueMs = nowMs;
    }

    /** Sets how often the peer will start a round, or 0 for never. The max ack delay follows it. */
    setPeriod(periodMs: number): void {
        this.maxAckDelayMs = periodMs ? clamp(1.5 * periodMs, ACK_DELAY_MIN_MS, ACK_DELAY_MAX_MS) : ACK_DELAY_IDLE_MS;
    }

    /** Makes the next round start no later than the given time. */
    wake(whenMs: number): void {
        this.roundDueMs = Math.min(this.roundDueMs, whenMs);
    }

    offer(nowMs: number, sender: Sender): void {
        if (sender.offer()) {
            this.wake(nowMs);
        }
    }

    /** Call when the path works again after a silence. Starts a round, and retransmits the oldest unacked bytes. */
    revive(nowMs: number): void {
        this.lastReceivedMs = nowMs;
        this.wake(nowMs);
        for (const sender of this.reliable ? [] : this.streams.senders) {
            sender.expire(UINT32_MAX, Infinity);
        }
    }

    /** Call when the path has changed. Starts a round, and retransmits all unacked bytes. */
    changePath(nowMs: number, reliable: boolean): void {
        this.reliable = reliable;
        this.extrasLeft = 0;
        this.ackedMs = nowMs;
        this.estimator.forgetMinRtt();
        this.revive(nowMs);
        this.resendAll(limits.datagramMax);
        this.oweAllAcks();
    }

    /** Takes a decrypted packet. Throws Malformed. */
    accept(nowMs: number, packet: Packet): void {
        const { estimator, channel } = this;
        const endsSilence = nowMs - this.lastReceivedMs >= SILENCE_MS;
        this.lastReceivedMs = nowMs;
        estimator.lossIn.update(channel.latestReceived, channel.receivedCount);
        const { latestPacket, packetsReceived, gameReceived, gameData, clock } = packet;
        const isShort = latestPacket > 0 && packetsReceived === 0;
        this.isCompact ||= isShort;
        this.ackedMs = latestPacket > estimator.lossOut.latest ? nowMs : this.ackedMs;
        const roundTripMs = estimator.acknowledged(nowMs, {
            latest: latestPacket,
            received: isShort ? latestPacket - packet.packetsMissing : packetsReceived,
            delayMs: packet.ackDelayUs / 1000,
            peerMs: clock ? Number(clock.monotonicUs) / 1000 : 0,
        });
        if (roundTripMs > 0) {
            this.pacer.observe(nowMs, roundTripMs);
            this.redundancy.observe(nowMs, roundTripMs);
        }
        if (gameData.length > 0) {
            this.acceptChunk(nowMs, Purpose.game, packet.gameOffset, gameData);
        }
        for (const { stream, offset, data } of packet.chunks) {
            this.acceptChunk(nowMs, stream, offset, data);
        }
        // Allow for reordering: a packet that a later one overtook is lost only after a little more than one RTT.
        const sentBeforeMs = this.reliable
            ? Infinity
            : nowMs - estimator.roundTripMs - Math.max(2 * estimator.jitterMs, 1);
        if (gameReceived) {
            const ack = { stream: Purpose.game, received: gameReceived, window: 0, ranges: [] };
            this.acceptAck(ack, latestPacket, sentBeforeMs);
        }
        for (const ack of packet.receipts) {
            this.acceptAck(ack, latestPacket, sentBeforeMs);
        }
        if (endsSilence) {
            this.revive(nowMs);
        }
    }

    /** When the next datagram should leave. */
    get dueMs(): number {
        const { round, overflow, extra, probe, backlog } = this.plan();
        return Math.max(Math.min(round, overflow, extra, probe, backlog), this.pacer.capOpenAtMs);
    }

    /** Call when the link is due. Adds acks and chunks to the owner's fields, and encrypts the packet. */
    transmit(nowMs: number, fields: PacketFields): Uint8Array | undefined {
        const plan = this.plan();
        const cause = (["round", "overflow", "extra", "probe"] as const).find((each) => plan[each] <= nowMs);
        if (cause === "probe") {
            this.oweAllAcks(); // the earlier copies may all have been in large datagrams
            return this.transmitBare(nowMs, fields);
        }
        if (cause === "round") {
            this.startRound(nowMs);
        } else if (cause === "extra") {
            this.allowRepeats(this.repeat.copies);
            this.extrasLeft--;
            this.extraDueMs = nowMs + EXTRA_SPACING_MS;
        }
        // A clock measures the queue only beside a report.
        if (cause === "round" || fields.clock) {
            fields = { ...fields, ...this.acknowledgements(nowMs) };
        }
        for (const sender of this.streams.senders) {
            this.detectBlackHole(sender);
        }
        const builder = new PacketBuilder(fields, nowMs, this.channel.lastSent + 1, this.datagramMax);
        const pacedSize = cause ? this.fillRound(builder) : this.fillBacklog(builder);
        this.isBlocked = cause !== "round" && !builder.hasBytes;
        return this.encrypt(builder, pacedSize);
    }

    /** May be called at any time. Encrypts the fields with acks and no chunks. */
    transmitBare(nowMs: number, fields: PacketFields): Uint8Array | undefined {
        const all = { ...fields, ...this.acknowledgements(nowMs) };
        this.smallMs = nowMs;
        return this.encrypt(new PacketBuilder(all, nowMs, this.channel.lastSent + 1, this.datagramMax), 0);
    }

    private acceptChunk(nowMs: number, stream: number, offset: bigint, data: Uint8Array): void {
        const receiver = this.streams.receivers.find((each) => each.stream === stream);
        if (!receiver) {
            return;
        }
        this.unacknowledgedSize += receiver.add(Number(offset), data);
        if (data.length === 0 || data.length >= BULK_CHUNK_SIZE) {
            this.gameAcks = 0; // the peer is at the end of the window, or may soon be
        }
        receiver.acksOwed = this.ackCopies;
        this.wake(this.unacknowledgedSize >= PROMPT_ACK_SIZE ? nowMs : nowMs + this.maxAckDelayMs);
    }

    private acceptAck(ack: Ack, latestPacket: number, sentBeforeMs: number): void {
        const sender = this.streams.senders.find(({ stream }) => stream === ack.stream);
        sender?.acknowledge(ack, latestPacket, sentBeforeMs);
    }

    private oweAllAcks(): void {
        for (const receiver of this.streams.receivers.filter(({ isInUse }) => isInUse)) {
            receiver.acksOwed = this.ackCopies;
        }
    }

    private resendAll(datagramMax: number): void {
        this.datagramMax = datagramMax;
        for (const sender of this.streams.senders) {
            sender.expire(UINT32_MAX, Infinity, Infinity);
            sender.stall = new Stall();
        }
    }

    private detectBlackHole(sender: Sender): void {
        const { losses, packet, arrived } = sender.stall;
        if (losses < BLACK_HOLE_LOSSES) {
            return;
        }
        const half = this.datagramMax / 2;
        const isSize =
            arrived < this.datagramMax - SEGMENT_MARGIN && this.estimator.sentSize(packet) > half + IP_OVERHEAD;
        if (isSize && !this.reliable && half >= SMALL_DATAGRAM) {
            this.resendAll(half);
        }
        sender.stall = new Stall();
    }

    private get ackCopies(): number {
        return this.reliable ? 1 : ACK_COPIES;
    }

    /** Without acks the path is down or stalled, and copies would only lengthen the queue that follows. */
    private copies(nowMs: number): Copies {
        return this.reliable || this.isUnackedForLong(nowMs) ? ONE_COPY : this.redundancy.copies(nowMs, this.liveSize);
    }

    private isUnackedForLong(nowMs: number): boolean {
        return nowMs >= this.ackedMs + SILENCE_MS;
    }

    /** Behind a long queue, or what may be one, rounds are further apart: their headers are most of the traffic. */
    private nextRoundMs(wantedMs: number): number {
        const isStalled = this.isUnackedForLong(this.roundMs) && this.lastReceivedMs < this.roundMs;
        return Math.max(wantedMs, this.roundMs + (isStalled ? KEEP_ALIVE_MS : this.redundancy.congestion.spacingMs));
    }

    private get isWindowOpen(): boolean {
        return this.streams.senders.reduce((size, each) => size + each.pacedInFlight, 0) < this.pacer.window;
    }

    private plan(): Plan {
        const { senders } = this.streams;
        const anyRepeat = (rule: RepeatRule): boolean => senders.some((sender) => sender.hasRepeat(rule));
        const round = this.roundMs + Math.max(KEEP_ALIVE_MS, this.maxAckDelayMs);
        const probe = this.reliable ? Infinity : Math.max(this.ackedMs, this.smallMs) + PROBE_SPACING_MS;
        const plan = { round, overflow: Infinity, extra: Infinity, probe, backlog: Infinity };
        if (this.roundMs >= this.lastReceivedMs + QUIET_MS) {
            return plan;
        }
        plan.round = Math.min(plan.round, this.nextRoundMs(this.roundDueMs));
        if (anyRepeat({ firstPacket: Infinity, copies: this.repeat.copies })) {
            plan.extra = this.extrasLeft > 0 ? this.extraDueMs : Infinity;
            plan.round = Math.min(plan.round, this.nextRoundMs(this.roundMs + this.maxAckDelayMs));
        }
        if (this.isBlocked) {
            return plan;
        }
        if (this.repeatAllowance > 0 && anyRepeat(this.repeat)) {
            plan.overflow = this.roundMs;
        }
        for (const sender of senders) {
            if (sender.hasLive) {
                plan.overflow = Math.min(plan.overflow, this.nextRoundMs(this.roundMs));
            } else if (sender.lostCount > 0 || (sender.hasNew && this.isWindowOpen)) {
                plan.backlog = this.pacer.paceOpenAtMs;
            }
        }
        return plan;
    }

    private acknowledgements(nowMs: number): PacketFields {
        const { latestReceived, latestReceivedMs, receivedCount } = this.channel;
        const receipts = [];
        let gameReceived = 0n;
        for (const receiver of this.streams.receivers.filter(({ acksOwed }) => acksOwed > 0)) {
            receiver.acksOwed--;
            const ack = receiver.ack();
            if (ack.stream % STREAM_STRIDE === Purpose.game && this.gameAcks++ % WINDOW_SPACING !== 0) {
                ack.window = 0;
            }
            const hasOnlyReceived = ack.received > 0 && ack.window === 0 && ack.ranges.length === 0;
            if (this.isCompact && ack.stream === Purpose.game && hasOnlyReceived) {
                gameReceived = ack.received;
            } else {
                receipts.push(ack);
            }
        }
        const ackDelayUs = Math.min(Math.floor((nowMs - latestReceivedMs) * 1000), UINT32_MAX);
        const packetsReceived = this.isCompact ? 0 : receivedCount;
        const packetsMissing = this.isCompact ? latestReceived - receivedCount : 0;
        return latestReceived > 0
            ? { latestPacket: latestReceived, packetsReceived, packetsMissing, ackDelayUs, receipts, gameReceived }
            : {};
    }

    private allowRepeats(copies: number): void {
        this.repeat = { firstPacket: this.channel.lastSent + 1, copies };
        this.repeatAllowance = Math.min(2 * this.liveSize, REPEAT_ALLOWANCE_MAX);
    }

    private startRound(nowMs: number): void {
        const { roundTripMs, jitterMs, lossOut } = this.estimator;
        const timeoutMs = roundTripMs
            ? roundTripMs + 4 * jitterMs + this.maxAckDelayMs + ACK_DELAY_MIN_MS
            : TIMEOUT_UNKNOWN_MS;
        // While acks still advance, a packet numbered above the latest is in a queue and not lost, however old. Once
        // they stop, each round carries the oldest few bytes. More would lengthen the queue after the outage. With
        // fewer, a datagram from a new address would not pay for the server's challenge.
        const isSilent = this.isUnackedForLong(nowMs) && !this.reliable;
        for (const sender of this.streams.senders) {
            if (isSilent) {
                sender.expire(UINT32_MAX, Infinity, SILENT_REPAIR_SIZE);
            } else {
                sender.expire(lossOut.latest, nowMs - timeoutMs);
            }
        }
        this.allowRepeats(this.copies(nowMs).copies);
        this.roundMs = nowMs;
        this.roundDueMs = Infinity;
        this.roundHasLive = false;
        this.unacknowledgedSize = 0;
    }

    /** Returns the bytes that were retransmitted, which count against the pacing budget. */
    private fillRound(builder: PacketBuilder): number {
        const mayRepair = this.pacer.paceOpenAtMs <= builder.nowMs;
        let repaired = 0;
        for (const sender of this.streams.senders) {
            repaired += mayRepair ? sender.addLost(builder, false) : 0;
            if (sender.hasLive) {
                this.liveSize = (this.roundHasLive ? this.liveSize : 0) + sender.addNew(builder, false);
                this.roundHasLive = true;
                this.extrasLeft = this.copies(builder.nowMs).extras;
                this.extraDueMs = builder.nowMs + EXTRA_SPACING_MS;
            }
            sender.addProbe(builder);
        }
        for (const sender of this.streams.senders) {
            this.repeatAllowance = excess(this.repeatAllowance, sender.addRepeats(builder, this.repeat));
        }
        return repaired;
    }

    private fillBacklog(builder: PacketBuilder): number {
        let size = 0;
        for (const sender of this.streams.senders) {
            // A retransmission on a stream with no backlog is as urgent as live bytes, so it is repeated like them and
            // does not count against the window.
            const paced = sender.pacedInFlight > 0 || sender.sent < sender.end;
            size += sender.addLost(builder, paced);
            size += this.isWindowOpen ? sender.addNew(builder, paced) : 0;
        }
        return size;
    }

    private encrypt(builder: PacketBuilder, pacedSize: number): Uint8Array | undefined {
        const datagram = this.channel.encrypt(builder.encode(this.isCompact));
        const { nowMs } = builder;
        const size = datagram?.length ?? 0;
        this.smallMs = size <= SMALL_DATAGRAM ? nowMs : this.smallMs;
        this.estimator.sent(nowMs, this.channel.lastSent, size + IP_OVERHEAD);
        this.redundancy.congestion.spend(nowMs, size + IP_OVERHEAD);
        this.pacer.spend(nowMs, size + IP_OVERHEAD, pacedSize);
        return datagram;
    }
}
