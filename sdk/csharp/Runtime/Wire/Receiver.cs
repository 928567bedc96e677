using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>The receiving end of a stream: puts chunks in order and holds them until they are consumed.</summary>
    internal sealed class Receiver
    {
        private readonly Deque<byte> bytes = new Deque<byte>(4 * KiB);
        // The ranges that have arrived beyond a gap, in order.
        private readonly Deque<Run> runs = new Deque<Run>(StreamRangesMax);

        public uint Stream;
        public ulong Consumed;
        public ulong Received;

        /// <summary>Bytes allowed from Consumed on.</summary>
        public int Window;

        public Receiver(uint stream, ulong offset, int window)
        {
            Stream = stream;
            Consumed = Received = offset;
            Window = window;
        }

        /// <summary>
        /// Forgets what lies beyond `offset`, where a new connection's sender starts. An ack for bytes that this sender
        /// never sent would be a protocol error.
        /// </summary>
        public void Rewind(ulong offset)
        {
            runs.Clear();
            Received = offset;
            Stream %= StreamStride;
        }

        /// <summary>
        /// Returns whether the chunk had new bytes. A chunk that cannot be held is not acked, so the sender retransmits
        /// it.
        /// </summary>
        public bool Add(ulong offset, ArraySegment<byte> data)
        {
            ulong limit = Consumed + (ulong)Window;
            ulong size = (ulong)data.Count;
            if (size == 0 || offset > limit || size > limit - offset || offset + size <= Received)
            {
                return false;
            }
            var fresh = new Run { Start = Max(offset, Received), End = offset + size };
            if (fresh.Start == Received)
            {
                Advance(fresh.End);
            }
            else if (!AddRun(fresh))
            {
                return false;
            }
            bytes.Grow((int)Excess(fresh.End - Consumed, (ulong)bytes.Count));
            bytes.Overwrite((int)(fresh.Start - Consumed), data.Slice((int)(fresh.Start - offset)));
            return true;
        }

        public void Describe(Packet packet, bool withWindow = true)
        {
            packet.Acks.Add(new Ack
            {
                Stream = Stream,
                Received = Received,
                Window = withWindow ? (uint)Excess(Consumed + (ulong)Window, Received) : 0,
                FirstRange = packet.Ranges.Count,
                RangeCount = 2 * runs.Count,
            });
            ulong at = Received;
            for (int i = 0; i < runs.Count; i++)
            {
                Run held = runs.At(i);
                packet.Ranges.Add((uint)(held.Start - at));
                packet.Ranges.Add((uint)(held.End - held.Start));
                at = held.End;
            }
        }

        /// <summary>Reads the record at an offset, if it is whole. It is valid until the next Add().</summary>
        public bool TryPeek(ulong offset, out Record record) =>
            Record.TryParse(bytes.Slice((int)(offset - Consumed), (int)(Received - offset)), Window, out record);

        public void Consume(ulong size)
        {
            bytes.DropFront((int)size);
            Consumed += size;
        }

        private void Advance(ulong end)
        {
            Received = end;
            while (runs.Count > 0 && runs.At(0).Start <= Received)
            {
                Received = Max(Received, runs.At(0).End);
                runs.DropFront(1);
            }
        }

        private bool AddRun(Run added)
        {
            int first = 0;
            while (first < runs.Count && runs.At(first).End < added.Start)
            {
                first++;
            }
            if (first < runs.Count && runs.At(first).Start <= added.Start && added.End <= runs.At(first).End)
            {
                return false;
            }
            int after = first;
            for (; after < runs.Count && runs.At(after).Start <= added.End; after++)
            {
                added.Start = Min(added.Start, runs.At(after).Start);
                added.End = Max(added.End, runs.At(after).End);
            }
            if (after == first && runs.Count == StreamRangesMax)
            {
                return false;
            }
            runs.Splice(first, after - first, 1);
            runs.At(first) = added;
            return true;
        }

        private struct Run
        {
            public ulong Start;
            public ulong End;
        }
    }
}
