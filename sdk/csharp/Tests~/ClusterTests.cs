using System.Linq;
using System.Net;
using System.Net.Sockets;
using Lockstep.Wire;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    /// <summary>How the routes and the transports follow the client's relay.</summary>
    internal static class ClusterTests
    {
        public static void AMoveReopensTheTransportAtTheNewRelayWithTheInputsThatWereOwed()
        {
            Stage stage = new Stage().Start();
            That(stage.Server.LastClaim.Bool(10), "the claim says that the client follows");
            Ok(stage.Ann.Send("owed"));
            Move(stage, "b:1");
            stage.Run(20);
            Equal("given b:1", string.Join(" ", stage.Udp.Targets));
            Equal("2 wss://b/", $"{stage.Server.Connections} {stage.Client.Relay.WebSocket}");
            Equal("owed", stage.Server.ReadInputs().Single());
        }

        public static void AMoveToAnImpossibleAddressClosesTheClient()
        {
            foreach (string address in new[] { "", "a b", "h\u00f6st", new string('a', 201) })
            {
                Stage stage = new Stage().Start();
                Move(stage, address);
                stage.Run(5);
                That(stage.Ann.IsClosed && stage.Client.Relay == null);
            }
        }

        public static void RelaysThatDisagreeMakeTheClientPauseThoughEachMoveOpensASocket()
        {
            Stage stage = new Stage().Start();
            foreach (string address in new[] { "b:1", "a:1", "b:1" })
            {
                Move(stage, address);
                stage.Run(20);
            }
            Equal(3, stage.Server.Connections);
            stage.Run(100);
            Equal(4, stage.Server.Connections);
        }

        public static void InASilenceBothRoutesTryEachRelayByTurnsEvenIfStillOpening()
        {
            Stage stage = new Stage(true).Start();
            stage.Server.Say(Link.Control, FakeServer.Encode(RecordKind.Relays, fields =>
            {
                fields.Begin(1).Text(1, "b:1").End();
                fields.Begin(1).Text(1, "c:1").End();
            }));
            stage.Run(5);
            stage.Udp.Drops = datagram => true;
            stage.Udp.OpensTo = stage.Web.OpensTo = TransportState.Opening;
            stage.Run(4000);
            Equal("given b:1 given c:1 given", string.Join(" ", stage.Udp.Targets.Take(5)));
            That(stage.Web.Targets.Contains("b:1") && stage.Web.Targets.Contains("c:1"));
        }

        public static void UdpFollowsEveryUsableAddress(Rig rig)
        {
            Socket given = rig.Silent();
            Socket other = rig.Silent();
            ISystemTransport transport = new UdpTransport(given.LocalEndPoint.ToString());
            Relay[] relays = { new Relay(other.LocalEndPoint.ToString(), ""), new Relay("host:0", ""), null };
            foreach (Relay relay in relays)
            {
                Socket expected = relay == null ? given : other;
                transport.Follow(relay);
                transport.Open();
                transport.Send(new byte[3], 3);
                transport.Close();
                Rig.Await(() => expected.Available > 0, "the datagram");
                Equal(3, expected.Receive(new byte[8]));
            }
        }

        public static void AWebSocketFollowsEveryUsableUrlAndNeverDropsTls(Rig rig)
        {
            CheckFollowing(rig, "ws://", "ws://{0}/", true);
            CheckFollowing(rig, "ws://", "wss://{0}/", true);
            CheckFollowing(rig, "wss://", "wss://{0}/", true);
            CheckFollowing(rig, "wss://", "WS://{0}/", false);
            CheckFollowing(rig, "ws://", "http://{0}/", false);
            CheckFollowing(rig, "ws://", "", false);
        }

        private static void Move(Stage stage, string address) => stage.Server.SayFields(fields =>
        {
            ProtoWriter close = fields.Begin(10).Number(1, (uint)Reason.Moved);
            close.Begin(6).Text(1, address).Text(2, "wss://b/").End();
            close.End();
        });

        private static void CheckFollowing(Rig rig, string scheme, string url, bool follows)
        {
            Socket given = Listen(rig);
            Socket other = Listen(rig);
            ISystemTransport transport = new WebSocketTransport(scheme + given.LocalEndPoint);
            transport.Follow(new Relay("other:1", url.Replace("{0}", other.LocalEndPoint.ToString())));
            transport.Open();
            Rig.Await(() => IsCalled(given) || IsCalled(other), "a connection");
            Equal(follows, IsCalled(other), $"whether {scheme} follows {url}");
            transport.Close();
        }

        private static bool IsCalled(Socket listener) => listener.Poll(0, SelectMode.SelectRead);

        private static Socket Listen(Rig rig)
        {
            Socket socket = rig.Own(new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp));
            socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            socket.Listen(1);
            return socket;
        }
    }
}
