using System;
using System.IO;
using Lockstep.Crypto;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    public enum PathKind
    {
        /// <summary>Such as UDP.</summary>
        Lossy = 0,

        /// <summary>In order and without loss while it lasts, such as a WebSocket.</summary>
        Reliable = 1,
    }

    // The client's connection state machine. It takes datagrams and the time, gives datagrams, and decides when to
    // start a handshake, to try a new path, and to give up.
    public sealed partial class LockstepClient
    {
        private readonly byte[] incoming = new byte[Limits.DatagramMax];
        private readonly byte[] outgoing = new byte[Limits.DatagramMax];
        private readonly Relays relays = new Relays();
        private readonly ulong connectTimeoutNs;
        private ulong reconnectTimeoutNs;
        private Attempt attempt;
        private JoiningStep joiningStep;
        private PathKind path;
        private bool reconnecting;
        private ulong lastReceivedNs; // when the last authentic packet arrived, on any connection
        private ulong giveUpNs;
        private ulong newPathNs;
        private ulong closeDueNs = Never;

        private enum JoiningStep
        {
            Knock,
            Hello,
            Claim,
        }

        /// <summary>When Transmit() next has work: perhaps in the past, and Limits.Never once closed.</summary>
        public ulong DeadlineNs
        {
            get
            {
                lock (Gate)
                {
                    if (phase == Phase.Closed)
                    {
                        return closeDueNs;
                    }
                    if (offline != null)
                    {
                        return Min(offline.DeadlineNs, LatestDue);
                    }
                    ulong talkNs = Min(Min(ResumeDue, SilenceDue), Min(attempt?.DueNs ?? Never, SessionDue()));
                    talkNs = Min(talkNs, TurnDue);
                    return Min(Min(Min(giveUpNs, newPathNs), SearchDue), IsSendingStreams ? talkNs : closeDueNs);
                }
            }
        }

        /// <summary>
        /// Starts at 0 and rises each time the server has long acknowledged nothing, which suggests a dead path. The
        /// transport should then look up the host again and send from a new port.
        /// </summary>
        public int PathGeneration { get; private set; }

        /// <summary>
        /// The relay of a cluster that the transport should send to, or null for the address that the game gave. It
        /// changes only when PathGeneration rises. The built-in transports follow it by themselves.
        /// </summary>
        public Relay Relay => relays.Current;

        internal ulong NowNs { get; private set; }

        /// <summary>When an answer last showed that the path works both ways.</summary>
        internal ulong ProvedNs { get; private set; }

        internal bool IsDriven { get; private set; }

        private ulong RoundTripNs => session.Link?.Estimator.RoundTripNs > 0
            ? session.Link.Estimator.RoundTripNs
            : Max(session.GraceNs / 2, RoundTripUnknownNs);

        private bool MayResume => phase == Phase.Active && session.IsOpen && attempt == null;

        private ulong ResumeDue => MayResume
            ? session.Link.LastReceivedNs + SilenceNs + (session.Confirmed ? 0 : session.GraceNs)
            : Never;

        private ulong TurnDue => phase == Phase.Active && searchChannel == null ? relays.DueNs(path) : Never;

        // When the server's silence is reported to the game as reconnecting.
        private ulong SilenceDue =>
            phase == Phase.Active && IsJoined && !reconnecting ? lastReceivedNs + SilenceNs : Never;

        // A leaving client keeps sending until its result is acked, since a game may report and leave at once.
        private bool IsSendingStreams => phase == Phase.Active || (phase == Phase.Leaving && Result != null &&
            (!session.ResultSent || session.Link.Senders[Link.Control].Acked < session.ControlOut.End));

        /// <summary>
        /// Takes a datagram that has arrived; `nowNs` never goes back. Returns whether it was the server's answer
        /// to this client, and so proves that the path works.
        /// </summary>
        public bool Receive(ulong nowNs, ReadOnlySpan<byte> datagram)
        {
            lock (Gate)
            {
                SetTime(nowNs);
                int size = datagram.Length;
                if (phase == Phase.Closed || offline != null || size < RefusalSize ||
                    !datagram.TryCopyTo(incoming) || !ReceiveIncoming(size))
                {
                    stats.DatagramsRejected++;
                    return false;
                }
                stats.DatagramsReceived++;
                stats.BytesReceived += size;
                // DATA also comes unasked, so only a new ack shows that the server still hears this port. A
                // packet that leaves the client without a session was the answer to a search, or led to a new one.
                if (incoming[1] != (byte)DatagramType.Data || !session.IsOpen || session.Link.AckedNs == NowNs)
                {
                    ProvedNs = NowNs;
                    TrustPath();
                }
                return true;
            }
        }

        /// <summary>
        /// Runs the timers, writes the next datagram to send, and returns its size. Call it until it gives 0: after
        /// receiving, after any call that has something to send, and by the DeadlineNs.
        /// </summary>
        /// <exception cref="LockstepException">There is no room for Limits.DatagramMax bytes.</exception>
        public int Transmit(ulong nowNs, Span<byte> datagram)
        {
            LockstepException.Require(datagram.Length >= Limits.DatagramMax, Status.Argument, "datagram");
            lock (Gate)
            {
                SetTime(nowNs);
                ServeOffline();
                int size = offline == null ? TransmitOutgoing() : 0;
                new Span<byte>(outgoing, 0, size).CopyTo(datagram);
                stats.DatagramsSent += size > 0 ? 1 : 0;
                stats.BytesSent += size;
                return size;
            }
        }

        /// <summary>
        /// Tells the client that datagrams take a new path from now on. Call it each time a socket has opened, in
        /// mid-match too. Unacknowledged data is resent at once.
        /// </summary>
        public void SetPath(ulong nowNs, PathKind kind)
        {
            lock (Gate)
            {
                path = kind;
                SetTime(nowNs);
                TrustPath();
                if (attempt != null)
                {
                    ulong heldNs = attempt.HeldNs;
                    Knock(); // a cookie is valid only on the path that it came by
                    attempt.HoldUntil(heldNs);
                }
                session.Link?.Move(NowNs, kind == PathKind.Reliable);
            }
        }

        internal void SetTime(ulong nowNs)
        {
            ulong gapNs = Excess(nowNs, NowNs);
            NowNs += gapNs;
            if (!IsDriven)
            {
                IsDriven = true;
                giveUpNs = nowNs + connectTimeoutNs;
                TrustPath();
                if (phase == Phase.Active && offline == null)
                {
                    Knock();
                }
            }
            else if (gapNs > SuspendedNs)
            {
                // Do not count a suspension as the server's silence. Count a part of it, though, or a client that is
                // always driven this seldom would never time out.
                ulong excusedNs = gapNs - SilenceNs;
                giveUpNs += giveUpNs == Never ? 0 : excusedNs;
                newPathNs += excusedNs;
                relays.SinceNs += excusedNs;
            }
            outbox.Date(NowNs);
        }

        private void TrustPath() => newPathNs = NowNs + NewPathNs + 2 * RoundTripNs;

        // Starts a new handshake. Any old connection carries on, and whichever the server answers first is kept.
        private void Knock()
        {
            AbandonAttempt();
            attempt = new Attempt(NowNs, Identity, Entropy.Bytes(EchoSize));
        }

        private void AbandonAttempt()
        {
            attempt?.Forget();
            attempt = null;
        }

        // Restarts the connect time-out the first time that each step is reached, so that a slow path can still join.
        private void ReachStep(JoiningStep step)
        {
            if (!IsJoined && step > joiningStep)
            {
                joiningStep = step;
                giveUpNs = NowNs + connectTimeoutNs;
            }
        }

        private bool ReceiveIncoming(int size)
        {
            var type = (DatagramType)incoming[1];
            bool answersAttempt = attempt != null && Datagram.Answers(incoming, size, attempt.Question);
            if (type == DatagramType.Refusal)
            {
                return ReceiveRefusal(answersAttempt);
            }
            if (incoming[0] != Datagram.Version)
            {
                return false;
            }
            if (type == DatagramType.Data)
            {
                return ReceiveData(size);
            }
            if (!answersAttempt)
            {
                return type == DatagramType.Cookie && attempt != null && attempt.TakeProbeAnswer(incoming, size);
            }
            if (type == DatagramType.Cookie && size >= Datagram.RelayKeyAt)
            {
                ReceiveCookie(size);
                return true;
            }
            return type == DatagramType.Welcome && ReceiveWelcome(size);
        }

        private bool ReceiveData(int size)
        {
            if (searchChannel != null)
            {
                relays.SinceNs = NowNs;
                return ReceiveAnswer(size);
            }
            if (!ReceivePacket(size))
            {
                return false;
            }
            if (!session.IsOpen)
            {
                return true; // that packet has sent the client back to the queue, or to another relay
            }
            PathGeneration += relays.NotePacket(NowNs) ? 1 : 0;
            AbandonAttempt();
            lastReceivedNs = NowNs;
            if (reconnecting && phase == Phase.Active)
            {
                reconnecting = false;
                latestMayPass = true;
                giveUpNs = Never;
            }
            return true;
        }

        // A COOKIE or a REFUSAL is not authenticated, and anyone on the path can forge one. It therefore closes the
        // client only if there is no connection, or the connection has long been silent.
        private void CloseUnlessAlive(Reason why)
        {
            if (!session.IsOpen || NowNs - lastReceivedNs >= DeadNs)
            {
                CloseWith(why, why == Reason.BadToken ? "it was not signed with the server's secret" : "");
            }
        }

        private void ReceiveCookie(int size)
        {
            byte[] cookie = Copy(Part(incoming, AnswerSize, CookieSize));
            bool hasKey = size >= Datagram.RelayKeyAt + X25519.Size;
            byte[] relayKey = hasKey ? Copy(Part(incoming, Datagram.RelayKeyAt, X25519.Size)) : null;
            if (!attempt.Hello(NowNs, cookie, relayKey, Entropy.Bytes(X25519.Size), Entropy.Bytes(X25519.Size)))
            {
                CloseUnlessAlive(Reason.WrongRelayKey);
                return;
            }
            ReachStep(JoiningStep.Hello);
            relays.NoteAnswer(NowNs);
            MeetRelay(relayKey);
            if (session.IsOpen) // The cookie shows that the path works again, so retry the old connection too.
            {
                session.Link.Revive(NowNs);
                latestMayPass = true;
            }
        }

        private bool ReceiveWelcome(int size)
        {
            Channel channel;
            Close refusal;
            try
            {
                channel = attempt.Finish(Part(incoming, 0, size), out refusal);
            }
            catch (InvalidDataException)
            {
                return false;
            }
            if (refusal != null)
            {
                if (!SearchAgain(refusal.Reason))
                {
                    CloseWith(refusal.Reason, refusal.Detail);
                }
            }
            else if (channel != null)
            {
                ulong handshakeRttNs = Min(NowNs - attempt.StageNs, DeadNs);
                if (Identity.Searches)
                {
                    StartAsking(channel, handshakeRttNs);
                }
                else
                {
                    OpenSession(channel, handshakeRttNs);
                }
                AbandonAttempt();
                latestMayPass = IsJoined;
                ReachStep(JoiningStep.Claim);
            }
            return channel != null;
        }

        private bool ReceiveRefusal(bool answersAttempt)
        {
            Reason why = Datagram.RefusalReason(incoming);
            if (answersAttempt)
            {
                CloseUnlessAlive(why);
                return true;
            }
            if (why != Reason.UnknownConnection || !session.IsEchoedBy(incoming))
            {
                return false;
            }
            if (MayResume)
            {
                Knock();
            }
            return true;
        }

        private void RunTimers()
        {
            if (phase == Phase.Leaving && giveUpNs == Never)
            {
                giveUpNs = NowNs + FarewellNs + (Result != null ? 4UL : 2UL) * RoundTripNs;
            }
            if (NowNs >= giveUpNs)
            {
                Reason failure = attempt?.IsTooLarge == true ? Reason.HandshakeTooLarge : Reason.TimedOut;
                CloseWith(phase == Phase.Leaving ? reason : failure);
                return;
            }
            if (NowNs >= SilenceDue)
            {
                reconnecting = true;
                giveUpNs = NowNs + reconnectTimeoutNs;
            }
            if (NowNs >= ResumeDue)
            {
                Knock();
            }
            if (NowNs >= TurnDue && relays.Turn(NowNs))
            {
                Knock();
                newPathNs = NowNs;
            }
            if (NowNs >= newPathNs)
            {
                PathGeneration++;
                TrustPath();
            }
        }

        private int TransmitOutgoing()
        {
            if (phase != Phase.Closed)
            {
                RunTimers();
            }
            if (!IsSendingStreams)
            {
                return NowNs >= closeDueNs ? TransmitClose() : 0;
            }
            int size = NowNs >= SearchDue ? TransmitSearch() : TransmitPacket();
            return size > 0 ? size : TransmitAttempt();
        }

        private int TransmitAttempt()
        {
            if (attempt == null || NowNs < attempt.DueNs)
            {
                return 0;
            }
            byte[] datagram = attempt.Transmit(NowNs, path == PathKind.Reliable, Entropy);
            datagram.CopyTo(outgoing, 0);
            return datagram.Length;
        }
    }
}
