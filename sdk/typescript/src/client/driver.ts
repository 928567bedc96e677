import { readBigEndian } from "../base/bytes.js";
import {
    ANSWER_SIZE,
    BALLOT_KEEP_S,
    CLOSE_SPACING_MS,
    COOKIE_SIZE,
    DEAD_MS,
    FAREWELL_MS,
    NEW_PATH_MS,
    PROTOCOL_VERSION,
    REFUSAL_SIZE,
    ROUND_TRIP_UNKNOWN_MS,
    SILENCE_MS,
    SUSPENDED_MS,
} from "../base/constants.js";
import { problemIn, reasonNumber, reasonOf } from "../base/errors.js";
import type { Reason, Status } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { excess } from "../base/rates.js";
import { HashSchema, RecordKind, WelcomeSchema } from "../generated/lockstep_pb.js";
import type { Close, RequestType } from "../generated/lockstep_pb.js";
import { Channel } from "../wire/channel.js";
import { DatagramType, routeOf } from "../wire/datagram.js";
import { Estimator } from "../wire/estimator.js";
import { decode, encodeRecord } from "../wire/records.js";
import { Attempt } from "./attempt.js";
import type { Peer } from "./peer.js";
import type { Farewell, Member } from "./member.js";
import { readRelay } from "./relays.js";
import type { Search } from "./search.js";
import { ServerClock } from "./server-clock.js";
import { Session } from "./session.js";
import type { Audience, Message } from "./types.js";

const HASH_STALE_FRAMES = BALLOT_KEEP_S * limits.tickRateMax;
const NO_ESTIMATES = new Estimator();

const Step = { knock: 0, hello: 1, claim: 2 } as const;

/**
 * The client's connection state machine. It takes datagrams and the time, gives datagrams, and decides when to start a
 * handshake, to try a new path, and to give up.
 */
export class Driver implements Peer {
    session: Session | undefined;
    pathGeneration = 0;
    /** When an answer last showed that the path works both ways. */
    provedMs = -Infinity;
    /** The transport's last error, which becomes the detail of a time-out. */
    pathProblem = "";
    private reliable = false;
    private attempt: Attempt | undefined;
    private readonly instance: bigint;
    private isDriven = false;
    private step: number = Step.knock;
    private lastReceivedMs = 0; // when the last authentic packet arrived, on any connection
    private giveUpMs = Infinity;
    private newPathMs = 0;
    private closeDueMs = Infinity;

    constructor(private readonly member: Member) {
        this.instance = member.entropy.nonzero();
    }

    get deadlineMs(): number {
        if (this.member.phase === "closed") {
            return this.closeDueMs;
        }
        const timersMs = Math.min(this.giveUpMs, this.newPathMs);
        if (!this.isSendingStreams) {
            return Math.min(timersMs, this.closeDueMs);
        }
        const datagramMs = Math.min(this.attempt?.dueMs ?? Infinity, this.session?.dueMs ?? Infinity);
        return Math.min(
            timersMs,
            datagramMs,
            this.resumeDueMs,
            this.silenceDueMs,
            this.turnDueMs,
            this.member.search?.dueMs ?? Infinity,
        );
    }

    get clock(): ServerClock {
        return this.session?.clock ?? new ServerClock();
    }

    get estimator(): Estimator {
        return this.session?.link.estimator ?? NO_ESTIMATES;
    }

    aim(frame: number): number {
        return frame; // the relay limits the wait itself
    }

    serve(): void {
        // Nothing to do: only an offline server runs in this process.
    }

    receive(nowMs: number, datagram: Uint8Array): boolean {
        this.setTime(nowMs);
        const isAnswer = this.member.phase !== "closed" && this.take(datagram);
        // DATA also comes unasked, so only a new ack shows that the server still hears this port.
        if (isAnswer && (datagram[1] !== DatagramType.data || this.session?.link.ackedMs === this.member.nowMs)) {
            this.provedMs = this.member.nowMs;
            this.trustPath();
            this.pathProblem = "";
        }
        return isAnswer;
    }

    transmit(nowMs: number): Uint8Array | undefined {
        const { member } = this;
        this.setTime(nowMs);
        if (member.phase !== "closed") {
            this.runTimers();
        }
        if (this.isSendingStreams) {
            if (member.search && member.nowMs >= member.search.dueMs) {
                return member.search.transmit(member, this.reliable);
            }
            return this.session?.transmit() ?? this.attempt?.transmit(member, this.reliable);
        }
        if (member.nowMs < this.closeDueMs) {
            return undefined;
        }
        this.closeDueMs = member.phase === "leaving" ? member.nowMs + CLOSE_SPACING_MS : Infinity;
        return this.session?.transmitClose();
    }

