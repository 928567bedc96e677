// The relays of the cluster, if this relay is in one.
import { find, named, namedList, patch, table, tag } from "./dom.js";
import { whole } from "./format.js";
import { badge } from "./trouble.js";

/** @import {Cluster} from "./api.js" */

/** @type {Cluster | undefined} */
let cluster;
/** @type {string[]} */
let unreachable = [];

export function knownCluster() {
  return cluster;
}

/** @param {string[]} addresses those whose rooms the latest page lacks */
export function noteUnreachable(addresses) {
  unreachable = addresses;
}

/** @param {Cluster["relays"][number]} relay */
function row({ address, workers, members, open }) {
  return tag(
    "tr",
    tag("td", tag("strong", named(address)), address === cluster?.relay && tag("span.hint", " this relay")),
    tag("td", whole(workers)),
    tag("td", whole(members)),
    tag("td", open ? badge("good", "takes new rooms") : badge("warn", "takes no new rooms")),
  );
}

/** @param {Cluster | undefined} latest */
export function showRelays(latest) {
  cluster = latest;
  find("#relays").hidden = !cluster;
  if (!cluster) return;
  patch(
    find("#relays"),
    tag(
      "div.spread",
      tag("h2", "Relays"),
      badge(cluster.redis === "ok" ? "good" : "bad", `Redis ${cluster.redis}`),
    ),
    cluster.problem !== null && tag("div.note.bad", named(cluster.problem)),
    unreachable.length > 0 &&
      tag("div.note.warn", "The list lacks the rooms of ", ...namedList(unreachable), ": no answer."),
    table(["Address", "Workers", "Members", ""], cluster.relays.map(row)),
  );
}
