// Written by sdk/constants.py from the C client's source. Change it there.
namespace Lockstep
{
    /// <summary>How a call went. Text() says what each means.</summary>
    public enum Status
    {
        Ok = 0,
        TryLater = 1,
        Argument = 2,
        Memory = 3,
        Closed = 4,
        InputSize = 5,
        Spectator = 6,
        RoomName = 7,
        PlayerName = 8,
        Label = 9,
        Token = 10,
        TokenSize = 11,
        Ticket = 12,
        Address = 13,
        HostNotFound = 14,
        System = 15,
        Size = 16,
        NotDue = 17,
        SnapshotHash = 18,
        NotAllowed = 19,
        File = 20,
        NotAReplay = 21,
        ReplayVersion = 22,
        RelayKey = 23,
        Guest = 24,
    }

    public static partial class Wording
    {
        public static string Text(this Status value)
        {
            switch (value)
            {
                case Status.Ok:
                    return "no error";
                case Status.TryLater:
                    return "not joined yet, or too many inputs are waiting: try later";
                case Status.Argument:
                    return "an argument is missing or out of range";
                case Status.Memory:
                    return "out of memory";
                case Status.Closed:
                    return "the client is closed or leaving";
                case Status.InputSize:
                    return "the input is larger than the room allows";
                case Status.Spectator:
                    return "a spectator sends nothing, and a referee no inputs";
                case Status.RoomName:
                    return "a room's name is 1 to 64 bytes of UTF-8 without control characters";
                case Status.PlayerName:
                    return "a player's name is 1 to 64 bytes of UTF-8 without control characters";
                case Status.Label:
                    return "a game version or platform is up to 64 bytes of UTF-8 without control characters";
                case Status.Token:
                    return "the token is not a JWT signed with HS256, HS384 or HS512";
                case Status.TokenSize:
                    return "the token is longer than 768 bytes";
                case Status.Ticket:
                    return "the resume ticket is damaged";
                case Status.Address:
                    return "the address cannot be used";
                case Status.HostNotFound:
                    return "the host's name could not be resolved, or no relay answered";
                case Status.System:
                    return "this host lacks something that the client needs";
                case Status.Size:
                    return "the data is larger than the limit for it";
                case Status.NotDue:
                    return "no such hash, snapshot or result is due now";
                case Status.SnapshotHash:
                    return "the snapshot does not have the hash that the room agreed on";
                case Status.NotAllowed:
                    return "this room or this role does not allow that";
                case Status.File:
                    return "the file cannot be read or written";
                case Status.NotAReplay:
                    return "the file is not a replay, or its start is damaged";
                case Status.ReplayVersion:
                    return "the replay was written by a later release";
                case Status.RelayKey:
                    return "a relay key is 43 characters of base64url";
                case Status.Guest:
                    return "a search without a token needs a guest identity of 16 to 64 bytes";
                default:
                    return "unknown";
            }
        }
    }
}