    changePath(nowMs: number, reliable: boolean): void {
        this.setTime(nowMs);
        this.reliable = reliable;
        this.trustPath();
        if (this.attempt) {
            // A cookie is valid only on the path that it came by.
            this.attempt = Attempt.knock(this.member).holdUntil(this.attempt.heldMs);
        }
        this.session?.link.changePath(this.member.nowMs, reliable);
    }

    depart(reason: Reason): void {
        const { member } = this;
        if (!this.session) {
            member.close(reason);
            return;
        }
        member.phase = "leaving";
        member.reason = reason;
        this.closeDueMs = 0;
        this.giveUpMs = Infinity; // runTimers() sets it, once the time is known
        this.attempt = undefined;
    }

    request(type: RequestType, value: number, text: string): Status {
        return this.session?.request(type, value, text) ? "ok" : "try_later";
    }

    reportHash(frame: number, hash: bigint): Status {
        const isStale = this.member.log.arrived.frames - frame > HASH_STALE_FRAMES;
        const record = encodeRecord(RecordKind.RECORD_HASH, HashSchema, { frame, hash });
        return isStale || this.session?.sendControl(record, false) ? "ok" : "try_later";
    }

    sendMessage(audience: Audience, target: number, data: Uint8Array): Status {
        const status = this.member.spendMessage(this.session?.hasMessageCapacity ?? false);
        if (status === "ok") {
            this.session?.sendMessage(audience, target, data);
        }
        return status;
    }

    takeMessage(): Message | undefined {
        let message;
        this.guard(() => (message = this.session?.takeMessage()));
        return message;
    }

    /** Accepts or rejects the offered snapshot, if there is one. */
    answerOffer(isAccepted: boolean): void {
        const { member } = this;
        const { offered } = member;
        if (!offered) {
            return;
        }
        member.offered = undefined;
        if (isAccepted) {
            this.guard(() => {
                member.jumpTo(offered);
            });
        }
        const snapshots = this.session?.snapshots;
        // The server waits for an answer to its snapshot. If none could be written, reconnect instead: the new
        // connection's Claim tells the server where the client is in the log.
        if (!(isAccepted ? snapshots?.seek(offered) : snapshots?.reject(offered)) && member.phase === "active") {
            this.startAfresh();
        }
    }

    /** A leaving client keeps sending until its result is acked, since a game may report and leave at once. */
    private get isSendingStreams(): boolean {
        const { phase } = this.member;
        return phase === "active" || (phase === "leaving" && this.session?.owesResult === true);
    }

    private get roundTripMs(): number {
        const measuredMs = this.session?.link.estimator.roundTripMs ?? 0;
        return measuredMs || Math.max((this.session?.graceMs ?? 0) / 2, ROUND_TRIP_UNKNOWN_MS);
    }

    /** When the server's silence is reported to the game as reconnecting. */
    private get silenceDueMs(): number {
        const { phase, admission, reconnecting } = this.member;
        return phase === "active" && admission && !reconnecting ? this.lastReceivedMs + SILENCE_MS : Infinity;
    }

    /** When to start a new handshake. The old connection carries on, and the first to be answered is kept. */
    private get resumeDueMs(): number {
        const { session } = this;
        const mayResume = session && !this.attempt && this.member.phase === "active";
        return mayResume
            ? session.link.lastReceivedMs + SILENCE_MS + (session.confirmed ? 0 : session.graceMs)
            : Infinity;
    }

    private get turnDueMs(): number {
        const { phase, search, relays } = this.member;
        return phase === "active" && !search?.channel ? relays.dueMs(this.reliable) : Infinity;
    }

    private trustPath(): void {
        this.newPathMs = this.member.nowMs + NEW_PATH_MS + 2 * this.roundTripMs;
    }

    private setTime(nowMs: number): void {
        const { member } = this;
        const gapMs = excess(nowMs, member.nowMs);
        member.nowMs = Math.max(member.nowMs, nowMs);
        if (!this.isDriven) {
            this.isDriven = true;
            this.giveUpMs = nowMs + member.connectTimeoutMs;
            this.trustPath();
            this.startAfresh();
        } else if (gapMs > SUSPENDED_MS) {
            // Do not count a suspension as the server's silence. Count a part of it, though: in a hidden tab every gap
            // is this long, and the client would never time out.
            this.giveUpMs += gapMs - SUSPENDED_MS / 2;
            this.newPathMs += gapMs - SUSPENDED_MS / 2;
            member.relays.sinceMs += gapMs - SUSPENDED_MS / 2;
        }
        member.outbox.date(member.nowMs);
    }

