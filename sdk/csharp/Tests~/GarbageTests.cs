using System;
using System.Linq;
using System.Threading;
using Lockstep.Det;
using Lockstep.Wire;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class GarbageTests
    {
        private const int Window = 120; // frames

        public static void TheMeterSeesASingleObject() => That(Allocated(() => GC.KeepAlive(new object())) > 0);

        // A stall of the machine causes a reconnect or grows a buffer, which allocates. So wait for a second without
        // one.
        public static void ASecondOverUdpMakesNone(Rig rig)
        {
            var game = new Game(rig, false, null);
            Rig.Await(() => Allocated(() => game.Play(Window)) == 0, "a second without garbage");
        }

        public static void NorDoesOneThroughLoss(Rig rig)
        {
            var game = new Game(rig, false, new Impairment { Loss = 0.2f, Duplication = 0.1f, JitterMs = 20 });
            Rig.Await(() => Allocated(() => game.Play(Window)) == 0, "a second without garbage");
        }

        public static void ALocalMatchAndTheKitMakeNone(Rig rig)
        {
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions()));
            var game = new Game(local.Client, () => local.Pump(local.Client.DeadlineNs));
            game.Play(Window);
            Equal(0, Allocated(() => game.Play(5000)));
        }

        public static void NorDoCompressedFrames()
        {
            Proto[] frames = Json.Cases("compression", "sequences").SelectMany(vector => vector["frames"].Items)
                .Select(frame => new Proto(Whole(frame["body"].Bytes))).Where(frame => !frame.Has(5)).ToArray();
            var reader = new LogReader { Match = new Match { Seats = Limits.SeatsMax } };
            Action read = () =>
            {
                foreach (Proto frame in frames)
                {
                    reader.ReadFrame(frame);
                }
            };
            read();
            Equal(0, Allocated(read));
        }

        public static void NorDoPredictionAndItsRollbacks(Rig rig)
        {
            rig.Serve("");
            Member[] members = { rig.Join("ann"), rig.Join("bob") };
            Array.ForEach(members, member => rig.Until(member, ClientEventType.Started));
            members[0].Socket.Impair(new Impairment { DelayMs = 30 });
            PredictedGame ann = new PredictedGame(members[0]), bob = new PredictedGame(members[1]);
            Action play = () =>
            {
                for (long goal = ann.Predictor.Stats.Rollbacks + 20; ann.Predictor.Stats.Rollbacks < goal;)
                {
                    Thread.Sleep(4);
                    ann.Render();
                    bob.Render();
                    That(ann.Predictor.Stats.ConfirmedFrames < 60 * Window, "rollbacks go on");
                }
            };
            Rig.Await(() => Allocated(play) == 0, "20 rollbacks without garbage");
        }

        public static void NorDoesASyncTest(Rig rig)
        {
            LocalMatch local = rig.Own(new LocalMatch(new LocalOptions()));
            var game = new PredictedGame(PredictedGame.Start(local), new PredictorOptions { SyncTest = true });
            Action play = () =>
            {
                for (int goal = game.Loads + 1000; game.Loads < goal;)
                {
                    local.Pump(local.Client.DeadlineNs);
                    game.Render();
                    That(game.Loads == game.Predictor.Stats.ConfirmedFrames, "each frame is rolled back");
                }
            };
            play();
            Equal(0, Allocated(play));
        }

        /// <summary>Prints the README's figures. Mono counts exactly only for one thread.</summary>
        internal static void Measure()
        {
            const int Frames = 1200;
            foreach (string path in "UDP|UDP with 20% loss|WebSocket".Split('|'))
            {
                using (var rig = new Rig())
                {
                    var game = new Game(rig, path == "WebSocket",
                        path.Contains("loss") ? new Impairment { Loss = 0.2f } : null);
                    game.Play(3 * Window);
#if NET
                    long before = GC.GetTotalAllocatedBytes(true);
#endif
                    string line = $"{path}: {Allocated(() => game.Play(Frames))} bytes in {Frames} frames";
#if NET
                    line += $", and {GC.GetTotalAllocatedBytes(true) - before} on all threads";
#endif
                    Console.WriteLine(line);
                }
            }
        }

        private static long Allocated(Action action)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        /// <summary>Makes every call that a game makes each frame, without allocating anything itself.</summary>
        private sealed class Game
        {
            private static readonly Comparison<int> Ascending = (a, b) => a - b;

            private readonly LockstepClient client;
            private readonly LockstepClock clock = new LockstepClock(120);
            private readonly Action pump;
            private readonly byte[] input = new byte[16];
            private readonly int[] deck = new int[20];
            private DetRandom random = new DetRandom(1);
            private StateHash state;

            public Game(LockstepClient client, Action pump)
            {
                this.client = client;
                this.pump = pump;
                client.SetReady(true);
            }

            public Game(Rig rig, bool usesWebSocket, Impairment network)
            {
                rig.Serve("players: 1");
                Member member = rig.Join("ann",
                    open: each => new LockstepSocket(each, usesWebSocket ? rig.Daemon.Url : rig.Daemon.Address));
                member.Socket.Impair(network);
                client = member.Client;
                pump = () =>
                {
                    Thread.Sleep(4);
                    member.Socket.Pump();
                };
            }

            public void Play(int frames)
            {
                while (frames > 0)
                {
                    pump();
                    while (client.TryPoll(out ClientEvent told))
                    {
                        That(told.Type != ClientEventType.Closed);
                    }
                    clock.AdvanceSeconds(0.004, client.FramesReady);
                    for (; client.TryNextFrame(out Frame frame); frames--)
                    {
                        Run(frame);
                        That(client.Send(input) == Status.Ok && client.SetLatest(input) == Status.Ok);
                        That(client.Stats.InputsWaiting > 0);
                        client.SendMessage(Audience.Room, 0, input);
                    }
                }
            }

            private void Run(Frame frame)
            {
                foreach (FrameInput each in frame.Inputs)
                {
                    state = state.AddBytes(each.Data.Span);
                }
                foreach (FrameEvent each in frame.Events)
                {
                    state = state.Add(each.Seat);
                }
                random.Shuffle(deck);
                StableSort.Sort(deck, Ascending);
                state = state.Add(Vec2.Normalise(new Vec2(Fixed.Sin(random.NextInt(0, 9)), 1)));
                That(!frame.HashDue || client.ReportHash(frame.Number, state.Value) == Status.Ok);
            }
        }
    }
}
