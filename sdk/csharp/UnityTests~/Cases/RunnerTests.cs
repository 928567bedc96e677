using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class RunnerTests
    {
        public static void AMatchRaisesItsEventsAndFramesInOrderAndAnotherMayFollow(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            var ann = new Listener(game);
            game.Until(() => ann.Frames > 0, "a frame");
            Equal(120, ann.Runner.Match.TickRate);
            Ok(ann.Runner.Client.Send(Bytes("jump")));
            game.Until(() => ann.Inputs.Contains("jump"), "the input");
            LockstepSocket first = ann.Runner.Socket;
            Ok(ann.Runner.Client.ReportResult(Bytes("won")));
            game.Until(() => ann.Events.Contains(ClientEventType.Closed), "the close");
            Same("Joined Started Ended Closed".Split(' '), ann.Events.Select(type => type.ToString()).Where(
                name => name != "Roster" && !name.StartsWith("Reconnect", StringComparison.Ordinal)));
            Equal(Status.Closed, first.Pump());

            ann.Connect();
            That(ann.Runner.Match == null && ann.Runner.Clock == null);
            game.Until(() => ann.Frames > 0, "a frame of the second match");
        }

        public static void ItOutlivesASceneLoadAndTheNewSceneGetsEveryFrame(Rig rig)
        {
            var game = new Game(rig);
            LockstepRunner runner = game.Add<LockstepRunner>();
            runner.transform.parent = new GameObject().transform;
            runner.Connect(Listener.Options);
            runner.Client.SetReady(true);
            Member bob = game.Join("bob");
            game.Until(() => runner.Match != null, "the start");
            game.LoadScene();
            Ok(runner.Client.Send(Bytes("loading")));
            game.StallUntil(() => bob.Inputs.Count == 1 && runner.Client.FramesReady > 60, "frames without a render");
            game.Until(() => runner.Client.FramesReady > 90, "renders without a handler");
            var frames = new List<int>();
            runner.FrameDue += frame => frames.Add((int)frame.Number);
            game.Until(() => frames.Count > 100, "the frames");
            Same(Enumerable.Range(0, frames.Count), frames);
        }

        public static void AHandlerThatDisablesItHoldsBackEventsAndFrames(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            var ann = new Listener(game);
            ann.Runner.EventReceived += next => ann.Runner.enabled = next.Type != ClientEventType.Joined;
            ann.Runner.FrameDue += frame => ann.Runner.enabled = frame.Number != 3;
            game.StallUntil(() => ann.Runner.Client.Stats.FramesBehind > 60, "a backlog");
            game.Render();
            Same(Enumerable.Repeat(ClientEventType.Joined, 1), ann.Events);
            ann.Runner.enabled = true;
            game.Until(() => !ann.Runner.enabled, "frame 3");
            Equal(4, ann.Frames);
        }

        public static void AHandlerMayDestroyItAndThePlayerThenLeaves(Rig rig)
        {
            var game = new Game(rig);
            Member bob = game.Join("bob");
            var ann = new Listener(game);
            ann.Runner.FrameDue += frame => game.Destroy(ann.Runner);
            game.StallUntil(() => ann.Runner.Client.Stats.FramesBehind > 60, "a backlog");
            game.Until(() => bob.Saw(FrameEventType.Left), "the leave");
            That(ann.Frames == 1 && ann.Runner.Client == null);
        }

        public static void AResultThatIsStillOnItsWayOutlivesTheRunner(Rig rig)
        {
            var game = new Game(rig);
            Member bob = game.Join("bob");
            var ann = new Listener(game);
            game.Until(() => ann.Frames > 0, "a frame");
            LockstepSocket socket = ann.Runner.Socket;
            Ok(socket.Impair(new Impairment { DelayMs = 50 }));
            Ok(ann.Runner.Client.ReportResult(Bytes("a draw")));
            game.Destroy(ann.Runner);
            game.StallUntil(() => socket.DeadlineNs == Limits.Never && bob.Saw(FrameEventType.Left), "the leave");
            Ok(bob.Client.ReportResult(Bytes("a draw")));
            game.StallUntil(() => bob.Was(ClientEventType.Ended), "the end");
            Equal(2, bob.Last(ClientEventType.Ended).End.Reports.Count, "the reports");
        }

        public static void AHandlerThatThrowsLosesNoOtherFrame(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            var ann = new Listener(game);
            ann.Runner.FrameDue += frame => That(frame.Number != 3, "the game's own check");
            Throws<TargetInvocationException>(() => game.Until(() => ann.Frames > 10, "the frames"));
            game.Until(() => ann.Frames > 10, "the frames");
        }

        public static void ItIsSilentWhileAPhoneIsPausedAndPlaysOnInAnUnfocusedWindow(Rig rig)
        {
            var game = new Game(rig);
            var ann = new Listener(game);
            Member bob = game.Join("bob");
            game.Until(() => ann.Frames > 0, "a frame");
            Application.isMobilePlatform = Game.IsWebGL; // a phone's browser is not suspended either
            game.Pause(true);
            Ok(ann.Runner.Client.Send(Bytes("unfocused")));
            game.StallUntil(() => bob.Inputs.Count == 1, "the input");
            game.Pause(false);

            Application.isMobilePlatform = true;
            Application.platform = RuntimePlatform.Android;
            game.Pause(true);
            long sent = ann.Runner.Client.Stats.DatagramsSent, goal = bob.LastFrame + 30;
            Ok(ann.Runner.Client.Send(Bytes("frozen")));
            game.StallUntil(() => bob.LastFrame > goal, "the others' frames");
            Equal(sent, ann.Runner.Client.Stats.DatagramsSent);
            game.Pause(false);
            game.Until(() => ann.Inputs.Count == 2, "both inputs");
            Same("unfocused frozen".Split(' '), ann.Inputs);
        }

        public static void ANewNetworkOpensANewSocket(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            LockstepRunner runner = game.Add<LockstepRunner>();
            var transport = new Unanswered();
            var client = new LockstepClient(Listener.Options);
            runner.Run(client, new LockstepSocket(client, transport));
            lock (client.Gate) // keeps the background pump out
            {
                game.Render();
                int before = transport.Openings;
                Application.internetReachability = NetworkReachability.ReachableViaCarrierDataNetwork;
                game.Render();
                game.Render();
                Equal(before + 1, transport.Openings);
            }
        }

        public static void ABadAddressThrowsAndLeavesTheRunningMatchAlone(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            var ann = new Listener(game);
            LockstepClient client = ann.Runner.Client;
            ann.Runner.Address = "no such:address";
            Equal(Status.Address, Throws<LockstepException>(() => ann.Runner.Connect(Listener.Options)).Status);
            game.Until(() => ann.Frames > 0, "a frame");
            Equal(client, ann.Runner.Client);
        }

        public static void APlayerPredictsOnceItHasBothHandlersAndASpectatorKeepsTheClock(Rig rig)
        {
            var game = new Game(rig, "players: 1, spectators: 1");
            LockstepRunner ann = game.Add<LockstepRunner>(), eve = game.Add<LockstepRunner>();
            ann.PredictorOptions = eve.PredictorOptions = new PredictorOptions();
            int steps = 0, watched = 0, confirmed = 0;
            ann.FrameDue += frame => steps++;
            eve.FrameDue += frame => Equal((uint)watched++, frame.Number);
            ann.Connect(Listener.Options);
            ann.Client.SetReady(true);
            game.Until(() => ann.Match != null, "the start");
            eve.Connect(new ClientOptions { Room = "room", Player = "eve", Spectate = true });
            game.Until(() => watched > 20 && ann.Client.FramesReady > 20, "the spectator's frames");
            That(eve.Predictor == null && steps == 0);
            ann.RequestDue += request => That(request.Type != PredictorRequestType.Step &&
                (request.Type != PredictorRequestType.Confirm || request.FrameNumber == confirmed++));
            game.Until(() => confirmed > 40 && ann.Predictor.Stats.Depth > 0, "a state ahead of the frames");
            That(steps > confirmed && ann.Alpha == ann.Predictor.Alpha && eve.Alpha == eve.Clock.Alpha);
            ann.FrameDue += frame => game.Destroy(ann);
            game.Until(() => ann.Predictor == null, "the handler that destroys the runner");
        }

        public static void BadOptionsAreLoggedAndTheMatchStillStarts(Rig rig)
        {
            var game = new Game(rig, Game.Arena + ", players: 1");
            LockstepRunner ann = game.Add<LockstepRunner>(), bob = game.Add<LockstepRunner>();
            ann.PredictorOptions = new PredictorOptions { Window = -1 };
            bob.ClockOptions.MaxSteps = -1;
            foreach (LockstepRunner runner in new[] { ann, bob })
            {
                int starts = 0, frames = 0;
                runner.EventReceived += next => starts += next.Type == ClientEventType.Started ? 1 : 0;
                runner.FrameDue += frame => frames++;
                runner.Play(new ClientOptions { Player = "Guest" });
                runner.Client.SetReady(true);
                game.Until(() => frames > 0, "a frame");
                That(starts == 1 && runner.Predictor == null);
            }
            Has("PredictorOptions: " + Status.Argument.Text() + ": Window", Debug.Lines[0]);
            Equal(2, Debug.Lines.Count);
        }

        public static void AReplayRunsAtItsViewersSpeed(Rig rig)
        {
            string path = System.IO.Path.Combine(rig.Folder, "local.lsr");
            using (var local = new LocalMatch(new LocalOptions { TickRate = 100, ReplayPath = path }))
            {
                local.Client.SetReady(true);
                local.Pump(0);
                Ok(local.Client.SetSpeed(500));
                for (var ann = new Member(local.Client); ann.LastFrame < 199; ann.Step())
                {
                    local.Pump(local.Client.DeadlineNs);
                }
            }
            var game = new Game(rig);
            LockstepRunner runner = game.Add<LockstepRunner>();
            runner.PredictorOptions = new PredictorOptions();
            int frames = 0, renders = 0;
            bool isClosed = false;
            runner.FrameDue += frame => frames++;
            runner.EventReceived += next =>
            {
                isClosed |= next.Type == ClientEventType.Closed;
                That(next.Type != ClientEventType.Started || runner.Clock.SetSpeed(4000) == Status.Ok);
            };
            runner.Watch(Replay.Open(path));
            game.Until(() => ++renders > 0 && isClosed, "the replay's end");
            Equal("200 51", $"{frames} {renders}", "the frames, and the renders of 10 ms");

            // The count of frames is a state that no load restores, which a sync test must find.
            bool hasFailed = false;
            runner.PredictorOptions.SyncTest = true;
            runner.RequestDue += request =>
            {
                hasFailed |= request.Type == PredictorRequestType.SyncFailed;
                if (request.HashDue)
                {
                    runner.Predictor.GiveHash((ulong)frames);
                }
            };
            runner.Watch(Replay.Open(path));
            game.Until(() => hasFailed, "the sync test's failure");
        }

        public static void TheUrlAloneIsEnough(Rig rig)
        {
            var game = new Game(rig, "players: 1");
            LockstepRunner runner = game.Add<LockstepRunner>();
            runner.Address = "";
            runner.Connect(Listener.Options);
            game.Until(() => runner.Client.OwnSeat == 0, "the join");
            That(!runner.Socket.IsOnFallback);
        }

#if !UNITY_WEBGL || UNITY_EDITOR // the stand-in for the browser allocates
        // A stall of the machine causes a reconnect or grows a buffer, which allocates. So wait for a run without one.
        public static void RendersMakeNoGarbage(Rig rig)
        {
            LockstepRunner runner = new Game(rig, "players: 1").Add<LockstepRunner>();
            runner.WebSocketUrl = "";
            runner.Connect(Listener.Options);
            runner.Client.SetReady(true);
            int frames = 0;
            var input = new byte[8];
            runner.FrameDue += frame => frames += runner.Client.Send(input) == Status.Ok ? 1 : 0;
            var render = (Action)Delegate.CreateDelegate(typeof(Action), runner, "Update") +
                (Action)Delegate.CreateDelegate(typeof(Action), runner, "LateUpdate");
            Rig.Await(() =>
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                frames = 0;
                for (int i = 0; i < 100; i++, System.Threading.Thread.Sleep(4))
                {
                    render();
                }
                return GC.GetAllocatedBytesForCurrentThread() == before && frames > 20;
            }, "100 renders without garbage");
        }
#endif

        /// <summary>A transport that never finishes opening, and counts the tries.</summary>
        private sealed class Unanswered : ITransport
        {
            public int Openings;

            public PathKind Kind => PathKind.Lossy;

            public TransportState State { get; private set; }

            public string Problem => null;

            public void Open()
            {
                Openings++;
                State = TransportState.Opening;
            }

            public void Close() => State = TransportState.Closed;

            public void Send(byte[] datagram, int size) => throw new InvalidOperationException("it is not open");

            public bool TryReceive(byte[] buffer, out int size)
            {
                size = 0;
                return false;
            }
        }
    }
}
