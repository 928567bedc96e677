using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>
    /// Keeps repeats within what a narrow path carries. When the round trip shows a queue, the rate at which bytes come
    /// through is the path's own. The allowance then drops below that, and creeps back up until it is lifted or the
    /// queue is back.
    /// </summary>
    internal sealed class Bottleneck
    {
        private const ulong QueueNs = 50 * Ms;
        private const ulong MarkSpacingNs = 300 * Ms;
        private const ulong DrainNs = 500 * Ms;   // the allowance aims to empty a queue in this time
        private const ulong RouteNs = 4 * Second; // a delay that does not shrink for this long is the route's
        private const ulong PatienceMinNs = 2 * Second;
        private const ulong PatienceMaxNs = 128 * Second;
        private const ulong StepDebtNs = 15 * Ms;
        private const ulong DebtMaxNs = 150 * Ms;
        private const float SafeShare = 0.8f;
        private const float LiftedShare = 8;

        private readonly Meter meter;
        private ulong lastTripNs;
        private ulong earlierTripNs;
        private ulong dipNs; // the mean fall between round trips: jitter has it, and a growing queue not
        private Mark olderMark;
        private Mark newerMark;
        private ulong rate;      // bytes a second; 0 while none is known
        private ulong allowance; // likewise
        private Budget budget;
        private ulong patienceNs; // from the end of a queue until the allowance reaches the rate
        private bool hasQueue;
        private ulong sinceNs; // the queue began, last shrank well, or ended
        private ulong peakNs;

        public Bottleneck(Meter meter)
        {
            this.meter = meter;
        }

        /// <summary>Steps of redundancy to give up: the more, the further it has spent past the allowance.</summary>
        public int StepsDown(ulong nowNs) => (int)(Excess(budget.EarnedAtNs, nowNs) / StepDebtNs);

        public void Spend(ulong nowNs, int size)
        {
            if (rate > 0)
            {
                budget.Spend(nowNs, ((ulong)size + Meter.IpOverhead) * Second / allowance);
                budget.EarnedAtNs = Min(budget.EarnedAtNs, nowNs + DebtMaxNs);
            }
        }

        public void Observe(ulong nowNs, ulong roundTripNs)
        {
            ulong seenRate = MeasureRate(nowNs);
            ulong queueNs = Excess(Min(roundTripNs, Min(lastTripNs, earlierTripNs)), meter.FloorNs);
            dipNs = (15 * dipNs + Excess(lastTripNs, roundTripNs)) / 16;
            earlierTripNs = lastTripNs;
            lastTripNs = roundTripNs;
            if (seenRate > 0 && queueNs > Max(QueueNs, meter.FloorNs / 4) + (hasQueue ? 3UL : 6UL) * dipNs)
            {
                if (!hasQueue)
                {
                    BeginQueue(nowNs, seenRate);
                }
                rate = Max(rate, (7 * rate + seenRate) / 8);
                Drain(nowNs, queueNs);
            }
            else if (rate > 0)
            {
                Creep(nowNs);
            }
        }

        // Over the last one or two spacings; 0 until there is one.
        private ulong MeasureRate(ulong nowNs)
        {
            if (nowNs - newerMark.AtNs >= MarkSpacingNs || newerMark.Size == 0)
            {
                olderMark = newerMark;
                newerMark = new Mark { AtNs = nowNs, Size = meter.PassedSize };
            }
            return olderMark.Size > 0 ? (meter.PassedSize - olderMark.Size) * Second / (nowNs - olderMark.AtNs) : 0;
        }

        private void Allow(float share) => allowance = (ulong)(rate * share) + 1;

        // Finding it again near where it was shows that it is real, so the next try waits longer.
        private void BeginQueue(ulong nowNs, ulong seenRate)
        {
            if (rate > 0 && allowance < rate * 7 / 8)
            {
                rate = Max(seenRate, rate * 7 / 8); // it was trying nothing, so the path has changed
            }
            else
            {
                patienceNs = seenRate < rate * 3 / 2 ? Min(8 * patienceNs, PatienceMaxNs) : PatienceMinNs;
                rate = seenRate;
            }
            hasQueue = true;
            sinceNs = nowNs;
            peakNs = 0;
        }

        private void Drain(ulong nowNs, ulong queueNs)
        {
            if (queueNs < peakNs * 3 / 4)
            {
                sinceNs = nowNs;
                peakNs = queueNs;
            }
            peakNs = Max(peakNs, queueNs);
            Allow(SafeShare * DrainNs / (DrainNs + queueNs));
            if (nowNs - sinceNs >= RouteNs + queueNs)
            {
                patienceNs = PatienceMinNs;
                meter.ForgetFloor();
            }
        }

        // Slowly up to the rate, and ever faster beyond it.
        private void Creep(ulong nowNs)
        {
            sinceNs = hasQueue ? nowNs : sinceNs;
            hasQueue = false;
            float time = (float)(nowNs - sinceNs) / patienceNs;
            float share = SafeShare + (1 - SafeShare) * time * time;
            if (share >= LiftedShare)
            {
                rate = 0;
            }
            else
            {
                Allow(share);
            }
        }

        private struct Mark
        {
            public ulong AtNs;
            public ulong Size;
        }
    }
}
