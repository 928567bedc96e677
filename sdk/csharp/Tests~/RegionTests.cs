using System;
using System.Collections.Generic;
using System.Linq;
using Lockstep.Wire;
using static Lockstep.Numbers;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class RegionTests
    {
        public static void TheNearestIsKnownAfterItsOwnRoundTrip() =>
            Equal("relay 1 at 30 ms, 90? 30 5000?", Measure(new FakeRelay(90), new FakeRelay(30), new FakeRelay(5000)));

        public static void TwoLostKnocksCostNothingAndThreeCostARetry()
        {
            Equal("relay 0 at 30 ms, 30", Measure(new FakeRelay(30) { Losses = 2 }));
            Equal("relay 0 at 230 ms, 30", Measure(new FakeRelay(30) { Losses = 3 }));
        }

        public static void ALateAnswerIsTimedFromItsOwnKnock() =>
            Equal("relay 0 at 450 ms, 450", Measure(new FakeRelay(450)));

        public static void ARelayThatOpensLateIsWaitedForHalfASecond()
        {
            Equal("relay 1 at 320 ms, 80 20", Measure(new FakeRelay(80), new FakeRelay(20) { OpensAtMs = 300 }));
            Equal("relay 0 at 380 ms, 80 99?", Measure(new FakeRelay(80), new FakeRelay(99) { OpensAtMs = 300 }));
            Equal("relay 0 at 580 ms, 80 20?", Measure(new FakeRelay(80), new FakeRelay(20) { OpensAtMs = 900 }));
        }

        public static void ARelayThatCannotOpenIsNotWaitedFor() => Equal("relay 1 at 80 ms, 20? 80",
            Measure(new FakeRelay(20) { OpensTo = TransportState.Closed }, new FakeRelay(80)));

        public static void OnlyACookieWithTheEchoCounts() => Equal("none at 3000 ms, 10? 20?",
            Measure(new FakeRelay(10) { SpoiltByte = 1 }, new FakeRelay(20) { SpoiltByte = Datagram.EchoAt }));

        public static void BadAddressesAreRefusedByName()
        {
            Refuses(Status.Argument, () => new Regions(Array.Empty<string>()));
            Refuses(Status.Address, () => new Regions("127.0.0.1:7777", "no such:address"));
        }

        public static void TheRealRelayAnswersOverBothTransports(Rig rig)
        {
            rig.Serve("");
            foreach (string address in new[] { rig.Daemon.Address, rig.Daemon.Url })
            {
                Regions probe = rig.Own(new Regions(rig.Silent().LocalEndPoint.ToString(), address));
                Rig.Await(() => probe.Pump(0) || probe.Nearest >= 0, "an answer"); // the probe's clock stands still
                Equal(1, probe.Nearest);
            }
        }

        // A question mark follows a round trip that the probe has not learnt.
        private static string Measure(params FakeRelay[] relays)
        {
            using (var probe = new Regions(relays.Cast<ITransport>().ToArray()))
            {
                while (!probe.Pump(Second + relays[0].NowMs * Ms))
                {
                    Array.ForEach(relays, relay => relay.NowMs++);
                }
                That(relays.All(relay => relay.State == TransportState.Closed), "the sockets are closed");
                string verdict = probe.Nearest >= 0 ? "relay " + probe.Nearest : "none";
                return $"{verdict} at {relays[0].NowMs} ms, " + string.Join(" ", relays.Select((relay, i) =>
                    probe.RoundTripNs(i) == Limits.Never ? $"{relay.DelayMs}?" : $"{probe.RoundTripNs(i) / Ms}"));
            }
        }

        private sealed class FakeRelay : ITransport
        {
            private readonly Queue<Tuple<ulong, byte[]>> answers = new Queue<Tuple<ulong, byte[]>>();
            private bool isWanted;

            public readonly ulong DelayMs;
            public TransportState OpensTo = TransportState.Open;
            public ulong NowMs;
            public ulong OpensAtMs;
            public int Losses;
            public int SpoiltByte = Constants.AnswerSize; // in the cookie, where it does no harm

            public FakeRelay(ulong delayMs)
            {
                DelayMs = delayMs;
            }

            public PathKind Kind => PathKind.Lossy;

            public TransportState State =>
                !isWanted ? TransportState.Closed : NowMs < OpensAtMs ? TransportState.Opening : OpensTo;

            public string Problem => null;

            public void Open() => isWanted = true;

            public void Close() => isWanted = false;

            public void Send(byte[] datagram, int size)
            {
                Equal(TransportState.Open, State);
                byte[] cookie = FakeServer.Answer(DatagramType.Cookie, datagram, new byte[Constants.CookieSize]);
                cookie[SpoiltByte]++;
                if (Losses-- <= 0)
                {
                    answers.Enqueue(Tuple.Create(NowMs + DelayMs, cookie));
                }
            }

            public bool TryReceive(byte[] buffer, out int size)
            {
                byte[] answer = answers.Count > 0 && answers.Peek().Item1 <= NowMs ? answers.Dequeue().Item2 : null;
                answer?.CopyTo(buffer, 0);
                size = answer?.Length ?? 0;
                return answer != null;
            }
        }
    }
}
