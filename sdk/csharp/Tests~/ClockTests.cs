using System;
using static Lockstep.Numbers;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class ClockTests
    {
        public static void ASteadyLinkGetsNoBufferAndSmoothMotion()
        {
            var clock = new LockstepClock(25);
            Equal(0, CountStutters(clock, 0));
            Equal(0UL, clock.BufferNs);
        }

        public static void TheBufferGrowsToCoverJitter()
        {
            var clock = new LockstepClock(25);
            Equal(0, CountStutters(clock, 60));
            That(clock.BufferNs >= 40 * Ms && clock.BufferNs <= 100 * Ms, "the buffer is about the jitter");
            That(CountStutters(new LockstepClock(25, new ClockOptions { MaxBufferMs = 0 }), 60) > 0,
                "it stutters without one");
        }

        public static void ABacklogIsRunMaxStepsAtATime()
        {
            var clock = new LockstepClock(30, new ClockOptions { MaxSteps = 10 });
            Equal(10, clock.Advance(16 * Ms, 25));
            That(clock.CatchingUp);
            Equal(10, clock.Advance(16 * Ms, 15));
            Equal(5, clock.Advance(16 * Ms, 5));
            That(!clock.CatchingUp);
        }

        public static void StoredFramesKeepExactPaceAtAnySpeed()
        {
            var clock = new LockstepClock(30, new ClockOptions { Stored = true });
            Ok(clock.SetSpeed(8000));
            int steps = 0;
            for (int i = 0; i < 1000; i++)
            {
                steps += clock.Advance(10 * Ms, 100000);
            }
            Equal(2401, steps);
            Ok(clock.SetSpeed(0));
            Equal(0, clock.AdvanceSeconds(1, 100));
        }

        public static void AbsurdArgumentsAreRefusedOrHarmless()
        {
            Refuses(Status.Argument, () => new LockstepClock(241));
            Refuses(Status.Argument, () => new LockstepClock(30, new ClockOptions { MinBufferMs = 251 }));
            var clock = new LockstepClock(240);
            Equal(Status.Argument, clock.SetSpeed(1000001));
            Equal(Status.Argument, clock.SetSpeed(-1));
            Ok(clock.SetSpeed(1000000));
            Equal(16000, clock.Advance(ulong.MaxValue, int.MaxValue));
            Equal(0, clock.AdvanceSeconds(double.NaN, -1));
            That(clock.Alpha >= 0 && clock.Alpha <= 1);
        }

        // Renders every 10 ms. After the first 10 s, counts those whose motion is more than 6% off.
        private static int CountStutters(LockstepClock clock, uint jitterMs)
        {
            var random = new Det.DetRandom(3);
            int arrived = 0, run = 0, stutters = 0;
            long nextMs = 0;
            double drawn = 0;
            for (int nowMs = 0; nowMs < 30000; nowMs += 10)
            {
                while (nextMs <= nowMs)
                {
                    nextMs = ++arrived * 40 + random.Below(jitterMs);
                }
                run += clock.Advance(10 * Ms, arrived - run);
                double position = run + (double)clock.Alpha;
                That(run <= arrived && position >= drawn - 1e-6, "the position neither leads the frames nor goes back");
                stutters += nowMs > 10000 && Math.Abs(position - drawn - 0.25) > 0.015 ? 1 : 0;
                drawn = position;
            }
            return stutters;
        }
    }
}
