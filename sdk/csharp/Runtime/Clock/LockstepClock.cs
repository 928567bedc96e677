using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    public sealed class ClockOptions
    {
        public int MinBufferMs { get; set; }

        /// <summary>From MinBufferMs to 10,000.</summary>
        public int MaxBufferMs { get; set; } = 250;

        /// <summary>
        /// The most frames in one render, multiplied by the speed when that is above normal. Keep it above the tick
        /// rate divided by the lowest render rate, or the game falls behind.
        /// </summary>
        public int MaxSteps { get; set; } = 16;

        /// <summary>The frames are all there, as in a replay: exact pace, no buffer and no catching up.</summary>
        public bool Stored { get; set; }
    }

    /// <summary>
    /// The fixed-step clock: how many frames to run in this render, and where to draw between the last two. It stays
    /// behind the arriving frames by a buffer that covers the link's recent jitter, corrects a small error by running
    /// up to 5% fast or slow, and catches up when more than 200 ms behind. It reads no clock, and takes no lock.
    /// </summary>
    public sealed class LockstepClock
    {

        private readonly ulong tickRate;
        private readonly ulong maxSteps;
        private readonly bool stored;
        private readonly Jitter jitter;
        private ulong speed = Limits.SpeedNormal;
        private ulong phaseParts = FrameParts; // how much of the last frame that was run is drawn
        private ulong leftReady;               // frames still ready after the last render's steps
        private bool capped;                   // the step limit held the last render back
        // Playback was interrupted, so go to the target position without smoothing.
        private bool seeking;

        /// <exception cref="LockstepException">The rate or an option is out of range.</exception>
        public LockstepClock(int tickRate, ClockOptions options = null)
        {
            options = options ?? new ClockOptions();
            LockstepException.Require(tickRate >= 1 && tickRate <= Limits.TickRateMax, Status.Argument, "tickRate");
            LockstepException.Require(options.MaxSteps >= 1, Status.Argument, "MaxSteps");
            LockstepException.Require(options.MinBufferMs >= 0 && options.MinBufferMs <= options.MaxBufferMs &&
                options.MaxBufferMs <= ClockBufferMaxMs, Status.Argument, "MinBufferMs or MaxBufferMs");
            this.tickRate = (ulong)tickRate;
            maxSteps = (ulong)options.MaxSteps;
            stored = options.Stored;
            jitter = new Jitter((ulong)options.MinBufferMs * Ms, (ulong)options.MaxBufferMs * Ms);
        }

        /// <summary>
        /// Where to draw: 0 is the state before the last frame, 1 after it. It differs between members.
        /// </summary>
        public float Alpha => (float)((double)phaseParts / FrameParts);

        /// <summary>The delay that the clock aims to add against jitter, for display.</summary>
        public ulong BufferNs => stored ? 0 : jitter.BufferNs;

        /// <summary>Whether MaxSteps kept the last render from catching up: a time to mute sounds.</summary>
        public bool CatchingUp => capped && !stored;

        private ulong Pace => tickRate * speed;

        /// <summary>
        /// Limits.SpeedNormal at first; up to 1,000 times that, and 0 pauses. In a live match give each frame's Speed,
        /// and leave it alone when the room pauses: at 0 the clock would never run the frame that resumes the match.
        /// In a replay give only the viewer's speed.
        /// </summary>
        public Status SetSpeed(int thousandths)
        {
            if (thousandths < 0 || thousandths > ClockSpeedMax)
            {
                return Status.Argument;
            }
            if ((ulong)thousandths != speed)
            {
                speed = (ulong)thousandths;
                jitter.Restart();
            }
            return Status.Ok;
        }

        /// <summary>Advance() for an engine that counts in seconds.</summary>
        public int AdvanceSeconds(double elapsedSeconds, int framesReady) =>
            Advance(elapsedSeconds > 0 ? (ulong)Math.Min(elapsedSeconds * Second, ElapsedMaxNs) : 0, framesReady);

        /// <summary>Call it once a render. Returns how many frames to run now, never more than are ready.</summary>
        public int Advance(ulong elapsedNs, int framesReady)
        {
            if (speed == 0)
            {
                capped = false;
                return 0;
            }
            elapsedNs = Min(elapsedNs, ElapsedMaxNs);
            ulong ready = Min((ulong)Math.Max(framesReady, 0), ReadyMax);
            if (stored)
            {
                return (int)Move(elapsedNs * Pace, ready);
            }
            seeking |= jitter.Observe(Pace, elapsedNs, Excess(ready, leftReady));
            if (ready < leftReady) // the game skipped frames, as when it loads a snapshot
            {
                jitter.Restart();
            }
            if (capped) // a backlog arrives in bursts, which are not jitter
            {
                jitter.DisregardRound();
            }
            ulong steps = FollowArrivals(elapsedNs * Pace, ready);
            leftReady = ready - steps;
            return (int)steps;
        }

        // Advances the position as far as the ready frames and the step limit allow, and drops the remaining time.
        private ulong Move(ulong parts, ulong ready)
        {
            ulong reached = phaseParts + parts;
            ulong possible = Min(reached / FrameParts, ready);
            ulong cap = (maxSteps * Max(speed, Limits.SpeedNormal) + Limits.SpeedNormal - 1) / Limits.SpeedNormal;
            ulong steps = Min(possible, cap);
            phaseParts = Min(reached - steps * FrameParts, FrameParts);
            capped = steps < possible;
            return steps;
        }

        // Aims to start drawing an on-time frame one buffer length after it arrives, and a late frame at the time when
        // it would have been drawn had it been on time.
        private ulong FollowArrivals(ulong due, ulong ready)
        {
            ulong inHand = ready * FrameParts + jitter.LateParts;
            ulong reserve = phaseParts + jitter.BufferNs * Pace;
            ulong wanted = Excess(inHand, reserve);
            bool isFarBehind = ready * FrameParts > reserve + due + CatchUpNs * Pace;
            if (!seeking && !isFarBehind)
            {
                wanted = Clamp(wanted, due - due / CorrectionDivisor, due + due / CorrectionDivisor);
            }
            else if (inHand < reserve) // the buffer is filling
            {
                capped = false;
                return 0;
            }
            ulong steps = Move(wanted, ready);
            seeking = capped;
            return steps;
        }
    }
}
