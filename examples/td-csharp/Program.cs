using System;
using System.IO;
using Lockstep;

namespace TowerDefence
{
    internal static class Program
    {
        private const int ExitUsage = 2;

        private static volatile bool isStopping;

        private static int Main(string[] arguments)
        {
            try
            {
                var options = new Options(arguments);
                if (options.Help)
                {
                    Console.Write(Options.Usage);
                    return 0;
                }
                Console.CancelKeyPress += (sender, signal) => signal.Cancel = isStopping = true;
#if NET
                using (System.Runtime.InteropServices.PosixSignalRegistration.Create(
                    System.Runtime.InteropServices.PosixSignal.SIGTERM, signal => signal.Cancel = isStopping = true))
#endif
                {
                    return Play(options) == Reason.MatchEnded ? 0 : 1;
                }
            }
            catch (FormatException problem)
            {
                Bot.Say(problem.Message);
                Console.Error.Write(Options.Usage);
                return ExitUsage;
            }
            catch (Exception problem) when (problem is LockstepException || problem is IOException ||
                problem is UnauthorizedAccessException)
            {
                Bot.Say("cannot play: " + problem.Message);
                return 1;
            }
        }

        private static Reason? Play(Options options)
        {
            var settings = new ClientOptions
            {
                Room = options.Room,
                Player = options.Player,
                Token = options.Token,
                Ticket = options.TicketFile == null ? null : TicketFile.Read(options.TicketFile),
                Spectate = options.Spectate,
                GameVersion = Game.Version,
                Platform = "C#",
                Snapshots = true,
            };
            using (var client = new LockstepClient(settings))
            using (var socket = new LockstepSocket(client, options.Address, options.WebSocket))
            {
                if (options.LossPercent > 0)
                {
                    socket.Impair(new Impairment { Loss = options.LossPercent / 100f, Seed = LockstepSocket.NowNs });
                }
                var bot = new Bot(options, client, socket);
                while (bot.Ending == null)
                {
                    if (isStopping && (options.TicketFile ?? options.Token) != null)
                    {
                        client.Detach();
                    }
                    else if (isStopping)
                    {
                        client.Leave();
                    }
                    bot.Step();
                }
                Console.WriteLine(bot.Summary);
                return bot.Ending;
            }
        }
    }
}
