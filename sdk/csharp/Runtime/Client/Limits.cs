using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Lockstep.Tests")]

namespace Lockstep
{
    /// <summary>The protocol's fixed limits. Sizes are in bytes, and a room's own may be lower.</summary>
    public static class Limits
    {
        public const int DatagramMax = 1200;
        public const int InputMax = 16384;
        public const int NameMax = 64;
        public const int TokenMax = 768;
        public const int SeatsMax = 128;
        public const int TickRateMax = 240;
        public const int MatchIdSize = 16;
        public const int ChoiceMax = 256;
        public const int MessageMax = 512;
        public const int MetadataMax = 1024;
        public const int ResultMax = 1024;
        public const int SnapshotMax = 32 * 1024 * 1024;
        public const int EntropySize = 32;

        // Speeds are in thousandths.
        public const int SpeedMin = 250;
        public const int SpeedNormal = 1000;
        public const int SpeedMax = 8000;

        /// <summary>A time that never comes. Times are nanoseconds on one monotonic clock.</summary>
        public const ulong Never = ulong.MaxValue;

        internal const int LogWindow = 4 * Numbers.MiB;
    }
}
