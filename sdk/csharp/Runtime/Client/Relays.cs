using System;
using System.Collections.Generic;
using Lockstep.Wire;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Which relay of a cluster the client talks to. It goes where a relay sends it. In a silence it tries the others
    /// by turns with its own, since the silence may as well be the player's. A null relay stands for the address that
    /// the game gave. Turn(), Follow() and NotePacket() return whether Current has changed.
    /// </summary>
    internal sealed class Relays
    {
        private readonly List<Relay> others = new List<Relay>();
        private Relay home;
        private Relay ofSession;
        private ulong roundTripNs;
        private int turns;     // since the last packet
        private int redirects; // likewise
        private int answers;   // of the handshake, in this turn
        private bool isAway;   // Current or `home` may not be the relay of the session

        /// <summary>When the present try began, or last got further.</summary>
        public ulong SinceNs;

        /// <summary>The latest that a relay gave, for the next claim.</summary>
        public uint Epoch;

        public Relay Current { get; private set; }

        /// <summary>Relays may disagree for a moment, and send a client back and forth.</summary>
        public ulong PauseNs => Min((ulong)(redirects / 2) * RedirectPauseNs, SilenceNs);

        // The others, and then the game's address unless that is the home.
        private int Alternatives => others.Count + (home == null ? 0 : 1);

        /// <summary>Takes a Relays record.</summary>
        public void Read(Proto fields)
        {
            others.Clear();
            ProtoCursor each = fields.Each(1);
            while (others.Count < RelaysMax && each.NextBytes(out ArraySegment<byte> body))
            {
                Relay relay = Relay.Read(new Proto(body));
                Proto.Require(relay != null, "a relay's address is impossible");
                others.Add(relay);
            }
        }

        /// <summary>When to try the next. A WebSocket must first be opened, and a stall of one is no loss.</summary>
        public ulong DueNs(PathKind path)
        {
            ulong turnNs = TurnNs + 2 * roundTripNs + (ulong)Math.Min(turns, TurnGrowthsMax) * TurnGrowthNs;
            ulong silenceNs = turns + redirects == 0 ? SilenceNs : 0; // until a resume starts
            return Alternatives == 0 ? Never : SinceNs + silenceNs + (path == PathKind.Reliable ? 3UL : 1UL) * turnNs;
        }

        public bool Turn(ulong nowNs)
        {
            int index = turns / 2 % Alternatives;
            return GoTo(nowNs, turns++ % 2 == 1 ? home : index < others.Count ? others[index] : null);
        }

        public bool Follow(ulong nowNs, Relay relay)
        {
            // A relay does not list itself, and may be the only one left if it sends the client to a lost one.
            if (Current != null && !others.Exists(other => other.Address == Current.Address))
            {
                others.Insert(0, Current);
                others.RemoveRange(Math.Min(others.Count, RelaysMax), Math.Max(others.Count - RelaysMax, 0));
            }

            home = relay;
            turns += turns % 2; // the next turn is to an alternative
            redirects++;
            return GoTo(nowNs, relay);
        }

        public bool NotePacket(ulong nowNs)
        {
            bool hasChanged = isAway && GoTo(nowNs, ofSession);
            home = isAway ? ofSession : home;
            isAway = false;
            SinceNs = nowNs;
            turns = redirects = answers = 0;
            return hasChanged;
        }

        /// <summary>
        /// Only the first answers of a turn prolong it, or a relay that shakes hands and admits nobody would keep the
        /// client for ever.
        /// </summary>
        public void NoteAnswer(ulong nowNs)
        {
            if (answers < TurnAnswers)
            {
                answers++;
                SinceNs = nowNs;
            }
        }

        public void NoteSession(ulong nowNs, ulong handshakeRttNs)
        {
            ofSession = Current;
            roundTripNs = Min(handshakeRttNs, Second);
            NoteAnswer(nowNs);
        }

        private bool GoTo(ulong nowNs, Relay relay)
        {
            bool isOther = Current?.Address != relay?.Address;
            Current = relay;
            SinceNs = nowNs;
            answers = 0;
            isAway = true;
            return isOther;
        }
    }
}
