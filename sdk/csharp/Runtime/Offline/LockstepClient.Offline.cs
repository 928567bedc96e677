using System;

namespace Lockstep
{
    /// <summary>Stands in for the server. It is only called with the client's gate held.</summary>
    internal interface IStandIn
    {
        ulong DeadlineNs { get; }

        /// <summary>Called whenever the client is driven or polled, also once it is closed.</summary>
        void Serve();

        void Release();
    }

    // The way in for a server that is not on the network: a replay, or a local match.
    public sealed partial class LockstepClient
    {
        private IStandIn offline;
        private bool isDisposed;

        internal bool IsActive => phase == Phase.Active;

        internal bool HasFramesLeft => feed.FramesReady > 0;

        internal bool HasControlNews => IsControlStale || session.ControlOut.Bytes.Count > 0;

        /// <summary>The Input records that are in no frame yet.</summary>
        internal ArraySegment<byte> WaitingInputs => outbox.Log.From(outbox.SettledOffset);

        internal void Attach(IStandIn standIn) => offline = standIn;

        /// <summary>The control records written since the last call, valid until the game next speaks.</summary>
        internal ArraySegment<byte> TakeControl()
        {
            ArraySegment<byte> records = session.ControlOut.Bytes.All;
            session.ControlOut.DropBefore(session.ControlOut.End);
            return records;
        }

        /// <summary>
        /// Takes whole, valid records. False, taking nothing, while the frames not taken leave no room.
        /// </summary>
        internal bool TakeLog(ArraySegment<byte> records)
        {
            if (!feed.Log.Add(feed.Log.Received, records))
            {
                return false;
            }
            ReadLog();
            return true;
        }

        internal void ServeOffline()
        {
            if (offline == null || isDisposed)
            {
                return;
            }
            if (IsActive && IsJoined)
            {
                WriteControl();
                CommitLatest();
            }
            offline.Serve();
        }
    }
}
