// Written by sdk/constants.py from the C client's source. Change it there.
namespace Lockstep
{
    /// <summary>Why a client closed. A newer server may give other numbers.</summary>
    public enum Reason
    {
        None = 0,
        ProtocolVersion = 1,
        UnknownConnection = 2,
        BadToken = 3,
        BadTicket = 4,
        TokenExpired = 5,
        TokenMismatch = 6,
        TokenRequired = 7,
        GameVersion = 8,
        UnknownRoom = 9,
        RoomFull = 10,
        ServerFull = 11,
        MatchStarted = 12,
        NameTaken = 13,
        SeatTaken = 14,
        SeatLost = 15,
        Replaced = 16,
        MatchGone = 17,
        HistoryGone = 18,
        ProtocolError = 19,
        OutOfMemory = 20,
        ServerStopped = 21,
        MatchEnded = 22,
        Left = 23,
        Detached = 24,
        TimedOut = 25,
        Kicked = 26,
        LobbyExpired = 27,
        HistoryMismatch = 28,
        MatchInterrupted = 29,
        Draining = 30,
        NotOnRoster = 31,
        LobbyClosed = 32,
        WrongRelayKey = 33,
        HandshakeTooLarge = 34,
        Answered = 35,
        UnknownQueue = 36,
        UnknownCode = 37,
        TooManyGuesses = 38,
        BadAttributes = 39,
        LobbyLocked = 40,
        Idle = 41,
        Requeued = 42,
        Moved = 43,
        ClusterUnavailable = 44,
        ReplayCut = 1000,
        ReplayDamaged = 1001,
    }

    public static partial class Wording
    {
        public static string Text(this Reason value)
        {
            switch (value)
            {
                case Reason.None:
                    return "no reason was given";
                case Reason.ProtocolVersion:
                    return "the server speaks another protocol version";
                case Reason.UnknownConnection:
                    return "the server does not know this connection";
                case Reason.BadToken:
                    return "the server does not accept the token";
                case Reason.BadTicket:
                    return "the resume ticket is not from this server and room";
                case Reason.TokenExpired:
                    return "the token has expired";
                case Reason.TokenMismatch:
                    return "the token is for another room, player or match";
                case Reason.TokenRequired:
                    return "the room admits only those with a token";
                case Reason.GameVersion:
                    return "the room plays another version of the game";
                case Reason.UnknownRoom:
                    return "the server has no such room";
                case Reason.RoomFull:
                    return "the room is full";
                case Reason.ServerFull:
                    return "the server is at its limit of rooms or members";
                case Reason.MatchStarted:
                    return "the match has started and takes no new players";
                case Reason.NameTaken:
                    return "somebody in the room has that name";
                case Reason.SeatTaken:
                    return "another player has the token's seat";
                case Reason.SeatLost:
                    return "the place was given up, or held for too long";
                case Reason.Replaced:
                    return "a newer connection took this place";
                case Reason.MatchGone:
                    return "the match is no longer on the server";
                case Reason.HistoryGone:
                    return "the server no longer has the frames that are needed";
                case Reason.ProtocolError:
                    return "one side broke the protocol";
                case Reason.OutOfMemory:
                    return "one side ran out of memory";
                case Reason.ServerStopped:
                    return "the server was stopped";
                case Reason.MatchEnded:
                    return "the match has ended";
                case Reason.Left:
                    return "the client gave up its place";
                case Reason.Detached:
                    return "the client went away and its place is held";
                case Reason.TimedOut:
                    return "the server did not answer";
                case Reason.Kicked:
                    return "the player was kicked, and is barred from this match";
                case Reason.LobbyExpired:
                    return "the lobby was idle for too long";
                case Reason.HistoryMismatch:
                    return "the client has frames that the server does not";
                case Reason.MatchInterrupted:
                    return "the server's machine went down, and the match with it";
                case Reason.Draining:
                    return "the server is about to stop, and opens no new match";
                case Reason.NotOnRoster:
                    return "this match's seats are kept for other players";
                case Reason.LobbyClosed:
                    return "the lobby was closed by the server's operator";
                case Reason.WrongRelayKey:
                    return "the server's relay key is missing or not the expected one";
                case Reason.HandshakeTooLarge:
                    return "the network drops datagrams as large as the handshake: shorten the token";
                case Reason.Answered:
                    return "the server has sent the list of games";
                case Reason.UnknownQueue:
                    return "the server has no such queue";
                case Reason.UnknownCode:
                    return "no game has that code";
                case Reason.TooManyGuesses:
                    return "too many wrong codes came from this address";
                case Reason.BadAttributes:
                    return "the attributes are not like map=desert,mode=duel";
                case Reason.LobbyLocked:
                    return "the host has locked the game";
                case Reason.Idle:
                    return "the player kept the others waiting, and lost the seat";
                case Reason.Requeued:
                    return "the player was sent to a fuller lobby";
                case Reason.Moved:
                    return "another relay of the cluster has the match";
                case Reason.ClusterUnavailable:
                    return "Redis is down or full, or the match has lost its relay";
                case Reason.ReplayCut:
                    return "the replay stops before the end of its match";
                case Reason.ReplayDamaged:
                    return "the replay is damaged from here on";
                default:
                    return "unknown";
            }
        }
    }
}
