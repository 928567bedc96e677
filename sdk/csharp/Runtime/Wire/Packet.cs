using System;

namespace Lockstep.Wire
{
    internal struct Chunk
    {
        public uint Stream;
        public ulong Offset;
        public ArraySegment<byte> Data;

        public bool HasShortForm => Stream == Link.Game && Data.Count > 0;
    }

    internal struct Ack
    {
        public uint Stream;
        public ulong Received;
        public uint Window;
        public int FirstRange; // in the packet's Ranges
        public int RangeCount;

        public bool HasShortForm => Stream == Link.Game && Received > 0 && Window == 0 && RangeCount == 0;
    }

    internal struct ClockSample
    {
        public ulong MonotonicUs;
        public ulong UnixUs;
        public uint OpenFrame;
        public uint SealInUs;
        public uint PeriodNs;
        public uint AimedFrame; // 0 without a report
        public int EarlyUs;
    }

    internal struct Claim
    {
        public ulong Instance;
        public ulong LogOffset;
        public ulong InputOffset;
        public ulong InputSequence;
        public uint LogChecksum;
        public bool Snapshots;
        public bool Compact;
        public bool Follows;
        public uint Epoch;
        public string Guest; // this and the pass only from a search, until the client has a ticket
        public byte[] Pass;
    }

    internal sealed class Close
    {
        public Reason Reason;
        public string Detail;
        public bool InputsKnown;
        public ulong InputsSealed;
        public uint Epoch;
        public ArraySegment<byte> Answer; // points into the datagram
        public Relay Relay;               // null unless it is valid

        public static Close Read(Proto fields) => new Close
        {
            Reason = (Reason)fields.UInt32(1),
            Detail = Utf8.Printable(fields.Bytes(2)),
            InputsKnown = fields.Bool(3),
            InputsSealed = fields.UInt64(4),
            Answer = fields.Bytes(5),
            Relay = Relay.Read(fields.Message(6)),
            Epoch = fields.UInt32(7),
        };
    }

    /// <summary>
    /// The plaintext of a DATA. It reads what a server may say, and writes what a client may. The short forms exist
    /// only in the encoding: here they are among the acks and the chunks.
    /// </summary>
    internal sealed class Packet
    {
        public readonly Deque<Ack> Acks = new Deque<Ack>();
        public readonly Deque<uint> Ranges = new Deque<uint>(64);
        public readonly Deque<Chunk> Chunks = new Deque<Chunk>();
        public uint LatestPacket;
        public uint AckDelayUs;
        public uint PacketsReceived;
        public ClockSample? Clock;
        public ulong PathChallenge;
        public ulong PathResponse;
        public Claim? Claim;
        public Close Close;

        /// <summary>After Read(), the count of packets came in its short form. Write() then uses all three.</summary>
        public bool IsShort;

        public void Clear()
        {
            Acks.Clear();
            Ranges.Clear();
            Chunks.Clear();
            LatestPacket = AckDelayUs = PacketsReceived = 0;
            PathChallenge = PathResponse = 0;
            Clock = null;
            Claim = null;
            Close = null;
            IsShort = false;
        }

        public void Read(Proto fields)
        {
            Clear();
            LatestPacket = fields.UInt32(1);
            AckDelayUs = fields.UInt32(2);
            PacketsReceived = fields.UInt32(3);
            ReadShortForms(fields);
            for (ProtoCursor each = fields.Each(4); each.NextBytes(out ArraySegment<byte> body);)
            {
                ReadAck(new Proto(body));
            }
            for (ProtoCursor each = fields.Each(5); each.NextBytes(out ArraySegment<byte> body);)
            {
                var chunk = new Proto(body);
                Chunks.Add(new Chunk { Stream = chunk.UInt32(1), Offset = chunk.UInt64(2), Data = chunk.Bytes(3) });
            }
            if (fields.Has(6))
            {
                Proto clock = fields.Message(6);
                Clock = new ClockSample
                {
                    MonotonicUs = clock.UInt64(1),
                    UnixUs = clock.UInt64(2),
                    OpenFrame = clock.UInt32(3),
                    SealInUs = clock.UInt32(4),
                    PeriodNs = clock.UInt32(5),
                    AimedFrame = clock.UInt32(6),
                    EarlyUs = Proto.Unzigzag(clock.UInt32(7)),
                };
            }
            PathChallenge = fields.Fixed64(7);
            Close = fields.Has(10) ? Close.Read(fields.Message(10)) : null;
        }

