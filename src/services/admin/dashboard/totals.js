// The relay as a whole: its status in the header, and the row of tiles.
import { find, patch, tag } from "./dom.js";
import { age, counted, size, whole } from "./format.js";
import { plot, Series } from "./plot.js";
import { badge } from "./trouble.js";

/** @import {Status} from "./api.js" */

const matches = new Series();
const players = new Series();
const inputs = new Series();
const traffic = new Series();

/** @type {{status: Status, ms: number} | null} */
let previous = null;

/** @param {Status} status */
function sample(status) {
  const ms = performance.now();
  matches.add(status.rooms - status.lobbies);
  players.add(status.members - status.spectators);
  // A restart sets the totals back.
  if (previous?.status.started_unix_s === status.started_unix_s) {
    const seconds = (ms - previous.ms) / 1000;
    inputs.add((status.totals.inputs - previous.status.totals.inputs) / seconds);
    traffic.add((status.totals.sent_bytes - previous.status.totals.sent_bytes) / seconds);
  }
  previous = { status, ms };
}

/** @param {string} title @param {string} value @param {string} note @param {Series | null} series */
function tile(title, value, note, series, tone = "") {
  return tag(
    `div.card.tile.${tone}`,
    tag("h2", title),
    tag("strong", value),
    tag("span.hint", note),
    series && plot(series, series.peak * 1.2, `${title} over the last minute`),
  );
}

/** @param {Status} status */
function statusBadge(status) {
  if (!status.healthy) return badge("bad", "stalled");
  if (status.draining) return badge("warn", "draining");
  return status.ready ? badge("good", "serving") : badge("warn", "not ready");
}

/** @param {Status} status */
export function showTotals(status) {
  sample(status);
  patch(
    find("#condition"),
    statusBadge(status),
    status.last_reload_failed && badge("warn", "last reload failed"),
    tag("span.hint", `v${status.version} · up ${age(status.uptime_s)}`),
  );
  const { desyncs, stalls, unrecorded, kernel_drops: drops } = status.totals;
  const strain = `${counted(drops, "kernel drop")} · ${whole(unrecorded)} unrecorded`;
  const waiting = status.rules.some(({ queue }) => queue)
    ? ` · ${whole(status.players_waiting)} waiting`
    : "";
  patch(
    find("#tiles"),
    tile("Matches", whole(matches.latest), counted(status.lobbies, "lobby", "lobbies"), matches),
    tile("Players", whole(players.latest), counted(status.spectators, "spectator") + waiting, players),
    tile("Inputs", whole(inputs.latest), "a second", inputs),
    tile("Sent", size(traffic.latest), "a second", traffic),
    tile("Desyncs", whole(desyncs), "since the start", null, desyncs > 0 ? "bad" : ""),
    tile("Stalls", whole(stalls), strain, null, stalls + drops + unrecorded > 0 ? "warn" : ""),
  );
}

/** @param {string} sentence */
export function showNoAnswer(sentence) {
  patch(find("#condition"), badge("bad", "no data"), tag("span.hint", sentence));
}
