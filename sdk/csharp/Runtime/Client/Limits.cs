using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Lockstep.Tests")]
[assembly: InternalsVisibleTo("Lockstep.Unity")]

namespace Lockstep
{
    /// <summary>The protocol's fixed limits. Sizes are in bytes, and a room's own may be lower.</summary>
    public static class Limits
    {
        public const int DatagramMax = Constants.DatagramMax;
        public const int InputMax = Constants.InputMax;
        public const int NameMax = Constants.NameMax;
        public const int TokenMax = Constants.TokenMax;
        public const int SeatsMax = Constants.SeatsMax;
        public const int TickRateMax = Constants.TickRateMax;
        public const int MatchIdSize = Constants.MatchIdSize;
        public const int ChoiceMax = Constants.ChoiceMax;
        public const int MessageMax = Constants.MessageMax;
        public const int MetadataMax = Constants.MetadataMax;
        public const int LobbyMetadataMax = Constants.LobbyMetadataMax;
        public const int AttributesMax = Constants.AttributesMax;
        public const int GuestMin = Constants.GuestMin;
        public const int ResultMax = Constants.ResultMax;
        public const int SnapshotMax = Constants.SnapshotMax;
        public const int EntropySize = Constants.EntropySize;
        public const int PredictionWindowMax = Constants.PredictionWindowMax;
        public const int InputDelayMaxMs = Constants.InputDelayMaxMs;

        // Speeds are in thousandths.
        public const int SpeedMin = Constants.SpeedMin;
        public const int SpeedNormal = Constants.SpeedNormal;
        public const int SpeedMax = Constants.SpeedMax;

        /// <summary>A time that never comes. Times are nanoseconds on one monotonic clock.</summary>
        public const ulong Never = ulong.MaxValue;
    }
}
