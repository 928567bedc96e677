using System;

namespace Lockstep
{
    /// <summary>The CRC-32 of zlib and PNG.</summary>
    internal static class Crc32
    {
        private static readonly uint[] Table = MakeTable();

        public static uint Extend(uint checksum, ArraySegment<byte> bytes)
        {
            uint state = ~checksum;
            byte[] array = bytes.Array;
            for (int i = bytes.Offset, end = i + bytes.Count; i < end; i++)
            {
                state = Table[(byte)(state ^ array[i])] ^ (state >> 8);
            }
            return ~state;
        }

        private static uint[] MakeTable()
        {
            var table = new uint[256];
            for (uint i = 0; i < table.Length; i++)
            {
                uint value = i;
                for (int bit = 0; bit < 8; bit++)
                {
                    value = (value >> 1) ^ ((value & 1) * 0xedb88320);
                }
                table[i] = value;
            }
            return table;
        }
    }
}
