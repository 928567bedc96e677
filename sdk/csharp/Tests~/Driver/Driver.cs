using System;
using System.Collections.Generic;

namespace Lockstep.Tests
{
    /// <summary>Carries out the calls of tests/conformance/client.c on this package's clients.</summary>
    internal static class Driver
    {
        private static readonly Dictionary<ulong, LockstepClient> Clients = new Dictionary<ulong, LockstepClient>();
        private static readonly Dictionary<LockstepClient, LocalMatch> Locals =
            new Dictionary<LockstepClient, LocalMatch>();
        private static readonly Dictionary<ulong, PredictorCalls> Predictors = new Dictionary<ulong, PredictorCalls>();
        private static readonly byte[] Outgoing = new byte[Limits.DatagramMax];

#if DRIVER
        public static void Main()
#else
        public static void Run() // the test program compiles this file too, for the analysers
#endif
        {
            using (var pipe = new Pipe())
            {
                while (pipe.Next())
                {
                    string name = pipe.Text();
                    ulong number = pipe.Number();
                    bool isKnown = Clients.TryGetValue(number, out LockstepClient client);
                    if (name == "predictor_defaults")
                    {
                        pipe.Put(new PredictorOptions());
                    }
                    else if (!isKnown)
                    {
                        client = Clients[number] = Create(pipe, name);
                    }
                    else if (name == "destroy")
                    {
                        client?.Dispose();
                        Clients.Remove(number);
                        Predictors.Remove(number);
                    }
                    else if (name == "predictor_create")
                    {
                        Predictors[number] = PredictorCalls.Create(pipe, client);
                    }
                    else if (!Command(pipe, name, client) && Query(pipe, name, client) == null)
                    {
                        Predictors[number].Call(pipe, name);
                    }
                    pipe.Reply(client);
                }
            }
        }

        private static LockstepClient Create(Pipe pipe, string name)
        {
            try
            {
                LockstepClient client =
                    name == "create" ? new LockstepClient(ReadOptions(pipe), ReadSearch(pipe)) : CreateLocal(pipe);
                pipe.Put(Status.Ok);
                return client;
            }
            catch (LockstepException problem)
            {
                pipe.Put(problem.Status);
                return null;
            }
        }

        // A zero asks for the default.
        private static int Setting(Pipe pipe, int otherwise)
        {
            int value = pipe.Int();
            return value > 0 ? value : otherwise;
        }

        private static ClientOptions ReadOptions(Pipe pipe)
        {
            var defaults = new ClientOptions();
            return new ClientOptions
            {
                Room = pipe.OptionalText(),
                Player = pipe.OptionalText(),
                Token = pipe.OptionalText(),
                Ticket = pipe.OptionalText(),
                RelayKey = pipe.OptionalText(),
                GameVersion = pipe.OptionalText(),
                Platform = pipe.OptionalText(),
                Spectate = pipe.Flag(),
                Snapshots = pipe.Flag(),
                ConnectTimeoutMs = Setting(pipe, defaults.ConnectTimeoutMs),
                ReconnectTimeoutMs = Setting(pipe, defaults.ReconnectTimeoutMs),
                SendQueueSize = Setting(pipe, defaults.SendQueueSize),
                Entropy = pipe.Bytes(),
            };
        }

        private static SearchOptions ReadSearch(Pipe pipe) => !pipe.Flag() ? null : new SearchOptions
        {
            Queue = pipe.OptionalText(),
            Guest = pipe.OptionalText(),
            Attributes = pipe.OptionalText(),
            Code = pipe.OptionalText(),
            Kind = (SearchKind)pipe.Int(),
            After = pipe.Number(),
        };

        private static LockstepClient CreateLocal(Pipe pipe)
        {
            var defaults = new LocalOptions();
            var match = new LocalMatch(new LocalOptions
            {
                TickRate = Setting(pipe, defaults.TickRate),
                HashInterval = (uint)Setting(pipe, (int)defaults.HashInterval),
                Seed = pipe.Number(),
                Player = pipe.OptionalText() ?? defaults.Player,
                GameVersion = pipe.OptionalText(),
                Metadata = pipe.OptionalText(),
            });
            Locals[match.Client] = match;
            return match.Client;
        }

