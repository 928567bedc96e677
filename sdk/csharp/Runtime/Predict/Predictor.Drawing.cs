using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>One for each coordinate that is drawn.</summary>
    public struct Smoother
    {
        internal double Offset;
        internal double Last;
        internal ulong AtNs;
        internal long Rollbacks;
        internal uint Frames;
    }

    // Where to draw between two states, and how a correction fades.
    public sealed partial class Predictor
    {
        /// <summary>Where to draw: 0 is the state before the last step, and 1 the state after it.</summary>
        public float Alpha => (float)Math.Min(Math.Max(position - head + 1, 0), 1);

        /// <summary>
        /// The coordinate to draw, given its values before and after the last step. It lies between the two, but when
        /// a rollback has moved them, it glides there and does not jump. Call it in every render.
        /// </summary>
        public double Smooth(ref Smoother smoother, double previous, double current)
        {
            double steps = (double)head - smoother.Frames;
            double elapsedMs = (double)(renderNs - smoother.AtNs) / Ms;
            double offset = smoother.Offset;
            if (smoother.Rollbacks != stats.Rollbacks)
            {
                // The correction is the last drawn value less its new version, estimated by the last step's motion.
                offset += smoother.Last - (current - (current - previous) * steps);
            }
            bool isRecent = smoother.Frames > 0 && steps <= window && smoothingMs > 0;
            smoother = new Smoother
            {
                Offset = isRecent ? offset * Decay(elapsedMs / smoothingMs) : 0,
                Last = current,
                AtNs = renderNs,
                Rollbacks = stats.Rollbacks,
                Frames = head,
            };
            return previous + (current - previous) * Alpha + smoother.Offset;
        }

        // 2 to the power of -halvings, by the C client's approximation.
        private static double Decay(double halvings)
        {
            double x = Ln2 * halvings;
            return 1 / (1 + x * (1 + x * (1.0 / 2 + x / 6)));
        }
    }
}
