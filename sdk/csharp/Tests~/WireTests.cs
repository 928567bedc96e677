using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class WireTests
    {
        public static void DatagramsHaveTheirLayout()
        {
            Json.Cases("datagrams", "routes").ForEach(vector =>
                Equal(GetBigEndian(vector["route"].Bytes, 0), Datagram.Route(vector["room"].Text)));
            Json.Cases("datagrams", "knocks").ForEach(vector =>
                Equal(vector["datagram"].Text, Hex(Datagram.Knock(vector["room"].Text, vector["random"].Bytes))));
            foreach (Json vector in Json.Cases("datagrams", "refusals").Concat(Json.Cases("datagrams", "cookies")))
            {
                byte[] answer = vector["datagram"].Bytes;
                That(Datagram.Answers(answer, answer.Length, vector["answered"].Bytes));
                That(!Datagram.Answers(answer, answer.Length, new byte[64]));
                That(vector["reason"].Text == null || (ulong)Datagram.RefusalReason(answer) == vector["reason"].Number);
            }
        }

        public static void CredentialsAreReadOrRefused()
        {
            Json.Cases("credentials", "open").ForEach(vector => CheckCredential(vector, Credential.Open()));
            Json.Cases("credentials", "tokens").ForEach(vector =>
                CheckCredential(vector, Credential.FromToken(vector["text"].Text)));
            foreach (Json vector in Json.Cases("credentials", "tickets"))
            {
                CheckCredential(vector, Credential.FromTicket($" {vector["text"].Text}==\r\n"));
                Equal(vector["text"].Text, Credential
                    .FromAdmission(vector["match_id"].Bytes, (uint)vector["member"].Number, vector["key"].Bytes)
                        .ToTicket());
            }
            Json.Cases("credentials", "invalid_tokens").ForEach(vector =>
                Throws<LockstepException>(() => Credential.FromToken(vector["text"].Text), vector["name"].Text));
            Json.Cases("credentials", "invalid_tickets").ForEach(vector =>
                Refuses(Status.Ticket, () => Credential.FromTicket(vector["text"].Text)));
            Json.Cases("credentials", "relay_keys").ForEach(vector =>
                Equal(vector["key"].Text, Hex(Credential.ParseRelayKey(vector["text"].Text))));
            Json.Cases("credentials", "invalid_relay_keys").ForEach(vector =>
                Refuses(Status.RelayKey, () => Credential.ParseRelayKey(vector["text"].Text)));
        }

        public static void HandshakesGiveTheKeysAfterEveryForgedWelcome()
        {
            foreach (Json vector in Json.Cases("handshakes", "handshakes"))
            {
                Json hello = vector["hello"];
                var identity = new Identity(new ClientOptions
                {
                    Room = vector["room"].Text,
                    Player = hello["player"].Text,
                    GameVersion = hello["game_version"].Text,
                    Platform = hello["platform"].Text,
                    Ticket = Json.Cases("credentials", "tickets")[0]["text"].Text,
                })
                {
                    Role = (Role)hello["role"].Number,
                    Credential = new Credential((CredentialKind)vector["kind"].Number, vector["shown"].Bytes,
                        vector["key"].Bytes),
                };
                var attempt = new Attempt(0, identity, new byte[16]);
                byte[] relayKey = vector["relay_key"].Text.Length > 0 ? vector["relay_key"].Bytes : null;
                That(attempt.Hello(0, vector["cookie"].Bytes, relayKey, vector["client_secret"].Bytes,
                    vector["envelope_secret"].Bytes));
                Equal(vector["hello_datagram"].Text, Hex(attempt.Question));
                Close refusal;
                foreach (byte[] forged in vector["invalid_welcomes"].Items.Select(invalid => invalid["datagram"].Bytes))
                {
                    That(!Datagram.Answers(forged, forged.Length, attempt.Question) ||
                        attempt.Finish(Whole(forged), out refusal) == null);
                }
                Channel client = attempt.Finish(Whole(vector["welcome_datagram"].Bytes), out refusal);
                Equal(vector["welcome"]["refusal"]["reason"].Number, (ulong)(refusal?.Reason ?? Reason.None));
                var server = new Channel(0, 0, vector["server_key"].Bytes, vector["client_key"].Bytes);
                var datagram = new byte[Limits.DatagramMax];
                Equal(Verdict.Accepted,
                    client.Decrypt(0, datagram, server.Encrypt(ArraySegment<byte>.Empty, datagram), new Packet()));
                Equal(Verdict.Accepted,
                    server.Decrypt(0, datagram, client.Encrypt(ArraySegment<byte>.Empty, datagram), new Packet()));
                Equal(vector["welcome"]["connection"].Number, GetBigEndian(datagram, 6));
            }
        }

        public static void PacketsAreEncryptedDecryptedWrittenAndRead()
        {
            foreach (Json vector in Json.Cases("packets", "packets"))
            {
                var channel = new Channel(GetBigEndian(vector["route"].Bytes, 0), (uint)vector["connection"].Number,
                    vector["key"].Bytes, vector["key"].Bytes)
                { LastSent = (uint)vector["number"].Number - 1 };
                var datagram = new byte[Limits.DatagramMax];
                int size = channel.Encrypt(Whole(vector["plaintext"].Bytes), datagram);
                Equal(vector["datagram"].Text, Hex(Part(datagram, 0, size)));
                var packet = new Packet();
                Equal(Verdict.Accepted, channel.Decrypt(0, datagram, size, packet));
                CheckPacket(vector["packet"], packet, vector["plaintext"].Text);
            }
        }

        public static void ShortFormsStandForTheLongOnes()
        {
            foreach (Json vector in Json.Cases("packets", "short_forms"))
            {
                var packet = new Packet();
                byte[] datagram = vector["datagram"].Bytes;
                Equal(Verdict.Accepted, ChannelFor(vector).Decrypt(0, datagram, datagram.Length, packet));
                CheckLongForms(vector["long"], packet);
                Json fields = vector["packet"];
                Equal(fields["latest_packet"].Number > 0 && fields["packets_received"].Number == 0, packet.IsShort);

                var written = new Deque<byte>();
                packet.IsShort = true;
                packet.Write(written);
                That(written.Count <= vector["plaintext"].Bytes.Length, vector["name"].Text + " stays short");
                packet.Read(new Proto(written.All));
                CheckLongForms(vector["long"], packet);
            }
        }

        public static void BadPacketsAreDroppedAtTheirStep()
        {
            foreach (Json vector in Json.Cases("packets", "invalid"))
            {
                Equal(vector["fault"].Text, Decrypt(ChannelFor(vector), vector).ToString().ToLowerInvariant());
            }
            List<Json> window = Json.Cases("packets", "replay_window");
            Channel channel = ChannelFor(window[0]);
            window.ForEach(vector => Equal(vector["accepted"].Truth, Decrypt(channel, vector) == Verdict.Accepted));
            channel.LastSent = uint.MaxValue;
            Equal(0, channel.Encrypt(ArraySegment<byte>.Empty, new byte[Limits.DatagramMax]),
                "a packet past the last number");
        }

        public static void RecordsAreWholeIncompleteOrMalformed()
        {
            foreach (Json vector in
                "records snapshot_data unknown_kinds".Split(' ').SelectMany(list => Json.Cases("records", list)))
            {
                byte[] bytes = vector["record"].Bytes;
                That(Record.TryParse(Whole(bytes), LogWindow, out Record record));
                Equal(vector["kind"].Number, (ulong)record.Kind);
                Equal(vector["record"].Text, Hex(FakeServer.Encode(record.Kind, fields => fields.Raw(record.Body))));
                for (int size = 0; size < bytes.Length; size++)
                {
                    That(!Record.TryParse(Part(bytes, 0, size), LogWindow, out record));
                }
            }
            Json.Cases("records", "malformed_on_stream_0").ForEach(vector => Throws<InvalidDataException>(
                () => Record.TryParse(Whole(vector["bytes"].Bytes), StreamInitialWindow, out Record record),
                    vector["name"].Text));
        }

        public static void FramesAreReadWrittenOrRefused()
        {
            foreach (Json vector in Json.Cases("frames", "frames"))
            {
                Frame frame = ReadFrame(vector);
                CheckFrame(vector, frame);
                if (vector["canonical"].Truth && frame.Events.All(each => each.Player == null))
                {
                    var written = new Deque<byte>();
                    FrameWriter.Write(new ProtoWriter(written), frame.Number, frame.Inputs, frame.Events);
                    Equal(vector["body"].Text, Hex(written.All));
                }
            }
            Json.Cases("frames", "invalid").ForEach(vector =>
                Throws<InvalidDataException>(() => ReadFrame(vector), vector["name"].Text));
        }

        public static void CompressedFramesAreReadOrRefused()
        {
            foreach (Json vector in Json.Cases("compression", "sequences"))
            {
                LogReader reader = ReaderAt(0);
                foreach (Json frame in vector["frames"].Items)
                {
                    reader.Frames = (uint)frame["number"].Number;
                    CheckFrame(frame, ReadBody(reader, frame["body"]));
                }
            }
            foreach (Json vector in Json.Cases("compression", "invalid"))
            {
                LogReader reader = ReaderAt(0);
                List<Json> bodies = vector["bodies"].Items;
                bodies.GetRange(0, bodies.Count - 1).ForEach(body => ReadBody(reader, body));
                Throws<InvalidDataException>(() => ReadBody(reader, bodies.Last()), vector["name"].Text);
            }
        }

        public static void LogsAreCountedOrRefused()
        {
            foreach (Json vector in Json.Cases("logs", "logs"))
            {
                LogReceiver log = Scan(vector["log"].Bytes);
                Equal(vector["frames"].Number, (ulong)log.FramesReady);
                Equal(vector["log_offset"].Number, log.Scanned);
                Equal(vector["log_checksum"].Number, log.Checksum);
            }
            Json.Cases("logs", "invalid").ForEach(vector =>
                Throws<InvalidDataException>(() => Scan(vector["log"].Bytes), vector["name"].Text));
        }

        public static void ChunksInAnyOrderGiveTheStreamAndTrueAcks()
        {
            var random = new Det.DetRandom(1);
            byte[] record = FakeServer.Encode(RecordKind.SnapshotData,
                fields => fields.Raw(new Crypto.Entropy(new byte[32]).Bytes(4000)));
            var receiver = new Receiver(0, 0, record.Length);
            var held = new bool[record.Length];
            while (receiver.Received < (ulong)record.Length)
            {
                int offset = Math.Max(random.NextInt(-20, record.Length - 1), 0);
                int size = Math.Min(random.NextInt(1, 40), record.Length - offset);
                Array.Fill(held, true, offset, receiver.Add((ulong)offset, Part(record, offset, size)) ? size : 0);
                var packet = new Packet();
                receiver.Describe(packet);
                IEnumerable<bool> told = Enumerable.Repeat(true, (int)receiver.Received)
                    .Concat(packet.Ranges.All.SelectMany((length, i) => Enumerable.Repeat(i % 2 == 1, (int)length)));
                That(packet.Ranges.Count <= 64 && told.SequenceEqual(held.Take(Array.LastIndexOf(held, true) + 1)));
            }
            That(receiver.TryPeek(0, out Record whole) && Hex(whole.Whole) == Hex(record));
            That(!receiver.Add((ulong)record.Length, Part(record, 0, 1)), "a byte past the window is dropped");
        }

        public static void ALinkSparesTheWindowAndTakesUpShortForms()
        {
            var link = new Link(new Channel(0, 0, new byte[32], new byte[32]), 0, false);
            for (uint i = 0; i < link.Senders.Length; i++)
            {
                link.Senders[i] = new Sender(i, new ByteLog(), 0);
            }
            Receiver log = link.Receivers[Link.Game] = new Receiver(Link.Game, 0, LogWindow);
            // The ack is 'W' with the window, 'l' in the long form without it, or 's' in the short form.
            Func<int, bool, char> answer = (size, isShort) =>
            {
                ArraySegment<byte> data = Whole(new byte[size]);
                var packet = new Packet { IsShort = isShort };
                packet.Chunks.Add(new Chunk { Stream = Link.Game, Offset = log.Received, Data = data });
                link.Accept(0, packet);
                var builder = new PacketBuilder();
                link.TransmitAcks(0, builder, new byte[Limits.DatagramMax]);
                var fields = new Proto(builder.Encode());
                return fields.UInt64(12) > 0 ? 's' : fields.Message(4).UInt32(3) > 0 ? 'W' : 'l';
            };
            Equal("WlllssssWs", string.Concat(Enumerable.Range(0, 10).Select(i => answer(1, i == 4))));
            Equal('W', answer(0, false), "the answer to a probe");
            Equal('s', answer(BulkChunkSize - 1, false));
            Equal('W', answer(BulkChunkSize, false));
        }

        public static void NamesAndNumbersAreThoseOfTheCLibrary()
        {
            MatchCollection constants = Regex.Matches(File.ReadAllText(InCheckout("src/include/lockstep/error.h")),
                @"LOCKSTEP_REASON_(\w+) = (\d+)\b");
            That(constants.Count > 0);
            foreach (System.Text.RegularExpressions.Match constant in constants)
            {
                Equal(constant.Groups[1].Value.ToLowerInvariant(),
                    ((Reason)Json.Parse(constant.Groups[2].Value).Number).Name());
            }
            Equal("unknown unknown time_limit",
                $"{((Reason)999).Name()} {((Reason)999).Text()} {EndCause.TimeLimit.Name()}");
        }

        private static void CheckCredential(Json vector, Credential credential) => Equal(
            $"{vector["kind"].Text} {vector["shown"].Text} {vector["key"].Text}",
            $"{(int)credential.Kind} {Hex(credential.Shown)} {Hex(credential.Key)}");

        private static void CheckPacket(Json wanted, Packet packet, string plaintext)
        {
            Equal(wanted["path_challenge"].Number, packet.PathChallenge);
            Equal(wanted["close"]["inputs_sealed"].Number, packet.Close?.InputsSealed ?? 0);
            ClockSample clock = packet.Clock ?? default(ClockSample);
            Same("monotonic_us unix_us open_frame seal_in_us period_ns".Split(' ')
                .Select(name => wanted["clock"][name].Number),
                new[] { clock.MonotonicUs, clock.UnixUs, clock.OpenFrame, clock.SealInUs, clock.PeriodNs });
            Json claim = wanted["claim"];
            packet.PathResponse = wanted["path_response"].Number;
            packet.Claim = claim.Fields.Count == 0 ? default(Claim?) : new Claim
            {
                Instance = claim["instance"].Number,
                LogOffset = claim["log_offset"].Number,
                InputOffset = claim["input_offset"].Number,
                InputSequence = claim["input_sequence"].Number,
                LogChecksum = (uint)claim["log_checksum"].Number,
                Snapshots = claim["snapshots"].Truth,
                Compact = claim["compact"].Truth,
            };
            // The fields that only a server writes come last in the encoding.
            bool isServers = packet.Clock.HasValue || packet.PathChallenge != 0;
            var written = new Deque<byte>();
            packet.Clock = null;
            packet.Write(written);
            That(packet.Close != null ||
                Hex(written.All) == (isServers ? plaintext.Remove(2 * written.Count) : plaintext));
            Equal(wanted["chunks"].Items.Count + wanted["receipts"].Items.Count,
                packet.Chunks.Count + packet.Acks.Count);
        }

        private static void CheckLongForms(Json wanted, Packet packet)
        {
            Same("latest_packet ack_delay_us packets_received".Split(' ').Select(name => (uint)wanted[name].Number),
                new[] { packet.LatestPacket, packet.AckDelayUs, packet.PacketsReceived });
            Equal(wanted["clock"]["monotonic_us"].Number, packet.Clock?.MonotonicUs ?? 0);
            Same(wanted["receipts"].Items.OrderBy(ack => ack["stream"].Number)
                    .Select(ack => $"{ack["stream"].Number} {ack["received"].Number} {ack["window"].Number}"),
                packet.Acks.All.OrderBy(ack => ack.Stream).Select(ack => $"{ack.Stream} {ack.Received} {ack.Window}"));
            Same(wanted["chunks"].Items.OrderBy(chunk => chunk["offset"].Number)
                    .Select(chunk => $"{chunk["stream"].Number} {chunk["offset"].Number} {chunk["data"].Text}"),
                packet.Chunks.All.OrderBy(chunk => chunk.Offset)
                    .Select(chunk => $"{chunk.Stream} {chunk.Offset} {Hex(chunk.Data)}"));
        }

        private static void CheckFrame(Json wanted, Frame frame)
        {
            Same(wanted["inputs"].Items.Select(input =>
                $"{input["seat"].Number} {input["client_frame"].Number} {input["data"].Text}"),
                frame.Inputs.Select(input => $"{input.Seat} {input.ClientFrame} {Hex(input.Data)}"));
            Same(wanted["events"].Items.Select(each =>
                    $"{each["type"].Number} {each["seat"].Number} {each["value"].Number} " +
                    each["player"]["name"].Text),
                frame.Events.Select(each => $"{(int)each.Type} {each.Seat} {each.Value} {each.Player?.Name}"));
        }

        private static Channel ChannelFor(Json vector) => new Channel(0, 0, vector["key"].Bytes, vector["key"].Bytes);

        private static Verdict Decrypt(Channel channel, Json vector) =>
            channel.Decrypt(0, vector["datagram"].Bytes, vector["datagram"].Bytes.Length, new Packet());

        private static LogReader ReaderAt(ulong number) =>
            new LogReader { Match = new Match { Seats = 128 }, Frames = (uint)number };

        private static Frame ReadBody(LogReader reader, Json body) => reader.ReadFrame(new Proto(Whole(body.Bytes)));

        private static Frame ReadFrame(Json vector) => ReadBody(ReaderAt(vector["number"].Number), vector["body"]);

        private static LogReceiver Scan(byte[] log)
        {
            var receiver = new LogReceiver();
            for (int at = 0; at < log.Length; at++)
            {
                receiver.Receiver.Add((ulong)at, Part(log, at, 1));
                receiver.Scan();
            }
            return receiver;
        }
    }
}
