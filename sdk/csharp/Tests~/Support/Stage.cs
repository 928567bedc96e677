using System;
using System.Collections.Generic;
using Lockstep.Wire;
using static Lockstep.Numbers;

namespace Lockstep.Tests
{
    /// <summary>A transport to the fake server that a test can block.</summary>
    internal sealed class FakeTransport : ITransport
    {
        private readonly Stage stage;

        public readonly Queue<byte[]> Arrived = new Queue<byte[]>();
        public readonly List<string> Targets = new List<string>(); // of each opening
        public Predicate<byte[]> Drops = datagram => false;
        public TransportState OpensTo = TransportState.Open;
        public int Openings;
        public int Sent;

        public FakeTransport(Stage stage, PathKind kind)
        {
            this.stage = stage;
            Kind = kind;
        }

        public PathKind Kind { get; }

        public TransportState State { get; set; }

        public string Problem => null;

        public void Open()
        {
            Check.Equal(TransportState.Closed, State);
            Openings++;
            Targets.Add(stage.Client.Relay?.Address ?? "given");
            State = OpensTo;
        }

        public void Close() => State = TransportState.Closed;

        public void Send(byte[] datagram, int size)
        {
            Check.Equal(TransportState.Open, State);
            Sent++;
            byte[] copy = Copy(Part(datagram, 0, size));
            if (!Drops(copy))
            {
                stage.DataPath = copy[1] == (byte)DatagramType.Data ? this : stage.DataPath;
                stage.Server.Take(copy);
                stage.Flush(this);
            }
        }

        public bool TryReceive(byte[] buffer, out int size)
        {
            byte[] datagram = Arrived.Count > 0 ? Arrived.Dequeue() : null;
            datagram?.CopyTo(buffer, 0);
            size = datagram?.Length ?? 0;
            return datagram != null;
        }
    }

    /// <summary>A client and the fake server, on a clock of their own, so that every run is the same.</summary>
    internal sealed class Stage
    {
        public readonly FakeServer Server = new FakeServer();
        public readonly FakeTransport Udp;
        public readonly FakeTransport Web;
        public readonly Router Router;
        public readonly Member Ann;
        public FakeTransport DataPath;
        public ulong NowNs = 5 * Second;

        public Stage(bool hasFallback = false, PathKind kind = PathKind.Lossy, int queueSize = 4000)
        {
            Ann = new Member(new LockstepClient(new ClientOptions
            {
                Room = "room", Player = "ann", Snapshots = true, Entropy = new byte[32], SendQueueSize = queueSize,
            }));
            Udp = DataPath = new FakeTransport(this, kind);
            Web = new FakeTransport(this, PathKind.Reliable);
            Router = new Router(Client, Udp, hasFallback ? Web : null);
        }

        public LockstepClient Client => Ann.Client;

        public Stage Start()
        {
            Run(5);
            Server.Say(Link.Control, FakeServer.Admitted());
            Server.Say(Link.Game, FakeServer.Start());
            Run(5);
            Check.That(Ann.Was(ClientEventType.Started));
            return this;
        }

        public void Flush(FakeTransport path)
        {
            while (Server.Outgoing.Count > 0)
            {
                byte[] datagram = Server.Outgoing.Dequeue();
                if (!path.Drops(datagram))
                {
                    path.Arrived.Enqueue(datagram);
                }
            }
        }

        /// <summary>Lets time pass, while the server sends nothing unprompted.</summary>
        public void Run(int milliseconds)
        {
            for (int i = 0; i < milliseconds; i++, NowNs += Ms)
            {
                Flush(DataPath);
                Router.Pump(NowNs);
                Ann.Step();
            }
        }

        /// <summary>Lets time pass, while the server acks every 25 ms.</summary>
        public void Idle(int milliseconds)
        {
            for (int i = 0; i < milliseconds; i += 25)
            {
                Server.Say(Link.Control);
                Run(25);
            }
        }
    }
}
