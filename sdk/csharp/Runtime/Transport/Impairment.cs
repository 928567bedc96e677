using System;
using System.Collections.Generic;
using Lockstep.Det;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// A bad network, for testing a game. Each figure applies to each direction. A reliable path only gets the delay,
    /// so a Loss of 1 is a network that blocks UDP.
    /// </summary>
    public sealed class Impairment
    {
        public int DelayMs { get; set; }

        /// <summary>A further 0 to this much, which also reorders.</summary>
        public int JitterMs { get; set; }

        /// <summary>0 to 1.</summary>
        public float Loss { get; set; }

        /// <summary>0 to 1.</summary>
        public float Duplication { get; set; }

        public ulong Seed { get; set; }

        internal bool IsValid =>
            DelayMs >= 0 && JitterMs >= 0 && Loss >= 0 && Loss <= 1 && Duplication >= 0 && Duplication <= 1;
    }

    /// <summary>One direction of an impaired path. It holds up to 2,048 datagrams, and loses any more.</summary>
    internal sealed class DelayLine
    {
        private const int HeldMax = 2048;

        private readonly Deque<Held> held = new Deque<Held>(); // by when they are due
        private readonly Stack<byte[]> spare = new Stack<byte[]>();
        private Impairment settings;
        private DetRandom random;

        public bool IsActive => settings != null;

        public ulong DeadlineNs => held.Count > 0 ? held.At(0).DueNs : Never;

        public void Configure(Impairment wanted, PathKind kind, ulong stream)
        {
            bool isLossy = kind == PathKind.Lossy;
            settings = wanted == null ? null : new Impairment
            {
                DelayMs = wanted.DelayMs,
                JitterMs = isLossy ? wanted.JitterMs : 0,
                Loss = isLossy ? wanted.Loss : 0,
                Duplication = isLossy ? wanted.Duplication : 0,
            };
            random = new DetRandom(wanted?.Seed ?? 0, stream);
        }

        public void Put(ulong nowNs, byte[] datagram, int size)
        {
            bool isLost = Happens(settings.Loss) || size > Limits.DatagramMax;
            int copies = isLost ? 0 : Happens(settings.Duplication) ? 2 : 1;
            for (; copies > 0 && held.Count < HeldMax; copies--)
            {
                ulong dueNs =
                    nowNs + (ulong)settings.DelayMs * Ms + random.NextUInt64() % ((ulong)settings.JitterMs * Ms + 1);
                byte[] bytes = spare.Count > 0 ? spare.Pop() : new byte[Limits.DatagramMax];
                Array.Copy(datagram, bytes, size);
                int index = held.Count;
                while (index > 0 && held.At(index - 1).DueNs > dueNs)
                {
                    index--;
                }
                held.Splice(index, 0, 1);
                held.At(index) = new Held { DueNs = dueNs, Bytes = bytes, Size = size };
            }
        }

        public bool TryTake(ulong nowNs, byte[] buffer, out int size)
        {
            size = 0;
            if (held.Count == 0 || DeadlineNs > nowNs)
            {
                return false;
            }
            size = held.At(0).Size;
            Array.Copy(held.At(0).Bytes, buffer, size);
            spare.Push(held.At(0).Bytes);
            held.DropFront(1);
            return true;
        }

        public void Clear() => held.Clear();

        private bool Happens(float chance) => random.NextUInt32() < chance * 4294967296.0;

        private struct Held
        {
            public ulong DueNs;
            public byte[] Bytes;
            public int Size;
        }
    }
}
