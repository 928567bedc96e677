using System;
using System.IO;
using System.Linq;
using Lockstep.Wire;
using static Lockstep.Numbers;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class OfflineTests
    {
        public static void ALocalMatchIsRecordedAndPlaysBackAlike(Rig rig)
        {
            string path = Path.Combine(rig.Folder, "local.lsr");
            Member player = PlayLocal(path, 100);
            Equal(EndCause.Result, player.Last(ClientEventType.Ended).End.Cause);
            Same(Enumerable.Range(0, 100).Select(i => $"input {i}"), player.InputsOf(0));

            Replay replay = rig.Own(Replay.Open(path));
            Member viewer = Watch(replay);
            Equal($"100 MatchEnded {player.State}", $"{replay.Frames} {viewer.Reason} {viewer.State}");
            Equal(player.States[30], replay.Hashes(30).Single().Hash);
            Equal(0, replay.Hashes(31).Count);
            Equal("won", Text(viewer.Last(ClientEventType.Ended).End.Result));
            Equal("hero", Text(viewer.Client.GetSeat(0).Player.Choice));
            Equal(Status.Spectator, viewer.Send("x"));

            Json info = Json.Parse(Daemon.Control($"replay info \"{path}\" --json"));
            Equal("whole 100 100 7 map", $"{info["file"]["state"].Text} {info["frames"].Text} {info["inputs"].Text} " +
                $"{info["seed"].Text} {info["metadata"].Text}", "what lockstepctl reads");
        }

        public static void ALocalMatchKeepsTimeThroughPausesSpeedsAndStalls(Rig rig)
        {
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions { TickRate = 100 }));
            var player = new Member(local.Client);
            ulong nowNs = 0;
            Func<int, long> framesIn = milliseconds =>
            {
                long before = player.LastFrame;
                for (int i = 0; i < milliseconds; i++)
                {
                    local.Pump(nowNs += Ms);
                    player.Step();
                }
                return player.LastFrame - before;
            };
            Equal(0, framesIn(100));
            local.Client.SetReady(true);
            Equal(100, framesIn(1001));
            Ok(local.Client.Pause());
            Equal(1, framesIn(1000));
            Ok(local.Client.SetSpeed(3000));
            Ok(local.Client.SetSpeed(2000));
            Ok(local.Client.Resume());
            Equal(1 + 198, framesIn(1001));
            Has("240", player.Last(ClientEventType.Denied).Detail);
            Same(new[] { FrameEventType.Paused, FrameEventType.Resumed, FrameEventType.Speed },
                player.FrameEvents.Select(each => each.Type));
            nowNs += 10 * Second;
            Equal(1, framesIn(1));
        }

        public static void ALocalFrameCarriesOnlyTheNetChangeOfPauseAndSpeed(Rig rig)
        {
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions()));
            var player = new Member(local.Client);
            Func<string> nextFrameEvents = () =>
            {
                int before = player.FrameEvents.Count;
                long lastFrame = player.LastFrame;
                player.Step();
                local.Pump(local.Client.DeadlineNs);
                player.Step();
                Equal(lastFrame + 1, player.LastFrame);
                return string.Join(" ", player.FrameEvents.Skip(before).Select(each => each.Type));
            };
            local.Client.SetReady(true);
            local.Pump(0);
            Ok(local.Client.Pause());
            Ok(local.Client.Resume());
            Ok(local.Client.SetSpeed(2000));
            Ok(local.Client.SetSpeed(1000));
            Equal("", nextFrameEvents());
            Ok(local.Client.Pause());
            Equal("Paused", nextFrameEvents());
            Ok(local.Client.SetSpeed(3000));
            Ok(local.Client.Resume());
            Ok(local.Client.Pause());
            Ok(local.Client.SetSpeed(2000));
            Equal("Resumed Speed Paused", nextFrameEvents());
            Equal(Never, local.Client.DeadlineNs);
        }

        public static void ALocalMatchDeniesRequestsInTheRelaysWords(Rig rig)
        {
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions { TickRate = 50 }));
            var player = new Member(local.Client);
            Func<Status, string> denialOf = status =>
            {
                Ok(status);
                local.Pump(0);
                player.Step();
                return player.Last(ClientEventType.Denied).Detail;
            };
            Equal("the match is not running", denialOf(local.Client.Pause()));
            Equal("the match is not paused", denialOf(local.Client.Resume()));
            Equal("the match is not running", denialOf(local.Client.SetSpeed(2000)));
            Equal("a local match has no referee", denialOf(local.Client.Kick(0)));
            local.Client.SetReady(true);
            local.Pump(0);
            Equal("the match is not paused", denialOf(local.Client.Resume()));
            Ok(local.Client.Pause());
            Equal("the match is paused already", denialOf(local.Client.Pause()));
            Equal("that would be more than 240 frames a second", denialOf(local.Client.SetSpeed(8000)));
            Equal("a local match has no referee", denialOf(local.Client.Kick(0)));
            Equal("this server does not know that request", denialOf(local.Client.SetLocked(true)));
            Equal("this server does not know that request", denialOf(local.Client.Start()));
        }

        public static void DisposingEndsTheReplayAsAbandoned(Rig rig)
        {
            string path = Path.Combine(rig.Folder, "left.lsr");
            using (var local = new LocalMatch(new LocalOptions { ReplayPath = path }))
            {
                local.Client.SetReady(true);
                local.Pump(0);
                local.Pump(100 * Ms);
            }
            MatchEnd end = Watch(rig.Own(Replay.Open(path))).Last(ClientEventType.Ended).End;
            Equal("Abandoned 3 False", $"{end.Cause} {end.Frames} {end.HasResult}");
        }

        public static void ALogLargerThanTheWindowWaitsForTheGame(Rig rig)
        {
            string path = Path.Combine(rig.Folder, "large.lsr");
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions { ReplayPath = path }));
            local.Client.SetReady(true);
            local.Pump(0);
            int sent = 0;
            for (; local.Client.DeadlineNs != Never; sent++)
            {
                Ok(local.Client.Send(new byte[Limits.InputMax]));
                local.Pump(local.Client.DeadlineNs);
            }
            Equal(256, sent);
            var player = new Member(local.Client);
            player.Step();
            local.Dispose();
            Equal(player.State, Watch(rig.Own(Replay.Open(path))).State);
            Equal(sent, player.Inputs.Count);
        }

        public static void WhatCannotBeOpenedOrWrittenSaysWhy(Rig rig)
        {
            string absent = Path.Combine(rig.Folder, "absent", "file");
            Has("absent", Throws<LockstepException>(() => Replay.Open(absent)).Message);
            Refuses(Status.File, () => Replay.Open(rig.Folder));
            Refuses(Status.File, () => new LocalMatch(new LocalOptions { ReplayPath = absent }));
            Refuses(Status.File, () => new LocalMatch(new LocalOptions { ReplayPath = "/dev/full" }));
            Refuses(Status.Argument, () => new LocalMatch(new LocalOptions { TickRate = -1 }));
            Refuses(Status.NotAReplay, () => Replay.Open(new MemoryStream(Bytes("just some other file"))));
            Refuses(Status.NotAReplay, () => Replay.Open(new MemoryStream()));
            Refuses(Status.ReplayVersion, () => Replay.Open(new MemoryStream(Unhex("894c53520d0a1a0a00000003"))));
        }

        public static void AFileCutOrChangedAnywhereGivesOnlyTrueFrames(Rig rig)
        {
            string path = Path.Combine(rig.Folder, "local.lsr");
            Member player = PlayLocal(path, 40);
            byte[] file = File.ReadAllBytes(path);
            for (int at = ReplayFile.Header.Length; at < file.Length; at++)
            {
                byte[] changed = Copy(file);
                changed[at] ^= 0x10;
                Member cut = Watch(Replay.Open(new MemoryStream(file, 0, at)));
                Member damaged = Watch(Replay.Open(new MemoryStream(changed)));
                Equal(Reason.ReplayCut, cut.Reason);
                That(damaged.Reason == Reason.ReplayDamaged || damaged.Reason == Reason.ReplayCut);
                That(cut.States.Concat(damaged.States).All(state => player.States[state.Key] == state.Value));
                Equal(cut.LastFrame, damaged.LastFrame);
            }
        }

        public static void HostileRecordsBehindGoodChecksumsNeverThrow()
        {
            byte[] log = Json.Cases("logs", "logs").Last()["log"].Bytes;
            byte[] records = Unhex("820200").Concat(log).Concat(Unhex("8a020d1201001a080102030405060708")).ToArray();
            var random = new Det.DetRandom(2);
            int damaged = 0;
            for (int i = 0; i < 3000; i++)
            {
                Replay replay = OpenBlock(i == 0 ? records : Mutate(records, ref random));
                Member viewer = Watch(replay);
                Equal($"{replay.Reason} {replay.Frames}", $"{viewer.Reason} {viewer.LastFrame + 1}");
                That(viewer.Inputs.All(input => input.Seat < viewer.Client.SeatCount || input.Seat == Seat.Server));
                That(i > 0 || replay.Hashes(0).Count == 1, "the original is whole");
                damaged += replay.Reason == Reason.ReplayDamaged ? 1 : 0;
            }
            That(damaged > 300 && damaged < 2900, "some are damaged and some are not");
        }

        public static void LargeUnknownRecordsBetweenFramesDoNotStallIt()
        {
            byte[] large = FakeServer.Encode((RecordKind)20, fields => fields.Raw(new byte[3 * MiB]));
            byte[] frame = FakeServer.Frame();
            Equal(1, Watch(OpenBlock(Unhex("820200"), FakeServer.Start(), frame, large, large, frame)).LastFrame);
        }

        public static void ADamagedSizeCostsNoMemory()
        {
            byte[] file = ReplayFile.Header.Concat(Unhex("00ffffff"))
                .Concat(FakeServer.Encode(RecordKind.Recording, fields => fields.Number(1, 1))).ToArray();
            long before = GC.GetAllocatedBytesForCurrentThread();
            Equal(Reason.ReplayCut, Replay.Open(new MemoryStream(file)).Reason);
            That(GC.GetAllocatedBytesForCurrentThread() - before < MiB);
        }

        internal static Member Watch(Replay replay)
        {
            var viewer = new Member(replay.Client);
            viewer.Step();
            That(viewer.IsClosed, "the replay plays to its close");
            return viewer;
        }

        private static Replay OpenBlock(params byte[][] records)
        {
            var file = new Deque<byte>();
            file.Append(ReplayFile.Header);
            file.Grow(4);
            Array.ForEach(records, record => file.Append(record));
            file.Grow(4);
            byte[] bytes = Copy(file.All);
            int blockAt = ReplayFile.Header.Length, checksumAt = bytes.Length - 4;
            PutBigEndian(bytes, blockAt, (uint)(checksumAt - blockAt - 4));
            PutBigEndian(bytes, checksumAt, Crc32.Extend(0, Part(bytes, blockAt, checksumAt - blockAt)));
            return Replay.Open(new MemoryStream(bytes));
        }

        private static Member PlayLocal(string path, int frames)
        {
            var local = new LocalMatch(new LocalOptions { ReplayPath = path, Seed = 7, Metadata = "map" });
            var player = new Member(local.Client);
            Ok(local.Client.SetChoice(Bytes("hero")));
            local.Client.SetReady(true);
            Ok(local.Pump(0));
            for (int i = 0; i < frames; i++)
            {
                Ok(player.Send($"input {i}"));
                while (player.LastFrame < i)
                {
                    Ok(local.Pump(local.Client.DeadlineNs));
                    player.Step();
                }
            }
            Ok(local.Client.ReportResult(Bytes("won")));
            player.Step();
            return player;
        }
    }
}
