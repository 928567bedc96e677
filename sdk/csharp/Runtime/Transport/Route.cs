using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>One way to the server: keeps a transport open while it is wanted, and impairs it on request.</summary>
    internal sealed class Route
    {
        public const int PumpDatagramsMax = 512; // so that a flood cannot hold up a render
        private const ulong RetryMinNs = 100 * Ms;
        private const ulong RetryMaxNs = 2 * Second;
        private const ulong OpeningMaxNs = 10 * Second;

        private readonly DelayLine up = new DelayLine();
        private readonly DelayLine down = new DelayLine();
        private ulong openedNs;
        private ulong retryAtNs;
        private ulong retryNs = RetryMinNs;

        public readonly ITransport Transport;

        public Route(ITransport transport)
        {
            Transport = transport;
        }

        /// <summary>As of the last KeepOpen().</summary>
        public bool IsOpen { get; private set; }

        public ulong DelayedDue => Min(up.DeadlineNs, down.DeadlineNs);

        /// <summary>Returns whether a new socket has just opened.</summary>
        public bool KeepOpen(ulong nowNs)
        {
            if (Transport.State == TransportState.Opening && nowNs - openedNs >= OpeningMaxNs)
            {
                Transport.Close();
            }
            bool wasOpen = IsOpen;
            if (Transport.State == TransportState.Closed && nowNs >= retryAtNs)
            {
                wasOpen = false;
                openedNs = nowNs;
                retryAtNs = nowNs + retryNs;
                retryNs = Min(2 * retryNs, RetryMaxNs);
                Transport.Open();
            }
            IsOpen = Transport.State == TransportState.Open;
            return IsOpen && !wasOpen;
        }

        /// <summary>Closes the transport. The next KeepOpen() reopens it without delay.</summary>
        public void Close()
        {
            Transport.Close();
            IsOpen = false;
            retryAtNs = 0;
            retryNs = RetryMinNs;
            up.Clear();
            down.Clear();
        }

        public void Follow(Relay relay) => (Transport as ISystemTransport)?.Follow(relay);

        public void Confirm()
        {
            retryNs = RetryMinNs;
            (Transport as ISystemTransport)?.Confirm();
        }

        public void Impair(Impairment impairment)
        {
            up.Configure(impairment, Transport.Kind, 0);
            down.Configure(impairment, Transport.Kind, 1);
        }

        public void Send(ulong nowNs, byte[] datagram, int size)
        {
            if (up.IsActive)
            {
                up.Put(nowNs, datagram, size);
            }
            else
            {
                SendNow(datagram, size);
            }
        }

        public void SendDelayed(ulong nowNs, byte[] buffer)
        {
            while (up.TryTake(nowNs, buffer, out int size))
            {
                SendNow(buffer, size);
            }
        }

        public bool TryReceive(ulong nowNs, byte[] buffer, out int size)
        {
            for (int i = 0; i < PumpDatagramsMax && Transport.TryReceive(buffer, out size); i++)
            {
                if (!down.IsActive)
                {
                    return true;
                }
                down.Put(nowNs, buffer, size);
            }
            return down.TryTake(nowNs, buffer, out size);
        }

        private void SendNow(byte[] datagram, int size)
        {
            if (IsOpen && Transport.State == TransportState.Open)
            {
                Transport.Send(datagram, size);
            }
        }
    }
}
