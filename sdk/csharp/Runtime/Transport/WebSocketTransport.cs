using System;
using System.Net.WebSockets;

namespace Lockstep
{
    /// <summary>
    /// Datagrams over a WebSocket: the browser's in a WebGL player, and elsewhere the runtime's ClientWebSocket, which
    /// works on the thread pool.
    /// </summary>
    public sealed class WebSocketTransport : ISystemTransport
    {
        private readonly Func<WebSocketConnection> open;
        private readonly Uri given;
        private Uri url;
        private volatile WebSocketConnection connection;

        /// <summary>`configure` may set a proxy or headers on each socket. Nothing touches the network yet.</summary>
        /// <exception cref="LockstepException">
        /// The URL does not start with ws:// or wss://, or a WebGL player gives `configure`.
        /// </exception>
        public WebSocketTransport(string address, Action<ClientWebSocketOptions> configure = null)
        {
            url = given = Parse(address);
            LockstepException.Require(given != null, Status.Address, "it is not a ws:// or wss:// URL");
            Action<string> report = problem => Problem = "WebSocket: " + problem;
#if UNITY_WEBGL && !UNITY_EDITOR
            LockstepException.Require(configure == null, Status.Argument, "a browser's WebSocket cannot be configured");
            open = () => new WebSocketConnection(url, report);
#else
            open = () => new WebSocketConnection(url, configure, report);
#endif
        }

        public PathKind Kind => PathKind.Reliable;

        public TransportState State => connection?.State ?? TransportState.Closed;

        public string Problem { get; private set; }

        public void Open()
        {
            Close();
            connection = open();
        }

        public void Close() => connection?.Close();

        public void Send(byte[] datagram, int size) => connection?.Send(datagram, size);

        public bool TryReceive(byte[] buffer, out int size)
        {
            size = connection?.Receive(buffer) ?? 0;
            return size > 0;
        }

        void ISystemTransport.Confirm() => Problem = null;

        void ISystemTransport.Follow(Relay relay)
        {
            Uri next = relay == null ? given : Parse(relay.WebSocket);
            // A game that asked for TLS never goes without.
            url = next != null && (next.Scheme == "wss" || given.Scheme == "ws") ? next : url;
        }

        void ISystemTransport.Wait(int timeoutMs)
        {
#if !UNITY_WEBGL || UNITY_EDITOR
            connection?.Wait(timeoutMs);
#endif
        }

        internal static bool IsUrl(string address) => address != null &&
            (address.StartsWith("ws://", StringComparison.OrdinalIgnoreCase) ||
                address.StartsWith("wss://", StringComparison.OrdinalIgnoreCase));

        private static Uri Parse(string address) =>
            IsUrl(address) && Uri.TryCreate(address, UriKind.Absolute, out Uri parsed) ? parsed : null;
    }
}
