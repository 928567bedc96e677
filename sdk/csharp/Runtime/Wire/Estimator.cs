using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>Estimates loss from the highest packet number received, and the count of packets received.</summary>
    internal sealed class Loss
    {
        private float weight = LossPriorWeight;

        public uint Latest;
        public uint Received;
        public float Average; // reordering can take it a little below 0

        public float Share => Math.Max(Average, 0);

        /// <summary>Returns how much the new packets count in the average, from 0 to 1.</summary>
        public float Update(uint latest, uint received)
        {
            if (latest <= Latest || received < Received || received > latest)
            {
                return 0;
            }
            float sent = latest - Latest;
            float lost = sent - (received - Received);
            float added = Math.Min(lost > OutagePackets ? OutageWeight : sent, LossWindow);
            weight = Math.Min(weight + added, LossWindow);
            Average += (lost / sent - Average) * added / weight;
            Latest = latest;
            Received = received;
            return added / weight;
        }
    }

    /// <summary>The outgoing loss over a longer time: sums in which old packets count less and less.</summary>
    internal sealed class LossRuns
    {
        public float Sent = LossPriorWeight;
        public float Lost;
        public float Runs; // of packets that were lost one after another

        // A report says how many packets were lost since the last report, but not which. They made one run, and more if
        // further runs began between the packets that arrived. A straggler takes back a loss but not its run, so
        // reordering does not pass for long runs.
        public void Count(float sent, float received)
        {
            float lost = sent - received;
            if (sent == 0 || lost > OutagePackets)
            {
                return;
            }
            float kept = RunsWindow / (RunsWindow + sent);
            Sent = kept * Sent + sent;
            Lost = Math.Max(kept * Lost + lost, 0); // an outage that was skipped may have stragglers
            float further = (sent - lost - 1) / 2 * Runs / Math.Max(Sent - Lost, 1);
            Runs = kept * Runs + (lost > 0 ? 1 + further : 0);
            if (Runs < LossNegligible) // a subnormal float is slow
            {
                Lost = Runs = 0;
            }
        }
    }

    /// <summary>A two-state model of loss, after Gilbert.</summary>
    internal struct LossModel
    {
        public float First; // the chance that a packet is lost
        public float Next;  // the same, if the packet before it was lost

        /// <summary>How many copies in a row make the chance of losing all of them `share` or less.</summary>
        public int CopiesNeeded(float share)
        {
            int copies = 1;
            for (float chance = First; chance > share && copies < CopiesMax; chance *= Next)
            {
                copies++;
            }
            return copies;
        }
    }

    /// <summary>Estimates a path's round-trip time (RTT), its loss, and the bytes delivered over it.</summary>
    internal sealed class Estimator
    {
        private readonly uint[] sentUs = new uint[EstimatorPackets]; // send times by packet number; may wrap
        private readonly ushort[] sentSizes = new ushort[EstimatorPackets];
        private RecentMin minRtt;
        private RecentMin minTripOut; // the least time to the peer, plus the unknown offset between our clocks
        private float assumedLossOut = LossPriorOut; // what is left of the loss that a new path is assumed to have
        private uint lastSent;

        public readonly Loss LossOut = new Loss();
        public readonly Loss LossIn = new Loss();
        public readonly LossRuns RunsOut = new LossRuns();
        public ulong RoundTripNs; // smoothed; 0 until measured
        public ulong JitterNs;
        public ulong QueueOutNs = Never; // how far the latest trip lay above `minTripOut`, once the peer tells its time
        public ulong DeliveredSize; // bytes in all packets up to the latest acked, lost or not

        /// <summary>The round trip with empty queues.</summary>
        public ulong MinRttNs => (ulong)minRtt.Value;

        /// <summary>The loss to send repeats for. It includes the assumed loss, so it is no figure to report.</summary>
        public LossModel ExpectedLoss
        {
            get
            {
                float first = Math.Max(LossOut.Average, RunsOut.Lost / RunsOut.Sent) + assumedLossOut;
                float next = (RunsOut.Lost - RunsOut.Runs) / (RunsOut.Lost + RunsPriorLost);
                return new LossModel { First = first, Next = next > first ? next : first };
            }
        }

        /// <summary>The size of a recent packet, with IP's and UDP's headers.</summary>
        public int SentSize(ulong packet) => sentSizes[packet % EstimatorPackets];

        public void Sent(ulong nowNs, uint packet, int size)
        {
            lastSent = packet;
            sentSizes[packet % EstimatorPackets] = (ushort)(size + IpOverhead);
            sentUs[packet % EstimatorPackets] = (uint)(nowNs / Us);
        }

        /// <summary>
        /// Takes the ack fields of a packet from the peer. Returns a new RTT sample, or 0 if they give none.
        /// </summary>
        public ulong Acknowledged(ulong nowNs, Packet report)
        {
            if (report.LatestPacket <= LossOut.Latest || report.LatestPacket > lastSent)
            {
                return 0;
            }
            ulong first = Max(LossOut.Latest, Excess(report.LatestPacket, EstimatorPackets));
            for (ulong i = first; i < report.LatestPacket; i++)
            {
                DeliveredSize += (ulong)SentSize(i + 1);
            }
            CountLoss(report);
            // If the acked packet's send time has been overwritten, the oldest time in the ring gives a lower bound.
            ulong timed = Max(report.LatestPacket, Excess(lastSent, EstimatorPackets - 1));
            uint elapsedUs = (uint)(nowNs / Us) - sentUs[timed % EstimatorPackets];
            if (report.AckDelayUs > elapsedUs || report.AckDelayUs * Us > Second)
            {
                return 0;
            }
            ulong peerUs = report.Clock?.MonotonicUs ?? 0;
            if (peerUs > 0)
            {
                ulong sentNs = nowNs - elapsedUs * Us;
                long tripNs = (long)((peerUs - report.AckDelayUs) * Us - sentNs);
                minTripOut.Add(nowNs, MinRttWindowNs, tripNs);
                QueueOutNs = (ulong)(tripNs - minTripOut.Value);
            }
            // Cap the sample: a packet that lay unread while either side was suspended would swamp the average.
            ulong mostNs = RoundTripNs > 0 ? Min(2 * RoundTripNs + SurgeNs, RoundTripMaxNs) : RoundTripMaxNs;
            ulong sampleNs = Clamp((elapsedUs - report.AckDelayUs) * Us, Us, mostNs);
            ulong deviationNs = Max(sampleNs, RoundTripNs) - Min(sampleNs, RoundTripNs);
            JitterNs = RoundTripNs > 0 ? (3 * JitterNs + deviationNs) / 4 : sampleNs / 4;
            RoundTripNs = RoundTripNs > 0 ? (7 * RoundTripNs + sampleNs) / 8 : sampleNs;
            minRtt.Add(nowNs, MinRttWindowNs, (long)sampleNs);
            return sampleNs;
        }

        /// <summary>Call after a change of path: the old min RTT would make a longer path look congested.</summary>
        public void ForgetMinRtt() => minRtt = default(RecentMin);

        private void CountLoss(Packet report)
        {
            uint latest = LossOut.Latest, received = LossOut.Received;
            float assumed = assumedLossOut * (1 - LossOut.Update(report.LatestPacket, report.PacketsReceived));
            assumedLossOut = assumed > LossNegligible ? assumed : 0; // a subnormal float is slow
            RunsOut.Count(LossOut.Latest - latest, LossOut.Received - received);
        }
    }
}
