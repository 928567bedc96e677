using System;
using static Lockstep.Constants;

namespace Lockstep.Wire
{
    /// <summary>A packet being filled, and its remaining capacity.</summary>
    internal sealed class PacketBuilder
    {
        private readonly Deque<byte> encoded = new Deque<byte>(Limits.DatagramMax);
        private int capacity;

        public readonly Packet Packet = new Packet();
        public ulong NowNs;
        public uint Number;
        public int SegmentSize; // the largest that this datagram takes

        /// <summary>The bytes count against the pacer's window, and get no repeats.</summary>
        public bool Paced;

        public bool HasBytes { get; private set; }

        /// <summary>Call after adding everything but the chunks.</summary>
        public void Measure(ulong nowNs, uint number, int datagramMax)
        {
            capacity = datagramMax - DataOverhead - Encode().Count;
            SegmentSize = datagramMax - SegmentMargin;
            NowNs = nowNs;
            Number = number;
            Paced = HasBytes = false;
        }

        public ArraySegment<byte> Encode()
        {
            Packet.Write(encoded);
            return encoded.All;
        }

        /// <summary>How many bytes at this offset are sure to fit in the packet.</summary>
        public int Space(uint stream, ulong offset) =>
            Packet.Chunks.Count == PacketChunksMax ? 0 : Math.Max(capacity - Overhead(stream, offset), 0);

        /// <summary>
        /// Adds a range of a stream, merged with an adjacent chunk if there is one. False if it does not fit.
        /// </summary>
        public bool Add(uint stream, ByteLog log, ulong offset, int size)
        {
            Deque<Chunk> chunks = Packet.Chunks;
            int index = 0;
            while (index < chunks.Count && !Adjoins(chunks.At(index), stream, offset, size))
            {
                index++;
            }
            int cost = index < chunks.Count ? size : size + Overhead(stream, offset);
            if (cost > capacity || index == PacketChunksMax)
            {
                return false;
            }
            if (index == chunks.Count)
            {
                chunks.Add(new Chunk { Stream = stream, Offset = offset });
            }
            ref Chunk chunk = ref chunks.At(index);
            chunk.Offset = Numbers.Min(chunk.Offset, offset);
            chunk.Data = log.Slice(chunk.Offset, chunk.Data.Count + size);
            capacity -= cost;
            HasBytes |= size > 0;
            return true;
        }

        private static bool Adjoins(Chunk chunk, uint stream, ulong offset, int size) =>
            chunk.Stream == stream &&
            (chunk.Offset + (ulong)chunk.Data.Count == offset || offset + (ulong)size == chunk.Offset);

        // An upper bound on a chunk's framing: its tag and length, the stream, the offset, and the data's tag and
        // length.
        private static int Overhead(uint stream, ulong offset) =>
            3 + 1 + ProtoWriter.VarintSize(stream) + 1 + ProtoWriter.VarintSize(offset) + 3;
    }
}
