using System.IO;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    // Receives and builds the packets of the current connection.
    public sealed partial class LockstepClient
    {
        private readonly Packet packet = new Packet();
        private readonly PacketBuilder builder = new PacketBuilder();
        private ulong inputsDueNs;

        private ulong InputsDue => session.Link.HasPending(Link.Game) ? inputsDueNs : Never;

        private void DropSession()
        {
            session.Link?.Channel.Forget();
            session = new Session();
        }

        private void OpenSession(Channel channel, ulong handshakeRttNs)
        {
            DropSession();
            if (!IsJoined)
            {
                // Until the client has a ticket, a new connection may lead to another match, so drop the log.
                log = new LogReceiver();
            }
            lead.ForgetClock();
            relays.NoteSession(NowNs, handshakeRttNs);
            log.Receiver.Rewind(log.Scanned);
            session.Open(NowNs, new Link(channel, NowNs, path == PathKind.Reliable), outbox, log.Receiver);
            session.GraceNs = 2 * handshakeRttNs;
            session.Claim = new Claim
            {
                Instance = instance,
                LogOffset = log.Scanned,
                LogChecksum = log.Checksum,
                InputOffset = outbox.SettledOffset,
                InputSequence = IsJoined ? outbox.Settled + 1 : 0,
                Snapshots = usesSnapshots,
                Compact = true,
                Follows = true,
                Epoch = IsJoined ? relays.Epoch : 0,
                Guest = IsJoined ? null : alias,
                Pass = IsJoined ? null : pass,
            };
        }

        /// <summary>Returns whether the datagram was authentic. May close the client.</summary>
        private bool ReceivePacket(int size)
        {
            if (!session.IsOpen || session.Link.Channel.Decrypt(NowNs, incoming, size, packet) != Verdict.Accepted)
            {
                return false;
            }
            session.Confirmed = true;
            if (packet.Close != null && (TryAgain(packet.Close) || SearchAgain(packet.Close.Reason)))
            {
                return true;
            }
            if (packet.Close != null)
            {
                if (packet.Close.InputsKnown)
                {
                    outbox.KnownSealed = packet.Close.InputsSealed;
                    outbox.SealedIsFinal = true;
                }
                CloseWith(packet.Close.Reason, packet.Close.Detail);
                return true;
            }
            try
            {
                TakePacket();
            }
            catch (InvalidDataException problem)
            {
                CloseWith(Reason.ProtocolError, "on the client: " + problem.Message);
            }
            if (phase == Phase.Closed) // the client decided to close, so it sends the server one Close
            {
                closeDueNs = NowNs;
            }
            return true;
        }

        // Returns whether the client goes on, with a new handshake. A member waits out a relay whose store is down,
        // since its match may be running elsewhere.
        private bool TryAgain(Close close)
        {
            bool isMoved = close.Reason == Reason.Moved && close.Relay != null;
            bool waits = close.Reason == Reason.ClusterUnavailable && IsJoined;
            if (!isMoved && !waits)
            {
                return false;
            }
            if (phase != Phase.Active)
            {
                CloseWith(reason);
                return true;
            }
            relays.Epoch = close.Epoch != 0 ? close.Epoch : relays.Epoch;
            DropSession();
            Knock();
            attempt.HoldUntil(NowNs + (waits ? SilenceNs : relays.PauseNs));
            PathGeneration += isMoved && relays.Follow(NowNs, close.Relay) ? 1 : 0;
            return true;
        }

        private void TakePacket()
        {
            Link link = session.Link;
            link.Accept(NowNs, packet);
            session.DropAcknowledged();
            if (packet.Clock.HasValue)
            {
                ClockSample sample = packet.Clock.Value;
                session.Clock.Add(NowNs, sample);
                link.SetPeriod(session.Clock.PeriodNs);
                if (sample.AimedFrame != 0)
                {
                    stats.InputEarlyNs = sample.EarlyUs * (long)Us;
                    lead.Report(NowNs, sample.AimedFrame, stats.InputEarlyNs);
                }
            }
            if (packet.PathChallenge != 0)
            {
                session.PathResponse = packet.PathChallenge;
                link.Estimator.ForgetMinRtt();
                link.Wake(NowNs);
            }
            ReadControl();
            ReadSnapshot();
            if (IsJoined)
            {
                ReadLog();
            }
        }

        private void ReadLog()
        {
            bool isPossible;
            try
            {
                log.Scan();
            }
            finally
            {
                // Even if Scan() threw: the frames before the error are valid.
                isPossible = outbox.Settle(OwnInputsArrived);
            }
            Proto.Require(isPossible, "the log holds inputs that this player never sent");
            outbox.Log.DropBefore(Min(outbox.SettledOffset, session.Link?.Senders[Link.Game].Acked ?? Never));
            if (log.End != null)
            {
                outbox.SealedIsFinal = true;
                CloseWith(Reason.MatchEnded);
            }
        }

        private ulong SessionDue()
        {
            Link link = session.Link;
            if (link == null)
            {
                return Never;
            }
            bool isUrgent = IsControlStale || session.UrgentControlEnd > link.Senders[Link.Control].End ||
                link.HasPending(Link.Side);
            return isUrgent ? 0 : Min(link.Due(), Min(InputsDue, LatestDue));
        }

        // Offers the link the records and inputs that the game has added since the last call.
        private void OfferPending()
        {
            Link link = session.Link;
            WriteControl();
            link.Offer(NowNs, Link.Control);
            link.Offer(NowNs, Link.Side);
            CommitLatest();
            if (link.HasPending(Link.Game) && Min(inputsDueNs, link.Due()) <= NowNs)
            {
                inputsDueNs = NowNs + InputSpacingNs;
                link.Offer(NowNs, Link.Game);
            }
        }

        private int TransmitPacket()
        {
            if (SessionDue() > NowNs)
            {
                return 0;
            }
            OfferPending();
            if (session.Link.Due() > NowNs)
            {
                return 0;
            }
            session.StartPacket(builder);
            session.AddClockIfDue(NowNs, builder.Packet);
            int size = session.Link.Transmit(NowNs, builder, outgoing);
            if (size > 0)
            {
                session.NoteSent(outgoing, size);
            }
            outbox.SentOffset = Max(outbox.SentOffset, session.Link.Senders[Link.Game].Sent);
            return size;
        }

        private int TransmitClose()
        {
            closeDueNs = phase == Phase.Leaving ? NowNs + CloseSpacingNs : Never;
            session.StartPacket(builder);
            builder.Packet.Close = new Close { Reason = reason };
            return session.Link.TransmitAcks(NowNs, builder, outgoing);
        }
    }
}
