using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep.Wire
{
    /// <summary>
    /// Reliable streams over one channel. A link decides when a datagram leaves and what is in it. A "round" is one
    /// datagram with acks, retransmissions, new bytes and repeats (redundant copies of recent bytes), and more
    /// datagrams only if those did not fit. Between rounds the link sends extra copies, on a lossy path, and the
    /// backlog. On a reliable path silence means a stall, so bytes are retransmitted only once a later packet has been
    /// acked without them.
    ///
    /// A black hole is a path that silently drops large datagrams. While nothing is acked, the link sends a small probe
    /// now and then. If the probes arrive and large datagrams do not, it halves the size of its datagrams.
    /// </summary>
    internal sealed class Link
    {
        // The kinds of stream, in order of priority. A stream's number is its kind plus StreamStride for each restart.
        public const int Control = 0;
        public const int Game = 1;
        public const int Side = 2;
        public const int Snapshot = 3;

        private const int Streams = 4;

        private readonly int[] acksOwed = new int[Streams];
        private readonly bool[] hasReceived = new bool[Streams];
        private readonly ulong[] plan = new ulong[(int)Purpose.Backlog + 1];
        private readonly Pacer pacer;
        private readonly Redundancy redundancy;
        private bool isReliable;
        private bool isCompact; // the peer has sent a packet's short forms, so it reads them
        private uint gameAcks;  // sent for the game's stream; at 0 the next one has the window
        // How long an ack or a repeat waits for a packet that leaves anyway.
        private ulong maxAckDelayNs = AckDelayIdleNs;
        private ulong roundNs;
        private ulong roundDueNs;
        private ulong extraDueNs;
        private int extrasLeft;
        private ulong unacknowledgedSize;
        private RepeatRule repeat;
        private int repeatAllowance; // bytes of repeats for which this round may still send more datagrams
        private int liveSize;        // live bytes in the last round that had any
        private bool roundHasLive;
        private bool isBlocked; // the latest datagram had no space for what was due, as beside a claim
        private ulong smallNs; // when a datagram last left that passes any path
        private int datagramMax = Limits.DatagramMax; // lowered for a black hole, until the path changes

        public readonly Channel Channel;
        public readonly Estimator Estimator = new Estimator();
        public readonly Sender[] Senders = new Sender[Streams];
        public readonly Receiver[] Receivers = new Receiver[Streams];
        public ulong LastReceivedNs;
        public ulong AckedNs; // when the peer last reported a new packet

        /// <summary>The owner then fills in all the senders, and the receivers that it wants.</summary>
        public Link(Channel channel, ulong nowNs, bool isReliable)
        {
            Channel = channel;
            this.isReliable = isReliable;
            LastReceivedNs = AckedNs = roundNs = roundDueNs = nowNs;
            pacer = new Pacer(Estimator);
            redundancy = new Redundancy(Estimator, pacer);
        }

        // Why the next datagram leaves, in order of priority.
        private enum Purpose
        {
            Round,
            Overflow,
            ExtraCopy,
            Probe,
            Backlog,
        }

        public void SetPeriod(ulong periodNs) =>
            maxAckDelayNs = periodNs > 0 ? Clamp(periodNs * 3 / 2, AckDelayMinNs, AckDelayMaxNs) : AckDelayIdleNs;

        /// <summary>Makes the next round start no later than the given time.</summary>
        public void Wake(ulong whenNs) => roundDueNs = Min(roundDueNs, whenNs);

        public bool HasPending(int stream) => Senders[stream].Log.End > Senders[stream].End;

        /// <summary>Allows a stream's whole log to be sent, and starts a round if that adds bytes.</summary>
        public void Offer(ulong nowNs, int stream)
        {
            if (HasPending(stream))
            {
                Senders[stream].Offer(Senders[stream].Log.End);
                Wake(nowNs);
            }
        }

        /// <summary>
        /// Call when the path works again after a silence. Starts a round, and retransmits the oldest unacked bytes.
        /// </summary>
        public void Revive(ulong nowNs)
        {
            LastReceivedNs = nowNs;
            Wake(nowNs);
            for (int i = 0; i < Streams && !isReliable; i++)
            {
                Senders[i].Expire(uint.MaxValue, Never, SegmentMax);
            }
        }

        /// <summary>Call when the path has changed. Starts a round, and retransmits all unacked bytes.</summary>
        public void Move(ulong nowNs, bool toReliable)
        {
            isReliable = toReliable;
            extrasLeft = 0;
            LastReceivedNs = AckedNs = nowNs;
            Wake(nowNs);
            Estimator.ForgetMinRtt();
            ResendAll(Limits.DatagramMax);
            OweAllAcks();
        }

        /// <summary>Takes a decrypted packet.</summary>
        public void Accept(ulong nowNs, Packet packet)
        {
            bool endsSilence = nowNs - LastReceivedNs >= SilenceNs;
            isCompact |= packet.IsShort;
            LastReceivedNs = nowNs;
            Estimator.LossIn.Update(Channel.LatestReceived, Channel.ReceivedCount);
            AckedNs = packet.LatestPacket > Estimator.LossOut.Latest ? nowNs : AckedNs;
            ulong roundTripNs = Estimator.Acknowledged(nowNs, packet);
            if (roundTripNs > 0)
            {
                pacer.Observe(nowNs, roundTripNs);
                redundancy.Observe(nowNs, roundTripNs);
            }
            for (int i = 0; i < packet.Chunks.Count; i++)
            {
                AcceptChunk(nowNs, packet.Chunks.At(i));
            }
            // Allow for reordering: a packet that a later one overtook is lost only after a little more than one RTT.
            ulong graceNs = Estimator.RoundTripNs + Max(2 * Estimator.JitterNs, Ms);
            ulong sentBeforeNs = isReliable ? Never : Excess(nowNs, graceNs);
            for (int i = 0; i < packet.Acks.Count; i++)
            {
                Ack ack = packet.Acks.At(i);
                uint index = ack.Stream % StreamStride;
                if (index < Streams && Senders[index].Stream == ack.Stream)
                {
                    Senders[index].Acknowledge(packet, ack, sentBeforeNs);
                }
            }
            if (endsSilence)
            {
                Revive(nowNs);
            }
        }

        /// <summary>When the next datagram should leave.</summary>
        public ulong Due()
        {
            Plan();
            return Max(Min(Min(plan[0], plan[1]), Min(plan[2], Min(plan[3], plan[4]))), pacer.CapOpenAt);
        }

        /// <summary>
        /// Call when the link is due. Fills and encrypts the packet, and returns the datagram's size.
        /// </summary>
        public int Transmit(ulong nowNs, PacketBuilder builder, byte[] datagram)
        {
            Plan();
            Purpose why = Purpose.Round;
            while (why < Purpose.Backlog && plan[(int)why] > nowNs)
            {
                why++;
            }
            if (why == Purpose.Probe)
            {
                OweAllAcks(); // the earlier copies may all have been in large datagrams
                return TransmitAcks(nowNs, builder, datagram);
            }
            if (why == Purpose.Round)
            {
                StartRound(nowNs);
            }
            else if (why == Purpose.ExtraCopy)
            {
                AllowRepeats(repeat.Copies);
                extrasLeft--;
                extraDueNs = nowNs + ExtraSpacingNs;
            }
            if (why == Purpose.Round || builder.Packet.Clock != null) // a clock measures the queue only beside a report
            {
                AddAcks(nowNs, builder.Packet);
            }
            foreach (Sender sender in Senders)
            {
                DetectBlackHole(ref sender.Stall);
            }
            builder.Packet.IsShort = isCompact;
            builder.Measure(nowNs, Channel.LastSent + 1, datagramMax);
            int pacedSize = why == Purpose.Backlog ? FillBacklog(builder) : FillRound(builder);
            isBlocked = why != Purpose.Round && !builder.HasBytes;
            return Encrypt(nowNs, builder, pacedSize, datagram);
        }

        /// <summary>May be called at any time. Encrypts the packet with acks and no chunks.</summary>
        public int TransmitAcks(ulong nowNs, PacketBuilder builder, byte[] datagram)
        {
            AddAcks(nowNs, builder.Packet);
            builder.Packet.IsShort = isCompact;
            return Encrypt(nowNs, builder, 0, datagram);
        }

        private void AcceptChunk(ulong nowNs, Chunk chunk)
        {
            int index = (int)(chunk.Stream % StreamStride);
            Receiver receiver = index < Streams ? Receivers[index] : null;
            if (receiver == null || receiver.Stream != chunk.Stream)
            {
                return;
            }
            ulong received = receiver.Received;
            if (receiver.Add(chunk.Offset, chunk.Data))
            {
                unacknowledgedSize += chunk.Offset + (ulong)chunk.Data.Count - Max(chunk.Offset, received);
            }
            hasReceived[index] = true;
            if (chunk.Data.Count == 0 || chunk.Data.Count >= BulkChunkSize)
            {
                gameAcks = 0; // the peer is at the end of the window, or may soon be
            }
            OweAck(index);
            Wake(unacknowledgedSize >= PromptAckSize ? nowNs : nowNs + maxAckDelayNs);
        }

        private void OweAck(int index) =>
            acksOwed[index] = !hasReceived[index] ? 0 : isReliable ? 1 : AckCopies;

        private void OweAllAcks()
        {
            for (int i = 0; i < Streams; i++)
            {
                OweAck(i);
            }
        }

        private void ResendAll(int newDatagramMax)
        {
            datagramMax = newDatagramMax;
            foreach (Sender sender in Senders)
            {
                sender.ExpireAll();
            }
        }

        private void DetectBlackHole(ref Stall stall)
        {
            if (stall.Losses < BlackHoleLosses)
            {
                return;
            }
            int half = datagramMax / 2;
            if (!isReliable && half >= SmallDatagram && stall.Arrived < datagramMax - SegmentMargin &&
                Estimator.SentSize(stall.Packet) > half + IpOverhead)
            {
                ResendAll(half);
            }
            stall = default(Stall);
        }

        private bool AnyRepeat(uint firstPacket)
        {
            var rule = new RepeatRule { FirstPacket = firstPacket, Copies = repeat.Copies };
            foreach (Sender sender in Senders)
            {
                if (sender.HasRepeat(rule))
                {
                    return true;
                }
            }
            return false;
        }

        private bool IsWindowOpen()
        {
            int inFlight = 0;
            foreach (Sender sender in Senders)
            {
                inFlight += sender.PacedInFlight;
            }
            return (ulong)inFlight < pacer.Window;
        }

        private bool IsUnackedForLong(ulong nowNs) => nowNs >= AckedNs + SilenceNs;

        // Without acks the path is down or stalled, and copies would only lengthen the queue that follows.
        private bool MayRepeat(ulong nowNs) => !isReliable && !IsUnackedForLong(nowNs);

        // Behind a long queue, or what may be one, rounds are further apart, because their headers are most of the
        // traffic.
        private ulong NextRoundNs(ulong wantedNs)
        {
            bool isStalled = IsUnackedForLong(roundNs) && LastReceivedNs < roundNs;
            return Max(wantedNs, roundNs + (isStalled ? KeepAliveNs : redundancy.Congestion.SpacingNs));
        }

        private void Plan()
        {
            ulong round = roundNs + Max(KeepAliveNs, maxAckDelayNs), overflow = Never, extra = Never, backlog = Never;
            if (roundNs < LastReceivedNs + QuietNs)
            {
                round = Min(round, NextRoundNs(roundDueNs));
                if (AnyRepeat(uint.MaxValue))
                {
                    extra = extrasLeft > 0 ? extraDueNs : Never;
                    round = Min(round, NextRoundNs(roundNs + maxAckDelayNs));
                }
                overflow = repeatAllowance > 0 && AnyRepeat(repeat.FirstPacket) ? roundNs : Never;
                foreach (Sender sender in Senders)
                {
                    if (sender.HasLive)
                    {
                        overflow = Min(overflow, NextRoundNs(0));
                    }
                    else if (sender.LostCount > 0 || (sender.HasNew && IsWindowOpen()))
                    {
                        backlog = pacer.PaceOpenAt;
                    }
                }
            }
            plan[(int)Purpose.Round] = round;
            plan[(int)Purpose.Overflow] = isBlocked ? Never : overflow;
            plan[(int)Purpose.ExtraCopy] = extra;
            plan[(int)Purpose.Probe] = isReliable ? Never : Max(AckedNs, smallNs) + ProbeSpacingNs;
            plan[(int)Purpose.Backlog] = isBlocked ? Never : backlog;
        }

        private void AddAcks(ulong nowNs, Packet packet)
        {
            if (Channel.LatestReceived > 0)
            {
                packet.LatestPacket = Channel.LatestReceived;
                packet.PacketsReceived = Channel.ReceivedCount;
                packet.AckDelayUs = (uint)Min((nowNs - Channel.LatestReceivedNs) / Us, uint.MaxValue);
            }
            for (int i = 0; i < Streams; i++)
            {
                if (acksOwed[i] > 0)
                {
                    acksOwed[i]--;
                    Receivers[i].Describe(packet, i != Game || gameAcks++ % WindowSpacing == 0);
                }
            }
        }

        private void AllowRepeats(int copies)
        {
            repeat = new RepeatRule { FirstPacket = Channel.LastSent + 1, Copies = copies };
            repeatAllowance = System.Math.Min(2 * liveSize, RepeatAllowanceMax);
        }

        private void StartRound(ulong nowNs)
        {
            ulong timeoutNs = Estimator.RoundTripNs > 0
                ? Estimator.RoundTripNs + 4 * Estimator.JitterNs + maxAckDelayNs + AckDelayMinNs
                : TimeoutUnknownNs;
            // While acks still advance, a packet numbered above the latest is in a queue and not lost, however old.
            // Once they stop, each round carries the oldest few bytes. More would lengthen the queue after the outage.
            // With fewer, a datagram from a new address would not pay for the server's challenge.
            bool isSilent = IsUnackedForLong(nowNs) && !isReliable;
            foreach (Sender sender in Senders)
            {
                if (isSilent)
                {
                    sender.Expire(uint.MaxValue, Never, SilentRepairSize);
                }
                else
                {
                    sender.Expire(Estimator.LossOut.Latest, Excess(nowNs, timeoutNs), SegmentMax);
                }
            }
            AllowRepeats(MayRepeat(nowNs) ? redundancy.Copies(nowNs, liveSize) : 1);
            roundNs = nowNs;
            roundDueNs = Never;
            roundHasLive = false;
            unacknowledgedSize = 0;
        }

        /// <summary>Returns the bytes that were retransmitted, which count against the pacing budget.</summary>
        private int FillRound(PacketBuilder builder)
        {
            bool mayRepair = pacer.PaceOpenAt <= builder.NowNs;
            int repaired = 0;
            foreach (Sender sender in Senders)
            {
                repaired += mayRepair ? sender.AddLost(builder) : 0;
                if (sender.HasLive)
                {
                    liveSize = (roundHasLive ? liveSize : 0) + sender.AddNew(builder);
                    roundHasLive = true;
                    extrasLeft = MayRepeat(builder.NowNs) ? redundancy.Extras(builder.NowNs) : 0;
                    extraDueNs = builder.NowNs + ExtraSpacingNs;
                }
                sender.AddProbe(builder);
            }
            foreach (Sender sender in Senders)
            {
                repeatAllowance -= sender.AddRepeats(builder, repeat);
            }
            return repaired;
        }

        private int FillBacklog(PacketBuilder builder)
        {
            int size = 0;
            foreach (Sender sender in Senders)
            {
                // A retransmission on a stream with no backlog is as urgent as live bytes, so it is repeated like them
                // and does not count against the window.
                builder.Paced = sender.PacedInFlight > 0 || sender.Sent < sender.End;
                size += sender.AddLost(builder);
                size += IsWindowOpen() ? sender.AddNew(builder) : 0;
            }
            return size;
        }

        private int Encrypt(ulong nowNs, PacketBuilder builder, int pacedSize, byte[] datagram)
        {
            int size = Channel.Encrypt(builder.Encode(), datagram);
            smallNs = size <= SmallDatagram || builder.Packet.Chunks.Count == 0 ? nowNs : smallNs;
            Estimator.Sent(nowNs, Channel.LastSent, size);
            redundancy.Congestion.Spend(nowNs, size);
            pacer.Spend(nowNs, size, pacedSize);
            return size;
        }
    }
}
