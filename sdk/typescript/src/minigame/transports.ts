/** A mini-game host's UDP and WebSocket. */
import { followUdp, followWebSocket } from "../socket/address.js";
import type { Transport } from "../socket/transport.js";
import type { Failure, MiniGameApi } from "./api.js";

const isIPv6 = (host: string): boolean => host.includes(":");

/** The host looks the name up. */
export function udp(api: MiniGameApi, address: string): Transport {
    const follow = followUdp(address, isIPv6);
    return {
        reliable: false,
        open(events, relay) {
            const { host, port } = follow(relay);
            const socket = api.createUDPSocket?.(isIPv6(host) ? "udp6" : "udp4");
            if (!socket) {
                throw new Error("this host has no createUDPSocket");
            }
            socket.onMessage(({ message }) => events.received(new Uint8Array(message)));
            socket.onError(({ errMsg }) => events.failed(errMsg));
            try {
                socket.bind();
            } catch (error) {
                socket.close(); // the host never collects an open socket
                throw error;
            }
            events.opened();
            return {
                send: (datagram) => socket.send({ address: host, port, message: datagram.buffer as ArrayBuffer }),
                close: () => socket.close(),
            };
        },
    };
}

export function webSocket(api: MiniGameApi, address: string): Transport {
    const follow = followWebSocket(address);
    return {
        reliable: true,
        open(events, relay) {
            const url = follow(relay);
            const fail = ({ errMsg }: Failure): void => events.failed(errMsg);
            const task = api.connectSocket({ url, tcpNoDelay: true, fail });
            let isWanted = true;
            const close = (): void => {
                isWanted = false;
                task.close({ fail: () => undefined });
            };
            // Closing a task that is still connecting may fail, and a game may have only five connections.
            task.onOpen(() => (isWanted ? events.opened() : close()));
            task.onMessage(({ data }) => typeof data !== "string" && events.received(new Uint8Array(data)));
            task.onError(fail);
            task.onClose(({ code }) => events.failed(`${url} closed the connection (code ${code})`));
            return { send: (datagram) => task.send({ data: datagram.buffer as ArrayBuffer }), close };
        },
    };
}