    private startAfresh(waitMs = 0): void {
        this.session = undefined;
        this.attempt = Attempt.knock(this.member).holdUntil(this.member.nowMs + waitMs);
    }

    /** Starts a handshake for a room or a queue, with the whole time for joining ahead of it. */
    private headFor(name: string, searches: boolean, waitMs = 0): void {
        const { member } = this;
        member.identity.room = name;
        member.identity.searches = searches;
        this.step = Step.knock;
        this.giveUpMs = member.nowMs + waitMs + member.connectTimeoutMs;
        this.startAfresh(waitMs);
    }

    /** Restarts the connect time-out the first time that each step is reached, so that a slow path can still join. */
    private reach(step: number): void {
        if (!this.member.admission && step > this.step) {
            this.step = step;
            this.giveUpMs = this.member.nowMs + this.member.connectTimeoutMs;
        }
    }

    private runTimers(): void {
        const { member } = this;
        const { nowMs } = member;
        const isLeaving = member.phase === "leaving";
        if (isLeaving && this.giveUpMs === Infinity) {
            this.giveUpMs = nowMs + FAREWELL_MS + (member.result ? 4 : 2) * this.roundTripMs;
        }
        if (nowMs >= this.giveUpMs) {
            const failure = this.attempt?.isTooLarge ? "handshake_too_large" : "timed_out";
            member.close(isLeaving ? member.reason : failure, this.pathProblem);
            this.closeDueMs = Infinity;
            return;
        }
        if (nowMs >= this.silenceDueMs) {
            member.reconnecting = true;
            this.giveUpMs = nowMs + (member.reconnectTimeoutMs || (member.admission?.holdMs ?? 0) + DEAD_MS);
        }
        if (nowMs >= this.resumeDueMs) {
            this.attempt = Attempt.knock(member);
        }
        if (member.search?.channel && nowMs >= Math.max(member.search.dueMs, member.search.giveUpMs)) {
            member.search.channel = undefined;
            this.startAfresh();
        }
        if (nowMs >= this.turnDueMs && member.relays.turn(nowMs)) {
            this.attempt = Attempt.knock(member);
            this.newPathMs = nowMs;
        }
        if (nowMs >= this.newPathMs) {
            this.pathGeneration++;
            this.trustPath();
        }
    }

    private take(datagram: Uint8Array): boolean {
        if (datagram.length < REFUSAL_SIZE || datagram.length > limits.datagramMax) {
            return false;
        }
        const [version, type] = datagram;
        if (type === DatagramType.refusal) {
            return this.takeRefusal(datagram);
        }
        if (version !== PROTOCOL_VERSION) {
            return false;
        }
        if (type === DatagramType.data) {
            const { search } = this.member;
            return search?.channel ? this.takeAnswer(search, datagram) : this.takeData(datagram);
        }
        if (!this.attempt?.isAnsweredBy(datagram)) {
            return type === DatagramType.cookie && this.attempt?.takeProbeAnswer(datagram) === true;
        }
        if (type === DatagramType.cookie && datagram.length >= ANSWER_SIZE + COOKIE_SIZE) {
            this.takeCookie(datagram);
            return true;
        }
        return type === DatagramType.welcome && this.takeWelcome(this.attempt, datagram);
    }

    /**
     * A COOKIE or a REFUSAL is not authenticated, and anyone on the path can forge one. It therefore closes the client
     * only if there is no connection, or the connection has long been silent.
     */
    private closeUnlessAlive(reason: number): void {
        if (!this.session || this.member.nowMs - this.lastReceivedMs >= DEAD_MS) {
            const isToken = reasonOf(reason) === "bad_token";
            this.takeClose({ reason, detail: isToken ? "it was not signed with the server's secret" : "" });
        }
    }

    private takeRefusal(datagram: Uint8Array): boolean {
        const reason = readBigEndian(datagram, ANSWER_SIZE, 2);
        if (this.attempt?.isAnsweredBy(datagram)) {
            this.closeUnlessAlive(reason);
            return true;
        }
        if (reasonOf(reason) !== "unknown_connection" || !this.session?.sentRecently(datagram)) {
            return false;
        }
        if (this.resumeDueMs < Infinity) {
            this.attempt = Attempt.knock(this.member);
        }
        return true;
    }

