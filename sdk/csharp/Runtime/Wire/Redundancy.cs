using System;
using static Lockstep.Constants;

namespace Lockstep.Wire
{
    /// <summary>
    /// Decides how often live bytes are repeated: more as loss rises, and less while the repeats cause a queue.
    /// </summary>
    internal sealed class Redundancy
    {
        private readonly Estimator estimator;
        private readonly Pacer pacer;
        private ulong trialUntilNs; // the end of the trial with few repeats; 0 outside a trial
        private ulong trialLengthNs;
        private ulong nextTrialNs;
        private float lossBeforeTrial;

        public readonly CongestionControl Congestion;

        public Redundancy(Estimator estimator, Pacer pacer)
        {
            this.pacer = pacer;
            this.estimator = estimator;
            Congestion = new CongestionControl(estimator);
        }

        private LossModel ExpectedLoss => trialUntilNs > 0 ? default(LossModel) : estimator.ExpectedLoss;

        private int WantedCopies => Math.Max(ExpectedLoss.CopiesNeeded(RepairedShare), 2);

        private int WantedExtras => Math.Min(Math.Max(ExpectedLoss.CopiesNeeded(LateShare) - 2, 0), ExtrasMax);

        /// <summary>How often a segment is sent, unless it is acked first.</summary>
        public int Copies(ulong nowNs, int liveSize)
        {
            int wanted = pacer.IsAtCap(nowNs) ? 1 : WantedCopies;
            int stepsDown = Congestion.StepsDown(nowNs) - WantedExtras;
            if (stepsDown <= 0)
            {
                return wanted;
            }
            // Once the extra copies are gone, the steps go down to three copies at most, then to two and one.
            int cheapCopies = 1 + CheapRepeatsSize / Math.Max(liveSize, 1);
            return Math.Min(Math.Max(cheapCopies, Math.Min(wanted, 4) - stepsDown), wanted);
        }

        /// <summary>How many datagrams between two rounds carry only such copies.</summary>
        public int Extras(ulong nowNs) =>
            pacer.IsAtCap(nowNs) ? 0 : Math.Max(WantedExtras - Congestion.StepsDown(nowNs), 0);

        public void Observe(ulong nowNs, ulong roundTripNs)
        {
            Congestion.Observe(nowNs, roundTripNs);
            RunTrial(nowNs, estimator.LossOut.Share);
        }

        // A traffic policer drops packets without queueing them, so the RTT does not reveal it. Heavy loss therefore
        // starts a trial with few repeats: if the loss falls, our own repeats were causing it.
        private void RunTrial(ulong nowNs, float loss)
        {
            bool isLasting = estimator.RunsOut.Lost > LastingLoss * estimator.RunsOut.Sent;
            if (trialUntilNs == 0 && loss > HeavyLoss && isLasting && nowNs >= nextTrialNs)
            {
                lossBeforeTrial = loss;
                trialLengthNs = TrialMinNs;
                trialUntilNs = nowNs + TrialMinNs;
            }
            else if (trialUntilNs > 0 && nowNs >= trialUntilNs)
            {
                bool helped = loss < lossBeforeTrial * 2 / 3;
                trialLengthNs *= 2;
                trialUntilNs = helped && trialLengthNs <= TrialMaxNs ? nowNs + trialLengthNs : 0;
                nextTrialNs = helped ? nowNs : nowNs + TrialPauseNs;
            }
        }
    }
}
