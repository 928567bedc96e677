import { equal } from "../base/bytes.js";
import { ECHO_SIZE, SEAT_REFEREE } from "../base/constants.js";
import { checkBytes, checkTime, checkUint64, checkWhole, LockstepError } from "../base/errors.js";
import type { Reason, Status } from "../base/errors.js";
import { limits, UINT32_MAX } from "../base/limits.js";
import { isText } from "../base/text.js";
import { RequestType } from "../generated/lockstep_pb.js";
import type { Frame, Input, Match } from "../log/match.js";
import { ticketText } from "../wire/credential.js";
import { knock } from "../wire/datagram.js";
import type { Peer } from "./peer.js";
import { Driver } from "./driver.js";
import type { Lobby, LobbyPage } from "./lobby.js";
import { Member } from "./member.js";
import type { OwnStatus } from "./member.js";
import { takeDueFrame } from "./pacing.js";
import { statsOf } from "./stats.js";
import { EventState } from "./events.js";
import { audiences } from "./types.js";
import type { Audience, ClientEvent, ClientOptions, PathKind, Relay, Role, Seat, Stats } from "./types.js";

/**
 * One member of one match: joins, sends inputs, receives frames, and reconnects by itself. It does no I/O and
 * reads no clock: connect() drives it over a network, and the methods at the end over anything else.
 *
 * A wrong argument throws a LockstepError. What depends on the moment is a Status.
 */
export class Client {
    /** Called when the game has given the client something to send. A Socket sets it. */
    onWork: (() => void) | undefined;
    /** @internal Drives the client at the present time. A Socket sets it. */
    pumpSocket: (() => void) | undefined;
    /** @internal */
    readonly member: Member;
    /** @internal */
    peer: Peer;
    private readonly driver: Driver;
    private readonly eventState: EventState;
    private isPacing = false; // inputDue() gave a frame, so the game calls it again in the same render

    constructor(options: ClientOptions) {
        this.member = new Member(options, () => this.onWork?.());
        this.peer = this.driver = new Driver(this.member);
        this.eventState = new EventState(this.member, () => this.driver.takeMessage());
    }

    // ---- Events and frames ----

    /** The next event, if there is one. */
    poll(): ClientEvent | undefined {
        this.peer.serve();
        return this.eventState.next();
    }

    /** Polls until there is no event. */
    *events(): Generator<ClientEvent, void> {
        for (let event; (event = this.poll());) {
            yield event;
        }
    }

    /**
     * The next frame, without a gap from frame 0 or from a snapshot. None is given before "started" was polled,
     * and those that have arrived can still be taken after a close.
     */
    nextFrame(): Frame | undefined {
        this.peer.serve();
        return this.framesReady > 0 ? this.member.log.next(this.driver.session?.snapshots.ask?.frame) : undefined;
    }

    /** Takes the frames that are ready, or at most that many. */
    *frames(most = Infinity): Generator<Frame, void> {
        for (let count = 0, frame; count < most && (frame = this.nextFrame()); count++) {
            yield frame;
        }
    }

    get framesReady(): number {
        return this.eventState.started && !this.member.offered ? this.member.log.framesReady : 0;
    }

    // ---- The lobby. These may be called before joining, and show in every member's roster. ----

    /** The match starts when every seat is taken and ready, or as the room's min_players allows. */
    setReady(ready = true): void {
        this.setStatus({ ready });
    }

    /** Sets the loading progress that other members see, 0 to 100. */
    setProgress(percent: number): void {
        this.setStatus({ progress: Math.min(checkWhole("percent", Math.floor(percent), 0, UINT32_MAX), 100) });
    }

    /** Fixed when the match starts, or when the player joins a running one. */
    setChoice(choice: Uint8Array): void {
        checkBytes("a choice", choice, limits.choiceMax);
        if (!equal(choice, this.member.status.choice)) {
            this.setStatus({ choice: new Uint8Array(choice) });
        }
    }

    /** Becomes fixed at the same moment as the choice. A team in the player's token overrides this one. */
    setTeam(team: number): void {
        this.setStatus({ team: checkWhole("team", team, 0, UINT32_MAX), hasTeam: true });
    }

    // ---- For the host of a queue's lobby, until the start. Each is answered by "lobby", "started" or "denied", and is
    // lost if the client has to make a new handshake first. ----

