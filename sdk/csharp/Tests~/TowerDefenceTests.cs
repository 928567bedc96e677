using System;
using System.IO;
using System.Linq;
using TowerDefence;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class TowerDefenceTests
    {
        public static void BotAgainstBotReachesThePinnedHash()
        {
            const ulong Seed = 0xfedcba9876543210;
            var game = new Game(Seed, "");
            while (game.Result == null)
            {
                Tick(game, Enumerable.Range(0, Game.Seats).Where(seat => Strategy.Choose(game, seat, Seed) != null)
                    .Select(seat => new FrameInput { Seat = seat, Data = Bytes(Strategy.Choose(game, seat, Seed)) })
                        .ToArray());
                game = game.Age % 100 == 0 ? Tape.Load(Tape.Save(game)) : game;
            }
            Equal(File.ReadAllText(InCheckout("tests/td/scripted_match.expected")), $"{Tape.Hash(game):x16}\n");
        }

        public static void OddCommandsHaveTheEffectThatTheyHaveInC()
        {
            var game = new Game(1, "");
            foreach (string line in
                File.ReadAllLines(InCheckout("tests/td/commands.vectors")).Where(line => line[0] != '#'))
            {
                string[] words = line.Split(' ');
                Tick(game,
                    new FrameInput { Seat = (int)Json.Parse(words[1]).Number, Data = Bytes(line.Split('"')[1]) });
                for (int i = 0; i < 19; i++)
                {
                    Tick(game);
                }
                Equal(words[0], $"{Tape.Hash(game):x16}", line);
            }
            That(game.Result != null, "the vectors end with a resignation");
        }

        public static void AHostileSnapshotIsRefusedOrSafeToRun()
        {
            var game = new Game(1, "");
            Tick(game, new FrameInput { Data = Bytes("grunts") },
                new FrameInput { Seat = 1, Data = Bytes("archer 12 2") });
            var random = new Det.DetRandom(1);
            int refused = 0;
            for (int i = 0; i < 1000; i++)
            {
                Game loaded = Tape.Load(Mutate(Tape.Save(game), ref random));
                refused += loaded == null ? 1 : 0;
                Tick(loaded ?? new Game(1, ""));
            }
            That(refused > 100 && refused < 1000, "some are refused and some run");
        }

        private static void Tick(Game game, params FrameInput[] inputs) =>
            game.Tick(
                new Frame { Inputs = new ArraySegment<FrameInput>(inputs), Events = ArraySegment<FrameEvent>.Empty });
    }
}