    private takeCookie(datagram: Uint8Array): void {
        const hello = Attempt.hello(this.member, datagram);
        if (!hello) {
            this.closeUnlessAlive(reasonNumber("wrong_relay_key"));
            return;
        }
        this.attempt = hello;
        this.reach(Step.hello);
        this.member.relays.noteAnswer(this.member.nowMs);
        if (this.session) {
            // The cookie shows that the path works again, so retry the old connection too.
            this.session.link.revive(this.member.nowMs);
            this.member.latest.mayPass = true;
        }
    }

    private takeWelcome(attempt: Attempt, datagram: Uint8Array): boolean {
        const { member } = this;
        const answer = attempt.handshake?.finish(datagram);
        if (!answer) {
            return false;
        }
        this.attempt = undefined;
        this.guard(() => {
            const { connection, refusal } = decode(WelcomeSchema, answer.payload);
            if (refusal) {
                this.takeClose(refusal);
                return;
            }
            const channel = new Channel(routeOf(member.identity.room), connection, answer.keys);
            const graceMs = 2 * Math.min(member.nowMs - attempt.startedMs, DEAD_MS);
            if (member.identity.searches) {
                member.search?.ask(member.nowMs, channel, graceMs);
            } else {
                this.session = new Session(member, channel, this.instance, this.reliable, graceMs);
                member.latest.mayPass = member.admission !== undefined;
                member.relays.noteSession(member.nowMs, graceMs / 2);
            }
            this.reach(Step.claim);
        });
        return true;
    }

    /** The matchmaker answers with a Close. */
    private takeAnswer(search: Search, datagram: Uint8Array): boolean {
        this.member.relays.sinceMs = this.member.nowMs;
        const packet = search.channel?.decrypt(this.member.nowMs, datagram);
        const close = typeof packet === "object" ? packet.close : undefined;
        if (!close) {
            return false;
        }
        search.channel = undefined;
        this.guard(() => {
            const room = reasonOf(close.reason) === "answered" ? search.takeAnswer(close.answer) : undefined;
            if (room) {
                this.headFor(room, false);
            } else {
                this.member.closeAsTold(close);
            }
        });
        return true;
    }

    private takeData(datagram: Uint8Array): boolean {
        const { member, session } = this;
        const packet = session?.channel.decrypt(member.nowMs, datagram);
        if (!session || typeof packet !== "object") {
            return false;
        }
        session.confirmed = true;
        if (packet.close && this.tryAgain(packet.close)) {
            return true;
        }
        this.attempt = undefined;
        this.lastReceivedMs = member.nowMs;
        if (packet.close) {
            this.takeClose(packet.close);
            return true;
        }
        this.pathGeneration += Number(member.relays.notePacket(member.nowMs));
        this.guard(() => {
            session.accept(packet);
        });
        if (member.phase === "closed") {
            this.closeDueMs = member.nowMs; // the client decided to close, so it sends the server one Close
        } else if (member.phase === "active" && member.admission) {
            member.latest.mayPass ||= member.reconnecting;
            member.reconnecting = false;
            this.giveUpMs = Infinity;
        }
        return true;
    }

    /**
     * Returns whether the client goes on, with a new handshake. A member waits out a relay whose store is down, since
     * its match may be running elsewhere.
     */
    private tryAgain(close: Close): boolean {
        const { member } = this;
        const { nowMs, relays } = member;
        const reason = reasonOf(close.reason);
        const relay = reason === "moved" ? readRelay(close.relay) : undefined;
        if (!relay && !(reason === "cluster_unavailable" && member.admission)) {
            return false;
        }
        if (member.phase !== "active") {
            member.close(member.reason);
            this.closeDueMs = Infinity;
            return true;
        }
        relays.epoch = close.epoch || relays.epoch;
        this.startAfresh(relay ? relays.pauseMs : SILENCE_MS);
        this.pathGeneration += relay && relays.follow(nowMs, relay) ? 1 : 0;
        return true;
    }

    private takeClose(close: Farewell): void {
        const { member } = this;
        const reason = reasonOf(close.reason);
        if (member.phase === "active" && member.identity.fallBack(reason)) {
            this.headFor(member.identity.room, false);
        } else if (member.search?.retries(member, reason)) {
            member.forgetRoom();
            this.headFor(member.search.queue, true, member.search.backoffMs(reason));
        } else {
            member.closeAsTold(close);
            this.closeDueMs = Infinity;
        }
    }

    /** Runs a step that reads what the server sent, and closes if that broke a rule. */
    private guard(step: () => void): void {
        const problem = problemIn(step);
        if (problem !== undefined && this.member.phase !== "closed") {
            this.member.close("protocol_error", `from the server: ${problem}`);
            this.closeDueMs = this.member.nowMs;
        }
    }
}