    /** Makes every player not ready. */
    setMetadata(metadata: string): Status {
        if (!isText(metadata, limits.lobbyMetadataMax)) {
            const code = isText(metadata, Infinity) ? "size" : "argument";
            throw new LockstepError(code, `metadata must be text of up to ${limits.lobbyMetadataMax} bytes`);
        }
        return this.request(RequestType.REQUEST_METADATA, 0, metadata);
    }

    /** A locked game is not listed and takes nobody new, even by its code. */
    setLocked(isLocked = true): Status {
        return this.request(RequestType.REQUEST_LOCK, Number(isLocked));
    }

    /** Lets strangers find the private game, by quick match and in the list. */
    openLobby(): Status {
        return this.request(RequestType.REQUEST_OPEN, 0);
    }

    /** Starts with the seats that are taken, if the other players are ready. */
    start(): Status {
        return this.request(RequestType.REQUEST_START, 0);
    }

    // ---- Playing ----

    /**
     * Queues one input. After "ok" it appears in exactly one frame, in order, under `lastSequence`, or else gets
     * an "input_fate". Its `clientFrame` is by default the number of the next frame to be taken.
     */
    send(data: Uint8Array, clientFrame?: number): Status {
        const label = checkWhole("clientFrame", clientFrame ?? this.member.log.taken.frames, 0, UINT32_MAX);
        return this.queueInput(label, 0, data);
    }

    /**
     * Like send(), for an input that is aimed at a frame, which is also its `clientFrame`. The server holds it until
     * that frame, for half a second of play at most, and later inputs wait behind it. If it arrives too late, it goes
     * into the open frame like any other.
     */
    sendAt(frame: number, data: Uint8Array): Status {
        return this.queueInput(checkWhole("frame", frame, 0, UINT32_MAX), this.peer.aim(frame), data);
    }

    /**
     * For one input a tick: the frame whose input is to be sampled now, and sent with sendAt(). Call it until it gives
     * undefined in every render; 0 is a frame. It skips frames that can no longer be reached, and gives none in a pause
     * or an outage.
     *
     * It pumps the client's Socket before the first frame and after the last. A client without a Socket must be driven
     * just before.
     */
    inputDue(): number | undefined {
        const wasPacing = this.isPacing;
        if (!wasPacing) {
            this.pumpSocket?.(); // the lead needs the present time
        }
        const frame = this.takeDueFrame(0);
        this.isPacing = frame !== undefined;
        if (wasPacing && !this.isPacing) {
            this.pumpSocket?.(); // the inputs must not wait for the drawing
        }
        return frame;
    }

    /** The player's inputs that are in no frame yet, oldest first. Do not change their bytes. */
    get waitingInputs(): Input[] {
        return this.member.outbox.list(this.ownSeat ?? 0);
    }

    /** The sequence of the last input that send() or sendAt() accepted. */
    get lastSequence(): number {
        return this.member.outbox.settled + this.member.outbox.count;
    }

    /**
     * For a joystick: sets a value that replaces any earlier one not yet sent. The value becomes an ordinary input at
     * most once a tick, only in a running match, and only while few inputs are waiting. The last value set is always
     * sent in the end.
     */
    setLatest(data: Uint8Array): Status {
        const status = this.checkInput(data);
        if (status === "ok") {
            this.member.latest.value = new Uint8Array(data);
        }
        return this.worked(status);
    }

    /**
     * Sends a side message, such as chat. It is not in the frames or the replay, and the sender gets no copy. `target`
     * is a team or a seat. Messages in transit are lost when the sender or the recipient reconnects with a new
     * handshake.
     */
    sendMessage(audience: Audience, target: number, data: Uint8Array): Status {
        checkBytes("a message", data, limits.messageMax);
        checkWhole("target", target, 0, UINT32_MAX);
        if (!audiences.includes(audience)) {
            throw new LockstepError("argument", `audience must be one of ${audiences.join(", ")}`);
        }
        return this.ifPermitted(() => {
            if (audience === "seat" && target !== SEAT_REFEREE) {
                checkWhole("target", target, 0, this.seatCount - 1);
            }
            return this.peer.sendMessage(audience, target, data);
        });
    }

    /**
     * This request and the next three are answered by an event in a frame, or by "denied". A request is lost if the
     * client has to make a new handshake first.
     */
    pause(): Status {
        return this.request(RequestType.REQUEST_PAUSE, 0);
    }

    resume(): Status {
        return this.request(RequestType.REQUEST_RESUME, 0);
    }

    setSpeed(thousandths: number): Status {
        checkWhole("thousandths", thousandths, limits.speedMin, limits.speedMax);
        return this.request(RequestType.REQUEST_SPEED, thousandths);
    }

