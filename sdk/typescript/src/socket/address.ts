/** The forms of a server's address. */
import { DEFAULT_PORT } from "../base/constants.js";
import { LockstepError, orNothing } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { Relay } from "../client/types.js";

export interface HostPort {
    readonly host: string;
    readonly port: number;
}

/** Gives where a new path leads: to the client's relay, or without one to the game's address. */
type Follower<Target> = (relay: Relay | undefined) => Target;

/** For UDP. `isIPv6` judges what stands between brackets. */
function parseAddress(address: string, isIPv6: (text: string) => boolean): HostPort {
    const [, bracketed, plain, digits] = /^(?:\[([^\]]+)\]|([\w.-]+))(?::(\d{1,5}))?$/.exec(address) ?? [];
    const host = bracketed !== undefined && isIPv6(bracketed) ? bracketed : plain;
    const port = Number(digits ?? DEFAULT_PORT);
    if (host === undefined || port < 1 || port > 0xffff) {
        const forms = "HOST, HOST:PORT, [IPV6] or [IPV6]:PORT, with a port from 1 to 65535";
        throw new LockstepError("address", `"${printable(address)}" is not ${forms}`);
    }
    return { host, port };
}

function checkWebSocketUrl(url: string): string {
    if (!/^wss?:\/\/[^\s/#]+[^\s#]*$/i.test(url)) {
        throw new LockstepError("address", `"${printable(url)}" is not of the form ws://HOST:PORT or wss://HOST:PORT`);
    }
    return url;
}

/** A relay that `read` cannot use leaves the transport where it was, until the client turns to the next. */
function follower<Target>(given: Target, read: (relay: Relay) => Target | undefined): Follower<Target> {
    let target = given;
    return (relay) => (target = relay ? (orNothing(() => read(relay)) ?? target) : given);
}

/** Throws unless the game's address is valid. */
export function followUdp(address: string, isIPv6: (text: string) => boolean): Follower<HostPort> {
    return follower(parseAddress(address, isIPv6), (relay) => parseAddress(relay.address, isIPv6));
}

/** Throws unless the game's URL is valid. A game that asked for TLS never goes without. */
export function followWebSocket(url: string): Follower<string> {
    const isSecure = (text: string): boolean => /^wss:/i.test(text);
    return follower(checkWebSocketUrl(url), ({ websocket }) =>
        isSecure(websocket) || !isSecure(url) ? checkWebSocketUrl(websocket) : undefined,
    );
}
