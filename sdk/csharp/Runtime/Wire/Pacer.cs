using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>
    /// How fast a backlog flows, and the cap over all that is sent. It backs off on delay rather than on loss,
    /// since mobile links lose packets without being full.
    /// </summary>
    internal sealed class Pacer
    {
        public const float HeavyLoss = 0.4f;
        private const ulong BacklogQueueNs = 25 * Ms; // the queue that a backlog may build
        private const ulong Bandwidth = MiB;
        private const ulong CapBurst = 32 * Limits.DatagramMax;
        private const ulong PaceBurst = 8 * Limits.DatagramMax;
        private const ulong WindowMin = 6 * Limits.DatagramMax;
        private const ulong WindowMax = MiB;
        private const ulong TripMinNs = 20 * Ms;
        private const ulong TripUnknownNs = 200 * Ms;

        private readonly Meter meter;
        private Budget cap;
        private Budget pace;
        private ulong tripStartNs;
        private ulong tripLeastNs = Never;
        private ulong tripPaced; // bytes of backlog sent in this round trip
        private ulong earlierTripPaced;
        private ulong backlogFloorNs = Never; // the round trip without the backlog's own queue
        private bool queueSeen;               // ends the doubling of the window

        /// <summary>Bytes of backlog allowed in flight.</summary>
        public ulong Window = 16 * Limits.DatagramMax;

        public Pacer(Meter meter)
        {
            this.meter = meter;
        }

        public ulong CapOpenAt => cap.OpenAt(CapBurst * Second / Bandwidth);

        // A backlog leaves half of the cap's burst to live data.
        public ulong PaceOpenAt => Max(pace.OpenAt(PaceCostNs(PaceBurst)), (CapOpenAt + cap.EarnedAtNs) / 2);

        private ulong TripNs => meter.RoundTripNs > 0 ? Max(meter.RoundTripNs, TripMinNs) : TripUnknownNs;

        public void Observe(ulong nowNs, ulong roundTripNs)
        {
            tripLeastNs = Min(tripLeastNs, roundTripNs);
            if (nowNs - tripStartNs >= TripNs)
            {
                ResizeWindow();
                tripStartNs = nowNs;
                tripLeastNs = Never;
                earlierTripPaced = tripPaced;
                tripPaced = 0;
            }
        }

        /// <summary>For a datagram of `size` bytes, `pacedSize` of them backlog or repairs.</summary>
        public void Spend(ulong nowNs, int size, int pacedSize)
        {
            cap.Spend(nowNs, ((ulong)size + Meter.IpOverhead) * Second / Bandwidth);
            if (pacedSize > 0)
            {
                pace.Spend(nowNs, PaceCostNs((ulong)pacedSize));
                tripPaced += (ulong)pacedSize;
            }
        }

        // A little faster than a window each round trip, so that the window is what limits.
        private ulong PaceCostNs(ulong size) => size * TripNs / (Window + Window / 4);

        private void ResizeWindow()
        {
            // With no backlog, or the least, whatever delay there is has another cause.
            bool isIdle = tripPaced == 0 && earlierTripPaced == 0;
            ulong floorNs = Min(backlogFloorNs, tripLeastNs);
            backlogFloorNs = isIdle || Window == WindowMin ? tripLeastNs : floorNs;
            if (tripPaced < Window / 4)
            {
                return;
            }
            if (tripLeastNs - floorNs > Max(BacklogQueueNs, floorNs / 4) || meter.LossOut.Share > HeavyLoss)
            {
                Window = Max(Window * 3 / 4, WindowMin);
                queueSeen = true;
            }
            else if (tripPaced >= Window / 2)
            {
                Window = Min(Window + (queueSeen ? Window / 8 : Window), WindowMax);
            }
        }
    }
}