    /** For the referee, and the host of a lobby. */
    kick(seat: number): Status {
        return this.request(RequestType.REQUEST_KICK, checkWhole("seat", seat, 0, UINT32_MAX));
    }

    /** Reports the hash of the state after a frame that had `hashDue`. A spectator's call succeeds and is ignored. */
    reportHash(frame: number, hash: bigint): Status {
        const { log, sendPermission } = this.member;
        checkUint64("hash", hash);
        if (!log.isHashDue(checkWhole("frame", frame, 0, UINT32_MAX)) || frame >= log.taken.frames) {
            return "not_due";
        }
        return sendPermission === "ok" ? this.worked(this.peer.reportHash(frame, hash)) : "ok";
    }

    /** Reports the game's result, as bytes that are identical for all honest players. Only the first call counts. */
    reportResult(data: Uint8Array): Status {
        checkBytes("a result", data, limits.resultMax);
        return this.ifPermitted(() => {
            if (!this.member.log.match) {
                return "not_due";
            }
            this.member.result ??= new Uint8Array(data);
            return "ok";
        });
    }

    /** Gives up the seat; "closed" follows after a round trip. Inputs not yet sealed are not applied. */
    leave(): void {
        this.depart("left");
    }

    /** The same, but the seat is held for a later client with the ticket or a token. */
    detach(): void {
        this.depart("detached");
    }

    // ---- Snapshots. No frames are given between a "snapshot" event and its answer. ----

    /** Uploads the state after a frame that had `snapshotDue`. If that frame's hash is due too, report it first. */
    giveSnapshot(frame: number, data: Uint8Array): Status {
        checkBytes("a snapshot", data);
        return this.worked(this.driver.session?.snapshots.give(frame, data) ?? "not_due");
    }

    /**
     * Answers with the hash of the state loaded. Keep that state only after "ok": the next frame is then the one
     * after the snapshot's. After "snapshot_hash" another snapshot follows, or frames from where the client was.
     */
    acceptSnapshot(hash: bigint): Status {
        const { phase, offered } = this.member;
        checkUint64("hash", hash);
        const isRight = hash === offered?.snapshot.hash;
        this.driver.answerOffer(isRight && phase === "active");
        if (phase !== "active" || !offered) {
            return phase === "active" ? "not_due" : "closed";
        }
        return this.worked(isRight ? "ok" : "snapshot_hash");
    }

    /** Answers that the bytes could not be loaded at all. */
    rejectSnapshot(): void {
        this.driver.answerOffer(false);
        this.onWork?.();
    }

    // ---- Looking ----

    /** This client's seat; undefined without one, or before joining. */
    get ownSeat(): number | undefined {
        return this.member.admission?.seat;
    }

    /** Who holds each seat now: a new array after each change. For display, and never for the simulation. */
    get roster(): readonly (Seat | undefined)[] {
        return this.member.roster;
    }

    /** 0 before joining. */
    get seatCount(): number {
        return this.member.roster.length;
    }

    /** The role that the server granted; before joining, the one that the options ask for. */
    get role(): Role {
        return this.member.identity.role;
    }

    /** The room's metadata, from joining on. */
    get metadata(): string {
        return (this.member.lobby ?? this.member.admission)?.metadata ?? "";
    }

    /** In a queue's room, from the event "lobby" on. It is kept up to date until the start. */
    get lobby(): Lobby | undefined {
        return this.member.lobby;
    }

    /** The answer to the search "list". */
    get lobbyPage(): LobbyPage | undefined {
        return this.member.search?.page;
    }

    /** The identity that the client searches with, known by joining at the latest. Keep it as you would a password. */
    get guest(): string | undefined {
        const guest = this.member.search?.guest;
        return guest === "" ? undefined : guest;
    }

    /** Undefined until "started" was polled. */
    get match(): Match | undefined {
        return this.eventState.started ? this.member.log.match : undefined;
    }

    /** Whether "closed", the last event, was polled. */
    get closed(): boolean {
        return this.eventState.closed;
    }

    /**
     * From joining on: a ticket, with which a later client can rejoin as this member. Keep it as you would a password.
     */
    get ticket(): string | undefined {
        const { admission, identity } = this.member;
        return admission && this.peer === this.driver ? ticketText(identity.credential) : undefined;
    }

    get stats(): Stats {
        return statsOf(this.member, this.peer);
    }

