import type { Member } from "./member.js";
import { NO_SCHEDULE } from "./server-clock.js";
import type { Session } from "./session.js";
import type { Stats } from "./types.js";

const SEND_MARGIN_MS = 1;

export function statsOf({ feed, outbox, nowMs, traffic }: Member, session: Session | undefined): Stats {
    const meter = session?.link.meter;
    const roundTripMs = meter?.roundTripMs ?? 0;
    const jitterMs = meter?.jitterMs ?? 0;
    const present = session?.clock.at(nowMs + (meter?.floorMs ?? 0) / 2) ?? NO_SCHEDULE;
    const arrivalMs = nowMs + roundTripMs + 2 * jitterMs + SEND_MARGIN_MS;
    const arrival = session && !feed.end ? session.clock.at(arrivalMs) : NO_SCHEDULE;
    const serverFrame = Math.max(feed.arrived.frames, feed.end ? 0 : present.openFrame);
    return {
        roundTripMs,
        jitterMs,
        lossUp: meter?.roundTripMs ? meter.lossOut.share : 0,
        lossDown: meter?.lossIn.share ?? 0,
        serverUnixMs: present.unixMs,
        serverFrame,
        framesBehind: serverFrame - feed.taken.frames,
        inputsWaiting: outbox.count,
        oldestInputAgeMs: outbox.oldestAgeMs(nowMs),
        sendFrame: Math.max(arrival.openFrame, serverFrame),
        sendWithinMs: arrival.sealInMs,
        ...traffic,
    };
}
