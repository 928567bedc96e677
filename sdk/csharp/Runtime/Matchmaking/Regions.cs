using System;
using System.Collections.Generic;
using Lockstep.Crypto;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Finds the nearest of several relays, in about one round trip to it. No call blocks. An answer is timed when it
    /// is pumped, so pump often, and not across a scene load. Only one thread at a time may call it.
    /// </summary>
    public sealed class Regions : IDisposable
    {
        private readonly byte[] buffer = new byte[Limits.DatagramMax + 1];
        private readonly Entropy entropy = new Entropy(null);
        private readonly Region[] relays;
        private ulong startedNs = Never;
        private ulong firstAnswerNs = Never;
        private bool isDone;

        /// <summary>
        /// Each address is as for LockstepSocket: HOST:PORT for UDP, or a ws:// or wss:// URL. Nothing touches the
        /// network before the first pump.
        /// </summary>
        /// <exception cref="LockstepException">There is none, or one is not valid, as UDP is in WebGL.</exception>
        public Regions(params string[] addresses)
            : this(addresses == null ? null : Array.ConvertAll(addresses, LockstepSocket.TransportFor))
        {
        }

        /// <summary>The transports must be closed. Each is opened once, and closed at the end.</summary>
        public Regions(params ITransport[] transports)
        {
            LockstepException.Require(transports?.Length > 0 && Array.TrueForAll(transports, each => each != null),
                Status.Argument, "the relays");
#if UNITY_WEBGL && !UNITY_EDITOR
            LockstepException.Require(!Array.Exists(transports, each => each is UdpTransport), Status.Argument,
                "a browser has no UDP, so give each relay's ws:// or wss:// URL");
#endif
            relays = Array.ConvertAll(transports, each => new Region { Transport = each });
        }

        /// <summary>The index of the nearest relay that has answered, or -1. A tie goes to the lowest.</summary>
        public int Nearest { get; private set; } = -1;

        /// <summary>The least round trip to the relay with that index; Limits.Never if it has not answered.</summary>
        public ulong RoundTripNs(int index) => relays[index].RoundTripNs;

        /// <summary>Why that relay's transport failed, for people; null if it has not.</summary>
        public string Problem(int index) => relays[index].Transport.Problem;

        /// <summary>Returns true once Nearest is final, after 3 s at most. The sockets are closed by then.</summary>
        public bool Pump() => Pump(LockstepSocket.NowNs);

        /// <summary>Stops measuring, and closes the sockets.</summary>
        public void Dispose()
        {
            isDone = true;
            Array.ForEach(relays, relay => relay.Transport.Close());
        }

        internal bool Pump(ulong nowNs)
        {
            if (isDone)
            {
                return true;
            }
            if (startedNs == Never)
            {
                startedNs = nowNs;
                Array.ForEach(relays, relay => relay.Transport.Open());
            }
            for (int i = 0; i < relays.Length; i++)
            {
                Receive(nowNs, relays[i]);
                Ask(nowNs, relays[i]);
                Nearest = relays[i].RoundTripNs < (Nearest < 0 ? Never : RoundTripNs(Nearest)) ? i : Nearest;
            }
            if (nowNs - startedNs >= RegionTimeoutNs || IsDecided(nowNs))
            {
                Dispose();
            }
            return isDone;
        }

        private void Ask(ulong nowNs, Region relay)
        {
            if (relay.RoundTripNs != Never || nowNs < relay.DueNs)
            {
                return;
            }
            for (int i = 0; i < RegionKnockCopies && relay.Transport.State == TransportState.Open; i++)
            {
                byte[] knock = Datagram.Knock("", entropy.Bytes(EchoSize));
                relay.Knocks.Add(new SentKnock { Bytes = knock, SentNs = nowNs });
                relay.DueNs = nowNs + RegionRepeatNs;
                relay.Transport.Send(knock, knock.Length);
            }
        }

        private void Receive(ulong nowNs, Region relay)
        {
            for (int i = 0; i < Route.PumpDatagramsMax && relay.Transport.TryReceive(buffer, out int size); i++)
            {
                bool isCookie = size >= Datagram.RelayKeyAt && buffer[0] == Datagram.Version &&
                    buffer[1] == (byte)DatagramType.Cookie;
                foreach (SentKnock knock in relay.Knocks)
                {
                    if (isCookie && Datagram.Answers(buffer, size, knock.Bytes))
                    {
                        relay.RoundTripNs = Min(relay.RoundTripNs, nowNs - knock.SentNs);
                        firstAnswerNs = Min(firstAnswerNs, nowNs);
                    }
                }
            }
        }

        // A relay that has been asked for as long as the nearest one's round trip cannot be nearer.
        private bool IsDecided(ulong nowNs)
        {
            bool isDecided = Nearest >= 0;
            for (int i = 0; isDecided && i < relays.Length; i++)
            {
                Region relay = relays[i];
                isDecided = relay.Knocks.Count > 0
                    ? nowNs - relay.Knocks[0].SentNs >= RoundTripNs(Nearest)
                    : relay.Transport.State == TransportState.Closed || nowNs - firstAnswerNs >= RegionOpeningWaitNs;
            }
            return isDecided;
        }

        private struct SentKnock
        {
            public byte[] Bytes;
            public ulong SentNs;
        }

        private sealed class Region
        {
            public readonly List<SentKnock> Knocks = new List<SentKnock>();
            public ITransport Transport;
            public ulong DueNs;
            public ulong RoundTripNs = Never;
        }
    }
}
