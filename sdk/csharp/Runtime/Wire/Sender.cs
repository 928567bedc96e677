using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>Selects the segments that get another redundant copy.</summary>
    internal struct RepeatRule
    {
        public uint FirstPacket; // of the round or the extra copy, in which no segment goes twice
        public int Copies;       // only segments that were sent fewer times than this
    }

    /// <summary>What has happened since the oldest unacked segment became the oldest.</summary>
    internal struct Stall
    {
        public int Losses;  // how often it was lost while later packets arrived
        public uint Packet; // the last packet that lost it
        public int Arrived; // the size of the largest later segment that has arrived
    }

    /// <summary>
    /// The sending end of a stream: a cursor into a log, and the state of each segment sent from it. Bytes offered
    /// while the cursor is at the end of the log are "live": they leave at once, and are repeated without waiting for a
    /// loss. All other bytes are "backlog", which the link paces.
    /// </summary>
    internal sealed class Sender
    {
        private readonly Deque<Segment> segments = new Deque<Segment>(64); // from Acked to Sent
        private ulong liveEnd;
        private ulong limit;

        public readonly uint Stream;
        public readonly ByteLog Log;
        public ulong Acked;
        public ulong Sent;
        public ulong End; // the end of the bytes offered so far
        public int PacedInFlight;
        public int LostCount;
        public Stall Stall;

        public Sender(uint stream, ByteLog log, ulong offset)
        {
            Stream = stream;
            Log = log;
            Acked = Sent = liveEnd = End = offset;
            limit = offset + StreamInitialWindow;
        }

        private enum State
        {
            Flying,
            FlyingPaced,
            Lost,
            Arrived,
        }

        public bool HasNew => Sent < Min(End, limit) && segments.Count < StreamSegmentsMax;

        public bool HasLive => Sent < liveEnd && HasNew;

        public void Offer(ulong end)
        {
            if (Max(Sent, liveEnd) == End)
            {
                liveEnd = Min(end, Sent + LiveMax);
            }
            End = end;
        }

        /// <summary>
        /// Applies an ack. A segment that the ack does not cover is marked lost if the peer has received the packet
        /// with its last copy or a later one, and that copy left before `sentBeforeNs`.
        /// </summary>
        public void Acknowledge(Packet packet, Ack ack, ulong sentBeforeNs)
        {
            int next = ack.FirstRange;
            int last = next + ack.RangeCount;
            ulong reach = ack.Received;
            for (int i = next; i < last; i++)
            {
                reach += packet.Ranges.At(i);
            }
            Proto.Require(ack.Received <= Sent && reach <= Sent && ack.RangeCount % 2 == 0,
                "an ack names bytes that were never sent");
            limit = Max(limit, ack.Received + ack.Window);
            ulong heldStart = 0;
            ulong heldEnd = ack.Received;
            for (int i = 0; i < segments.Count; i++)
            {
                ref Segment run = ref segments.At(i);
                ulong runEnd = run.Offset + (ulong)run.Size;
                for (; runEnd > heldEnd && next < last; next += 2)
                {
                    heldStart = heldEnd + packet.Ranges.At(next);
                    heldEnd = heldStart + packet.Ranges.At(next + 1);
                }
                if (run.Offset >= heldStart && runEnd <= heldEnd)
                {
                    Stall.Arrived = Math.Max(Stall.Arrived, run.State == State.Arrived ? 0 : run.Size);
                    SetState(ref run, State.Arrived);
                }
                else if (run.IsOverdue(packet.LatestPacket, sentBeforeNs))
                {
                    MarkLost(ref run, packet.LatestPacket);
                }
            }
            while (segments.Count > 0 && segments.At(0).State == State.Arrived)
            {
                Acked += (ulong)segments.At(0).Size;
                segments.DropFront(1);
                Stall = default(Stall);
            }
        }

        /// <summary>
        /// The retransmission time-out: marks segments lost by the same rule, without an ack. Looks only at the
        /// segments that start within the oldest `sizeMax` unacked bytes.
        /// </summary>
        public void Expire(uint latestPacket, ulong sentBeforeNs, int sizeMax)
        {
            for (int i = 0, size = 0; i < segments.Count && size < sizeMax; i++)
            {
                ref Segment run = ref segments.At(i);
                size += run.State == State.Arrived ? 0 : run.Size;
                if (run.IsOverdue(latestPacket, sentBeforeNs))
                {
                    MarkLost(ref run, latestPacket);
                }
            }
        }

        public void ExpireAll()
        {
            Stall = default(Stall);
            for (int i = 0; i < segments.Count; i++)
            {
                ref Segment run = ref segments.At(i);
                SetState(ref run, run.State == State.Arrived ? State.Arrived : State.Lost);
            }
        }

        public bool HasRepeat(RepeatRule rule)
        {
            for (int i = segments.Count - 1; i >= 0; i--)
            {
                if (segments.At(i).DeservesRepeat(rule))
                {
                    return true;
                }
            }
            return false;
        }

        // This method and the next two add what fits to the packet, and return the bytes added.
        public int AddLost(PacketBuilder builder)
        {
            int size = 0;
            for (int i = 0; LostCount > 0 && i < segments.Count; i++)
            {
                if (segments.At(i).State != State.Lost)
                {
                    continue;
                }
                Split(i, builder.SegmentSize);
                ref Segment run = ref segments.At(i);
                if (!Carry(builder, ref run))
                {
                    break;
                }
                run.Copies = 1;
                size += run.Size;
            }
            return size;
        }

        public int AddNew(PacketBuilder builder)
        {
            int wanted = HasNew ? (int)Min(Min(End, limit) - Sent, (ulong)builder.SegmentSize) : 0;
            int size = Math.Min(wanted, builder.Space(Stream, Sent));
            if (size > 0)
            {
                var run = new Segment { Offset = Sent, Size = size, Copies = 1 };
                Carry(builder, ref run);
                segments.Add(run);
                Sent += (ulong)size;
            }
            return size;
        }

        public int AddRepeats(PacketBuilder builder, RepeatRule rule)
        {
            int size = 0;
            for (int i = segments.Count - 1; i >= 0; i--) // newest first: they have had the fewest copies
            {
                ref Segment run = ref segments.At(i);
                if (!run.DeservesRepeat(rule))
                {
                    continue;
                }
                if (!Carry(builder, ref run))
                {
                    break;
                }
                run.Copies++;
                size += run.Size;
            }
            return size;
        }

        /// <summary>
        /// If the receiver's window blocks the stream, adds an empty chunk, which the receiver must answer with an ack.
        /// </summary>
        public void AddProbe(PacketBuilder builder)
        {
            if (Sent < End && Sent >= limit)
            {
                builder.Add(Stream, Log, Sent, 0);
            }
        }

        // `latestPacket` is uint.MaxValue if the peer has stopped acking.
        private void MarkLost(ref Segment run, uint latestPacket)
        {
            SetState(ref run, State.Lost);
            if (run.Offset == Acked && latestPacket != uint.MaxValue)
            {
                Stall.Losses++;
                Stall.Packet = run.Packet;
            }
        }

        // Cuts a lost segment in two, if it was made for larger datagrams.
        private void Split(int index, int size)
        {
            if (segments.At(index).Size <= size)
            {
                return;
            }
            segments.Splice(index + 1, 0, 1);
            segments.At(index + 1) = segments.At(index);
            segments.At(index).Size = size;
            segments.At(index + 1).Offset += (ulong)size;
            segments.At(index + 1).Size -= size;
            LostCount++;
        }

        private bool Carry(PacketBuilder builder, ref Segment run)
        {
            if (!builder.Add(Stream, Log, run.Offset, run.Size))
            {
                return false;
            }
            run.SentNs = builder.NowNs;
            run.Packet = builder.Number;
            SetState(ref run, builder.Paced ? State.FlyingPaced : State.Flying);
            return true;
        }

        private void SetState(ref Segment run, State state)
        {
            PacedInFlight -= run.State == State.FlyingPaced ? run.Size : 0;
            LostCount -= run.State == State.Lost ? 1 : 0;
            run.State = state;
            PacedInFlight += state == State.FlyingPaced ? run.Size : 0;
            LostCount += state == State.Lost ? 1 : 0;
        }

        private struct Segment
        {
            public ulong Offset;
            public ulong SentNs; // when its last copy was sent
            public uint Packet;  // the packet that carried that copy
            public int Size;
            public int Copies;
            public State State;

            public bool IsOverdue(uint latestPacket, ulong sentBeforeNs) =>
                (State == State.Flying || State == State.FlyingPaced) && Packet <= latestPacket &&
                SentNs < sentBeforeNs;

            public bool DeservesRepeat(RepeatRule rule) =>
                State == State.Flying && Copies < rule.Copies && Packet < rule.FirstPacket;
        }
    }
}
