using System;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>One connection. The client makes a new one whenever the server may have forgotten the last.</summary>
    internal sealed class Session
    {
        private static readonly Estimator Unmeasured = new Estimator();

        private readonly byte[] echoes = new byte[RecentEchoes * EchoSize];
        private ulong openedNs;
        private ulong clockDueNs;

        public readonly ByteLog ControlOut = new ByteLog();
        public readonly ByteLog SideOut = new ByteLog();
        public readonly Receiver ControlIn = new Receiver(Link.Control, 0, ControlWindow);
        public readonly Receiver SideIn = new Receiver(Link.Side, 0, ControlWindow);
        public readonly ServerClock Clock = new ServerClock();

        /// <summary>Null without a connection.</summary>
        public Link Link;
        public Claim Claim;
        public bool Confirmed; // the server has sent a packet on this connection
        public bool Admitted;
        public bool StatusSent;
        public bool ResultSent;
        public ulong UrgentControlEnd; // later records are hashes, which wait for a packet that leaves anyway
        public uint AskedStream;       // 0 unless the server is waiting for a snapshot
        public uint AskedFrame;
        public ulong PathResponse;
        public ulong GraceNs; // added to the silence time-out until `Confirmed`

        public bool IsOpen => Link != null;

        /// <summary>Only for reading. Without a connection, as in a local match, its figures are 0.</summary>
        public Estimator Estimator => Link?.Estimator ?? Unmeasured;

        public void Open(ulong nowNs, Link link, Outbox outbox, Receiver log)
        {
            openedNs = nowNs;
            clockDueNs = nowNs + ClockSpacingNs;
            Link = link;
            link.Senders[Link.Control] = new Sender(Link.Control, ControlOut, 0);
            link.Senders[Link.Game] = new Sender(Link.Game, outbox.Log, outbox.SettledOffset);
            link.Senders[Link.Side] = new Sender(Link.Side, SideOut, 0);
            DropSnapshotOut();
            link.Receivers[Link.Control] = ControlIn;
            link.Receivers[Link.Game] = log;
            link.Receivers[Link.Side] = SideIn;
        }

        public void DropSnapshotOut() => Link.Senders[Link.Snapshot] = new Sender(0, new ByteLog(), 0);

        public void DropAcknowledged()
        {
            for (int i = 0; i < Link.Senders.Length; i++)
            {
                if (i != Link.Game) // inputs stay until they are in a frame
                {
                    Link.Senders[i].Log.DropBefore(Link.Senders[i].Acked);
                }
            }
            Sender snapshot = Link.Senders[Link.Snapshot];
            if (snapshot.Stream != 0 && snapshot.Acked == snapshot.End)
            {
                DropSnapshotOut();
            }
        }

        public void StartPacket(PacketBuilder builder)
        {
            builder.Packet.Clear();
            builder.Packet.Claim = Confirmed ? default(Claim?) : Claim;
            builder.Packet.PathResponse = PathResponse;
            PathResponse = 0;
        }

        /// <summary>The clock lets the server tell a queue on its way out from one on its way in.</summary>
        public void AddClockIfDue(ulong nowNs, Packet packet)
        {
            if (nowNs >= clockDueNs)
            {
                packet.Clock = new ClockSample { MonotonicUs = (nowNs - openedNs) / Us };
                clockDueNs = nowNs + ClockSpacingNs;
            }
        }

        public void NoteSent(byte[] datagram, int size) =>
            Array.Copy(datagram, size - EchoSize, echoes,
                (int)((Link.Channel.LastSent - 1) % RecentEchoes) * EchoSize, EchoSize);

        public bool IsEchoedBy(byte[] answer)
        {
            for (int i = 0; IsOpen && i < (int)Min(Link.Channel.LastSent, RecentEchoes); i++)
            {
                if (SameBytes(echoes, i * EchoSize, answer, Datagram.EchoAt, EchoSize))
                {
                    return true;
                }
            }
            return false;
        }
    }

    /// <summary>
    /// Estimates the server's clock and tick schedule. The least delayed recent sample sets the offset.
    /// </summary>
    internal sealed class ServerClock
    {
        private RecentMin offset; // our arrival time minus the server's send time
        private ClockSample latest;

        // A false period must not make millions of inputs due.
        public ulong PeriodNs => latest.PeriodNs == 0 ? 0 : Max(latest.PeriodNs, Second / Limits.TickRateMax);

        public long OffsetNs => offset.Value;

        /// <summary>When a frame is sealed, on the server's clock.</summary>
        public ulong SealNs(uint frame) =>
            (latest.MonotonicUs + latest.SealInUs) * Us + ((ulong)frame - latest.OpenFrame) * PeriodNs;

        public void Add(ulong nowNs, ClockSample sample)
        {
            offset.Add(nowNs, OffsetSpanNs, (long)(nowNs - sample.MonotonicUs * Us));
            if (sample.MonotonicUs >= latest.MonotonicUs)
            {
                latest = sample;
            }
        }

        /// <summary>
        /// The server's open frame `laterNs` after it sent a packet that would arrive now with the least delay.
        /// </summary>
        public uint FrameAt(ulong nowNs, ulong laterNs, out ulong unixNs, out ulong sealInNs)
        {
            ulong sinceNs = Excess(nowNs - (ulong)offset.Value + laterNs, latest.MonotonicUs * Us);
            ulong firstSealNs = latest.SealInUs * Us;
            ulong passed = PeriodNs == 0 || sinceNs < firstSealNs ? 0 : (sinceNs - firstSealNs) / PeriodNs + 1;
            unixNs = latest.UnixUs > 0 ? latest.UnixUs * Us + sinceNs : 0;
            sealInNs = PeriodNs == 0 ? Never : firstSealNs + passed * PeriodNs - sinceNs;
            return latest.OpenFrame + (uint)passed;
        }

        public uint FrameAt(ulong nowNs, ulong laterNs) => FrameAt(nowNs, laterNs, out ulong unixNs, out ulong inNs);
    }
}
