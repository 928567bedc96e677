// Signing in, the choice of page, and the refresh once a second.
import { getStatus, hasCode, hasSecret, keepSecret, sentenceOf } from "./api.js";
import { relayControls, roomControls } from "./controls.js";
import { toast } from "./dialog.js";
import { find } from "./dom.js";
import { showRelays } from "./relays.js";
import { downloadReplay, refreshReplays, turn } from "./replays.js";
import { fetchRoom, showLatestMatch, shownRoom, showRoom } from "./room.js";
import { fetchRooms, showRoomList, sortedRooms } from "./room-list.js";
import { showNoAnswer, showTotals } from "./totals.js";

const REFRESH_MS = 1000;
const REPLAYS_REFRESH_MS = 5000; // a list of replays reads the disk

let replaysDueMs = 0;

/** The address is #rooms/ROOM or #replays/SEARCH, and either may lack its second part. */
function route() {
  const [page, subject] = location.hash.slice(1).split("/");
  try {
    return { showsReplays: page === "replays", subject: subject ? decodeURIComponent(subject) : null };
  } catch {
    return { showsReplays: false, subject: null };
  }
}

/** Defaults to the worst room, and then keeps it, so that a button never changes rooms under the pointer. */
function chosenRoom() {
  const room = shownRoom();
  return route().subject ?? (room?.match ? room.room : sortedRooms()[0]?.room) ?? null;
}

async function refreshPage() {
  const { showsReplays, subject } = route();
  if (!showsReplays) {
    await fetchRooms();
    if (route().showsReplays) return;
    await fetchRoom(chosenRoom());
    showRoomList(shownRoom()?.room ?? null);
    showRoom();
  }
  find("#rooms-page").hidden = showsReplays;
  find("#replays-page").hidden = !showsReplays;
  find('nav [href="#rooms"]').ariaCurrent = showsReplays ? null : "page";
  find('nav [href="#replays"]').ariaCurrent = showsReplays ? "page" : null;
  // A narrow screen shows one thing at a time.
  const view = showsReplays ? "replays" : subject === null ? "list" : "room";
  if (document.body.dataset.view !== view) scrollTo(0, 0);
  document.body.dataset.view = view;
  if (showsReplays && performance.now() >= replaysDueMs) {
    replaysDueMs = performance.now() + REPLAYS_REFRESH_MS;
    await refreshReplays().catch((error) => {
      replaysDueMs = 0;
      throw error;
    });
  }
}

/** @param {string | null} failure null once signed in */
function showSignIn(failure) {
  find("#app").hidden = failure !== null;
  find("#sign-in").hidden = failure === null;
  find("#sign-in .failure").textContent = failure;
  if (failure !== null) find("[name=secret]").focus();
}

async function updateStatus() {
  try {
    const status = await getStatus();
    showTotals(status);
    showRelays(status.cluster);
    showSignIn(null);
    find("main").classList.remove("stale");
  } catch (error) {
    if (hasCode(error, "unauthorized")) {
      keepSecret(null);
      showSignIn("The relay does not accept this secret.");
    } else {
      showSignIn(null);
      showNoAnswer(sentenceOf(error));
      find("main").classList.add("stale");
    }
  }
}

async function updatePage() {
  const failure = await refreshPage().then(() => "", sentenceOf);
  find("#page-failure").textContent = failure;
}

/**
 * Gives a function that runs `update` now and then once a second. It runs one at a time, so that an old answer
 * never paints over a newer one.
 * @param {() => Promise<void>} update
 */
function repeating(update) {
  let timer = 0;
  let isRunning = false;
  let isWantedAgain = false;
  return async function run() {
    clearTimeout(timer);
    isWantedAgain = isRunning;
    if (isRunning || !hasSecret()) return;
    isRunning = true;
    await update();
    isRunning = false;
    if (!document.hidden) timer = window.setTimeout(run, isWantedAgain ? 0 : REFRESH_MS);
  };
}

// The status has its own loop, so that a request for the page that hangs cannot hide a frozen relay.
const runStatus = repeating(updateStatus);
const runPage = repeating(updatePage);

function refreshPageNow() {
  replaysDueMs = 0;
  void runPage();
}

function refreshNow() {
  void runStatus();
  refreshPageNow();
}

function followAddress() {
  const { showsReplays, subject } = route();
  if (showsReplays) /** @type {HTMLInputElement} */ (find("#replay-filter")).value = subject ?? "";
  turn.first();
  refreshNow();
}

/** @type {Record<string, (name: string) => unknown>} */
const pageControls = {
  ...relayControls,
  older: turn.older,
  newer: turn.newer,
  download: downloadReplay,
  latest: showLatestMatch,
  signOut() {
    keepSecret(null);
    location.reload();
  },
};

/** @param {DOMStringMap} button */
async function press(button) {
  const { action = "", name = "" } = button;
  const room = shownRoom();
  try {
    await (room && action in roomControls
      ? roomControls[action]?.(room, button)
      : pageControls[action]?.(name));
  } catch (error) {
    toast(sentenceOf(error), "bad");
  }
  refreshNow();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!(target instanceof HTMLElement)) return;
  if (event.detail > 1 && target.closest("button, a")) {
    // The first click of a double click may have opened or closed a dialog, and put another button here.
    event.preventDefault();
  } else if (target.dataset.action) {
    void press(target.dataset);
  } else if (target.closest(".entry")) {
    showLatestMatch();
    refreshPageNow();
  }
});
find("#sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (find("[name=secret]"));
  keepSecret(input.value.trimEnd());
  input.value = "";
  refreshNow();
});
find("#room-filter").addEventListener("input", () => showRoomList(shownRoom()?.room ?? null));
find("#replay-filter").addEventListener("input", () => {
  turn.first();
  refreshPageNow();
});
window.addEventListener("hashchange", followAddress);
document.addEventListener("visibilitychange", refreshNow);

followAddress();
if (!hasSecret()) showSignIn("");