        public void Write(Deque<byte> output)
        {
            output.Clear();
            ProtoWriter fields = new ProtoWriter(output).Number(1, LatestPacket).Number(2, AckDelayUs)
                .Number(3, IsShort ? 0 : PacketsReceived);
            ulong gameReceived = 0;
            for (int i = 0; i < Acks.Count; i++)
            {
                Ack ack = Acks.At(i);
                if (IsShort && gameReceived == 0 && ack.HasShortForm)
                {
                    gameReceived = ack.Received;
                }
                else
                {
                    WriteAck(fields.Begin(4), ack);
                }
            }
            var game = default(Chunk);
            for (int i = 0; i < Chunks.Count; i++)
            {
                Chunk chunk = Chunks.At(i);
                if (IsShort && game.Data.Count == 0 && chunk.HasShortForm)
                {
                    game = chunk;
                }
                else
                {
                    fields.Begin(5).Number(1, chunk.Stream).Number(2, chunk.Offset).Bytes(3, chunk.Data).End();
                }
            }
            if (Clock.HasValue)
            {
                fields.Begin(6).Number(1, Clock.Value.MonotonicUs).End();
            }
            fields.Fixed64(8, PathResponse);
            if (Claim.HasValue)
            {
                Claim claim = Claim.Value;
                fields.Begin(9).Fixed64(1, claim.Instance).Number(2, claim.LogOffset).Number(3, claim.InputOffset)
                    .Number(4, claim.InputSequence).Fixed32(5, claim.LogChecksum).Bool(6, claim.Snapshots)
                    .Text(7, claim.Guest).Bytes(8, claim.Pass).Bool(9, claim.Compact).Bool(10, claim.Follows)
                    .Number(11, claim.Epoch).End();
            }
            if (Close != null)
            {
                fields.Begin(10).Number(1, (uint)Close.Reason).End();
            }
            fields.Number(12, gameReceived).Number(13, game.Offset).Bytes(14, game.Data)
                .Number(15, IsShort ? LatestPacket - PacketsReceived : 0);
        }

        private void ReadShortForms(Proto fields)
        {
            var ack = new Ack { Stream = Link.Game, Received = fields.UInt64(12) };
            var chunk = new Chunk { Stream = Link.Game, Offset = fields.UInt64(13), Data = fields.Bytes(14) };
            uint missing = fields.UInt32(15);
            IsShort = LatestPacket > 0 && PacketsReceived == 0;
            PacketsReceived = IsShort ? LatestPacket - missing : PacketsReceived;
            if (ack.HasShortForm)
            {
                Acks.Add(ack);
            }
            if (chunk.HasShortForm)
            {
                Chunks.Add(chunk);
            }
        }

        private void ReadAck(Proto fields)
        {
            int first = Ranges.Count;
            for (ProtoCursor each = fields.Each(4); each.NextNumber(WireType.Varint, out ulong size);)
            {
                Ranges.Add((uint)size);
            }
            Acks.Add(new Ack
            {
                Stream = fields.UInt32(1),
                Received = fields.UInt64(2),
                Window = fields.UInt32(3),
                FirstRange = first,
                RangeCount = Ranges.Count - first,
            });
        }

        private void WriteAck(ProtoWriter fields, Ack ack)
        {
            fields.Number(1, ack.Stream).Number(2, ack.Received).Number(3, ack.Window);
            if (ack.RangeCount > 0)
            {
                ProtoWriter packed = fields.Begin(4);
                for (int i = 0; i < ack.RangeCount; i++)
                {
                    packed.Varint(Ranges.At(ack.FirstRange + i));
                }
                packed.End();
            }
            fields.End();
        }
    }
}
