using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>
    /// Delay-based congestion control for redundant copies. When the RTT shows a queue, the measured delivery rate is
    /// taken as the path's capacity, `rate`. `allowedRate` then drops below it, and rises again until the limit is
    /// lifted or the queue returns.
    /// </summary>
    internal sealed class CongestionControl
    {
        private readonly Estimator estimator;
        private ulong lastRttNs;
        private ulong earlierRttNs;
        private RecentMin minRtt; // unlike the estimator's, it outlasts a change of path
        // The mean fall from one RTT sample to the next: large under jitter, and near 0 while a queue grows.
        private ulong rttDropNs;
        private Sample olderSample;
        private Sample newerSample;
        private ulong rate;      // the path's capacity, in bytes a second; 0 while unknown
        private ulong allowedRate; // bytes a second
        private Budget budget;
        private ulong recoveryNs; // from the end of a queue until `allowedRate` reaches `rate`
        private bool hasQueue;
        private ulong sinceNs; // when the queue began, last shrank by a quarter, or ended
        private ulong peakNs;
        private ulong observedNs;
        private ulong cautiousUntilNs; // after an outage both ends send all that waited, before a queue can show

        /// <summary>The least time between two rounds; 0 unless the queue is long.</summary>
        public ulong SpacingNs;

        public CongestionControl(Estimator estimator)
        {
            this.estimator = estimator;
        }

        /// <summary>
        /// How many steps of redundancy to drop now. The count grows with the bytes sent beyond `allowedRate`.
        /// </summary>
        public int StepsDown(ulong nowNs)
        {
            bool shedsAll = SpacingNs > 0 || nowNs < cautiousUntilNs;
            return (int)((shedsAll ? DebtMaxNs : Excess(budget.EarnedAtNs, nowNs)) / StepDebtNs);
        }

        public void Spend(ulong nowNs, int size)
        {
            if (rate > 0)
            {
                budget.Spend(nowNs, ((ulong)size + IpOverhead) * Second / allowedRate);
                budget.EarnedAtNs = Min(budget.EarnedAtNs, nowNs + DebtMaxNs);
            }
        }

        public void Observe(ulong nowNs, ulong roundTripNs)
        {
            if (observedNs > 0 && nowNs - observedNs >= PathOutageNs)
            {
                cautiousUntilNs = nowNs + PathOutageNs;
            }
            observedNs = nowNs;
            ulong seenRate = MeasureRate(nowNs);
            ulong queueNs = MeasureQueue(nowNs, roundTripNs);
            ulong leastNs = Max(QueueNs, (ulong)minRtt.Value / 4);
            ulong jitterNs = Min((hasQueue ? 3UL : 6UL) * rttDropNs, JitterMaxNs);
            if (seenRate > 0 && queueNs > leastNs + jitterNs)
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
                RaiseAllowedRate(nowNs);
            }
        }

        // The delivery rate in bytes a second, over the last one or two sample spacings; 0 during the first.
        private ulong MeasureRate(ulong nowNs)
        {
            if (nowNs - newerSample.AtNs >= SampleSpacingNs || newerSample.Size == 0)
            {
                olderSample = newerSample;
                newerSample = new Sample { AtNs = nowNs, Size = estimator.DeliveredSize };
            }
            ulong size = estimator.DeliveredSize - olderSample.Size;
            return olderSample.Size > 0 ? size * Second / (nowNs - olderSample.AtNs) : 0;
        }

        // The queueing delay: how far the least of the last three RTT samples lies above the min RTT. Only the part on
        // the way out counts, if the peer's clock tells it.
        private ulong MeasureQueue(ulong nowNs, ulong roundTripNs)
        {
            ulong leastNs = Min(roundTripNs, Min(lastRttNs, earlierRttNs));
            rttDropNs = (15 * rttDropNs + Excess(lastRttNs, roundTripNs)) / 16;
            earlierRttNs = lastRttNs;
            lastRttNs = roundTripNs;
            // An outage changes the client's port, and the queue after it must not pass for the new path's own delay.
            minRtt.Add(nowNs, MinRttWindowNs, (long)roundTripNs);
            ulong baseNs = Min(estimator.MinRttNs, (ulong)minRtt.Value + LongerPathNs);
            return Min(Excess(leastNs, baseNs), estimator.QueueOutNs);
        }

        private void SetAllowedRate(float share) => allowedRate = (ulong)(rate * share) + 1;

        // Call when a queue appears. If the path congests near the same rate as last time, that rate is a real limit,
        // so `recoveryNs` grows and the next probe beyond the limit comes later.
        private void BeginQueue(ulong nowNs, ulong seenRate)
        {
            if (rate > 0 && allowedRate < rate * 7 / 8)
            {
                rate = Max(seenRate, rate * 7 / 8); // we were well below `rate`, so the path has slowed
            }
            else
            {
                recoveryNs = seenRate < rate * 3 / 2 ? Min(8 * recoveryNs, RecoveryMaxNs) : RecoveryMinNs;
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
            SpacingNs = Min(Excess(queueNs, LongQueueNs), SpacingMaxNs);
            SetAllowedRate(SafeShare * QueueDrainNs / (QueueDrainNs + queueNs));
            if (nowNs - sinceNs >= RouteChangeNs + queueNs)
            {
                recoveryNs = RecoveryMinNs;
                minRtt = default(RecentMin);
                estimator.ForgetMinRtt();
            }
        }

        // Raises `allowedRate` while there is no queue: slowly up to `rate`, and ever faster beyond it.
        private void RaiseAllowedRate(ulong nowNs)
        {
            sinceNs = hasQueue ? nowNs : sinceNs;
            hasQueue = false;
            SpacingNs = 0;
            float time = (float)(nowNs - sinceNs) / recoveryNs;
            float share = SafeShare + (1 - SafeShare) * time * time;
            if (share >= LiftedShare)
            {
                rate = 0;
            }
            else
            {
                SetAllowedRate(share);
            }
        }

        private struct Sample
        {
            public ulong AtNs;
            public ulong Size;
        }
    }
}
