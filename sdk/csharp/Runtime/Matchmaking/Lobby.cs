using System;
using System.Collections.Generic;
using Lockstep.Wire;

namespace Lockstep
{
    /// <summary>A game that a queue has made, as it was at one moment.</summary>
    public sealed class Lobby
    {
        internal Lobby(Proto fields)
        {
            Room = Utf8.Decode(fields.Bytes(1));
            Code = Utf8.Decode(fields.Bytes(2));
            GameVersion = Utf8.Decode(fields.Bytes(3));
            Attributes = Utf8.Decode(fields.Bytes(4));
            Metadata = Utf8.Decode(fields.Bytes(5));
            Revision = fields.UInt32(6);
            Host = Utf8.Decode(fields.Bytes(7));
            Seats = (int)Numbers.Min(fields.UInt32(9), Limits.SeatsMax);
            Players = (int)Numbers.Min(fields.UInt32(10), (ulong)Seats);
            HostSeat = Host.Length > 0 && fields.UInt32(8) < Seats ? (int)fields.UInt32(8) : -1;
            IsPrivate = fields.Bool(11);
            IsLocked = fields.Bool(12);
            HasStarted = fields.Bool(13);
        }

        public string Room { get; }

        public string Code { get; }

        public string GameVersion { get; }

        public string Attributes { get; }

        /// <summary>The host's own text: check it as you would any input.</summary>
        public string Metadata { get; }

        /// <summary>Counts the changes of the metadata. Each makes every player not ready.</summary>
        public uint Revision { get; }

        /// <summary>A name; empty in a lobby that quick match made, which has no host.</summary>
        public string Host { get; }

        /// <summary>-1 without a host.</summary>
        public int HostSeat { get; }

        public int Seats { get; }

        public int Players { get; }

        public bool IsPrivate { get; }

        public bool IsLocked { get; }

        /// <summary>In a list: a running match that takes late joiners.</summary>
        public bool HasStarted { get; }
    }

    public sealed class LobbyPage
    {
        internal LobbyPage(Proto answer)
        {
            var lobbies = new List<Lobby>();
            for (ProtoCursor each = answer.Each((int)RecordKind.Lobby); each.NextBytes(out ArraySegment<byte> body);)
            {
                lobbies.Add(new Lobby(new Proto(body)));
            }
            Lobbies = lobbies;
            Next = answer.UInt64(3);
        }

        /// <summary>Oldest first. May be empty although more pages follow.</summary>
        public IReadOnlyList<Lobby> Lobbies { get; }

        /// <summary>0 on the last page.</summary>
        public ulong Next { get; }
    }
}
