namespace Lockstep
{
    public enum TransportState
    {
        Closed = 0,
        Opening = 1,
        Open = 2,
    }

    /// <summary>
    /// Carries datagrams to one server. Implement it where the host brings its own sockets, as mini-game hosts do.
    /// LockstepSocket makes one call at a time, and decides when to open and when to give up. No call may block or
    /// throw: a failure sets State to Closed.
    /// </summary>
    public interface ITransport
    {
        /// <summary>Reliable for a WebSocket, with one datagram in each binary message.</summary>
        PathKind Kind { get; }

        TransportState State { get; }

        /// <summary>Why it last failed, for people; null if it has not.</summary>
        string Problem { get; }

        /// <summary>
        /// Starts to open a new socket, looking the host up afresh. Only called while Closed. In a cluster, the socket
        /// must lead to LockstepClient.Relay unless that is null.
        /// </summary>
        void Open();

        /// <summary>Ends the socket, in any state. State is Closed on return, and Open() may follow.</summary>
        void Close();

        /// <summary>Only called while Open. Copy the bytes; drop them if about 64 KiB wait already.</summary>
        void Send(byte[] datagram, int size);

        /// <summary>Takes the next datagram that has arrived. The buffer is longer than any valid one.</summary>
        bool TryReceive(byte[] buffer, out int size);
    }

    /// <summary>What the built-in transports can do besides.</summary>
    internal interface ISystemTransport : ITransport
    {
        /// <summary>Tells the transport that the last datagram was an authentic answer from the server.</summary>
        void Confirm();

        /// <summary>
        /// Sets where the next Open() leads: to the relay, or for null to the game's address. A relay that this
        /// transport cannot use leaves it where it was, until the client turns to the next.
        /// </summary>
        void Follow(Relay relay);

        /// <summary>Sleeps until a datagram arrives. It is the one call that may overlap the others.</summary>
        void Wait(int timeoutMs);
    }
}
