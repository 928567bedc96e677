// Every room, those in trouble first.
import { get } from "./api.js";
import { element, find, named, patch, tag } from "./dom.js";
import { clock, whole } from "./format.js";
import { noteUnreachable } from "./relays.js";
import { judgeLinks, phaseBadge, troublesOf } from "./trouble.js";

/** @import {Room} from "./api.js" */

const PAGE_SIZE = "500";
const SHOWN_MAX = 100;
const PHASES = ["running", "lobby", "ended", "empty"];

/** @type {Room[]} */
let rooms = [];
/** @type {Room[]} */
let gathered = [];
/** @type {string | null} */
let after = null;

/** Fetches one page a refresh, so that the load on the relay does not grow with its number of rooms. */
export async function fetchRooms() {
  /** @type {{rooms: Room[], next: string | null, unreachable?: string[]}} */
  const page = await get("rooms", { limit: PAGE_SIZE, after });
  noteUnreachable(page.unreachable ?? []);
  const earlier = new Map(rooms.map((room) => [room.match, room.struggling]));
  for (const room of page.rooms) judgeLinks(room.struggling, room, earlier.get(room.match));
  gathered = after === null ? page.rooms : [...gathered, ...page.rooms];
  after = page.next;
  if (after === null || gathered.length > rooms.length) rooms = gathered;
}

/** Those that pass the filter, in the order shown. */
export function sortedRooms() {
  const filter = /** @type {HTMLInputElement} */ (find("#room-filter")).value.toLowerCase();
  return rooms
    .filter((room) => room.room.toLowerCase().includes(filter))
    .map((room) => ({ room, rank: troublesOf(room)[0]?.rank ?? -PHASES.indexOf(room.phase) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ room }) => room);
}

/** @param {Room} room @param {boolean} isChosen */
function entry(room, isChosen) {
  const troubles = troublesOf(room);
  const time = room.phase === "running" ? ` · ${clock(room.played_ms)}` : "";
  const entrance = `${room.is_private ? " · private" : ""}${room.is_locked ? " · locked" : ""}`;
  return element(
    `a.entry.${troubles[0]?.tone ?? ""}`,
    { href: `#rooms/${encodeURIComponent(room.room)}`, "aria-current": isChosen && "true" },
    tag("div.spread", tag("strong", named(room.room)), phaseBadge(room)),
    tag("div.hint", `${room.players}/${room.seats} players · ${room.tick_rate} Hz${time}${entrance}`),
    room.relay ? tag("div.hint", "on ", named(room.relay)) : null,
    ...troubles.map(({ tone, name, label, detail }) =>
      tag(`div.trouble.${tone}`, tag("b", named(name)), ` ${label} `, tag("span.hint", detail)),
    ),
  );
}

/** @param {string | null} chosen */
export function showRoomList(chosen) {
  const all = sortedRooms();
  patch(
    find("#room-list"),
    ...all.slice(0, SHOWN_MAX).map((room) => entry(room, room.room === chosen)),
    all.length > SHOWN_MAX && tag("p.empty", `${whole(all.length - SHOWN_MAX)} more. The filter finds them.`),
    all.length === 0 && tag("p.empty", rooms.length > 0 ? "No room has such a name." : "No rooms are open."),
  );
}
