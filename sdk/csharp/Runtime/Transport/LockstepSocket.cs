using System;
using System.Diagnostics;
using System.Threading;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Drives one client over UDP, a WebSocket or a transport of your own, and moves it to a fallback while the first
    /// gets no answer. No call blocks but Wait(), and any thread may call it.
    /// </summary>
    public sealed class LockstepSocket : IDisposable
    {
        private const int WaitMaxMs = 1000;
        private const int PollSpacingMs = 5;

        private readonly LockstepClient client;
        private readonly Router router;
        private readonly UdpTransport udp;
        private bool isSuspended;
        private bool isLingering;
        private bool isDisposed;

        /// <summary>
        /// `address` is HOST, HOST:PORT, [IPV6] or [IPV6]:PORT for UDP, or else a ws:// or wss:// URL, as `fallback`
        /// is too. A WebGL player has no UDP, and uses only the URL. Nothing touches the network before the first pump.
        /// </summary>
        /// <exception cref="LockstepException">One is none of these, or a WebGL player has no URL.</exception>
        public LockstepSocket(LockstepClient client, string address, string fallback = null)
            : this(client, TransportFor(address),
                string.IsNullOrEmpty(fallback) ? null : new WebSocketTransport(fallback))
        {
        }

        public LockstepSocket(LockstepClient client, ITransport transport, ITransport fallback = null)
        {
            LockstepException.Require(client != null && transport != null, Status.Argument, "client or transport");
#if UNITY_WEBGL && !UNITY_EDITOR
            if (transport is UdpTransport)
            {
                LockstepException.Require(fallback != null, Status.Argument,
                    "a browser has no UDP, so give the relay's ws:// or wss:// URL");
                transport = fallback;
                fallback = null;
            }
#endif
            this.client = client;
            router = new Router(client, transport, fallback);
            udp = transport as UdpTransport;
        }

        /// <summary>The monotonic clock that the socket gives its client.</summary>
        public static ulong NowNs
        {
            get
            {
                ulong ticks = (ulong)Stopwatch.GetTimestamp();
                ulong perSecond = (ulong)Stopwatch.Frequency;
                return ticks / perSecond * Second + ticks % perSecond * Second / perSecond;
            }
        }

        public bool IsOnFallback => router.IsOnFallback;

        /// <summary>The transports' last failures, for people, or null: what to log after Reason.TimedOut.</summary>
        public string Problem
        {
            get
            {
                lock (Gate)
                {
                    return router.Problem;
                }
            }
        }

        /// <summary>The silence after which the fallback is tried; 1,000 at first, and 200 at the least.</summary>
        public int FallbackAfterMs
        {
            get => (int)(router.FallbackAfterNs / Ms);
            set
            {
                lock (Gate)
                {
                    router.FallbackAfterNs = (ulong)Math.Max(value, 200) * Ms;
                }
            }
        }

        /// <summary>When Pump() next has work, on the clock of NowNs, unless a datagram arrives first.</summary>
        public ulong DeadlineNs
        {
            get
            {
                lock (Gate)
                {
                    return isSuspended || isDisposed ? Never : router.DeadlineNs;
                }
            }
        }

        internal object Gate => client.Gate;

        /// <summary>
        /// Gives the client what has arrived and sends what is due. Call it at least once a render, and right after
        /// sending an input. Status.HostNotFound says that the name has never resolved; pumping on tries again.
        /// </summary>
        public Status Pump()
        {
            lock (Gate)
            {
                if (!isDisposed && !isSuspended)
                {
                    router.Pump(NowNs);
                }
                if (isLingering && (isDisposed || client.DeadlineNs == Never))
                {
                    Dispose();
                    client.Dispose();
                }
                bool isHostUnknown = udp != null && udp.IsHostUnknown && !IsOnFallback;
                return isDisposed ? Status.Closed : isHostUnknown ? Status.HostNotFound : Status.Ok;
            }
        }

        /// <summary>
        /// For a program without a render loop: sleeps until Pump() has work, or the time is up. Not for a WebGL
        /// player, where nothing arrives until the game returns to the browser.
        /// </summary>
        public void Wait(int timeoutMs)
        {
            ulong untilDueNs = Min(Excess(DeadlineNs, NowNs), WaitMaxMs * Ms);
            int waitMs = Math.Min(timeoutMs, (int)((untilDueNs + Ms - 1) / Ms));
            if (waitMs <= 0)
            {
                return;
            }
            if (router.Active.Transport is ISystemTransport system && router.Active.IsOpen)
            {
                system.Wait(waitMs);
            }
            else
            {
                Thread.Sleep(Math.Min(waitMs, PollSpacingMs));
            }
        }

        /// <summary>
        /// Pumps until the result is disposed of, so that a long scene load or a hidden tab does not look like a lost
        /// connection. A thread does it, or in a WebGL player the browser's events. Frames and events wait for the
        /// game, which may go on making any call.
        /// </summary>
        public IDisposable PumpInBackground() => new BackgroundPump(this);

        /// <summary>
        /// The app is about to be frozen: sends what is due and closes the sockets, which a phone may take away.
        /// Pumps do nothing until Resume(). The room holds the seat for its rejoin_timeout.
        /// </summary>
        public void Suspend()
        {
            lock (Gate)
            {
                Pump();
                router.Reset();
                isSuspended = true;
            }
        }

        /// <summary>Opens new sockets and calls the server at once. Frames go on from where they stopped.</summary>
        public void Resume()
        {
            lock (Gate)
            {
                isSuspended = false;
                Pump();
            }
        }

        /// <summary>The device is on another network: moves to new sockets without waiting for a silence.</summary>
        public void NetworkChanged()
        {
            lock (Gate)
            {
                router.Reset();
                Pump();
            }
        }

        /// <summary>At any time; null restores the plain network. Datagrams already delayed still arrive.</summary>
        public Status Impair(Impairment impairment)
        {
            if (impairment != null && !impairment.IsValid)
            {
                return Status.Argument;
            }
            lock (Gate)
            {
                router.Impair(impairment);
                return Status.Ok;
            }
        }

        /// <summary>Closes the sockets and ends the background pump, without telling the server.</summary>
        public void Dispose()
        {
            lock (Gate)
            {
                isDisposed = true;
                router.Reset();
            }
        }

        /// <summary>
        /// For a client that is leaving: the pump that finds its connection over disposes of the client and the socket.
        /// </summary>
        internal void Linger()
        {
            lock (Gate)
            {
                isLingering = true;
                Resume();
            }
        }

        internal static ITransport TransportFor(string address) =>
            WebSocketTransport.IsUrl(address) ? (ITransport)new WebSocketTransport(address) : new UdpTransport(address);
    }
}