    // ---- Driving it by hand: give it every datagram that arrives, then call transmit() until it gives none.
    // Do so again after `onWork`, and by the deadline. Times are milliseconds on a clock that never goes back. ----

    /** Returns whether the datagram was the server's answer to this client, and so proves that the path works. */
    receive(nowMs: number, datagram: Uint8Array): boolean {
        const { traffic } = this.member;
        checkBytes("a datagram", datagram);
        const isAnswer = this.peer === this.driver && this.driver.receive(checkTime("nowMs", nowMs), datagram);
        traffic[isAnswer ? "datagramsReceived" : "datagramsRejected"]++;
        traffic.bytesReceived += isAnswer ? datagram.length : 0;
        return isAnswer;
    }

    /** Runs the timers, and gives the next datagram to send. */
    transmit(nowMs: number): Uint8Array | undefined {
        const datagram = this.peer.transmit(checkTime("nowMs", nowMs));
        this.member.traffic.datagramsSent += datagram ? 1 : 0;
        this.member.traffic.bytesSent += datagram?.length ?? 0;
        return datagram;
    }

    /** When transmit() next has work: perhaps in the past, and Infinity once the connection is over. */
    get deadlineMs(): number {
        return this.peer.deadlineMs;
    }

    /** Starts at 0, and rises each time the server has long acknowledged nothing. Open a new one then. */
    get pathGeneration(): number {
        return this.driver.pathGeneration;
    }

    /**
     * The relay of a cluster that the transport should send to, or undefined for the address that the game gave. It
     * changes only when `pathGeneration` rises. The built-in transports follow it by themselves.
     */
    get relay(): Relay | undefined {
        return this.member.relays.current;
    }

    /**
     * Tells the client that datagrams now take a new path. On a reliable one, such as a WebSocket, it sends no
     * redundant copies.
     */
    setPath(nowMs: number, kind: PathKind): void {
        this.driver.changePath(checkTime("nowMs", nowMs), kind === "reliable");
    }

    /** Records why a path failed, for the detail of a later "timed_out". */
    pathFailed(problem: string): void {
        this.driver.pathProblem = problem;
    }

    /** @internal When an answer last showed that the path works both ways. */
    get provedMs(): number {
        return this.driver.provedMs;
    }

    /** @internal A datagram that the server answers on any path that works, and that changes nothing. */
    makeKnock(): Uint8Array {
        return knock(this.member.identity.room, this.member.entropy.bytes(ECHO_SIZE));
    }

    /** @internal Whether the client is a player whose match is sealing frames, as far as it knows. */
    get isTicking(): boolean {
        const { phase, log } = this.member;
        const isPlaying = phase === "active" && this.ownSeat !== undefined && this.eventState.started;
        return isPlaying && !log.arrived.pauseAndSpeed.paused;
    }

    /** @internal inputDue() for a game that runs up to `window` frames ahead, or with 0 for any other. */
    takeDueFrame(window: number): number | undefined {
        return takeDueFrame(this.member, this.peer, this.isTicking, window);
    }

    private queueInput(clientFrame: number, earliestFrame: number, data: Uint8Array): Status {
        const status = this.checkInput(data);
        if (status !== "ok" || this.member.isQueueFull) {
            return status === "ok" ? "try_later" : status;
        }
        this.member.outbox.add(clientFrame, earliestFrame, data);
        return this.worked("ok");
    }

    private worked(status: Status): Status {
        this.onWork?.();
        return status;
    }

    private ifPermitted(send: () => Status): Status {
        const { sendPermission } = this.member;
        return sendPermission === "ok" ? this.worked(send()) : sendPermission;
    }

    private request(type: RequestType, value: number, text = ""): Status {
        return this.ifPermitted(() => this.peer.request(type, value, text));
    }

    private setStatus(change: Partial<OwnStatus>): void {
        const { status } = this.member;
        if (Object.entries(change).some(([key, value]) => status[key as keyof OwnStatus] !== value)) {
            this.member.status = { ...status, ...change };
            this.onWork?.();
        }
    }

    private checkInput(data: Uint8Array): Status {
        const { admission, sendPermission } = this.member;
        checkBytes("an input", data, admission?.maxInputSize ?? limits.inputMax, "input_size");
        return this.role === "player" ? sendPermission : "spectator";
    }

    private depart(reason: Reason): void {
        this.member.hasDeparted = true;
        if (this.member.phase === "active") {
            this.peer.depart(reason);
            this.onWork?.();
        }
    }
}
