// One room: its controls, and each member with plots of the last minute.
import { getRoom, hasCode, sentenceOf } from "./api.js";
import { element, find, named, namedList, patch, table, tag } from "./dom.js";
import { clock, percent, whole } from "./format.js";
import { plot, Series } from "./plot.js";
import { knownCluster } from "./relays.js";
import {
  badge,
  hashTrouble,
  HEAVY_LOSS,
  judgeLinks,
  keyOf,
  lagFrames,
  linkTrouble,
  lossOf,
  phaseBadge,
  SLOW_ROUND_TRIP_MS,
} from "./trouble.js";

/** @import {Member, Room, RoomDetail} from "./api.js" */

const SPECTATORS_SHOWN_MAX = 30;

/**
 * @type {{title: string, read: (member: Member) => number, limit: (room: Room) => number,
 *         text: (member: Member) => string}[]}
 */
const MEASURES = [
  {
    title: "Round trip",
    read: (member) => member.round_trip_us / 1000,
    limit: () => SLOW_ROUND_TRIP_MS,
    text: (member) => `${whole(member.round_trip_us / 1000)} ms`,
  },
  {
    title: "Loss",
    read: lossOf,
    limit: () => HEAVY_LOSS,
    text: (member) => `${percent(member.loss_up)} up · ${percent(member.loss_down)} down`,
  },
  {
    title: "Frames behind",
    read: (member) => member.frames_behind,
    limit: lagFrames,
    text: (member) => whole(member.frames_behind),
  },
];

/** @type {RoomDetail | null} */
let shown = null;
/** The room's name, also while it holds no match. @type {string | null} */
let shownName = null;
let absence = "";
let hasSuccessor = false;
let mayChangeMatch = false;
/** One series for each measure, by member. @type {Map<string, Series[]>} */
let histories = new Map();

export function shownRoom() {
  return shown;
}

/** Lets the panel move on to the match that its room holds now. */
export function showLatestMatch() {
  mayChangeMatch = true;
}

/** @param {string | null} name */
export async function fetchRoom(name) {
  let room = null;
  let sentence = "Rooms appear here as players join them.";
  try {
    room = name === null ? null : await getRoom(name);
  } catch (error) {
    if (!hasCode(error, "no_match", "unknown_room", "bad_parameter")) throw error;
    sentence = sentenceOf(error);
  }
  // The panel stays on its match, so that a button never passes to another match under the pointer.
  const isGone = name === shownName && shown?.match && room?.match !== shown.match && !mayChangeMatch;
  hasSuccessor = Boolean(isGone && room?.match);
  keep(isGone && shown ? { ...shown, phase: "ended" } : room, sentence);
  shownName = name;
  mayChangeMatch = false;
}

/** @param {RoomDetail | null} room @param {string} sentence */
function keep(room, sentence) {
  const old = room?.match === shown?.match ? histories : undefined;
  if (room) judgeLinks(room.members, room, old && shown?.members);
  histories = new Map();
  for (const member of room?.members ?? []) {
    const history = old?.get(keyOf(member)) ?? MEASURES.map(() => new Series());
    MEASURES.forEach(({ read }, index) => history[index]?.add(read(member)));
    histories.set(keyOf(member), history);
  }
  shown = room;
  absence = sentence;
}

/** @param {Member} member @param {Room} room */
function standing(member, room) {
  const trouble = hashTrouble(member);
  const side = room.sides.findIndex((seats) => seats.includes(member.seat ?? -1)) + 1;
  if (trouble) {
    const label = member.standing === "diverged" ? trouble.label : side > 0 ? `side ${side}` : "undecided";
    return [badge(trouble.tone, label), tag("div.hint", trouble.detail)];
  }
  if (!member.joined) return [badge("plain", "expected")];
  if (member.role !== "player") return [badge("plain", member.role)];
  if (room.phase === "lobby") return [member.ready ? badge("good", "ready") : badge("plain", "loading")];
  if (member.standing === "unchecked") return [badge("plain", "not checked")];
  return [badge("good", "in step"), tag("div.hint", `at frame ${whole(member.checked_frame ?? 0)}`)];
}

/** @param {RoomDetail} room */
function tieNote(room) {
  if (!room.members.some((member) => member.standing === "suspected")) return null;
  const sides = room.sides.map((seats, index) => {
    const players = room.members.filter(({ seat }) => seats.includes(seat ?? -1));
    return tag("div", `Side ${index + 1}: `, ...namedList(players.map(({ name }) => name)));
  });
  const sentence = "The hashes differ and no side has a majority, so the relay cannot tell who is right.";
  return tag("div.note.warn", sentence, ...sides);
}

