using System;
using System.Collections.Generic;
using System.Globalization;

namespace TowerDefence
{
    /// <summary>The command line of `lockstep-td bot`, and --websocket. A mistake throws FormatException.</summary>
    internal sealed class Options
    {
        public const string Usage =
            "Usage: TdBot [bot] HOST:PORT --room ROOM --player NAME [OPTION]...\n" +
            "\n" +
            "Plays the tower defence without a screen, and prints the last frame and hash as JSON.\n" +
            "A ws:// or wss:// URL may stand in place of HOST:PORT.\n" +
            "\n" +
            "  --token JWT         join with a token, which also names the player\n" +
            "  --spectate          watch without a seat\n" +
            "  --ticket-file FILE  keep a ticket there, so that the same command returns to its seat\n" +
            "  --websocket URL     fall back on it while UDP gets no answer\n" +
            "  --loss PERCENT      drop that many UDP datagrams each way\n" +
            "  --cheat-at FRAME    add gold to the bot's own copy of the state, which causes a desync\n";

        public string Address;
        public string Room;
        public string Player;
        public string Token;
        public string TicketFile;
        public string WebSocket;
        public bool Spectate;
        public bool Help;
        public uint LossPercent;
        public long CheatAt = long.MaxValue;

        public Options(string[] arguments)
        {
            var rest = new Queue<string>(arguments);
            if (rest.Count > 0 && rest.Peek() == "bot")
            {
                rest.Dequeue();
            }
            var operands = new List<string>();
            while (rest.Count > 0)
            {
                string argument = rest.Dequeue();
                Spectate |= argument == "--spectate";
                Help |= argument == "--help" || argument == "-h";
                if (argument.Length == 0 || argument[0] != '-')
                {
                    operands.Add(argument);
                }
                else if (argument != "--spectate" && !Help)
                {
                    string[] parts = argument.Split('=', 2);
                    Set(parts[0], parts.Length == 2 ? parts[1] : rest.Count > 0 ? rest.Dequeue() : null);
                }
            }
            Require(Help || operands.Count == 1, "bot takes one HOST:PORT");
            Require(Help || (Room != null && (Player ?? Token) != null), "bot needs --room, and --player or --token");
            Address = Help ? null : operands[0];
        }

        private static void Require(bool holds, string problem)
        {
            if (!holds)
            {
                throw new FormatException(problem);
            }
        }

        private static uint Number(string name, string value, uint max)
        {
            Require(uint.TryParse(value, NumberStyles.None, CultureInfo.InvariantCulture, out uint number) &&
                number <= max,
                FormattableString.Invariant($"{name} takes a whole number from 0 to {max}"));
            return number;
        }

        private void Set(string name, string value)
        {
            switch (name)
            {
                case "--room": Room = value; break;
                case "--player": Player = value; break;
                case "--token": Token = value; break;
                case "--ticket-file": TicketFile = value; break;
                case "--websocket": WebSocket = value; break;
                case "--loss": LossPercent = Number(name, value, 99); break;
                case "--cheat-at": CheatAt = Number(name, value, uint.MaxValue); break;
                default: throw new FormatException("bot has no " + name);
            }
            Require(value != null, name + " needs a value");
        }
    }
}
