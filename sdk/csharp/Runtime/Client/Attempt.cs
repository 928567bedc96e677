using System;
using Lockstep.Crypto;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>Who the client says it is, and to whom.</summary>
    internal sealed class Identity
    {
        public readonly string Player;
        public readonly string GameVersion;
        public readonly string Platform;
        public readonly byte[] RelayKey; // the pinned one, or null
        public string Room;
        public bool Searches; // `Room` is then the name of a queue
        public Role Role;
        public Credential Credential;

        public Identity(ClientOptions options, SearchOptions search = null)
        {
            Searches = search != null;
            Room = (Searches ? search.Queue : options.Room) ?? "";
            Player = options.Player ?? "";
            GameVersion = options.GameVersion ?? "";
            Platform = options.Platform ?? "";
            Role = options.Spectate ? Role.Spectator : Role.Player;
            bool hasTicket = !string.IsNullOrEmpty(options.Ticket);
            bool hasToken = !string.IsNullOrEmpty(options.Token);
            bool needsNoName = hasTicket || hasToken || search?.Kind == SearchKind.List;
            LockstepException.Require(Utf8.IsLabel(Room) && Room.Length > 0, Status.RoomName);
            LockstepException.Require(Utf8.IsLabel(Player) && (Player.Length > 0 || needsNoName), Status.PlayerName);
            LockstepException.Require(Utf8.IsLabel(GameVersion) && Utf8.IsLabel(Platform), Status.Label);
            // An empty key is an error, so that a setting which went missing cannot turn the pin off.
            RelayKey = options.RelayKey == null ? null : Credential.ParseRelayKey(options.RelayKey);
            Credential = hasTicket ? Credential.FromTicket(options.Ticket)
                : hasToken ? Credential.FromToken(options.Token)
                : Credential.Open();
        }
    }

    /// <summary>
    /// One try at a handshake: KNOCK, COOKIE, HELLO, WELCOME. A HELLO may go unanswered because the path drops
    /// datagrams of its size. To find out, the attempt then also sends probes: KNOCKs that are by turns small and as
    /// large as the HELLO.
    /// </summary>
    internal sealed class Attempt
    {
        private readonly Identity identity;
        private Noise noise;
        private byte[] secret;
        private byte[] smallProbe;
        private byte[] largeProbe; // null until the attempt probes
        private int turn;          // counts the datagrams sent while probing
        private int smallAnswers;
        private bool largeWasAnswered;

        /// <summary>The datagram to repeat until it is answered.</summary>
        public byte[] Question;
        public ulong StageNs;
        public ulong DueNs;

        public Attempt(ulong nowNs, Identity identity, byte[] echo)
        {
            this.identity = identity;
            Question = Datagram.Knock(identity.Room, echo);
            StageNs = DueNs = nowNs;
        }

        /// <summary>The end of the pause that HoldUntil() asked for, which a new path must not cut short.</summary>
        public ulong HeldNs { get; private set; }

        /// <summary>Whether the probes show that the HELLO is too large for the path.</summary>
        public bool IsTooLarge => smallAnswers >= ProbeAnswersMin && !largeWasAnswered;

        public void HoldUntil(ulong untilNs)
        {
            HeldNs = untilNs;
            DueNs = Max(DueNs, untilNs);
        }

        /// <summary>The datagram to send when the attempt is due.</summary>
        public byte[] Transmit(ulong nowNs, bool isReliable, Entropy entropy)
        {
            bool isProbing = noise != null && !isReliable && !largeWasAnswered && nowNs - StageNs >= ProbeAfterNs;
            ulong retryNs = isReliable ? ReliableRetryNs : HandshakeRetryNs;
            DueNs = nowNs + (isProbing ? retryNs / 2 : retryNs);
            if (!isProbing || turn++ % 2 == 0)
            {
                return Question;
            }
            if (largeProbe == null)
            {
                smallProbe = Datagram.Knock(identity.Room, entropy.Bytes(EchoSize));
                largeProbe = Datagram.Knock(identity.Room, entropy.Bytes(EchoSize), Question.Length);
            }
            return turn % 4 == 2 ? largeProbe : smallProbe;
        }

        /// <summary>Whether a COOKIE answers a probe. Notes it if so.</summary>
        public bool TakeProbeAnswer(byte[] answer, int size)
        {
            bool isSmall = largeProbe != null && Datagram.Answers(answer, size, smallProbe);
            bool isLarge = largeProbe != null && Datagram.Answers(answer, size, largeProbe);
            smallAnswers += isSmall ? 1 : 0;
            largeWasAnswered |= isLarge;
            return isSmall || isLarge;
        }

        /// <summary>
        /// Moves on to the HELLO. Gives false and changes nothing if `relayKey`, which may be null, is not the pinned
        /// one or cannot be used. Each cookie needs new secrets: old ones would encrypt two messages under one nonce.
        /// </summary>
        public bool Hello(ulong nowNs, byte[] cookie, byte[] relayKey, byte[] freshSecret, byte[] envelopeSecret)
        {
            byte[] pinned = identity.RelayKey;
            if (pinned != null && (relayKey == null || !SameBytes(relayKey, 0, pinned, 0, pinned.Length)))
            {
                return false;
            }
            var hello = new Deque<byte>();
            new ProtoWriter(hello).Text(1, identity.Player).Text(2, identity.GameVersion)
                .Number(3, (uint)identity.Role).Text(4, identity.Platform).Bool(5, identity.Searches);
            Deque<byte> datagram = Datagram.Prologue(identity.Room, cookie, identity.Credential);
            var next = new Noise(datagram.All, identity.Credential.Key);
            datagram.Append(next.Write(freshSecret, null, hello.All));
            byte[] bare = Copy(datagram.All);
            byte[] question = relayKey == null ? bare : Datagram.Wrap(bare, relayKey, envelopeSecret);
            Wipe(envelopeSecret);
            if (question == null)
            {
                next.Forget();
                return false;
            }
            Forget();
            secret = freshSecret;
            noise = next;
            Question = question;
            largeProbe = null;
            turn = smallAnswers = 0;
            largeWasAnswered = false;
            StageNs = DueNs = nowNs;
            return true;
        }

        /// <summary>The channel for an authentic WELCOME. Any other datagram gives null, and changes nothing.</summary>
        public Channel Finish(ArraySegment<byte> welcome, out Close refusal)
        {
            refusal = null;
            Noise trial = noise?.Fork();
            byte[] payload = trial?.Read(secret, welcome.Slice(AnswerSize));
            if (payload == null)
            {
                return null;
            }
            var fields = new Proto(new ArraySegment<byte>(payload));
            refusal = fields.Has(2) ? Close.Read(fields.Message(2)) : null;
            trial.Split(out byte[] clientKey, out byte[] serverKey);
            return new Channel(Datagram.Route(identity.Room), fields.Fixed32(1), clientKey, serverKey);
        }

        public void Forget()
        {
            if (noise != null)
            {
                noise.Forget();
                Wipe(secret);
            }
        }
    }
}
