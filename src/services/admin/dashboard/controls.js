// What the buttons do. Each is named by its data-action.
import { ApiError, command, getRoom, post } from "./api.js";
import { ask, field, toast } from "./dialog.js";
import { element, named, tag } from "./dom.js";
import { knownCluster } from "./relays.js";

/** @import {Room} from "./api.js" */
/** @typedef {{player: string, token: string}} Token */

/** Makes a retry after a lost answer harmless. crypto.randomUUID() would need HTTPS. */
function inputKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * A lobby's seat may pass to another player while the dialog is open.
 * @param {Room} room @param {number} seat @param {string} name
 */
async function checkedSeat(room, seat, name) {
  const { members } = await getRoom(room.room);
  if (members.some((member) => member.seat === seat && member.name === name)) return { seat };
  throw new ApiError("unknown_member", "that player has left the seat");
}

/** @type {Record<string, (room: Room, button: DOMStringMap) => unknown>} */
export const roomControls = {
  start: (room) => command(room, "start"),
  pause: (room) => command(room, "pause"),
  resume: (room) => command(room, "resume"),

  speed(room) {
    const limits = { type: "number", min: 0.25, max: 8, step: "any", required: true, value: room.speed };
    const body = [field("Factor, from 0.25 to 8", "speed", limits)];
    ask({ title: ["Speed of ", named(room.room)], body, verb: "Set" }, async ({ speed }) => {
      await command(room, "speed", { speed: Number(speed) });
    });
  },

  input(room) {
    const key = inputKey();
    const body = [
      field("Text", "text"),
      tag("p.hint", "It goes into the next frame as UTF-8, with seat 255."),
    ];
    ask({ title: ["An input for ", named(room.room)], body, verb: "Send" }, async ({ text }) => {
      await command(room, "inputs", { text, key });
      toast("The input is in the match.");
    });
  },

  token(room) {
    const roles = ["player", "spectator", "referee"].map((role) => tag("option", role));
    const body = [
      field("Name", "player", { required: true }),
      tag("label", "Role", element("select", { name: "role" }, ...roles)),
    ];
    ask({ title: ["A token for ", named(room.room)], body, verb: "Mint" }, async ({ player, role }) => {
      /** @type {Token} */
      const { token } = await post("tokens", { room: room.room, player, role });
      return token;
    });
  },

  kick(room, { name: player = "", role, seat }) {
    const body = [
      tag(
        "p",
        role === "spectator" ? "They cannot watch this match again." : "They cannot return to this match.",
      ),
    ];
    const title = [`Kick the ${role} `, named(player), " from ", named(room.room), "?"];
    ask({ title, body, verb: "Kick", isDangerous: true }, async () => {
      // A queue's guests may share a name.
      const target = room.queue && seat ? await checkedSeat(room, Number(seat), player) : { player, role };
      await command(room, "kick", target);
    });
  },

  move(room) {
    const others = (knownCluster()?.relays ?? []).filter(
      ({ address, open }) => open && address !== room.relay,
    );
    const options = [
      element("option", { value: "" }, "any relay with spare capacity"),
      ...others.map(({ address }) => tag("option", address)),
    ];
    const body = [
      tag("label", "To", element("select", { name: "relay" }, ...options)),
      tag("p.hint", "Its members follow, and the match goes on."),
    ];
    ask({ title: ["Move ", named(room.room)], body, verb: "Move" }, async ({ relay }) => {
      /** @type {{relay: string}} */
      const moved = await command(room, "move", { relay: relay || null });
      toast(`The match is on ${moved.relay}.`);
    });
  },

  end(room) {
    const body = [tag("p", room.phase === "lobby" ? "The lobby closes." : "The match ends for everyone.")];
    ask({ title: ["End ", named(room.room), "?"], body, verb: "End", isDangerous: true }, async () => {
      await command(room, "end");
    });
  },
};

/** @type {Record<string, () => unknown>} */
export const relayControls = {
  create() {
    const body = [
      field("Name, which must fit a room or pattern of the config", "room", { required: true }),
      field("Seats", "seats", { type: "number", min: 1, max: 128, placeholder: "as configured" }),
      field("Seed", "seed", { pattern: "[0-9]+", placeholder: "as configured" }),
      field("Metadata", "metadata", { placeholder: "as configured" }),
      field("Roster, one name a line", "roster", { rows: 3, placeholder: "anyone" }, "textarea"),
    ];
    ask(
      { title: ["New room"], body, verb: "Create" },
      async ({ room = "", seats, seed, metadata, roster = "" }) => {
        const names = roster.split(/\r?\n/).filter(Boolean);
        /** @type {{tokens?: Token[]}} */
        const { tokens } = await post("rooms", {
          room,
          seats: seats ? Number(seats) : null,
          seed: seed || null,
          metadata: metadata || null,
          ...(names.length > 0 && { roster: names.map((player) => ({ player })), tokens: true }),
        });
        location.hash = `rooms/${encodeURIComponent(room)}`;
        return tokens?.map(({ player, token }) => `${player}\n${token}`).join("\n\n");
      },
    );
  },

  reload() {
    const body = [tag("p", "All of the file is applied, or none. Matches keep the settings that they have.")];
    ask({ title: ["Reload the config?"], body, verb: "Reload" }, async () => {
      await post("reload");
      toast("The config is reloaded.");
    });
  },

  drain() {
    const body = [tag("p", "It opens no more matches, and exits after the last. This cannot be undone.")];
    ask({ title: ["Drain the relay?"], body, verb: "Drain", isDangerous: true }, async () => {
      await post("drain");
    });
  },
};
