using System.IO;
using Lockstep.Wire;
using static Lockstep.Numbers;

namespace Lockstep
{
    // What the game is told, and in which order. Events follow from the state and from what has been told, so they
    // need no queue, however long the game stays away.
    public sealed partial class LockstepClient
    {
        private readonly Deque<byte> messageBytes = new Deque<byte>(Limits.MessageMax);
        private bool toldJoined;
        private bool rosterIsStale;
        private bool toldStarted;
        private bool toldSnapshot;
        private bool toldReconnecting;
        private bool toldEnded;
        private bool toldClosed;
        private ulong inputsTold; // up to this sequence, the game is owed no fate

        /// <summary>How many frames TryNextFrame() would give now.</summary>
        public int FramesReady
        {
            get
            {
                lock (Gate)
                {
                    return toldStarted && offered == null ? feed.FramesReady : 0;
                }
            }
        }

        /// <summary>Takes the next event, if there is one. Skip types that you do not know.</summary>
        public bool TryPoll(out ClientEvent next)
        {
            lock (Gate)
            {
                ServeOffline();
                var described = new ClientEvent { Seat = OwnSeat, Detail = "" };
                ClientEventType type = toldClosed ? ClientEventType.None : Describe(ref described);
                described.Type = type;
                described.Match = toldStarted ? feed.Match : null;
                described.End = toldEnded ? feed.End : null;
                next = described;
                return type != ClientEventType.None;
            }
        }

        /// <summary>
        /// Takes the next frame, without a gap from frame 0 or from a snapshot. It is valid until the next call.
        /// None is given before the Started event was polled, and those that have arrived outlast a close.
        /// </summary>
        public bool TryNextFrame(out Frame frame)
        {
            lock (Gate)
            {
                ServeOffline();
                frame = FramesReady > 0 ? feed.TakeFrame() : null;
                if (frame != null)
                {
                    frame.HashDue = IsHashDue(frame.Number);
                    frame.SnapshotDue = IsSnapshotDue(frame.Number);
                }
                return frame != null;
            }
        }

        // Whether the game still had to be told this. It now has been.
        private static bool Tell(ref bool told, bool isSo)
        {
            bool isNews = isSo && !told;
            told |= isSo;
            return isNews;
        }

        private ClientEventType Describe(ref ClientEvent next)
        {
            if (Tell(ref toldJoined, IsJoined))
            {
                return ClientEventType.Joined;
            }
            if (rosterIsStale)
            {
                rosterIsStale = false;
                return ClientEventType.Roster;
            }
            if (Tell(ref toldStarted, feed.Match != null))
            {
                return ClientEventType.Started;
            }
            ClientEventType news = DescribeNews(ref next);
            return news == ClientEventType.None && phase == Phase.Closed ? DescribeClose(ref next) : news;
        }

        private ClientEventType DescribeNews(ref ClientEvent next)
        {
            next.Desync = feed.TakeDesync();
            if (next.Desync != null)
            {
                return ClientEventType.Desync;
            }
            if (Tell(ref toldSnapshot, offered != null))
            {
                next.Snapshot = offered.Snapshot;
                return ClientEventType.Snapshot;
            }
            if (denials.Count > 0)
            {
                next.Detail = denials.Dequeue();
                return ClientEventType.Denied;
            }
            if (IsJoined && TakeMessage(ref next))
            {
                return ClientEventType.Message;
            }
            if (phase == Phase.Closed || toldReconnecting == reconnecting)
            {
                return ClientEventType.None;
            }
            toldReconnecting = reconnecting;
            return reconnecting ? ClientEventType.Reconnecting : ClientEventType.Reconnected;
        }

        private ClientEventType DescribeClose(ref ClientEvent next)
        {
            // The end waits behind the frames, so that a loop which stops at the close loses none. A game that has
            // left, or has reported its result, may well take no more of them.
            if (feed.End != null && !hasDeparted && Result == null && feed.FramesReady > 0)
            {
                return ClientEventType.None;
            }
            if (Tell(ref toldEnded, feed.End != null))
            {
                return ClientEventType.Ended;
            }
            // A snapshot may have dropped frames that held inputs before the game took them.
            inputsTold = Max(inputsTold, OwnInputsArrived);
            if (inputsTold < outbox.Settled)
            {
                next.Sequence = ++inputsTold;
                next.Fate = Fate.Applied;
                return ClientEventType.InputFate;
            }
            if (outbox.Count > 0)
            {
                next.Sequence = inputsTold = outbox.Settled + 1;
                next.Fate = outbox.Fate;
                outbox.Settle(inputsTold);
                return ClientEventType.InputFate;
            }
            next.Reason = reason;
            next.Detail = detail;
            toldClosed = true;
            return ClientEventType.Closed;
        }

        private bool TakeMessage(ref ClientEvent next)
        {
            Receiver stream = session.SideIn;
            try
            {
                while (stream.TryPeek(stream.Consumed, out Record record))
                {
                    stream.Consume(record.Size);
                    if (record.Kind == RecordKind.Message && ReadMessage(record.Fields, ref next))
                    {
                        return true;
                    }
                }
            }
            catch (InvalidDataException problem)
            {
                if (phase == Phase.Active)
                {
                    CloseWith(Reason.ProtocolError, "on the client: " + problem.Message);
                    farewellDueNs = NowNs;
                }
            }
            return false;
        }

        private bool ReadMessage(Proto fields, ref ClientEvent next)
        {
            uint sender = fields.UInt32(4);
            if (sender >= roster.Length && sender != Seat.Referee && sender != Seat.Server)
            {
                return false;
            }
            messageBytes.Clear();
            messageBytes.Append(fields.Bytes(3));
            next.Message = new Message
            {
                Audience = (Audience)fields.UInt32(1),
                Target = fields.UInt32(2),
                Data = messageBytes.All,
                Sender = (int)sender,
            };
            return true;
        }
    }
}
