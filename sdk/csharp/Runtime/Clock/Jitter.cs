using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Judges, from the frames that each render finds, how late they run and what buffer would cover it. Lateness
    /// grows with time and falls by a period with each frame, but never below zero, so it needs neither the server's
    /// clock nor the link's delay. The count begins anew each second or so, in a round, and the buffer covers the
    /// second worst of the recent rounds, so that no single mishap raises it.
    /// </summary>
    internal sealed class Jitter
    {
        /// <summary>A nanosecond is worth the tick rate times the speed of these, so nothing is rounded.</summary>
        public const ulong FrameParts = Second * Limits.SpeedNormal;
        private const int RoundArrivalsMin = 4;     // for low tick rates
        private const ulong OutageNs = 500 * Ms;    // a longer gap is not jitter, unless the buffer may cover it
        private const ulong NegligibleNs = 2 * Ms;
        private const ulong MarginDivisor = 4;      // the next delay may be a little worse than those seen
        private const ulong SinkDivisor = 25;       // 40 ms a second, which the clock's 5% can follow
        private const ulong AmountMax = 1UL << 60;  // an endless silence must not overflow

        private readonly ulong[] historyNs = new ulong[16];
        private readonly ulong minNs;
        private readonly ulong maxNs;
        private ulong neededNs; // the buffer rises to this at once, and sinks to it slowly
        private ulong silenceNs = AmountMax;
        private Round round;
        private int oldest;

        public ulong BufferNs;

        /// <summary>Counted from the start of the previous round.</summary>
        public ulong LateParts;

        public Jitter(ulong minNs, ulong maxNs)
        {
            BufferNs = neededNs = this.minNs = minNs;
            this.maxNs = maxNs;
        }

        /// <summary>Forgets the schedule on which frames were coming, and keeps the buffer.</summary>
        public void Restart()
        {
            LateParts = 0;
            round = new Round { Distorted = true };
        }

        public void DisregardRound() => round.Distorted = true;

        /// <summary>Returns whether these frames end an outage or a pause, or are the first.</summary>
        public bool Observe(ulong pace, ulong elapsedNs, ulong arrived)
        {
            // Both are as of the last render, when the frames were still missing: a slow render is not a slow link.
            ulong overdueNs = Excess(round.LateParts, FrameParts) / pace;
            bool outage = silenceNs > FrameParts / pace + Max(OutageNs, maxNs);

            BufferNs = Max(Excess(BufferNs, elapsedNs / SinkDivisor), neededNs);
            silenceNs = arrived > 0 ? 0 : Min(silenceNs + elapsedNs, AmountMax);
            LateParts = NextLateness(LateParts, elapsedNs * pace, arrived);
            round.LateParts = NextLateness(round.LateParts, elapsedNs * pace, arrived);
            round.AgeNs = Min(round.AgeNs + elapsedNs, Second);
            if (arrived == 0) // only a gap's end tells jitter from an outage
            {
                return false;
            }
            if (outage)
            {
                Restart();
                return true;
            }
            round.WorstNs = Max(round.WorstNs, overdueNs);
            if (++round.Arrivals >= RoundArrivalsMin && round.AgeNs >= Second)
            {
                EndRound();
            }
            return false;
        }

        private static ulong NextLateness(ulong lateParts, ulong dueParts, ulong arrived) =>
            Min(Excess(lateParts + dueParts, arrived * FrameParts), AmountMax);

        private void EndRound()
        {
            if (!round.Distorted)
            {
                historyNs[oldest] = round.WorstNs;
                oldest = (oldest + 1) % historyNs.Length;
                ulong worstNs = 0, secondNs = 0;
                foreach (ulong seenNs in historyNs)
                {
                    secondNs = Max(secondNs, Min(worstNs, seenNs));
                    worstNs = Max(worstNs, seenNs);
                }
                neededNs = Clamp(secondNs > NegligibleNs ? secondNs + secondNs / MarginDivisor : 0, minNs, maxNs);
            }
            LateParts = round.LateParts;
            round = default(Round);
        }

        private struct Round
        {
            public ulong LateParts;
            public ulong WorstNs;
            public ulong AgeNs;
            public int Arrivals;   // renders that found new frames
            public bool Distorted; // by a recovery, so it says nothing about the link
        }
    }
}
