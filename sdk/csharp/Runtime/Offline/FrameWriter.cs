using System;
using Lockstep.Wire;

namespace Lockstep
{
    /// <summary>Packs a frame into its columns. Its events carry no player.</summary>
    internal static class FrameWriter
    {
        public static void Write(ProtoWriter frame, uint number, ArraySegment<FrameInput> inputs,
            ArraySegment<FrameEvent> events)
        {
            if (inputs.Count > 0)
            {
                WriteInputs(frame, number, inputs);
            }
            foreach (FrameEvent happened in events)
            {
                frame.Begin(5).Number(1, (uint)happened.Type).Number(2, (uint)happened.Seat).Number(3, happened.Value)
                    .End();
            }
        }

        private static void WriteInputs(ProtoWriter frame, uint number, ArraySegment<FrameInput> inputs)
        {
            bool hasData = false;
            ProtoWriter column = frame.Begin(1);
            foreach (FrameInput input in inputs)
            {
                column.LittleEndian((ulong)input.Seat, 1);
                hasData |= !input.Data.IsEmpty;
            }
            column.End();
            column = frame.Begin(2);
            foreach (FrameInput input in inputs)
            {
                column.Varint((ulong)input.Data.Length);
            }
            column.End();
            column = frame.Begin(3);
            foreach (FrameInput input in inputs)
            {
                int lag = (int)(number - input.ClientFrame);
                column.Varint((uint)((lag << 1) ^ (lag >> 31)));
            }
            column.End();
            if (hasData)
            {
                column = frame.Begin(4);
                foreach (FrameInput input in inputs)
                {
                    column.Raw(input.Data.Span);
                }
                column.End();
            }
        }
    }
}
