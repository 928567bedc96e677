using System;
using Lockstep.Wire;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// A player's inputs, kept until they are seen in a frame. An acknowledgement only stops the repeats: a new
    /// connection sends everything here again, and the server skips what it has sealed.
    /// </summary>
    internal sealed class Outbox
    {
        private readonly Deque<Entry> waiting = new Deque<Entry>(64);

        public readonly ByteLog Log = new ByteLog();
        public ulong Settled;       // the last sequence that needs no more thought
        public ulong SettledOffset; // where the next one starts in the log
        public ulong SentOffset;    // nothing from here on has ever left
        public ulong KnownSealed;   // by the server's word, perhaps ahead of the frames
        public bool SealedIsFinal;

        public int Count => waiting.Count;

        public ulong Size => Log.End - SettledOffset;

        /// <summary>Of the oldest waiting input, once the client has closed.</summary>
        public Fate Fate => Settled < KnownSealed ? Fate.Applied
            : SealedIsFinal || waiting.At(0).EndOffset > SentOffset ? Fate.NotApplied
            : Fate.Unknown;

        /// <summary>Returns the input's sequence.</summary>
        public ulong Add(uint clientFrame, ReadOnlySpan<byte> data)
        {
            ProtoWriter.Record(Log.Bytes, RecordKind.Input).Number(1, clientFrame).Bytes(2, data).End();
            waiting.Add(new Entry { EndOffset = Log.End, AddedNs = Never });
            return Settled + (ulong)Count;
        }

        /// <summary>Dates the inputs added since the last call: Send() itself is given no time.</summary>
        public void Date(ulong nowNs)
        {
            for (int i = Count - 1; i >= 0 && waiting.At(i).AddedNs == Never; i--)
            {
                waiting.At(i).AddedNs = nowNs;
            }
        }

        public ulong OldestAge(ulong nowNs) => Count > 0 ? Excess(nowNs, waiting.At(0).AddedNs) : 0;

        /// <summary>Whether at least `count` inputs end beyond the offset.</summary>
        public bool HasBeyond(ulong offset, int count) =>
            Count >= count && waiting.At(Count - count).EndOffset > offset;

        /// <summary>Forgets the inputs up to this sequence. False if it was never given out.</summary>
        public bool Settle(ulong sequence)
        {
            ulong count = Excess(sequence, Settled);
            if (count > (ulong)Count)
            {
                return false;
            }
            if (count > 0)
            {
                Settled = sequence;
                SettledOffset = waiting.At((int)count - 1).EndOffset;
                waiting.DropFront((int)count);
            }
            return true;
        }

        private struct Entry
        {
            public ulong EndOffset;
            public ulong AddedNs;
        }
    }
}
