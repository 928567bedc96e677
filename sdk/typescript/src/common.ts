/** What every host gets. */
export { LockstepError, reasonText, RelayError, statusText } from "./base/errors.js";
export type { ErrorCode, Reason, Status } from "./base/errors.js";
export { SEAT_REFEREE, SEAT_SERVER, SPEED_NORMAL } from "./base/constants.js";
export { limits, VERSION } from "./base/limits.js";
export { Client } from "./client/client.js";
export type { Lobby, LobbyPage } from "./client/lobby.js";
export type {
    Audience,
    ClientEvent,
    ClientOptions,
    Closed,
    Fate,
    Message,
    PathKind,
    Relay,
    Role,
    SearchKind,
    Seat,
    Snapshot,
    Stats,
    TicketStorage,
} from "./client/types.js";
export { Clock } from "./clock/clock.js";
export type { ClockOptions } from "./clock/clock.js";
export type {
    Desync,
    End,
    EndCause,
    Frame,
    FrameEvent,
    FrameEventType,
    Input,
    Match,
    Outcome,
    Player,
    Report,
} from "./log/match.js";
export { LocalMatch } from "./offline/local.js";
export type { LocalOptions } from "./offline/local.js";
export { Replay } from "./offline/replay.js";
export type { ReplayInfo } from "./offline/replay.js";
export type { RecordedHash } from "./offline/replay-scan.js";
export { Smoother } from "./predict/drawing.js";
export { Predictor } from "./predict/predictor.js";
export type { EffectId, PredictorOptions, PredictorRequest, PredictorStats } from "./predict/types.js";
export type { ListOptions } from "./socket/entry.js";
export type { Impairment } from "./socket/impairment.js";
export type { Nearest, NearestOptions } from "./socket/regions.js";
export { Socket } from "./socket/socket.js";
export { monotonicMs } from "./socket/timing.js";
export type { Path, PathEvents, SocketOptions, Timing, Transport } from "./socket/transport.js";
export { webSocket } from "./socket/websocket.js";
export type { WebSocketClass, WebSocketLike } from "./socket/websocket.js";
