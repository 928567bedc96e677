using System;
using Lockstep.Crypto;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// One member of one match: joins, sends inputs, receives frames, and reconnects by itself. It does no I/O and
    /// reads no clock: a LockstepSocket drives it, or Receive() and Transmit() do. Any thread may call it, but only
    /// one may take its events and frames.
    /// </summary>
    public sealed partial class LockstepClient : IDisposable
    {
        public const string Version = "0.2.0";

        private readonly Outbox outbox = new Outbox();
        private readonly ulong instance;
        private readonly bool usesSnapshots;
        private readonly ulong sendQueueSize;
        private Session session = new Session();
        private LogReceiver log = new LogReceiver();
        private Admission admission; // null until joined
        private Seat[] roster = Array.Empty<Seat>();
        private Phase phase;
        private Reason reason; // why the client is leaving or has closed
        private string detail = "";
        private bool hasDeparted; // the game has left or detached, even if the match was over by then
        private Stats stats;

        /// <summary>Joins the options' room. The first datagram leaves when the client is first driven.</summary>
        /// <exception cref="LockstepException">An option is not valid.</exception>
        public LockstepClient(ClientOptions options) : this(options, null)
        {
        }

        /// <summary>
        /// With a search, the options have no room or ticket: the client asks the relay for a room, and joins it.
        /// Leave() cancels at any point. Until the start, a quick match may move the player to another lobby. Joined
        /// then comes again, with a new seat and ticket, and the player's status and inputs go along.
        /// </summary>
        /// <exception cref="LockstepException">An option is not valid.</exception>
        public LockstepClient(ClientOptions options, SearchOptions search)
        {
            LockstepException.Require(options != null, Status.Argument, "options");
            LockstepException.Require(options.ConnectTimeoutMs > 0, Status.Argument, "ConnectTimeoutMs");
            LockstepException.Require(options.ReconnectTimeoutMs >= 0, Status.Argument, "ReconnectTimeoutMs");
            LockstepException.Require(options.SendQueueSize > 0, Status.Argument, "SendQueueSize");
            LockstepException.Require(options.Entropy.IsEmpty || options.Entropy.Length == Limits.EntropySize,
                Status.Argument, "Entropy");
            Identity = new Identity(options, search);
            this.search = search == null ? null : CheckSearch(options, search);
            searchCredential = Identity.Credential;
            Entropy = new Entropy(options.Entropy.IsEmpty ? null : options.Entropy.ToArray());
            instance = Entropy.NonZero();
            usesSnapshots = options.Snapshots;
            sendQueueSize = (ulong)options.SendQueueSize;
            connectTimeoutNs = (ulong)options.ConnectTimeoutMs * Ms;
            reconnectTimeoutNs = (ulong)options.ReconnectTimeoutMs * Ms;
        }

        private enum Phase
        {
            Active,
            Leaving,
            Closed,
        }

        /// <summary>The role that the server granted; before joining, the one that the options ask for.</summary>
        public Role Role => Identity.Role;

        /// <summary>This client's seat; -1 without one, or before joining.</summary>
        public int OwnSeat => admission?.Seat ?? -1;

        /// <summary>The room's count of seats; 0 before joining.</summary>
        public int SeatCount => roster.Length;

        /// <summary>The room's metadata; empty before joining.</summary>
        public string Metadata => Lobby?.Metadata ?? admission?.Metadata ?? "";

        /// <summary>
        /// A ticket, with which a later process can rejoin as this member even after the token has expired. Keep it as
        /// you would a password. Null before joining, and without a server.
        /// </summary>
        public string Ticket
        {
            get
            {
                lock (Gate)
                {
                    return IsJoined && offline == null && !isDisposed ? Identity.Credential.ToTicket() : null;
                }
            }
        }

        /// <summary>The statistics when the client was last driven.</summary>
        public Stats Stats
        {
            get
            {
                lock (Gate)
                {
                    stats = Refreshed(stats);
                    return stats;
                }
            }
        }

        /// <summary>The lock for the client, and for whatever drives it.</summary>
        internal object Gate { get; } = new object();

        internal Identity Identity { get; }

        internal Entropy Entropy { get; }

        internal LogReceiver Log => log;

        private bool IsJoined => admission != null;

        private ulong OwnInputsArrived => OwnSeat < 0 ? 0 : log.Arrived.Sequences[OwnSeat];

        /// <summary>Who holds a seat now, or null. For display, and never for the simulation.</summary>
        public Seat GetSeat(int seat)
        {
            lock (Gate)
            {
                return seat >= 0 && seat < roster.Length ? roster[seat] : null;
            }
        }

        /// <summary>
        /// Gives up the seat. Keep driving the client until the Closed event, which takes a round trip. Inputs not yet
        /// sealed are not applied, but a result that was already reported is still delivered.
        /// </summary>
        public void Leave() => Depart(Reason.Left);

        /// <summary>Like Leave(), but the seat is held for a later client with the ticket or a token.</summary>
        public void Detach() => Depart(Reason.Detached);

        /// <summary>Closes the client and wipes its keys, without telling the server.</summary>
        public void Dispose()
        {
            lock (Gate)
            {
                hasDeparted = true;
                CloseWith(offline == null ? Reason.Detached : Reason.Left);
                ServeOffline();
                offline?.Release();
                isDisposed = true;
                closeDueNs = Never;
                session.Link?.Channel.Forget();
                Wipe(Identity.Credential.Key);
                Wipe(searchCredential.Key);
                Entropy.Forget();
            }
        }

        internal void CloseWith(Reason why, string phrase = "")
        {
            if (phase != Phase.Closed)
            {
                phase = Phase.Closed;
                reason = why;
                detail = phrase;
                offered = null;
                closeDueNs = Never;
                AbandonAttempt();
                StopAsking();
            }
        }

        private void Depart(Reason why)
        {
            lock (Gate)
            {
                hasDeparted = true;
                if (phase == Phase.Active && !session.IsOpen)
                {
                    CloseWith(why);
                }
                else if (phase == Phase.Active)
                {
                    phase = Phase.Leaving;
                    reason = why;
                    closeDueNs = 0;
                    giveUpNs = Never; // RunTimers() sets it, once the time is known
                    AbandonAttempt();
                }
            }
        }

        private Stats Refreshed(Stats now)
        {
            Estimator estimator = session.Estimator;
            now.RoundTripNs = estimator.RoundTripNs;
            now.JitterNs = estimator.JitterNs;
            now.LossUp = estimator.LossOut.Share;
            now.LossDown = estimator.LossIn.Share;

            bool isOver = log.End != null;
            uint present = session.Clock.FrameAt(NowNs, estimator.MinRttNs / 2, out ulong unixNs, out ulong sealInNs);
            now.ServerUnixNs = unixNs;
            now.ServerFrame = Math.Max(log.Arrived.Frames, isOver ? 0 : present);
            now.FramesBehind = now.ServerFrame - log.Taken.Frames;

            ulong arrivalNs = now.RoundTripNs + 2 * now.JitterNs + SendMarginNs;
            uint arrival = session.Clock.FrameAt(NowNs, arrivalNs, out unixNs, out sealInNs);
            now.SendFrame = Math.Max(now.ServerFrame, isOver ? 0 : arrival);
            now.SendWithinNs = isOver ? Never : sealInNs;
            now.InputsWaiting = outbox.Count;
            now.OldestInputAgeNs = outbox.OldestAge(NowNs);
            return now;
        }
    }
}
