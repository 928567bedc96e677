using Lockstep.Wire;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>When a local match seals its frames, and the pauses and changes of speed for the next one.</summary>
    internal sealed class Pace
    {
        private const int EventsMax = 16;
        private const ulong StallNs = 250 * Ms;

        private readonly ulong tickRate;
        private ulong speed = Limits.SpeedNormal;
        private ulong askedSpeed = Limits.SpeedNormal;
        private bool pauseAsked; // and not yet resumed
        private ulong anchorNs;
        private ulong ticks; // from the anchor to the next deadline

        public readonly Deque<FrameEvent> Events = new Deque<FrameEvent>(EventsMax);
        public bool IsRunning;

        public Pace(int tickRate)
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

        /// <summary>Puts the next frame one period after now.</summary>
        public void Run(ulong nowNs)
        {
            IsRunning = true;
            anchorNs = nowNs;
            ticks = 1;
        }

        /// <summary>Returns null, or why not.</summary>
        public string Request(ulong nowNs, RequestType type, uint value)
        {
            if (type == RequestType.Resume)
            {
                return Resume(nowNs);
            }
            if (Events.Count >= EventsMax - 1) // the last place is kept for a resume
            {
                return "too many requests in one frame";
            }
            if (type == RequestType.Pause)
            {
                bool wasAsked = pauseAsked;
                pauseAsked = true;
                return wasAsked ? "the match is paused already" : Grant(FrameEventType.Paused, 0);
            }
            if (type != RequestType.Speed)
            {
                return "a local match has no referee";
            }
            if (tickRate * value > Limits.TickRateMax * Limits.SpeedNormal)
            {
                return "that speed needs more than 240 frames a second";
            }
            askedSpeed = value;
            return Grant(FrameEventType.Speed, value);
        }

        /// <summary>After a frame was sealed with the events.</summary>
        public void Step(ulong nowNs)
        {
            ulong dueNs = DeadlineNs;
            bool hasStalled = nowNs - dueNs > StallNs;
            ticks++;
            if (hasStalled || speed != askedSpeed)
            {
                speed = askedSpeed;
                Run(hasStalled ? nowNs : dueNs);
            }
            IsRunning = !pauseAsked;
            Events.Clear();
        }

        private string Resume(ulong nowNs)
        {
            if (!pauseAsked)
            {
                return "the match is not paused";
            }
            pauseAsked = false;
            if (!IsRunning)
            {
                Run(nowNs);
            }
            return Grant(FrameEventType.Resumed, 0);
        }

        private string Grant(FrameEventType type, uint value)
        {
            Events.Add(new FrameEvent { Type = type, Value = value });
            return null;
        }
    }
}
