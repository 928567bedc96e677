using System;
using System.IO;
using Lockstep.Crypto;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    // Asks the matchmaker for a room, on a connection of its own, and sends the client there.
    public sealed partial class LockstepClient
    {
        private readonly SearchOptions search;        // null for a client that was given its room
        private readonly Credential searchCredential; // the client's first, which a ticket replaces on joining
        private Channel searchChannel;                // null unless the Search is being repeated
        private ulong searchDueNs;
        private ulong searchGiveUpNs; // then a new handshake is made, as the relay may have restarted
        private int searchRefusals;   // since the client last joined
        private string alias;         // what is sent in place of the guest's identity
        private byte[] pass;          // null until the search is answered

        /// <summary>The answer to SearchKind.List, or null without one.</summary>
        public LobbyPage LobbyPage { get; private set; }

        private ulong SearchDue => searchChannel == null ? Never : searchDueNs;

        // Each relay gets another alias, so that none can take the guest's seat on another.
        private void MeetRelay(byte[] relayKey)
        {
            if (search?.Guest != null)
            {
                byte[] hash = Noise.Hmac(Utf8.Encode(search.Guest), relayKey ?? Array.Empty<byte>());
                alias = Utf8.Hex(new ArraySegment<byte>(hash, 0, hash.Length / 2));
            }
        }

        // Returns a copy without what the relay need not be told.
        private static SearchOptions CheckSearch(ClientOptions options, SearchOptions given)
        {
            SearchOptions copy = given.Copy();
            bool isByCode = copy.Kind == SearchKind.Code;
            bool isList = copy.Kind == SearchKind.List;
            LockstepException.Require(string.IsNullOrEmpty(options.Room) && string.IsNullOrEmpty(options.Ticket),
                Status.Argument, "a search takes no Room or Ticket");
            LockstepException.Require(copy.Kind >= SearchKind.Quick && copy.Kind <= SearchKind.List, Status.Argument,
                "Kind");
            bool fitsKind = isByCode ? copy.Code != null : string.IsNullOrEmpty(copy.Code);
            LockstepException.Require(fitsKind && Utf8.IsLabel(copy.Code), Status.Argument, "Code");
            LockstepException.Require(!options.Spectate || isByCode || isList, Status.Argument,
                "a spectator needs a code");
            LockstepException.Require(Utf8.Encode(copy.Attributes).Length <= Limits.AttributesMax, Status.Size,
                "Attributes");
            bool needsGuest = string.IsNullOrEmpty(options.Token) && !isList;
            LockstepException.Require(!needsGuest || GuestIdentity.IsValid(copy.Guest), Status.Guest);
            copy.Guest = needsGuest ? copy.Guest : null;
            return copy;
        }

        // Starts a handshake for another name, with the whole time for joining ahead of it.
        private void KnockAt(string name, bool searches)
        {
            Identity.Room = name;
            Identity.Searches = searches;
            joiningStep = JoiningStep.Knock;
            giveUpNs = NowNs + connectTimeoutNs;
            Knock();
        }

        private void StartAsking(Channel channel, ulong handshakeRttNs)
        {
            searchChannel = channel;
            searchDueNs = NowNs;
            searchGiveUpNs = NowNs + AskingNs + 2 * handshakeRttNs;
        }

        private void StopAsking()
        {
            searchChannel?.Forget();
            searchChannel = null;
        }

        private int TransmitSearch()
        {
            if (NowNs >= searchGiveUpNs)
            {
                StopAsking();
                Knock();
                return TransmitAttempt();
            }
            // The answer may be no larger than the datagram that asks.
            var padding = new byte[search.Kind == SearchKind.List ? ListPaddingSize : PaddingSize];
            var plain = new Deque<byte>(Limits.DatagramMax);
            new ProtoWriter(plain).Begin(11).Number(1, (uint)search.Kind).Text(2, alias)
                .Text(3, search.Attributes).Text(4, search.Code).Number(5, search.After).Bool(6, outbox.Count > 0)
                .Bytes(7, padding).End();
            searchDueNs = NowNs + (path == PathKind.Reliable ? ReliableRetryNs : HandshakeRetryNs);
            return searchChannel.Encrypt(plain.All, outgoing);
        }

        /// <summary>Returns whether the datagram was the search's answer. May close the client.</summary>
        private bool ReceiveAnswer(int size)
        {
            if (searchChannel.Decrypt(NowNs, incoming, size, packet) != Verdict.Accepted || packet.Close == null)
            {
                return false;
            }
            StopAsking();
            try
            {
                TakeAnswer(packet.Close);
            }
            catch (InvalidDataException problem)
            {
                CloseWith(Reason.ProtocolError, "on the client: " + problem.Message);
            }
            return true;
        }

        private void TakeAnswer(Close close)
        {
            var answer = new Proto(close.Answer);
            if (close.Reason != Reason.Answered || search.Kind == SearchKind.List)
            {
                LobbyPage = close.Reason == Reason.Answered ? new LobbyPage(answer) : null;
                CloseWith(close.Reason, close.Detail);
                return;
            }
            string room = Utf8.DecodeLabel(answer.Bytes(1));
            Proto.Require(!string.IsNullOrEmpty(room) && answer.Bytes(2).Count <= PassMax, "the answer is impossible");
            pass = Copy(answer.Bytes(2));
            KnockAt(room, false);
        }

        // A seat may also be lost while the Requeued that explains it is lost too. The match may then have started
        // with the client's inputs, which must not go into a second one.
        private bool IsWorthAnotherSearch(Reason why)
        {
            switch (why)
            {
                case Reason.Requeued:
                    return true;
                case Reason.ServerFull:
                case Reason.RoomFull:
                case Reason.MatchStarted:
                case Reason.LobbyLocked:
                case Reason.MatchGone:
                case Reason.SeatLost:
                case Reason.ClusterUnavailable:
                    return !IsJoined || outbox.Count == 0;
                default:
                    return false;
            }
        }

        /// <summary>For a room's refusal or close. Returns true if a quick match goes on instead.</summary>
        private bool SearchAgain(Reason why)
        {
            searchRefusals = IsJoined ? 0 : searchRefusals + 1;
            if (search?.Kind != SearchKind.Quick || phase != Phase.Active || log.Match != null ||
                searchRefusals > SearchRetriesMax || !IsWorthAnotherSearch(why))
            {
                return false;
            }
            DropSession();
            admission = null;
            roster = Array.Empty<Seat>();
            Lobby = null;
            revision = 0;
            outbox.SentOffset = outbox.SettledOffset;
            reconnecting = reportedJoined = lobbyIsStale = false;
            Identity.Credential = searchCredential;
            KnockAt(search.Queue, true);
            // A crowd's own handshakes can make the server too busy for a moment.
            ulong backoffNs = why == Reason.ServerFull ? (ulong)searchRefusals * SearchBackoffNs : 0;
            attempt.HoldUntil(NowNs + backoffNs);
            giveUpNs += backoffNs;
            return true;
        }
    }
}