/** @param {Member} member @param {Room} room @param {number[]} tops of each measure's plots */
function row(member, room, tops) {
  const plots = MEASURES.map(({ title, limit, text }, index) => {
    const series = histories.get(keyOf(member))?.[index];
    if (!series || !member.joined) return tag("td");
    const tone = series.latest >= limit(room) ? "warn" : "";
    return element(
      `td.measure.${tone}`,
      { "data-title": title },
      text(member),
      plot(series, tops[index] ?? 0, `${title} over the last minute`),
    );
  });
  const isHost = member.seat !== null && member.seat === room.host_seat;
  const where = [member.platform, member.transport === "websocket" && "WebSocket", member.address];
  const canKick = member.joined && room.phase !== "ended";
  const kick = {
    "data-action": "kick",
    "data-name": member.name,
    "data-role": member.role,
    "data-seat": member.seat !== null && String(member.seat),
  };
  const link = linkTrouble(member, room);
  return tag(
    `tr.${(hashTrouble(member) ?? link)?.tone ?? ""}`,
    tag("td.seat", member.seat !== null && String(member.seat)),
    tag(
      "td.who",
      tag("strong", named(member.name)),
      isHost && tag("div", badge("plain", "host")),
      tag("div.hint", named(where.filter(Boolean).join(" · "))),
    ),
    tag(
      "td.state",
      ...standing(member, room),
      link && tag("div", badge(link.tone, link.label), tag("div.hint", link.detail)),
    ),
    ...plots,
    tag("td.action", canKick && element("button.quiet", kick, "Kick")),
  );
}

/** @param {RoomDetail} room */
function memberTable(room) {
  const spectators = room.members.filter((member) => member.role === "spectator");
  const hidden = new Set(spectators.slice(SPECTATORS_SHOWN_MAX));
  const members = room.members.filter((member) => !hidden.has(member));
  // A column's plots share one scale so that rows compare. It has a minimum, so that noise stays small.
  const tops = MEASURES.map(({ limit }, index) =>
    Math.max(limit(room), ...members.map((member) => histories.get(keyOf(member))?.[index]?.peak ?? 0)),
  );
  const headings = ["Seat", "Member", "State", ...MEASURES.map(({ title }) => title), ""];
  return [
    members.length > 0 &&
      table(
        headings,
        members.map((member) => row(member, room, tops)),
      ),
    members.length === 0 && tag("p.empty", "Nobody is here."),
    hidden.size > 0 && tag("p.empty", `${whole(hidden.size)} more spectators.`),
  ];
}

/** Each button keeps its place in every phase, so that a repeated click cannot land on another. @param {Room} room */
function controls(room) {
  /** @param {boolean} applies @param {string} action @param {string} label */
  const button = (applies, action, label, style = "") =>
    element(
      `button.${applies ? style : ""}`,
      { "data-action": applies && action, disabled: !applies },
      label,
    );
  const isRunning = room.phase === "running";
  return tag(
    "div.buttons",
    button(room.phase === "lobby", "start", "Start", "primary"),
    button(isRunning && !room.paused, "pause", "Pause"),
    button(isRunning && room.paused, "resume", "Resume", "primary"),
    button(isRunning, "speed", `Speed ${room.speed}×`),
    button(isRunning, "input", "Send input"),
    button(room.phase !== "ended", "token", "Token"),
    room.relay !== undefined && button(isRunning || room.phase === "lobby", "move", "Move"),
    button(isRunning || room.phase === "lobby", "end", "End", "danger"),
  );
}

/** @param {string} search @param {string} label */
function replaysLink(search, label) {
  return element("a.link", { href: `#replays/${encodeURIComponent(search)}` }, label);
}

/** @param {Room} room */
function endNote(room) {
  if (room.phase === "empty")
    return tag("div.note.plain", replaysLink(room.room, "Find this room’s replays"));
  if (room.phase !== "ended") return null;
  const replay =
    room.relay && room.relay !== knownCluster()?.relay
      ? tag("span", "Its replay is on ", named(room.relay), ".")
      : replaysLink(room.match ?? "", "Show its replay");
  return tag(
    "div.note.plain.spread",
    "This match has ended.",
    room.replay !== null && replay,
    hasSuccessor && element("button", { "data-action": "latest" }, "Show the room’s new match"),
  );
}

/** @param {Room} room */
function facts(room) {
  const hasStarted = room.phase === "running" || room.phase === "ended";
  const pairs = [
    ["Relay", room.relay],
    ["Played", hasStarted && clock(room.played_ms)],
    ["Frames", hasStarted && whole(room.frames)],
    ["Tick rate", `${room.tick_rate} Hz`],
    ["Recorded", hasStarted && (room.recorded ? "yes" : "no")],
    ["Game version", room.game_version],
    ["Match", room.match],
    ["Metadata", room.metadata],
    ["Queue", room.queue],
    ["Attributes", room.attributes],
    ["Code", room.code],
    ["Host", room.host],
    ["Private", room.queue && (room.is_private ? "yes" : "no")],
    ["Locked", room.queue && (room.is_locked ? "yes" : "no")],
  ];
  return tag(
    "dl",
    ...pairs.map(([term, value]) =>
      term && value ? tag("div", tag("dt", term), tag("dd", named(value))) : null,
    ),
  );
}

export function showRoom() {
  if (!shown) {
    patch(
      find("#room"),
      tag(
        "div.empty",
        absence,
        shownName !== null && tag("div", replaysLink(shownName, "Find this room’s replays")),
      ),
    );
    return;
  }
  const title = tag("div.spread", tag("h2", named(shown.room), phaseBadge(shown)), controls(shown));
  patch(find("#room"), title, facts(shown), endNote(shown), tieNote(shown), ...memberTable(shown));
}
