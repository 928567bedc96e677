using System;
using System.Collections.Generic;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Decodes the records of one log in order, which gives each frame its number and each input its sequence.
    /// A record that breaks a rule throws InvalidDataException, so a game may index its arrays by any seat.
    /// </summary>
    internal sealed class LogReader
    {
        private const int InputsMax = FrameBudgetInputsMax * (Limits.SeatsMax + 1);

        private readonly Deque<FrameInput> inputs = new Deque<FrameInput>(64);
        private readonly Deque<FrameEvent> events = new Deque<FrameEvent>();
        private readonly Frame frame = new Frame();
        private readonly Decompressor decompressor = new Decompressor();

        public readonly ulong[] Sequences = new ulong[Seat.Server + 1];
        public Match Match;
        public uint Frames;
        public int Speed = Limits.SpeedNormal;
        public bool Paused;

        public static bool IsSpeed(long speed) => speed >= Limits.SpeedMin && speed <= Limits.SpeedMax;

        public static bool IsRoomShape(uint seats, uint tickRate) =>
            seats >= 1 && seats <= Limits.SeatsMax && tickRate >= 1 && tickRate <= Limits.TickRateMax;

        public static Player ReadPlayer(Proto fields, int seats)
        {
            string name = Utf8.DecodeLabel(fields.Bytes(2));
            Proto.Require(name != null && fields.UInt32(1) < seats, "a player has an impossible name or seat");
            return new Player
            {
                Seat = (int)fields.UInt32(1),
                Name = name,
                Team = fields.UInt32(3),
                Data = Copy(fields.Bytes(4)),
                Choice = Copy(fields.Bytes(5)),
            };
        }

        public static Match ReadStart(Proto fields)
        {
            Proto.Require(fields.Bytes(1).Count == Limits.MatchIdSize &&
                IsRoomShape(fields.UInt32(4), fields.UInt32(3)),
                "the start has an impossible id, tick rate or count of seats");
            var players = new List<Player>();
            var match = new Match
            {
                Id = Utf8.Hex(fields.Bytes(1)),
                Seed = fields.Fixed64(2),
                TickRate = (int)fields.UInt32(3),
                Seats = (int)fields.UInt32(4),
                Players = players,
                Room = Utf8.DecodeLabel(fields.Bytes(6)),
                GameVersion = Utf8.DecodeLabel(fields.Bytes(7)),
                Metadata = Utf8.Decode(fields.Bytes(8)),
                HashInterval = fields.UInt32(9),
                Attributes = Utf8.Decode(fields.Bytes(10)),
            };
            Proto.Require(match.Room != null && match.GameVersion != null &&
                fields.Bytes(8).Count <= Limits.MetadataMax && fields.Bytes(10).Count <= Limits.AttributesMax,
                "the start has an impossible room, game version, metadata or attributes");
            for (ProtoCursor each = fields.Each(5); each.NextBytes(out ArraySegment<byte> body);)
            {
                Player player = ReadPlayer(new Proto(body), match.Seats);
                Proto.Require(players.Count == 0 || players[players.Count - 1].Seat < player.Seat,
                    "the start's players are not in seat order");
                players.Add(player);
            }
            var emptySeats = new List<int>();
            for (int seat = 0; seat < match.Seats; seat++)
            {
                int taken = seat - emptySeats.Count;
                if (taken == players.Count || players[taken].Seat != seat)
                {
                    emptySeats.Add(seat);
                }
            }
            match.EmptySeats = emptySeats;
            return match;
        }

        /// <summary>A seat that can report a hash or a result.</summary>
        public bool IsVoter(uint seat) => seat < Match.Seats || seat == Seat.Referee;

        /// <summary>The frame points into the record or the reader, and is valid until the next call.</summary>
        public Frame ReadFrame(Proto fields)
        {
            events.Clear();
            for (ProtoCursor each = fields.Each(5); each.NextBytes(out ArraySegment<byte> body);)
            {
                Proto.Require(events.Count < FrameEventsMax, "a frame has too many events");
                events.Add(ReadEvent(new Proto(body)));
            }
            ArraySegment<byte> compressed = fields.Bytes(6);
            ReadColumns(fields);
            if (compressed.Count > 0)
            {
                Proto.Require(inputs.Count == 0, "a frame has both columns and compressed inputs");
                decompressor.Decompress(compressed, Frames, inputs);
            }
            CheckInputs();
            Proto.Require(Frames < uint.MaxValue, "there are too many frames");
            decompressor.Follow(Frames, inputs, compressed.Count > 0);
            for (int i = 0; i < inputs.Count; i++)
            {
                ref FrameInput input = ref inputs.At(i);
                Sequences[input.Seat]++;
                input.Sequence = Sequences[input.Seat];
            }
            for (int i = 0; i < events.Count; i++)
            {
                FrameEvent happened = events.At(i);
                Paused = happened.Type == FrameEventType.Paused || (Paused && happened.Type != FrameEventType.Resumed);
                Speed = happened.Type == FrameEventType.Speed ? (int)happened.Value : Speed;
            }
            frame.Number = Frames++;
            frame.Events = events.All;
            frame.Inputs = inputs.All;
            frame.Speed = Speed;
            return frame;
        }

        public Desync ReadDesync(Proto fields)
        {
            const string Problem = "a desync names a frame or a seat that does not exist";
            Proto.Require(fields.UInt32(1) < Frames && fields.Bytes(2).Count <= Match.Seats, Problem);
            var seats = new List<int>();
            foreach (byte seat in fields.Bytes(2))
            {
                Proto.Require(seat < Match.Seats, Problem);
                seats.Add(seat);
            }
            return new Desync
            {
                Frame = fields.UInt32(1),
                Seats = seats,
                Undecided = fields.Bool(3),
                ByReferee = fields.Bool(4),
            };
        }

        public MatchEnd ReadEnd(Proto fields)
        {
            const string Problem = "the end has an impossible result";
            var reports = new List<Report>();
            for (ProtoCursor each = fields.Each(6); each.NextBytes(out ArraySegment<byte> body);)
            {
                var report = new Proto(body);
                Proto.Require(reports.Count <= Match.Seats && IsVoter(report.UInt32(1)) &&
                    report.Bytes(2).Count <= Limits.ResultMax, Problem);
                reports.Add(new Report { Seat = (int)report.UInt32(1), Data = Copy(report.Bytes(2)) });
            }
            Proto.Require(fields.Bytes(5).Count <= Limits.ResultMax, Problem);
            Proto.Require(fields.UInt32(2) == Frames, "the end's count of frames is not the log's");
            return new MatchEnd
            {
                Cause = (EndCause)fields.UInt32(1),
                Frames = Frames,
                Outcome = (Outcome)fields.UInt32(3),
                HasResult = fields.Bool(4),
                Result = fields.Bool(4) ? Copy(fields.Bytes(5)) : Array.Empty<byte>(),
                Reports = reports,
            };
        }

        public void Jump(ReceivedSnapshot received)
        {
            Frames = received.Snapshot.Frame + 1;
            Speed = received.Speed;
            Paused = received.Paused;
            received.Sequences.CopyTo(Sequences, 0);
            decompressor.Clear();
        }

        private FrameEvent ReadEvent(Proto fields)
        {
            const string Problem = "a frame has an impossible event";
            var type = (FrameEventType)fields.UInt32(1);
            uint seat = fields.UInt32(2);
            uint value = fields.UInt32(3);
            Player player = fields.Has(4) ? ReadPlayer(fields.Message(4), Match.Seats) : null;
            bool isOfPlayer = type >= FrameEventType.Joined && type <= FrameEventType.Kicked;
            Proto.Require(seat < Match.Seats || (!isOfPlayer && (seat == Seat.Referee || seat == Seat.Server)),
                Problem);
            Proto.Require(player == null ? type != FrameEventType.Joined : player.Seat == seat, Problem);
            Proto.Require(type != FrameEventType.Speed || IsSpeed(value), Problem);
            return new FrameEvent { Type = type, Seat = (int)seat, Value = value, Player = player };
        }

        private void CheckInputs()
        {
            for (int i = 0, lowestSeat = 0; i < inputs.Count; i++)
            {
                int seat = inputs.At(i).Seat;
                Proto.Require((seat < Match.Seats || seat == Seat.Server) && seat >= lowestSeat,
                    "a frame has an input that is out of order or from no seat");
                lowestSeat = seat;
            }
        }

        private void ReadColumns(Proto fields)
        {
            const string Uneven = "a frame's columns differ in length";
            const string Unbalanced = "a frame's sizes do not add up to its data";
            ArraySegment<byte> data = fields.Bytes(4);
            ProtoCursor sizes = fields.Each(2);
            ProtoCursor lags = fields.Each(3);
            ulong size = 0, lag = 0;
            inputs.Clear();
            foreach (byte seat in fields.Bytes(1))
            {
                Proto.Require(sizes.NextNumber(WireType.Varint, out size) && lags.NextNumber(WireType.Varint, out lag),
                    Uneven);
                Proto.Require(size <= Limits.InputMax && inputs.Count < InputsMax,
                    "a frame has too many inputs, or one that is too large");
                Proto.Require((int)size <= data.Count, Unbalanced);
                uint behind = (uint)Proto.Unzigzag((uint)lag);
                inputs.Add(
                    new FrameInput { Seat = seat, Data = data.Slice(0, (int)size), ClientFrame = Frames - behind });
                data = data.Slice((int)size);
            }
            Proto.Require(!sizes.NextNumber(WireType.Varint, out size) && !lags.NextNumber(WireType.Varint, out lag),
                Uneven);
            Proto.Require(data.Count == 0, Unbalanced);
        }
    }
}
