using System;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// When a local match seals its frames. As on the relay, a frame carries only the net change of pause and speed
    /// since the frame before it.
    /// </summary>
    internal sealed class Schedule
    {
        private readonly ulong tickRate;
        private readonly Deque<FrameEvent> events = new Deque<FrameEvent>(3);
        private uint speed = Limits.SpeedNormal;
        private uint nextSpeed = Limits.SpeedNormal;
        private bool hasStarted;
        private bool isPausing;  // the next frame carries Paused
        private bool isResuming; // the next frame carries Resumed
        private ulong anchorNs;
        private ulong ticks; // from the anchor to the next deadline

        public bool IsRunning;

        public Schedule(int tickRate)
        {
            this.tickRate = (ulong)tickRate;
        }

        public ulong DeadlineNs
        {
            get
            {
                const ulong SpanNs = Limits.SpeedNormal * Second;
                ulong perSpan = tickRate * speed; // whole spans are taken out first, so that no product overflows
                return IsRunning ? anchorNs + ticks / perSpan * SpanNs + ticks % perSpan * SpanNs / perSpan : Never;
            }
        }

        public ulong PeriodNs => Limits.SpeedNormal * Second / (tickRate * speed);

        /// <summary>Puts the next frame one period after now.</summary>
        public void Run(ulong nowNs)
        {
            IsRunning = hasStarted = true;
            anchorNs = nowNs;
            ticks = 1;
        }

        /// <summary>Returns null, or why the request is denied, in the relay's words.</summary>
        public string Request(ulong nowNs, RequestType type, uint value)
        {
            if (type == RequestType.Kick)
            {
                return "a local match has no referee";
            }
            if (type >= RequestType.Start) // a lobby's host makes these
            {
                return "this server does not know that request";
            }
            if (type == RequestType.Resume)
            {
                return Resume(nowNs);
            }
            if (!hasStarted)
            {
                return "the match is not running";
            }
            if (type == RequestType.Pause)
            {
                bool wasPaused = isPausing || !IsRunning;
                isPausing = IsRunning;
                return wasPaused ? "the match is paused already" : null;
            }
            if (tickRate * value > Limits.TickRateMax * Limits.SpeedNormal)
            {
                return "that would be more than 240 frames a second";
            }
            nextSpeed = value;
            return null;
        }

        /// <summary>The events for the next frame, in the relay's order. Valid until the next call.</summary>
        public ArraySegment<FrameEvent> Events()
        {
            events.Clear();
            AddEventIf(isResuming, FrameEventType.Resumed, 0);
            AddEventIf(nextSpeed != speed, FrameEventType.Speed, nextSpeed);
            AddEventIf(isPausing, FrameEventType.Paused, 0);
            return events.All;
        }

        /// <summary>Call after sealing a frame: applies its events and sets the next deadline.</summary>
        public void Step(ulong nowNs)
        {
            ulong dueNs = DeadlineNs;
            bool hasStalled = nowNs - dueNs > StallNs;
            ticks++;
            if (hasStalled || speed != nextSpeed)
            {
                speed = nextSpeed;
                Run(hasStalled ? nowNs : dueNs);
            }
            IsRunning = !isPausing;
            isPausing = isResuming = false;
        }

        private string Resume(ulong nowNs)
        {
            if (!hasStarted || (IsRunning && !isPausing))
            {
                return "the match is not paused";
            }
            isPausing = false;
            if (!IsRunning)
            {
                isResuming = true;
                Run(nowNs);
            }
            return null;
        }

        private void AddEventIf(bool isDue, FrameEventType type, uint value)
        {
            if (isDue)
            {
                events.Add(new FrameEvent { Type = type, Value = value });
            }
        }
    }
}
