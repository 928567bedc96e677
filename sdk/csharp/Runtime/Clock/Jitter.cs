using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Sizes the jitter buffer from the number of new frames that each render finds. A lateness counter grows with time
    /// and falls by one period with each frame, but never below zero, so it needs neither the server's clock nor the
    /// link's delay. The counter is reset about once a second, which starts a new "round". The buffer covers the second
    /// worst of the recent rounds, so that a single spike does not raise it.
    /// </summary>
    internal sealed class Jitter
    {
        private readonly ulong[] historyNs = new ulong[JitterRounds];
        private readonly ulong minNs;
        private readonly ulong maxNs;
        private ulong neededNs; // the buffer rises to this at once, and sinks to it slowly
        private ulong silenceNs = AmountMax;
        private Round round;
        private int oldest;

        public ulong BufferNs;

        /// <summary>Lateness since the start of the previous round.</summary>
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
            // Use the values from the last render, when the frames were still missing. Otherwise a slow render would be
            // mistaken for a slow link.
            ulong overdueNs = Excess(round.LateParts, FrameParts) / pace;
            bool outage = silenceNs > FrameParts / pace + Max(OutageNs, maxNs);

            BufferNs = Max(Excess(BufferNs, elapsedNs / SinkDivisor), neededNs);
            silenceNs = arrived > 0 ? 0 : Min(silenceNs + elapsedNs, AmountMax);
            LateParts = NextLateness(LateParts, elapsedNs * pace, arrived);
            round.LateParts = NextLateness(round.LateParts, elapsedNs * pace, arrived);
            round.AgeNs = Min(round.AgeNs + elapsedNs, JitterRoundNs);
            if (arrived == 0) // jitter and an outage can be told apart only once the gap ends
            {
                return false;
            }
            if (outage)
            {
                Restart();
                return true;
            }
            round.WorstNs = Max(round.WorstNs, overdueNs);
            if (++round.Arrivals >= RoundArrivalsMin && round.AgeNs >= JitterRoundNs)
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
            public bool Distorted; // includes a recovery, so it is left out of the buffer's size
        }
    }
}
