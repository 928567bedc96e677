using System;
using System.Linq;
using Lockstep.Samples;
using UnityEngine;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class MatchmakingTests
    {
        private static ClientOptions Options => new ClientOptions { Player = "Guest", ConnectTimeoutMs = 60000 };

        public static void TheReadmesMenuInvitesPlaysAndRematches(Rig rig)
        {
            var game = new Game(rig, Game.Arena);
            Component ann = AddMenu(game), bob = AddMenu(game);
            LockstepRunner[] runners = { ann.GetComponent<LockstepRunner>(), bob.GetComponent<LockstepRunner>() };
            int closes = 0;
            Array.ForEach(runners, each => each.EventReceived += next => closes += next.Reason == Reason.None ? 0 : 1);
            Press(ann, "Invite");
            game.Until(() => runners[0].Client.Lobby != null, "the code");
            Press(bob, "Join", runners[0].Client.Lobby.Code.ToLowerInvariant());
            game.Until(() => runners.All(each => each.Match != null), "the start");
            ulong seed = runners[0].Match.Seed;
            Array.ForEach(runners, each => Ok(each.Client.ReportResult(Bytes("a draw"))));
            game.Until(() => closes == 2, "the end");

            Press(bob, "Rematch");
            Press(ann, "Rematch");
            game.Until(() => runners.All(each => each.Match != null), "the rematch");
            Equal("0 1", $"{runners[0].Client.OwnSeat} {runners[1].Client.OwnSeat}", "the seats");
            That(runners[0].Match.Seed != seed && runners[0].Match.Id == runners[1].Match.Id);
        }

        public static void TheReadmesMenuListsAQuickMatchsLobby(Rig rig)
        {
            var game = new Game(rig, Game.Arena);
            Component ann = AddMenu(game), bob = AddMenu(game);
            Press(ann, "Play");
            LockstepClient client = ann.GetComponent<LockstepRunner>().Client;
            game.Until(() => client.Lobby != null, "the lobby");
            Press(bob, "List");
            game.Until(() => Debug.Lines.Contains($"{client.Lobby.Code}: mode=duel"), "the list");
        }

        public static void ARestartedGameIsTheSameGuestAndFindsItsMatch(Rig rig)
        {
            var game = new Game(rig, Game.Arena + ", players: 1");
            LockstepRunner before = game.Add<LockstepRunner>();
            before.Play(Options);
            before.Client.SetReady(true);
            game.Until(() => before.Match != null, "the start");
            string match = before.Match.Id;
            game.Quit();
            LockstepRunner after = game.Add<LockstepRunner>();
            after.Play(Options);
            after.Client.SetReady(true);
            game.Until(() => after.Match != null, "the return");
            Equal(match, after.Match.Id);
        }

        public static void ASearchForTheOwnSeatDoesNotGiveItUp(Rig rig)
        {
            var game = new Game(rig, Game.Arena + ", players: 1");
            LockstepRunner runner = game.Add<LockstepRunner>();
            runner.Play(Options);
            runner.Client.SetReady(true);
            game.Until(() => runner.Match != null, "the start");
            string match = runner.Match.Id;
            foreach (SearchKind kind in new[] { SearchKind.Return, SearchKind.Rematch })
            {
                runner.Connect(Options, new SearchOptions { Kind = kind });
                game.Until(() => runner.Match != null, "the return");
                Equal(match, runner.Match.Id);
            }
        }

        public static void TheProbeFindsTheRelayByItsUrl(Rig rig)
        {
            rig.Serve("");
            Regions probe = rig.Own(new Regions(rig.Daemon.Url));
            Rig.Await(() => probe.Pump(0), "the answer"); // the probe's clock stands still
            Equal(0, probe.Nearest);
#if UNITY_WEBGL && !UNITY_EDITOR
            Refuses(Status.Argument, () => new Regions(rig.Daemon.Address));
#endif
        }

#if !UNITY_WEBGL || UNITY_EDITOR
        public static void AnotherProcessKeepsItsGuestToItself(Rig rig)
        {
            var game = new Game(rig);
            LockstepRunner first = game.Add<LockstepRunner>();
            string guest = first.Guest;
            game.Destroy(first);
            const string Script = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); " +
                "print('held', flush=True); sys.stdin.read()";
            using (var other = System.Diagnostics.Process.Start(new System.Diagnostics.ProcessStartInfo("python3",
                $"-c \"{Script}\" \"{rig.Folder}/lockstep-guest-1.lock\"")
            {
                UseShellExecute = false,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
            }))
            {
                Equal("held", other.StandardOutput.ReadLine());
                That(game.Add<LockstepRunner>().Guest != guest);
                other.StandardInput.Close();
                other.WaitForExit();
            }
            Equal(guest, game.Add<LockstepRunner>().Guest);
        }

        public static void ADeviceThatKeepsNothingStillHasAGuest(Rig rig)
        {
            LockstepRunner runner = new Game(rig).Add<LockstepRunner>();
            Application.persistentDataPath = rig.Folder + "/no folder";
            Equal(32, runner.Guest.Length);
            Has("cannot keep a guest identity", Debug.Lines.Single());
        }
#endif

        private static Component AddMenu(Game game)
        {
            Component menu = game.Add(typeof(SharedCube).Assembly.GetType("Menu", true), new GameObject());
            game.Render();
            return menu;
        }

        private static void Press(Component menu, string button, params object[] arguments) =>
            menu.GetType().GetMethod(button).Invoke(menu, arguments);
    }
}
