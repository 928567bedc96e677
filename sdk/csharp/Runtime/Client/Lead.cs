using System;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Decides when each frame's input is due: as late as possible, but early enough to reach the server in time. The
    /// lead is the time from sending an input until its frame is sealed. The third worst of the server's recent
    /// reports sets it, so that a spike or two do not. Without reports the round trip does.
    /// </summary>
    internal sealed class Lead
    {
        // Each is an arrival on the server's clock, less the sending on ours.
        private readonly long[] transitsNs = new long[LeadReports];
        private readonly Sent[] sent = new Sent[LeadFrames];
        private uint next; // the next frame to hand out
        private ulong advancedNs;
        private ulong renderNs; // the longest recent time between two advances, by which an input may leave late
        private ulong reportedNs;
        private uint reportCount;
        private uint outliers; // reports in a row that were far beyond the lead
        private long neededNs; // the third worst of `transitsNs`

        public ulong HaltedNs; // when the match was last seen not to tick

        /// <summary>In frames: those up to it are due.</summary>
        public double Position { get; private set; }

        /// <summary>Call for a new connection, whose server may have another clock.</summary>
        public void ForgetClock()
        {
            reportCount = outliers = 0;
            Array.Clear(sent, 0, sent.Length);
        }

        public void Report(ulong nowNs, uint aimedFrame, long earlyNs)
        {
            Sent input = sent[aimedFrame % LeadFrames];
            if (input.Frame != aimedFrame)
            {
                return;
            }
            long transitNs = input.AheadNs - earlyNs;
            bool isOutlier = reportCount > 0 && transitNs - neededNs > (long)LeadOutlierNs;
            outliers = isOutlier ? outliers + 1 : 0;
            reportedNs = nowNs;
            if (!isOutlier || outliers > LeadOutliersMax)
            {
                transitsNs[reportCount++ % LeadReports] = transitNs;
                neededNs = RankedTransit((int)Min(reportCount, LeadReports));
            }
        }

        // For the next three, the session's clock must have a schedule.

        /// <summary>The usual count of frames from the newest that has arrived to the one that is due.</summary>
        public ulong FramesInFlight(Session session) =>
            Max(LeadNs(session), session.Estimator.RoundTripNs) / session.Clock.PeriodNs + 1;

        /// <summary>Moves the position on, but not to `limit`: the first frame that must get no input yet.</summary>
        public void Advance(ulong nowNs, Session session, ulong limit)
        {
            // Both differences use Excess(), since a background pump may have run after `nowNs`.
            ulong elapsedNs = Excess(nowNs, advancedNs);
            if (elapsedNs == 0)
            {
                return;
            }
            advancedNs = nowNs;
            renderNs = Max(elapsedNs <= LeadRenderMaxNs ? elapsedNs : 0, renderNs - renderNs / LeadRenderDecay);
            if (Excess(nowNs, reportedNs) > LeadReportLifeNs)
            {
                reportCount = outliers = 0;
            }
            double periodNs = session.Clock.PeriodNs;
            uint arrival = session.Clock.FrameAt(nowNs, LeadNs(session), out ulong _, out ulong sealInNs);
            double target = arrival - sealInNs / periodNs;
            uint reachable = session.Clock.FrameAt(nowNs, session.Estimator.MinRttNs);

            double step = Min(elapsedNs, LeadRenderMaxNs) / periodNs;
            double error = target - Position;
            bool mayStand = elapsedNs > LeadRenderMaxNs || error * periodNs < -(double)LeadErrorMaxNs;
            double slowest = mayStand ? 0 : step * (1 - LeadSteering);
            double position = Position + Math.Min(Math.Max(error, slowest), step * (1 + LeadSteering));
            // An input that cannot arrive in time would only crowd a later frame, so its frame is skipped.
            if ((next < reachable || (error - step) * periodNs > LeadErrorMaxNs) && reachable < limit)
            {
                position = Math.Max(position, target);
                next = (uint)Max(Max(next, reachable), Min((ulong)position, limit - 1));
            }
            Position = Math.Max(Position, Math.Min(position, limit - 1e-6));
        }

        /// <summary>Hands out the next frame, if it is due.</summary>
        public bool TryTake(ulong nowNs, ServerClock clock, out uint frame)
        {
            frame = next;
            if (next > Position)
            {
                return false;
            }
            next++;
            sent[frame % LeadFrames] = new Sent { Frame = frame, AheadNs = (long)(clock.SealNs(frame) - nowNs) };
            return true;
        }

        // The least of the LeadRank worst.
        private long RankedTransit(int count)
        {
            long least = long.MaxValue;
            for (int i = 0; i < count; i++)
            {
                int worse = 0;
                for (int j = 0; j < count && worse < LeadRank; j++)
                {
                    worse += transitsNs[j] > transitsNs[i] ? 1 : 0;
                }
                least = worse < LeadRank ? Math.Min(least, transitsNs[i]) : least;
            }
            return least;
        }

        // The lead, counted as ServerClock.FrameAt() counts: from when the server sent what arrives now.
        private ulong LeadNs(Session session)
        {
            Estimator estimator = session.Estimator;
            ulong pathNs =
                reportCount >= LeadReportsMin ? estimator.MinRttNs : estimator.RoundTripNs + 2 * estimator.JitterNs;
            if (estimator.LossOut.Share > LeadLossy)
            {
                // The third copy leaves with the next input, or two renders later.
                pathNs += Max(Min(session.Clock.PeriodNs, LeadRepairMaxNs), 2 * renderNs);
            }
            long byReportsNs = neededNs + session.Clock.OffsetNs;
            if (reportCount >= LeadRank && byReportsNs > (long)pathNs)
            {
                pathNs = Min((ulong)byReportsNs, estimator.RoundTripNs + AimMaxNs);
            }
            return pathNs + renderNs + LeadMarginNs;
        }

        private struct Sent
        {
            public uint Frame;
            public long AheadNs; // the frame's seal on the server's clock, less the time of sending on ours
        }
    }
}
