// The admin API, and those of its fields that the page reads. openapi.yaml describes them.

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {number} started_unix_s
 * @property {number} uptime_s
 * @property {boolean} healthy
 * @property {boolean} ready
 * @property {boolean} draining
 * @property {boolean} last_reload_failed
 * @property {number} rooms
 * @property {number} lobbies
 * @property {number} members
 * @property {number} spectators
 * @property {number} players_waiting
 * @property {Record<"inputs" | "sent_bytes" | "desyncs" | "stalls" | "unrecorded" | "kernel_drops", number>} totals
 * @property {{name: string, queue: string | null}[]} rules
 * @property {Cluster} [cluster]
 */

/**
 * @typedef {object} Cluster
 * @property {string} relay
 * @property {"ok" | "down" | "full"} redis
 * @property {string | null} problem
 * @property {{address: string, workers: number, members: number, open: boolean}[]} relays
 */

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {"player" | "spectator" | "referee"} role
 * @property {number | null} seat
 * @property {string} platform
 * @property {boolean} joined
 * @property {boolean} connected
 * @property {boolean} ready
 * @property {string | null} address
 * @property {string | null} transport
 * @property {number} round_trip_us
 * @property {number} loss_up
 * @property {number} loss_down
 * @property {number} frames_behind
 * @property {"unchecked" | "in_step" | "suspected" | "diverged"} standing
 * @property {number | null} differed_frame
 * @property {number | null} checked_frame
 * @property {"offline" | "lagging" | "poor link"} [link] added by judgeLinks()
 */

/**
 * @typedef {object} Room
 * @property {string} room
 * @property {string | null} [relay] only in a cluster
 * @property {"empty" | "lobby" | "running" | "ended"} phase
 * @property {string | null} match
 * @property {number} tick_rate
 * @property {number} seats
 * @property {string} game_version
 * @property {string} metadata
 * @property {string | null} queue
 * @property {string} attributes
 * @property {string | null} code
 * @property {string | null} host
 * @property {number | null} host_seat
 * @property {boolean} is_private
 * @property {boolean} is_locked
 * @property {number} players
 * @property {number} spectators
 * @property {number} frames
 * @property {number} played_ms
 * @property {number} speed
 * @property {boolean} paused
 * @property {boolean} recorded
 * @property {string | null} replay
 * @property {number} out_of_step
 * @property {Member | null} first_out_of_step
 * @property {number[][]} sides
 * @property {Member[]} struggling
 */

/** @typedef {Room & {members: Member[]}} RoomDetail */

/** @typedef {{data: string, text?: string}} Result */

/**
 * @typedef {object} Verdict
 * @property {string} status
 * @property {Result | null} result
 * @property {string | null} failure
 * @property {string | null} detail
 * @property {{name: string, frame: number | null, false_result: boolean}[]} diverged
 */

/**
 * @typedef {object} Replay
 * @property {string} name
 * @property {string | null} room
 * @property {number | null} started_unix_ms
 * @property {number} bytes
 * @property {string} state
 * @property {string[]} players
 * @property {number | null} frames
 * @property {{cause: string, outcome: string, result: Result | null} | null} end
 * @property {Verdict | null} verdict
 */

const SECRET_KEY = "lockstepd.secret";
const TIMEOUT_MS = 15000;
const STATUS_TIMEOUT_MS = 2000; // short, so that a frozen relay soon stops showing as serving

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string[]} codes */
export function hasCode(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

/** @param {unknown} error */
export function sentenceOf(error) {
  return error instanceof Error ? error.message : String(error);
}

export function hasSecret() {
  return sessionStorage.getItem(SECRET_KEY) !== null;
}

/** @param {string | null} secret */
export function keepSecret(secret) {
  if (secret === null) sessionStorage.removeItem(SECRET_KEY);
  else sessionStorage.setItem(SECRET_KEY, secret);
}

/** fetch() takes one character for each byte of a header, so the secret is encoded as UTF-8. */
function authorization() {
  const bytes = new TextEncoder().encode(sessionStorage.getItem(SECRET_KEY) ?? "");
  return `Bearer ${String.fromCharCode(...bytes)}`;
}

/** Paths are relative, so the page works under a proxy's prefix too. @param {string} path @param {RequestInit} options */
async function request(path, options) {
  const headers = { Authorization: authorization(), "Content-Type": "application/json" };
  const response = await fetch(`v1/${path}`, { headers, cache: "no-store", ...options }).catch(() => {
    throw new ApiError("unreachable", "The relay does not answer.");
  });
  if (response.ok) return response;
  /** @type {{code?: string, message?: string, mistakes?: string[]}} */
  const failure = await response.json().catch(() => ({}));
  const lines = [failure.message ?? `The answer was HTTP ${response.status}.`, ...(failure.mistakes ?? [])];
  throw new ApiError(failure.code ?? "unreachable", lines.join("\n"));
}

/** @template T @param {string} path @param {Record<string, string | null>} query @returns {Promise<T>} */
export async function get(path, query = {}, timeoutMs = TIMEOUT_MS) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value ? [`${key}=${encodeURIComponent(value)}`] : [],
  );
  const response = await request(`${path}?${pairs.join("&")}`, { signal: AbortSignal.timeout(timeoutMs) });
  return response.json();
}

/** @returns {Promise<Status>} */
export function getStatus() {
  return get("status", {}, STATUS_TIMEOUT_MS);
}

/** @template T @param {string} path @param {object} body @returns {Promise<T>} */
export async function post(path, body = {}) {
  const options = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
  return (await request(path, options)).json();
}

// The room goes into the query, since a browser would take the names . and .. out of a path.

/** @param {string} room @returns {Promise<RoomDetail>} */
export function getRoom(room) {
  return get("rooms/-", { room });
}

/**
 * Names the match on the screen, so that the command fails if a newer match has taken the room.
 * @param {Room} room @param {string} verb
 */
export function command(room, verb, body = {}) {
  return post(`rooms/-/${verb}?room=${encodeURIComponent(room.room)}`, { match: room.match, ...body });
}

/** @param {string} name */
export async function getReplayFile(name) {
  return (await request(`replays/${encodeURIComponent(name)}/download`, {})).blob();
}
