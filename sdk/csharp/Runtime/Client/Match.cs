using System;
using System.Collections.Generic;

// What every member of a match sees alike. A simulation that reads nothing else stays in step with the others.
namespace Lockstep
{
    public enum FrameEventType
    {
        None = 0,

        /// <summary>A vacant seat was taken after the start.</summary>
        Joined = 1,

        /// <summary>The player is silent, and the seat is held.</summary>
        Disconnected = 2,
        Reconnected = 3,

        /// <summary>The seat is vacant: given up, or held for too long.</summary>
        Left = 4,

        /// <summary>In place of Left.</summary>
        Kicked = 5,

        /// <summary>The next frame comes when the match resumes.</summary>
        Paused = 6,
        Resumed = 7,

        /// <summary>Value is the speed from the next frame on, in thousandths.</summary>
        Speed = 8,
    }

    public enum EndCause
    {
        None = 0,
        TimeLimit = 1,
        Abandoned = 2,
        Result = 3,
        Desync = 4,
        Interrupted = 5,
        Operator = 6,
    }

    public enum Outcome
    {
        /// <summary>Too few reported, and something else ended the match.</summary>
        Abandoned = 0,
        Agreed = 1,
        Disputed = 2,

        /// <summary>Too few reported, and the others stopped playing. The reports say what was claimed.</summary>
        Unconfirmed = 3,
    }

    public sealed class Player
    {
        public int Seat { get; internal set; }

        public string Name { get; internal set; }

        public uint Team { get; internal set; }

        /// <summary>The `data` claim of the player's token: a string's text, or else compact JSON.</summary>
        public ReadOnlyMemory<byte> Data { get; internal set; }

        /// <summary>The player's own, such as a hero.</summary>
        public ReadOnlyMemory<byte> Choice { get; internal set; }
    }

    public sealed class Match
    {
        /// <summary>32 hexadecimal digits.</summary>
        public string Id { get; internal set; }

        public ulong Seed { get; internal set; }

        public int TickRate { get; internal set; }

        public int Seats { get; internal set; }

        /// <summary>Those seated at the start, in seat order.</summary>
        public IReadOnlyList<Player> Players { get; internal set; }

        public string Room { get; internal set; }

        public string GameVersion { get; internal set; }

        /// <summary>The room's, such as a map.</summary>
        public string Metadata { get; internal set; }

        /// <summary>In frames; 0 if the room compares no hashes.</summary>
        public uint HashInterval { get; internal set; }

        /// <summary>What the players searched by, sorted: "map=desert,mode=duel". Empty outside a queue.</summary>
        public string Attributes { get; internal set; }

        /// <summary>The seats that nobody has at the start, in order, for the game's own bots.</summary>
        public IReadOnlyList<int> EmptySeats { get; internal set; }
    }

    public struct FrameInput
    {
        public int Seat { get; internal set; }

        public ReadOnlyMemory<byte> Data { get; internal set; }

        /// <summary>Counts the seat's inputs from 1, as the sender's Send() did.</summary>
        public ulong Sequence { get; internal set; }

        /// <summary>The sender's own label, or the frame that SendAt() aimed at.</summary>
        public uint ClientFrame { get; internal set; }
    }

    public struct FrameEvent
    {
        /// <summary>A later server may give other numbers.</summary>
        public FrameEventType Type { get; internal set; }

        public int Seat { get; internal set; }

        public uint Value { get; internal set; }

        /// <summary>With Joined, and otherwise null.</summary>
        public Player Player { get; internal set; }
    }

    /// <summary>
    /// Apply the events first and then the inputs, each in the order given. The client fills the same object and
    /// the same bytes again for its next frame: copy what you keep.
    /// </summary>
    public sealed class Frame
    {
        public uint Number { get; internal set; }

        public ArraySegment<FrameEvent> Events { get; internal set; }

        /// <summary>By seat, then by sequence.</summary>
        public ArraySegment<FrameInput> Inputs { get; internal set; }

        /// <summary>The match's speed after this frame, in thousandths.</summary>
        public int Speed { get; internal set; }

        /// <summary>After running the frame, call ReportHash().</summary>
        public bool HashDue { get; internal set; }

        /// <summary>After running the frame, call GiveSnapshot(). Only this property differs between members.</summary>
        public bool SnapshotDue { get; internal set; }
    }

    public sealed class Desync
    {
        /// <summary>The first frame whose hashes differ.</summary>
        public uint Frame { get; internal set; }

        /// <summary>
        /// No hash had a majority. `Seats` are then those that differ from the largest group, or in a tie from the
        /// lowest seat.
        /// </summary>
        public bool Undecided { get; internal set; }

        public bool ByReferee { get; internal set; }

        public IReadOnlyList<int> Seats { get; internal set; }
    }

    public sealed class Report
    {
        /// <summary>A player's, or Seat.Referee.</summary>
        public int Seat { get; internal set; }

        public ReadOnlyMemory<byte> Data { get; internal set; }
    }

    public sealed class MatchEnd
    {
        public EndCause Cause { get; internal set; }

        public Outcome Outcome { get; internal set; }

        public uint Frames { get; internal set; }

        public bool HasResult { get; internal set; }

        /// <summary>The referee's, or else that of a majority of the players.</summary>
        public ReadOnlyMemory<byte> Result { get; internal set; }

        /// <summary>Each member's own result.</summary>
        public IReadOnlyList<Report> Reports { get; internal set; }
    }
}
