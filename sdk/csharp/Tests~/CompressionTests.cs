using System;
using System.IO;
using System.Linq;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class CompressionTests
    {
        private const string NextSeat = "1 ", SameSeat = "010 ";
        private const string Repeated = "1 ", Edited = "01 ", Reshaped = "001 ", Literal = "000 ";

        public static void EachFormGivesItsInput()
        {
            Equal("0 1 abcd", After("abcd", NextSeat + Repeated));
            Equal("0 1 bbcZ", After("abcd",
                NextSeat + Edited + Number(1) + Number(0) + "0 100" + Number(2) + Set('Z')));
            Equal("0 4294967295 ab", After("abcd",
                NextSeat + Reshaped + Change(2) + Change(-2) + Number(0) + Number(0)));
            Equal("0 1 ab\0\0cd", After("abcd", NextSeat + Reshaped + Change(0) + Change(2) + Number(2) + Number(2) +
                Number(2) + Set('\0') + Number(0) + Set('\0')));
            Equal("0 2 z", After("abcd", NextSeat + Literal + Change(-1) + Change(-3) + Binary('z', 8)));
            Equal("0 1 a, 0 1 a, 255 1 ", After("a",
                NextSeat + Repeated + SameSeat + Repeated + Number(255) + Repeated));
        }

        public static void EachFaultIsRefusedForItsReason()
        {
            const string Resized = NextSeat + Reshaped + "1 ";
            Refused("run out", NextSeat + Literal + Change(0) + Change(0) + Binary('z', 8));
            Refused("run out", NextSeat + Repeated + "000000 00000000");
            Refused("number that is too large", NextSeat + Reshaped + Number(1L << 32));
            Refused("number that is too large", new string('0', 33) + new string('1', 34));
            Refused("compressed input is from no seat", SameSeat + Repeated);
            Refused("compressed input is from no seat", Number(257) + Repeated);
            Refused("compressed input is from no seat", NextSeat + Repeated + Number(uint.MaxValue) + Repeated);
            Refused("out of order or from no seat", Number(3) + Repeated);
            Refused("tail is too long", Resized + Change(-1) + Number(4) + Number(0));
            Refused("tail is too long", Resized + Change(1) + Number(5) + Number(0));
            Refused("an edit in its tail", Resized + Change(1) + Number(2) + Number(1) + Number(3) + Set('z'));
            Refused("past its end", NextSeat + Edited + Number(0) + Number(4) + Set('z'));
            Refused("inputs are too large", Resized + Change(-5) + Number(0) + Number(0));
        }

        public static void CompressedInputsFollowColumnsAndStandAlone()
        {
            byte[] compressed = Compressed(NextSeat + Repeated);
            LogReader reader = Reader();
            Read(reader, FakeServer.Frame());
            Has("before any", Throws<InvalidDataException>(() => Read(reader, compressed)).Message);
            Read(reader, FakeServer.Frame("a"));
            foreach (string column in "0a0100 120100 1a0100 220100 0a01001201001a0100".Split(' '))
            {
                Throws<InvalidDataException>(() => Read(reader, FakeServer.Encode(RecordKind.Frame,
                    fields => fields.Raw(Unhex(column)).Bytes(6, Pack(NextSeat + Repeated)))), column);
            }
            Equal("0 2 a", Show(Read(reader, compressed)));
        }

        public static void AFrameExpandsToItsBoundsAndNoFurther()
        {
            string most = NextSeat + Repeated + Times(CompressedInputsMax - 1, SameSeat + Repeated);
            Equal(CompressedInputsMax, Read(Reader("abcd"), Compressed(most)).Inputs.Count);
            Refused("too many compressed inputs", most + SameSeat + Repeated);

            string largest = NextSeat + Reshaped + Change(0) + Change(CompressedDataMax - 4) + Number(0) + Number(0);
            Equal("0 1 " + "abcd".PadRight(CompressedDataMax, '\0'), After("abcd", largest));
            Refused("inputs are too large", largest + NextSeat + Literal + Change(0) + Change(1) + Binary(0, 8));
            Refused("inputs are too large", largest + SameSeat + Repeated);
        }

        public static void BothCursorsKeepTheirOwnReferencesUntilAJump()
        {
            var log = new LogReceiver();
            byte[] step = Compressed(NextSeat + Edited + Number(0) + Number(0) + "0 100");
            Feed(log, FakeServer.Start(), FakeServer.Frame("a"), step, FakeServer.Frame(), step);
            Same("0 0 a|0 1 b||0 3 c".Split('|'), Enumerable.Range(0, 4).Select(i => Show(log.TakeFrame())));

            var header = new Deque<byte>();
            new ProtoWriter(header).Number(1, 9).Number(3, 500).Bytes(5, new byte[2]).Number(6, Limits.SpeedNormal);
            log.Jump(new ReceivedSnapshot(new Proto(header.All), ArraySegment<byte>.Empty, log.Match));
            Has("before any", Throws<InvalidDataException>(() => Feed(log, step)).Message);
            Has("before any", Throws<InvalidDataException>(() => Read(log.Taken, step)).Message);
        }

        public static void AReplayOfEitherVersionIsPlayed(Rig rig)
        {
            string path = Path.Combine(rig.Folder, "compressed.lsr");
            var writer = new ReplayWriter(path);
            byte[] step = Compressed(NextSeat + Edited + Number(0) + Number(0) + "0 100");
            Array.ForEach(new[] { Unhex("820200"), FakeServer.Start(), FakeServer.Frame("a"), step, step },
                record => writer.Add(Whole(record)));
            writer.Flush();
            writer.Close();
            byte[] file = File.ReadAllBytes(path);
            Equal(1U, GetBigEndian(file, ReplayFile.MagicSize));
            for (uint version = 1; version <= 2; version++)
            {
                PutBigEndian(file, ReplayFile.MagicSize, version);
                Replay replay = rig.Own(Replay.Open(new MemoryStream(file)));
                var watcher = new Member(replay.Client);
                watcher.Step();
                Equal(3U, replay.Frames);
                Same("a b c".Split(' '), watcher.InputsOf(0));
            }
        }

        public static void ChangedBitsAreReadWithinBoundsOrRefused()
        {
            byte[] good = Pack(NextSeat + Reshaped + Change(1) + Change(300) + Number(2) + Number(1) + Number(7) +
                Set('z') + SameSeat + Edited + Number(0) + Number(255) + "0 011" + NextSeat + Repeated);
            var random = new Det.DetRandom(3);
            int refused = 0;
            for (int i = 0; i < 3000; i++)
            {
                byte[] bits = Mutate(good, ref random);
                byte[] record = FakeServer.Encode(RecordKind.Frame, fields => fields.Bytes(6, bits));
                try
                {
                    Frame frame = Read(Reader("abcd"), record);
                    That(frame.Inputs.Sum(input => input.Data.Length) <= CompressedDataMax);
                }
                catch (InvalidDataException)
                {
                    refused++;
                }
            }
            That(refused > 0 && refused < 3000);
        }

        private static string Binary(long value, int size) => Convert.ToString(value, 2).PadLeft(size, '0');

        private static string Number(long value) => Binary(value + 1, 2 * Binary(value + 1, 0).Length - 1);

        private static string Change(long value) => Number(value < 0 ? -2 * value - 1 : 2 * value);

        private static string Set(char value) => "1" + Binary(value, 8);

        private static string Times(int count, string bits) => string.Concat(Enumerable.Repeat(bits, count));

        private static byte[] Pack(string spaced)
        {
            string bits = spaced.Replace(" ", "") + "0000000";
            return Enumerable.Range(0, bits.Length / 8).Select(i => Convert.ToByte(bits.Substring(8 * i, 8), 2))
                .ToArray();
        }

        private static byte[] Compressed(string bits) =>
            FakeServer.Encode(RecordKind.Frame, fields => fields.Bytes(6, Pack(bits)));

        private static LogReader Reader() => new LogReader { Match = new Match { Seats = 2 } };

        private static LogReader Reader(string firstInput)
        {
            LogReader reader = Reader();
            Read(reader, FakeServer.Frame(firstInput));
            return reader;
        }

        private static Frame Read(LogReader reader, byte[] record)
        {
            ArraySegment<byte> bytes = Whole(record);
            return reader.ReadFrame(Record.Take(ref bytes).Fields);
        }

        private static string Show(Frame frame) =>
            string.Join(", ", frame.Inputs.Select(input => $"{input.Seat} {input.ClientFrame} {Text(input.Data)}"));

        private static string After(string firstInput, string bits) => Show(Read(Reader(firstInput), Compressed(bits)));

        private static void Refused(string problem, string bits) =>
            Has(problem, Throws<InvalidDataException>(() => After("abcd", bits), problem).Message);

        private static void Feed(LogReceiver log, params byte[][] records)
        {
            log.Receiver.Add(log.Receiver.Received, Whole(records.SelectMany(record => record).ToArray()));
            log.Scan();
        }
    }
}