        // The calls without a result. Returns false for any other.
        private static bool Command(Pipe pipe, string name, LockstepClient client)
        {
            switch (name)
            {
                case "set_ready": client.SetReady(pipe.Flag()); return true;
                case "set_progress": client.SetProgress(pipe.Int()); return true;
                case "set_team": client.SetTeam(pipe.UInt()); return true;
                case "leave": client.Leave(); return true;
                case "detach": client.Detach(); return true;
                case "reject_snapshot": client.RejectSnapshot(); return true;
                case "set_path": client.SetPath(pipe.Number(), (PathKind)pipe.Int()); return true;
                default: return false;
            }
        }

        // The client's calls with a result. Returns null for any other.
        private static Pipe Query(Pipe pipe, string name, LockstepClient client)
        {
            ulong sequence;
            switch (name)
            {
                case "poll": return client.TryPoll(out ClientEvent next) ? pipe.Put(next) : pipe.Put(false);
                case "next_frame":
                    return client.TryNextFrame(out Frame frame) ? pipe.Put(true).Put(frame) : pipe.Put(false);
                case "set_choice": return pipe.Put(client.SetChoice(pipe.Bytes()));
                case "lobby": return client.Lobby == null ? pipe.Put(false) : pipe.Put(true).Put(client.Lobby);
                case "lobby_page": return pipe.Put(client.LobbyPage);
                case "set_metadata": return pipe.Put(client.SetMetadata(pipe.Text()));
                case "set_locked": return pipe.Put(client.SetLocked(pipe.Flag()));
                case "open_lobby": return pipe.Put(client.OpenLobby());
                case "start": return pipe.Put(client.Start());
                case "send": return pipe.Put(client.Send(pipe.Bytes(), out sequence)).Put(sequence);
                case "send_labelled":
                    return pipe.Put(client.SendLabelled(pipe.UInt(), pipe.Bytes(), out sequence)).Put(sequence);
                case "send_at": return pipe.Put(client.SendAt(pipe.UInt(), pipe.Bytes(), out sequence)).Put(sequence);
                case "input_due": return client.TryInputDue(out uint due) ? pipe.Put(true).Put(due) : pipe.Put(false);
                case "waiting_inputs": return pipe.Put(client.WaitingInputs);
                case "set_latest": return pipe.Put(client.SetLatest(pipe.Bytes()));
                case "send_message":
                    return pipe.Put(client.SendMessage((Audience)pipe.Int(), pipe.UInt(), pipe.Bytes()));
                case "pause": return pipe.Put(client.Pause());
                case "resume": return pipe.Put(client.Resume());
                case "set_speed": return pipe.Put(client.SetSpeed(pipe.Int()));
                case "kick": return pipe.Put(client.Kick(pipe.Int()));
                case "report_hash": return pipe.Put(client.ReportHash(pipe.UInt(), pipe.Number()));
                case "report_result": return pipe.Put(client.ReportResult(pipe.Bytes()));
                case "give_snapshot": return pipe.Put(client.GiveSnapshot(pipe.UInt(), pipe.Bytes()));
                case "accept_snapshot": return pipe.Put(client.AcceptSnapshot(pipe.Number()));
                case "seat": return pipe.Put(client.GetSeat(pipe.Int()));
                case "role": return pipe.Put((int)client.Role);
                case "seat_count": return pipe.Put(client.SeatCount);
                case "metadata": return pipe.Put(client.Metadata);
                case "ticket": return pipe.Put(client.Ticket ?? "");
                case "relay": return pipe.Put(client.Relay?.Address ?? "").Put(client.Relay?.WebSocket ?? "");
                case "stats": return pipe.Put(client.Stats);
                case "receive": return pipe.Put(client.Receive(pipe.Number(), pipe.Bytes()));
                case "transmit":
                    return pipe.Put(new ReadOnlyMemory<byte>(Outgoing, 0, client.Transmit(pipe.Number(), Outgoing)));
                case "pump": return pipe.Put(Locals[client].Pump(pipe.Number()));
                default: return null;
            }
        }
    }
}
