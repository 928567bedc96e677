/** UDP, for Node alone. */
import { createSocket } from "node:dgram";
import type { Socket } from "node:dgram";
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIPv4, isIPv6 } from "node:net";

import { MIB } from "../base/constants.js";
import { messageOf } from "../base/text.js";
import { followUdp } from "./address.js";
import type { HostPort } from "./address.js";
import { DISCOVERY_NAME, synthesise } from "./nat64.js";
import type { Path, PathEvents, Transport } from "./transport.js";

const ADDRESSES_MAX = 4;

/** A local port for each of the server's addresses, until one has answered. */
class Ports implements Path {
    private readonly all = new Set<Socket>();
    private readonly connected = new Set<Socket>();
    private unsent = 0;
    private isClosed = false;

    constructor(
        private readonly events: PathEvents,
        private readonly foundNoRoute: () => void,
    ) {}

    aim(addresses: readonly LookupAddress[], port: number): void {
        for (const { address, family } of this.isClosed ? [] : addresses) {
            const socket = createSocket({ type: family === 6 ? "udp6" : "udp4", recvBufferSize: MIB });
            this.all.add(socket);
            socket.on("message", (datagram) => {
                if (this.events.received(datagram)) {
                    this.keep(socket);
                }
            });
            socket.on("error", (error) => {
                this.takeError(socket, error);
            });
            socket.on("connect", () => {
                this.connected.add(socket);
                this.events.opened();
            });
            socket.connect(port, address);
        }
    }

    send(datagram: Uint8Array): void {
        for (const socket of this.connected) {
            this.unsent++;
            socket.send(datagram, () => {
                if (--this.unsent === 0 && this.isClosed) {
                    this.keep(undefined);
                }
            });
        }
    }

    /** The last datagram is often a Close, which must still be sent. */
    close(): void {
        this.isClosed = true;
        if (this.unsent === 0) {
            this.keep(undefined);
        }
    }

    /** Once a port is connected, an error such as an ICMP report is only loss. */
    private takeError(socket: Socket, error: Error): void {
        if (!this.connected.has(socket) && this.all.delete(socket)) {
            socket.close();
            this.foundNoRoute();
            if (this.all.size === 0) {
                this.events.failed(error.message);
            }
        }
    }

    private keep(chosen: Socket | undefined): void {
        for (const socket of [...this.all].filter((each) => each !== chosen)) {
            this.all.delete(socket);
            this.connected.delete(socket);
            socket.close();
        }
    }
}

/** lookup() never passes a numeric address to the system's resolver, so that is asked for a well-known name. */
async function throughNat64(ipv4: string): Promise<LookupAddress[]> {
    const answers = await lookup(DISCOVERY_NAME, { all: true, family: 6 }).catch(() => []);
    const addresses = answers.flatMap(({ address }) => synthesise(ipv4, address) ?? []);
    return addresses.slice(0, 1).map((address) => ({ address, family: 6 }));
}

/** `address` is HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. The name is looked up again for each new path. */
export function udp(address: string): Transport {
    const follow = followUdp(address, isIPv6);
    const known = new Map<string, LookupAddress[]>(); // by host, kept for when the name server fails
    let lacksRoute = false;

    async function aim(ports: Ports, { host, port }: HostPort): Promise<void> {
        try {
            known.set(host, (await lookup(host, { all: true })).slice(0, ADDRESSES_MAX));
        } catch (error) {
            if (!known.has(host)) {
                throw new Error(`the host ${host} was not found (${messageOf(error)})`);
            }
        }
        ports.aim((known.get(host) ?? []).concat(lacksRoute && isIPv4(host) ? await throughNat64(host) : []), port);
    }

    return {
        reliable: false,
        open(events, relay) {
            const ports = new Ports(events, () => (lacksRoute = true));
            aim(ports, follow(relay)).catch((error: unknown) => {
                events.failed(messageOf(error));
            });
            return ports;
        },
    };
}
