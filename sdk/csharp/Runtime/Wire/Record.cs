using System;

namespace Lockstep.Wire
{
    internal enum RecordKind
    {
        Frame = 1,
        Start = 2,
        End = 3,
        Input = 4,
        Admitted = 5,
        Seat = 6,
        Status = 7,
        Desync = 8,
        Hash = 9,
        Result = 10,
        Request = 11,
        Denial = 12,
        Message = 13,
        SnapshotAsk = 14,
        SnapshotOffer = 15,
        Snapshot = 16,
        SnapshotData = 17,
        Seek = 18,
        Lobby = 19,
        Relays = 20,

        // The kinds from here on occur only in replay files.
        Recording = 32,
        Hashes = 33,
        Attendance = 34,
    }

    internal enum RequestType
    {
        Pause = 1,
        Resume = 2,
        Speed = 3,
        Kick = 4,
        SnapshotDeclined = 5,
        SnapshotRejected = 6,
        Start = 7,
        Lock = 8,
        Open = 9,
        Metadata = 10,
    }

    /// <summary>One length-delimited field whose number is its kind: the framing of every stream.</summary>
    internal struct Record
    {
        public RecordKind Kind;
        public ArraySegment<byte> Body;
        public ArraySegment<byte> Whole;

        public Proto Fields => new Proto(Body);

        public ulong Size => (ulong)Whole.Count;

        /// <summary>Reads the record at the front. False if it is incomplete; throws if it is malformed.</summary>
        public static bool TryParse(ArraySegment<byte> bytes, int sizeMax, out Record record)
        {
            record = default(Record);
            int at = bytes.Offset;
            int end = at + bytes.Count;
            ulong size = 0;
            if (!ProtoCursor.TryVarint(bytes.Array, ref at, end, out ulong tag) ||
                !ProtoCursor.TryVarint(bytes.Array, ref at, end, out size))
            {
                Proto.Require(end - at < ProtoCursor.VarintMax, "a record's framing is malformed");
                return false;
            }
            int framing = at - bytes.Offset;
            Proto.Require(tag <= uint.MaxValue && (WireType)(tag & 7) == WireType.Bytes,
                "a record's framing is malformed");
            Proto.Require(size <= (ulong)sizeMax && framing + (int)size <= sizeMax, "a record is too large");
            if ((int)size > end - at)
            {
                return false;
            }
            record.Kind = (RecordKind)(tag >> 3);
            record.Body = bytes.Slice(framing, (int)size);
            record.Whole = bytes.Slice(0, framing + (int)size);
            return true;
        }

        /// <summary>Reads a record that must be whole, and steps past it.</summary>
        public static Record Take(ref ArraySegment<byte> bytes)
        {
            Proto.Require(TryParse(bytes, bytes.Count, out Record record), "a record is cut short");
            bytes = bytes.Slice(record.Whole.Count);
            return record;
        }
    }
}
