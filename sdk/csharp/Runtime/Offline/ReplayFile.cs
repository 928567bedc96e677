using System;
using System.IO;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// The framing of a replay. Integers are big-endian.
    ///   file  = magic:8 version:4 block...
    ///   block = size:4 records checksum:4      the CRC-32 of the size and the records
    /// </summary>
    internal static class ReplayFile
    {
        public const int MagicSize = 8;
        public const int BlockMax = 16 * MiB;
        public const int CompressedVersion = 2; // the latest. A local match compresses nothing, and writes version 1.
        public static readonly byte[] Header = { 0x89, 0x4c, 0x53, 0x52, 0x0d, 0x0a, 0x1a, 0x0a, 0, 0, 0, 1 };

        public static FileStream Open(string path, FileMode mode, FileAccess access)
        {
            try
            {
                return new FileStream(path, mode, access, FileShare.ReadWrite | FileShare.Delete);
            }
            catch (Exception problem) when (LockstepException.IsFileProblem(problem))
            {
                throw new LockstepException(Status.File, problem.Message, problem);
            }
        }
    }

    /// <summary>Reads a replay's records, one block at a time, and holds each to the format's rules.</summary>
    internal sealed class ReplayReader
    {
        // A block is read in pieces, so that a damaged size costs no more memory than the file has bytes.
        private const int PieceSize = 64 * KiB;

        private readonly Stream source;
        private readonly Deque<byte> block = new Deque<byte>();
        private ArraySegment<byte> rest = ArraySegment<byte>.Empty;
        private bool hasEnd;

        public readonly LogReader Log = new LogReader();
        public long Records;

        /// <summary>None until there are no more records.</summary>
        public Reason Ending;
        public string Problem = "";

        public ReplayReader(Stream source)
        {
            this.source = source;
            bool isWhole = Fill(ReplayFile.Header.Length);
            byte[] header = Copy(block.All);
            LockstepException.Require(isWhole && SameBytes(header, 0, ReplayFile.Header, 0, ReplayFile.MagicSize) &&
                GetBigEndian(header, ReplayFile.MagicSize) != 0, Status.NotAReplay);
            LockstepException.Require(GetBigEndian(header, ReplayFile.MagicSize) <= ReplayFile.CompressedVersion,
                Status.ReplayVersion);
        }

        /// <summary>The record is valid until the next call.</summary>
        public bool TryNext(out Record record)
        {
            record = default(Record);
            try
            {
                if (Ending != Reason.None || (rest.Count == 0 && !NextBlock()))
                {
                    return false;
                }
                record = Record.Take(ref rest);
                Check(record.Kind, record.Fields, record.Whole.Count);
                Records++;
                return true;
            }
            catch (InvalidDataException problem)
            {
                return Stop(Reason.ReplayDamaged, problem.Message);
            }
        }

        private bool Stop(Reason why, string problem)
        {
            Ending = hasEnd ? Reason.MatchEnded : why;
            Problem = problem;
            return false;
        }

        private bool Fill(int size)
        {
            for (int read = 1; read > 0 && block.Count < size;)
            {
                int at = block.Count;
                int wanted = Math.Min(size - at, PieceSize);
                block.Grow(wanted);
                ArraySegment<byte> piece = block.Slice(at, wanted);
                read = source.Read(piece.Array, piece.Offset, wanted);
                block.Splice(at + read, wanted - read, 0);
            }
            return block.Count == size;
        }

        private uint NumberAt(int index) => GetBigEndian(block.All.Array, block.All.Offset + index);

        private bool NextBlock()
        {
            const string Damaged = "a block has a wrong size or checksum";
            const string Cut = "the file ends within a block";
            block.Clear();
            if (!Fill(8))
            {
                return Stop(Reason.ReplayCut, block.Count == 0 ? "the file ends before the match does" : Cut);
            }
            Proto.Require(NumberAt(0) >= 1 && NumberAt(0) <= ReplayFile.BlockMax, Damaged);
            int size = (int)NumberAt(0);
            if (!Fill(size + 8))
            {
                return Stop(Reason.ReplayCut, Cut);
            }
            Proto.Require(NumberAt(4 + size) == Crc32.Extend(0, block.Slice(0, 4 + size)), Damaged);
            rest = block.Slice(4, size);
            return true;
        }

        private void Check(RecordKind kind, Proto fields, int size)
        {
            Proto.Require((Records == 0) == (kind == RecordKind.Recording) &&
                (Records == 1) == (kind == RecordKind.Start),
                "there is not one recording note and then one start, before all else");
            Proto.Require(kind >= RecordKind.Recording || !hasEnd, "the log goes on after its end");
            Proto.Require(kind >= RecordKind.Recording || size <= LogWindow, "a record of the log is too large");
            switch (kind)
            {
                case RecordKind.Recording:
                    fields.UInt64(1);
                    break;
                case RecordKind.Start:
                    Log.Match = LogReader.ReadStart(fields);
                    break;
                case RecordKind.Frame:
                    Log.ReadFrame(fields);
                    break;
                case RecordKind.Desync:
                    Log.ReadDesync(fields);
                    break;
                case RecordKind.End:
                    Log.ReadEnd(fields);
                    hasEnd = true;
                    break;
                case RecordKind.Hashes:
                    CheckHashes(fields);
                    break;
                case RecordKind.Attendance:
                    Proto.Require(Log.IsVoter(fields.UInt32(2)), "attendance names a seat that does not exist");
                    break;
            }
        }

        private void CheckHashes(Proto fields)
        {
            ProtoCursor hashes = fields.Each(3);
            ulong hash;
            bool valid = fields.UInt32(1) < Log.Frames && fields.Bytes(2).Count <= Limits.SeatsMax + 1;
            foreach (byte seat in fields.Bytes(2))
            {
                valid = valid && Log.IsVoter(seat) && hashes.NextNumber(WireType.Fixed64, out hash);
            }
            Proto.Require(valid && !hashes.NextNumber(WireType.Fixed64, out hash),
                "hashes name a frame or a seat that does not exist");
        }
    }

    /// <summary>Writes records in blocks. After a failed write, further records are ignored.</summary>
    internal sealed class ReplayWriter
    {
        private const int BlockTarget = 64 * KiB;

        private readonly Deque<byte> block = new Deque<byte>(4 * KiB);
        private Stream file;

        /// <summary>Null while all is well.</summary>
        public string Problem;

        /// <summary>A null path records nothing.</summary>
        public ReplayWriter(string path)
        {
            file = path == null ? null : ReplayFile.Open(path, FileMode.Create, FileAccess.Write);
            Write(new ArraySegment<byte>(ReplayFile.Header));
            LockstepException.Require(Problem == null, Status.File, Problem);
        }

        public void Add(ArraySegment<byte> records)
        {
            block.Grow(block.Count == 0 ? 4 : 0);
            block.Append(records);
            if (block.Count >= BlockTarget)
            {
                Flush();
            }
        }

        public void Flush()
        {
            if (block.Count == 0)
            {
                return;
            }
            int size = block.Count;
            block.Grow(4);
            ArraySegment<byte> bytes = block.All;
            PutBigEndian(bytes.Array, bytes.Offset, (uint)size - 4);
            PutBigEndian(bytes.Array, bytes.Offset + size, Crc32.Extend(0, bytes.Slice(0, size)));
            Write(bytes);
            block.Clear();
        }

        public void Close()
        {
            try
            {
                file?.Dispose();
            }
            catch (IOException problem)
            {
                Problem = Problem ?? problem.Message;
            }
            file = null;
        }

        private void Write(ArraySegment<byte> bytes)
        {
            try
            {
                file?.Write(bytes.Array, bytes.Offset, bytes.Count);
                file?.Flush();
            }
            catch (IOException problem)
            {
                Problem = problem.Message;
                Close();
            }
        }
    }
}
