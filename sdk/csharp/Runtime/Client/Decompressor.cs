using System;
using Lockstep.Wire;
using static Lockstep.Constants;

namespace Lockstep
{
    /// <summary>
    /// Reads a frame's compressed inputs, each of which is coded as its difference from its seat's previous input.
    /// docs/protocol.md has the format. What breaks it throws InvalidDataException.
    /// </summary>
    internal sealed class Decompressor
    {
        // Each seat's previous input, by slot. Without any, nothing can be decompressed.
        private readonly Deque<Remembered> history = new Deque<Remembered>();
        private readonly Deque<byte> historyData = new Deque<byte>(); // ReferenceMax bytes for each slot
        private readonly Deque<byte> data = new Deque<byte>(Numbers.KiB);
        private BitReader bits;

        // Written as this many zeros, and then a one unless it is the last.
        private enum Form
        {
            Repeated,
            Edited,   // bytes differ; the lag and the size do not
            Reshaped, // anything may differ
            Literal,
        }

        public void Clear()
        {
            history.Clear();
            historyData.Clear();
        }

        /// <summary>Takes in a frame that has been accepted. Inputs in columns replace the history.</summary>
        public void Follow(uint number, Deque<FrameInput> inputs, bool wasCompressed)
        {
            if (!wasCompressed && inputs.Count > 0)
            {
                Clear();
            }
            for (int i = 0; i < inputs.Count; i++)
            {
                FrameInput input = inputs.At(i);
                int slot = SlotOf(input.Seat);
                while (history.Count <= slot)
                {
                    history.Add(default(Remembered));
                    historyData.Grow(ReferenceMax);
                }
                ReadOnlySpan<byte> kept = AsReference(input);
                history.At(slot) = new Remembered { Lag = number - input.ClientFrame, Size = kept.Length };
                historyData.Overwrite(slot * ReferenceMax, kept);
            }
        }

        /// <summary>Fills the empty `inputs`, whose bytes are valid until the next call.</summary>
        public void Decompress(ArraySegment<byte> compressed, uint number, Deque<FrameInput> inputs)
        {
            Proto.Require(history.Count > 0, "a frame is compressed before any inputs in columns");
            bits = new BitReader(compressed);
            data.Clear();
            for (long seat = -1; !bits.IsFinished;)
            {
                uint gap = bits.Golomb();
                gap = gap < 2 ? 1 - gap : gap; // the usual case, the next seat, has the shortest code
                seat += gap;
                Proto.Require(seat >= 0 && seat <= byte.MaxValue, "a compressed input is from no seat");
                Proto.Require(inputs.Count < CompressedInputsMax, "a frame has too many compressed inputs");
                if (gap == 0)
                {
                    FrameInput previous = inputs.At(inputs.Count - 1);
                    inputs.Add(ReadInput((int)seat, previous.ClientFrame, AsReference(previous)));
                }
                else
                {
                    ReadOnlySpan<byte> reference = Recall((int)seat, out uint lag);
                    inputs.Add(ReadInput((int)seat, number - lag, reference));
                }
            }
        }

        // The server's seat, 255, comes first, so that a small room has a short history.
        private static int SlotOf(int seat) => (seat + 1) % 256;

        private static ReadOnlySpan<byte> AsReference(FrameInput input) =>
            input.Data.Span.Slice(0, Math.Min(input.Data.Length, ReferenceMax));

        private ReadOnlySpan<byte> Recall(int seat, out uint lag)
        {
            int slot = SlotOf(seat);
            Remembered found = slot < history.Count ? history.At(slot) : default(Remembered);
            lag = found.Lag;
            return historyData.Slice(found.Size > 0 ? slot * ReferenceMax : 0, found.Size);
        }

        // `clientFrame` is what the reference's lag gives in this frame.
        private FrameInput ReadInput(int seat, uint clientFrame, ReadOnlySpan<byte> reference)
        {
            Form form = Form.Repeated;
            while (form < Form.Literal && bits.Bits(1) == 0)
            {
                form++;
            }
            uint size = (uint)reference.Length;
            if (form >= Form.Reshaped)
            {
                clientFrame -= (uint)Proto.Unzigzag(bits.Golomb());
                size += (uint)Proto.Unzigzag(bits.Golomb());
            }
            Proto.Require(size <= CompressedDataMax - data.Count, "a frame's compressed inputs are too large");
            // If `data` grows, the earlier inputs keep its old array, whose bytes stay as they are.
            data.Grow((int)size);
            ArraySegment<byte> bytes = data.Slice(data.Count - (int)size, (int)size);
            ReadData(form, reference, bytes);
            return new FrameInput { Seat = seat, ClientFrame = clientFrame, Data = bytes };
        }

        private void ReadData(Form form, ReadOnlySpan<byte> reference, Span<byte> bytes)
        {
            if (form == Form.Literal)
            {
                for (int i = 0; i < bytes.Length; i++)
                {
                    bytes[i] = (byte)bits.Bits(8);
                }
                return;
            }
            int common = Math.Min(bytes.Length, reference.Length);
            uint tail = bytes.Length != reference.Length ? bits.Golomb() : 0;
            Proto.Require(tail <= common, "a compressed input's tail is too long");
            int headSize = bytes.Length - (int)tail;
            reference.Slice(0, common).CopyTo(bytes);
            bytes.Slice(common).Clear();
            reference.Slice(reference.Length - (int)tail).CopyTo(bytes.Slice(headSize));
            if (form != Form.Repeated)
            {
                ReadEdits(bits.Golomb() + (form == Form.Edited ? 1L : 0L), bytes.Slice(0, headSize));
            }
        }

        private void ReadEdits(long count, Span<byte> head)
        {
            for (long at = 0; count > 0; count--, at++)
            {
                at += bits.Golomb();
                Proto.Require(at < head.Length, "a compressed input has an edit in its tail or past its end");
                if (bits.Bits(1) == 1)
                {
                    head[(int)at] = (byte)bits.Bits(8);
                }
                else
                {
                    int step = (int)bits.Bits(StepBits) - StepMax;
                    head[(int)at] = (byte)(head[(int)at] + (step < 0 ? step : step + 1));
                }
            }
        }

        private struct Remembered
        {
            public uint Lag;
            public int Size;
        }
    }
}
