using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>How often live data is repeated: more as loss rises, and less while that builds a queue.</summary>
    internal sealed class Redundancy
    {
        private const ulong QueueNs = 100 * Ms; // jitter must not pass for a queue
        private const ulong QueueProofNs = 150 * Ms;
        private const ulong DrainNs = 4 * Second; // a delay that outlasts this without repeats is the route's
        private const ulong ClimbNs = 3 * Second;
        private const ulong RetryFailedNs = 30 * Second;
        private const ulong TrialNs = 4 * Second;
        private const ulong ThriftyMaxNs = 60 * Second;
        private const ulong TrialPauseNs = 30 * Second;

        // By step. Those with no loss of their own are for backing off.
        private static readonly float[] LossBelow = { 0, 0.01f, 0, 0.035f, 0.13f, 0.23f, 2 };
        private static readonly int[] RoundsAt = { 1, 2, 3, 8, 8, 8, 8 };
        private static readonly int[] ExtrasAt = { 0, 0, 0, 0, 1, 2, 3 };

        private readonly Meter meter;
        private readonly Pacer pacer;
        private int ceiling = LossBelow.Length - 1;
        private int failedStep; // the last that built a queue
        private ulong climbAtNs;
        private ulong alarmNs = Never; // the round trip that ends a climb
        private ulong queueSinceNs;    // 0 while there is none
        private ulong queuePeakNs;
        private bool draining;
        private ulong thriftyUntilNs; // few repeats before this; 0 outside a trial
        private ulong thriftyForNs;
        private ulong nextTrialNs;
        private float lossBeforeTrial;

        public Redundancy(Meter meter, Pacer pacer)
        {
            this.meter = meter;
            this.pacer = pacer;
        }

        /// <summary>The rounds that carry a segment, unless it is acknowledged first.</summary>
        public int Rounds => RoundsAt[Step()];

        /// <summary>Copies between rounds.</summary>
        public int Extras => ExtrasAt[Step()];

        public void Observe(ulong nowNs)
        {
            WatchQueue(nowNs);
            RunTrial(nowNs, meter.LossOut.Share);
        }

        private int Step()
        {
            float loss = thriftyUntilNs > 0 ? 0 : meter.LossOut.Share;
            int step = 0;
            while (step < ceiling && loss >= LossBelow[step])
            {
                step++;
            }
            return step;
        }

        // A policer drops without queueing, so heavy loss starts a trial with few repeats.
        private void RunTrial(ulong nowNs, float loss)
        {
            if (thriftyUntilNs == 0 && loss > Pacer.HeavyLoss && nowNs >= nextTrialNs)
            {
                lossBeforeTrial = loss;
                thriftyForNs = TrialNs;
                thriftyUntilNs = nowNs + TrialNs;
            }
            else if (thriftyUntilNs > 0 && nowNs >= thriftyUntilNs)
            {
                bool helped = loss < lossBeforeTrial * 2 / 3;
                thriftyForNs *= 2;
                thriftyUntilNs = helped && thriftyForNs <= ThriftyMaxNs ? nowNs + thriftyForNs : 0;
                nextTrialNs = helped ? nowNs : nowNs + TrialPauseNs;
            }
        }

        // A queue stops all repeats until it has drained. They then return step by step.
        private void WatchQueue(ulong nowNs)
        {
            ulong queueNs = meter.QueueNs;
            if (meter.RoundTripNs > alarmNs)
            {
                StopRepeats(nowNs);
            }
            if (queueNs <= Max(QueueNs, meter.FloorNs / 4))
            {
                queueSinceNs = 0;
                draining = false;
                Climb(nowNs);
                return;
            }
            if (queueSinceNs == 0 || (draining && queueNs < queuePeakNs * 3 / 4))
            {
                queueSinceNs = nowNs;
                queuePeakNs = queueNs;
            }
            queuePeakNs = Max(queuePeakNs, queueNs);
            if (!draining && nowNs - queueSinceNs >= QueueProofNs)
            {
                draining = true;
                StopRepeats(nowNs);
            }
            else if (nowNs - queueSinceNs >= DrainNs + queueNs)
            {
                failedStep = 0;
                climbAtNs = nowNs;
                meter.ForgetFloor();
            }
        }

        private void Climb(ulong nowNs)
        {
            if (nowNs < climbAtNs)
            {
                return;
            }
            alarmNs = Never;
            if (ceiling < LossBelow.Length - 1)
            {
                ceiling++;
                climbAtNs = nowNs + (ceiling + 1 == failedStep ? RetryFailedNs : ClimbNs);
                if (failedStep > 0 && ceiling >= failedStep) // beyond what has worked, so watched more closely
                {
                    alarmNs = meter.RoundTripNs + 2 * meter.JitterNs + Pacer.BacklogQueueNs;
                }
            }
        }

        private void StopRepeats(ulong nowNs)
        {
            if (ceiling > 0)
            {
                failedStep = pacer.HadBacklog ? 0 : Step(); // a backlog's queue is not the fault of the repeats
                ceiling = 0;
                climbAtNs = nowNs + (failedStep == 1 ? RetryFailedNs : Second);
                alarmNs = Never;
            }
        }
    }
}
