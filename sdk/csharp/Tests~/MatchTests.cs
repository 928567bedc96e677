using System.Collections.Generic;
using System.Linq;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    /// <summary>Against the real daemon.</summary>
    internal static class MatchTests
    {
        public static void TheLobbyShowsEveryoneAndTheStartFixesTheirChoices(Rig rig)
        {
            rig.Serve("metadata: \"map=\u5927\", seed: 99");
            Member ann = rig.Join("ann"), bob = rig.Connect("\u73a9\u5bb6");
            Ok(bob.Client.SetChoice(Bytes("wizard")));
            bob.Client.SetTeam(3);
            bob.Client.SetProgress(40);
            rig.Until(() => ann.Client.GetSeat(1)?.Progress == 40, "the progress");
            Seat seat = ann.Client.GetSeat(1);
            That(seat.Connected && !seat.Ready && ann.Was(ClientEventType.Roster) && !ann.Was(ClientEventType.Started));
            Equal("2 map=\u5927", $"{ann.Client.SeatCount} {ann.Client.Metadata}");
            Ok(ann.Send("before the start"));
            bob.Client.SetReady(true);
            rig.Until(() => bob.Inputs.Count == 1, "the early input");
            Match match = bob.Last(ClientEventType.Started).Match;
            Player player = match.Players[1];
            Equal("99 120 room \u73a9\u5bb6 3 wizard",
                $"{match.Seed} {match.TickRate} {match.Room} {player.Name} {player.Team} {Text(player.Choice)}");
        }

        public static void TokensAdmitAndRefusalsHaveTheirReasons(Rig rig)
        {
            rig.Serve("access: token, game_version: v1");
            string token = rig.Daemon.Token("--player ann --seat 1").Trim();
            string forged = token.Remove(token.LastIndexOf('.') + 1) + new string('A', 43);
            var refused = new Dictionary<Reason, Member>
            {
                [Reason.TokenRequired] = rig.Connect("bob", options => options.GameVersion = "v1"),
                [Reason.UnknownRoom] = rig.Connect("bob", options => options.Room = "other"),
                [Reason.BadToken] = rig.Connect(null, options => options.Token = forged),
                [Reason.GameVersion] = rig.Connect(null, options => options.Token = token),
            };
            rig.Until(() => refused.Values.All(member => member.IsClosed), "the refusals");
            Same(refused.Keys, refused.Values.Select(member => member.Reason));
            Member ann = rig.Join(null, options =>
            {
                options.Token = token;
                options.GameVersion = "v1";
            });
            Equal(1, ann.Seat);
        }

        public static void ABurstMeetsBackPressureAndLosesNothing(Rig rig)
        {
            rig.Serve("frame_budget_size: 2KiB");
            Member ann = rig.Join("ann", options => options.SendQueueSize = 100000), bob = rig.Join("bob");
            List<string> inputs =
                Enumerable.Range(0, 200).Select(i => $"{i}".PadRight(i % 50 == 0 ? Limits.InputMax : 1000)).ToList();
            int sent = 0, refusals = 0;
            rig.Until(() =>
            {
                while (sent < inputs.Count && ann.Send(inputs[sent]) == Status.Ok)
                {
                    sent++;
                }
                refusals += sent < inputs.Count ? 1 : 0;
                return bob.Inputs.Count == inputs.Count;
            }, "all inputs");
            That(refusals > 0 && inputs.SequenceEqual(bob.InputsOf(0)));
        }

        public static void ALossyMatchEndsOnOneResultAndItsReplayAgrees(Rig rig)
        {
            rig.Serve("result_grace: 10m");
            Member ann = rig.Join("ann"), bob = rig.Join("bob"),
                eve = rig.Join("eve", options => options.Spectate = true);
            Ok(ann.Socket.Impair(
                new Impairment { Loss = 0.25f, Duplication = 0.1f, DelayMs = 10, JitterMs = 30, Seed = 1 }));
            Ok(eve.Socket.Impair(new Impairment { Loss = 0.25f, Seed = 2 }));
            Equal(Status.Spectator, eve.Send("x"));
            List<string> inputs = SendEachFrame(rig, ann, 100);
            rig.Until(() => ann.Client.Stats.InputsWaiting == 0, "the last input");
            Ok(ann.Client.ReportResult(Bytes("draw")));
            Ok(bob.Client.ReportResult(Bytes("draw")));
            rig.Until(() => ann.IsClosed && bob.IsClosed && eve.IsClosed, "the end");
            MatchEnd end = eve.Last(ClientEventType.Ended).End;
            Equal("Result Agreed draw 2", $"{end.Cause} {end.Outcome} {Text(end.Result)} {end.Reports.Count}");
            Same(inputs, eve.InputsOf(0));
            That(ann.State == eve.State && bob.State == eve.State && !eve.Was(ClientEventType.Desync));
            Replay replay = rig.Own(Replay.Open(rig.Daemon.Replay));
            Equal(eve.State, OfflineTests.Watch(replay).State);
            Same(new[] { eve.States[10], eve.States[10] }, replay.Hashes(10).Select(recorded => recorded.Hash));
        }

        public static void PauseSpeedAndKickBecomeEventsOrDenials(Rig rig)
        {
            rig.Serve("max_speed: 2");
            string token = rig.Daemon.Token("--player judge --role referee");
            Member ann = rig.Join("ann"), bob = rig.Join("bob"),
                judge = rig.Join(null, options => options.Token = token);
            Equal(Role.Referee, judge.Client.Role);
            rig.Frames(ann, 1);
            Ok(ann.Client.Pause());
            rig.Until(() => bob.Saw(FrameEventType.Paused), "the pause");
            long pausedAt = bob.LastFrame;
            Ok(bob.Client.Resume());
            rig.Until(bob, ClientEventType.Denied);
            That(bob.LastFrame == pausedAt && bob.Last(ClientEventType.Denied).Detail.Length > 0);
            Ok(ann.Client.Resume());
            Ok(ann.Client.SetSpeed(2000));
            rig.Until(() => bob.Saw(FrameEventType.Resumed) && bob.Speed == 2000, "the new speed");
            Ok(judge.Client.Kick(1));
            rig.Until(() => bob.IsClosed && ann.Saw(FrameEventType.Kicked) && ann.Client.GetSeat(1) == null,
                "the kick");
            Equal(Reason.Kicked, bob.Reason);
        }

        public static void SideMessagesReachTheirAudienceOnly(Rig rig)
        {
            rig.Serve("players: 4");
            Member ann = rig.Join("ann"), bob = rig.Join("bob"), cy = rig.Join("cy");
            cy.Client.SetTeam(7);
            rig.Until(() => ann.Client.GetSeat(2)?.Player.Team == 7, "the team");
            Ok(ann.Client.SendMessage(Audience.Seat, 1, Bytes("psst")));
            Ok(ann.Client.SendMessage(Audience.Team, 7, Bytes("go")));
            Ok(ann.Client.SendMessage(Audience.Room, 0, Bytes("hi")));
            rig.Until(() => bob.Messages.Count == 2 && cy.Messages.Count == 2, "the messages");
            Equal("0 to Seat: psst, 0 to Room: hi, 0 to Team: go, 0 to Room: hi",
                string.Join(", ", ann.Messages.Concat(bob.Messages).Concat(cy.Messages)));
        }

        public static void ADivergedPlayerIsNamedAndMendedByASnapshot(Rig rig)
        {
            rig.Serve("players: 3, desync: resync");
            Member[] all =
                "ann bob cy".Split(' ').Select(name => rig.Join(name, options => options.Snapshots = true)).ToArray();
            rig.Frames(all[2], 15);
            all[2].State++;
            rig.Until(all[0], ClientEventType.Desync);
            Equal(2, all[0].Last(ClientEventType.Desync).Desync.Seats.Single());
            rig.Until(all[2], ClientEventType.Snapshot);
            rig.CheckOneHistory(all);
        }

        public static void ALatecomerRejectsOneLargeSnapshotAndTakesTheNext(Rig rig)
        {
            rig.Serve("players: 3, min_players: 2, start_timeout: 0s, late_join: true, snapshot_age: 100ms");
            Member ann = rig.Join("ann", options => options.Snapshots = true),
                bob = rig.Join("bob", options => options.Snapshots = true);
            ann.SnapshotSize = bob.SnapshotSize = 300000;
            Ok(ann.Socket.Impair(new Impairment { Loss = 0.1f, Seed = 1 }));
            rig.Frames(ann, 40);
            Member late = rig.Connect("late", options => options.Snapshots = true);
            late.HoldsSnapshots = true;
            Ok(late.Socket.Impair(new Impairment { Loss = 0.1f, JitterMs = 5, Seed = 2 }));
            rig.Until(late, ClientEventType.Snapshot);
            Equal("300000 0", $"{late.Last(ClientEventType.Snapshot).Snapshot.Data.Length} {late.Client.FramesReady}");
            Equal(Status.SnapshotHash, late.Client.AcceptSnapshot(1));
            late.HoldsSnapshots = false;
            rig.Frames(late, 1);
            That(!late.States.ContainsKey(0), "it skipped the early frames");
            Ok(late.Send("here"));
            rig.Until(() => ann.InputsOf(2).Count == 1, "its input");
            Equal("late", ann.FrameEvents.Single(happened => happened.Type == FrameEventType.Joined).Player.Name);
            rig.CheckOneHistory(ann, bob, late);
        }

        internal static List<string> SendEachFrame(Rig rig, Member member, int count)
        {
            List<string> inputs = Enumerable.Range(0, count).Select(i => $"{member.LastFrame}.{i}").ToList();
            foreach (string input in inputs)
            {
                Ok(member.Send(input));
                rig.Frames(member, 1);
            }
            return inputs;
        }
    }
}
