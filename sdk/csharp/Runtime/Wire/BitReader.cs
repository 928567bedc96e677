using System;

namespace Lockstep.Wire
{
    /// <summary>
    /// A stream of bits, with the high bit of each byte first. A read past the end, or of a number above 2^32 - 1,
    /// throws InvalidDataException.
    /// </summary>
    internal struct BitReader
    {
        private readonly byte[] bytes;
        private readonly int end;
        private int at;
        private ulong pending; // its low `pendingCount` bits are the rest of the byte before `at`
        private int pendingCount;

        public BitReader(ArraySegment<byte> source)
        {
            bytes = source.Array;
            at = source.Offset;
            end = source.Offset + source.Count;
            pending = 0;
            pendingCount = 0;
        }

        /// <summary>Whether only the zeros that fill the last byte are left.</summary>
        public bool IsFinished => at == end && pending == 0;

        /// <summary>`count` is at most 32.</summary>
        public uint Bits(int count)
        {
            for (; pendingCount < count; pendingCount += 8)
            {
                Proto.Require(at < end, "a frame's bits run out");
                pending = pending << 8 | bytes[at++];
            }
            pendingCount -= count;
            ulong value = pending >> pendingCount;
            pending -= value << pendingCount;
            return (uint)value;
        }

        /// <summary>An Exp-Golomb number: itself + 1 in binary, after a zero for each bit but the first.</summary>
        public uint Golomb()
        {
            const string Problem = "a frame's bits hold a number that is too large";
            int zeros = 0;
            for (; Bits(1) == 0; zeros++)
            {
                Proto.Require(zeros < 32, Problem);
            }
            ulong value = (1UL << zeros) + Bits(zeros) - 1;
            Proto.Require(value <= uint.MaxValue, Problem);
            return (uint)value;
        }
    }
}
