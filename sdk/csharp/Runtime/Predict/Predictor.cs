using System;
using static Lockstep.Constants;
using static Lockstep.Numbers;

namespace Lockstep
{
    /// <summary>
    /// Prediction and rollback: the game runs ahead of the frames, on its own inputs and a guess about the others'.
    /// Where a frame proves the guess wrong, the game goes back and runs the frames since then again. A predictor takes
    /// the client's frames in place of the game and its clock, and the game still polls the client's events. Only that
    /// thread may call the predictor, but any may pump the socket meanwhile.
    /// </summary>
    public sealed partial class Predictor
    {
        private readonly LockstepClient client;
        private readonly LogReceiver log;
        private readonly uint window;
        private readonly uint maxSteps;
        private readonly ulong minDelayNs;
        private readonly ulong maxDelayNs;
        private readonly int smoothingMs;
        private readonly Slot[] slots;
        private readonly Guess[] guesses;
        private readonly Effects effects = new Effects();
        private uint effectsFrom; // the effects of earlier frames are not new
        private PredictorRequest asked;
        private PredictorStats stats;

        /// <summary>The game's state must be that after the last frame taken, or the first state.</summary>
        /// <exception cref="LockstepException">
        /// An option is out of range, or with Status.TryLater, the Started event has not been polled.
        /// </exception>
        public Predictor(LockstepClient client, PredictorOptions options = null)
        {
            options = options ?? new PredictorOptions();
            LockstepException.Require(client != null, Status.Argument, "client");
            LockstepException.Require(options.Window >= 0 && options.Window <= Limits.PredictionWindowMax,
                Status.Argument, "Window");
            LockstepException.Require(options.MaxSteps >= 0, Status.Argument, "MaxSteps");
            LockstepException.Require(options.SmoothingMs >= 0, Status.Argument, "SmoothingMs");
            LockstepException.Require(options.MinInputDelayMs >= 0 &&
                options.MinInputDelayMs <= options.MaxInputDelayMs && options.MaxInputDelayMs <= Limits.InputDelayMaxMs,
                Status.Argument, "MinInputDelayMs or MaxInputDelayMs");
            LockstepException.Require(client.HasReportedStart, Status.TryLater, "the match has not started");
            this.client = client;
            stats = default(PredictorStats); // or mcs takes the field for unassigned
            log = client.Log;
            ulong usual = Max((ulong)log.Match.TickRate * PredictionWindowNs / Second, PredictionWindowMin);
            window = options.Window > 0 ? (uint)options.Window : (uint)usual;
            maxSteps = options.MaxSteps > 0 ? (uint)options.MaxSteps : 2 * window;
            minDelayNs = (ulong)options.MinInputDelayMs * Ms;
            maxDelayNs = (ulong)options.MaxInputDelayMs * Ms;
            smoothingMs = options.SmoothingMs;
            isSyncTest = options.SyncTest;
            slots = Filled((int)window + 1, () => new Slot());
            guesses = Filled(log.Match.Seats, () => new Guess());
            jumps = log.Jumps - 1; // so that the first request saves the game's state

            // A player who joins a running match must not hear all that has happened in it.
            Stats now = client.Stats;
            effectsFrom = now.DatagramsReceived > 0 && now.FramesBehind > log.Match.TickRate ? now.ServerFrame : 0;
        }

        /// <summary>How many saved states the game must keep: the window and one more.</summary>
        public int Slots => slots.Length;

        /// <summary>The statistics after the last TryNext().</summary>
        public PredictorStats Stats => stats;

        /// <summary>Gives the hash of the state just saved. It is reported if that state is confirmed.</summary>
        public void GiveHash(ulong hash)
        {
            if (asked.Type != PredictorRequestType.Save)
            {
                return;
            }
            Slot slot = slots[asked.Slot];
            hasTestFailed |= isTesting && hash != slot.Hash;
            awaitsHash = false;
            slot.Hash = isTesting ? slot.Hash : hash;
            slot.HasHash = true;
        }

        /// <summary>
        /// Call it within a step for what the player hears or sees once, such as a hit. `effect` is a number of the
        /// game's that says what happened and to whom. Returns true if that is new, and false if a rollback only
        /// brought it again, in whichever frame. Each new effect is later confirmed or cancelled. A predictor that
        /// starts over a second behind the relay, as after a reload, takes no effect of that past for new.
        /// </summary>
        public bool RaiseEffect(ulong effect) => asked.Type == PredictorRequestType.Step &&
            asked.FrameNumber >= effectsFrom && effects.Raise(effect, asked.FrameNumber);

        /// <summary>
        /// Another seat that sends an input for every frame is expected to repeat its held value, and nobody is
        /// expected to act. This replaces the guess for a seat until its next held value arrives, so call it on a
        /// Confirm request.
        /// </summary>
        public Status SetGuess(int seat, ReadOnlySpan<byte> data) => SetGuess(seat, data, uint.MaxValue);

        /// <summary>Like SetGuess(), but the seat is expected to send nothing.</summary>
        public Status ClearGuess(int seat) => SetGuess(seat, ReadOnlySpan<byte>.Empty, 0);

        private static T[] Filled<T>(int count, Func<T> create)
        {
            var items = new T[count];
            for (int i = 0; i < count; i++)
            {
                items[i] = create();
            }
            return items;
        }

        private Status SetGuess(int seat, ReadOnlySpan<byte> data, uint until)
        {
            Status status = seat < 0 || seat >= guesses.Length ? Status.Argument
                : data.Length > Limits.InputMax ? Status.InputSize
                : Status.Ok;
            if (status == Status.Ok)
            {
                guesses[seat].Set(data, until);
            }
            return status;
        }

        /// <summary>What the predictor knows of the state in one of the game's slots.</summary>
        private sealed class Slot
        {
            public readonly StoredFrame Cause = new StoredFrame(); // the frame that led to the state
            public ulong Hash;
            public bool HasHash;
        }
    }
}
