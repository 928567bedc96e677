using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

namespace Lockstep.Tests
{
    internal static class Check
    {
        public static void That(bool holds, string what = "the condition")
        {
            if (!holds)
            {
                throw new InvalidOperationException("not true: " + what);
            }
        }

        public static void Equal<T>(T expected, T actual, string what = "") =>
            That(EqualityComparer<T>.Default.Equals(expected, actual), $"{what} is {expected}; it is {actual}");

        public static void Same<T>(IEnumerable<T> expected, IEnumerable<T> actual, string what = "") =>
            Equal(string.Join(", ", expected), string.Join(", ", actual), what);

        public static void Has(string part, string text) => That(text.Contains(part), $"\"{text}\" has \"{part}\"");

        public static void Ok(Status status) => Equal(Status.Ok, status);

        public static T Throws<T>(Action action, string what = "the call") where T : Exception
        {
            try
            {
                action();
            }
            catch (T expected)
            {
                return expected;
            }
            throw new InvalidOperationException($"{what} threw no {typeof(T).Name}");
        }

        public static void Refuses(Status status, Func<object> create) =>
            Equal(status, Throws<LockstepException>(() => create()).Status);

        public static byte[] Bytes(string text) => Encoding.UTF8.GetBytes(text);

        public static string Text(ReadOnlyMemory<byte> bytes) => Encoding.UTF8.GetString(bytes.ToArray());

        public static string Hex(ReadOnlyMemory<byte> bytes) => Utf8.Hex(Whole(bytes.ToArray()));

        public static byte[] Unhex(string digits) =>
            Enumerable.Range(0, digits.Length / 2).Select(i => Convert.ToByte(digits.Substring(2 * i, 2), 16))
                .ToArray();

        public static ArraySegment<byte> Whole(byte[] bytes) => new ArraySegment<byte>(bytes);

        public static string Setting(string name) =>
            Environment.GetEnvironmentVariable(name) ?? throw new InvalidOperationException(name + " is not set");

        public static string InCheckout(string path) => Path.Combine(Setting("LOCKSTEP_ROOT"), path);

        /// <summary>A copy with a few bytes changed, cut or inserted.</summary>
        public static byte[] Mutate(byte[] original, ref Det.DetRandom random)
        {
            byte[] edges = { 0, 1, 2, 0x7f, 0x80, 0xfe, 0xff };
            List<byte> bytes = original.ToList();
            for (uint left = 1 + random.Below(3); left > 0 && bytes.Count > 0; left--)
            {
                int at = (int)random.Below((uint)bytes.Count);
                byte value = random.Below(2) == 0 ? edges[random.Below(7)] : (byte)random.NextUInt32();
                uint change = random.Below(8);
                bytes.RemoveRange(at, change == 0 ? 0 : 1);
                bytes.InsertRange(at, Enumerable.Repeat(value, change == 1 ? 0 : change == 2 ? 9 : 1));
            }
            return bytes.ToArray();
        }
    }
}
