using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Lockstep.Det;
using static Lockstep.Tests.Check;

namespace Lockstep.Tests
{
    internal static class DetTests
    {
        private static readonly Dictionary<string, Func<Call, object>> Functions = new Dictionary<string, Func<Call,
            object>>
        {
            ["boxes_overlap"] = c => Shapes.Overlap(c.Box, c.Box),
            ["boxes_sweep"] = c => Hit(Shapes.Sweep(c.Box, c.V2, c.Box, out c.Result), c.Result),
            ["circle_box_overlap"] = c => Shapes.Overlap(c.Circle, c.Box),
            ["circles_overlap"] = c => Shapes.Overlap(c.Circle, c.Circle),
            ["circles_sweep"] = c => Hit(Shapes.Sweep(c.Circle, c.V2, c.Circle, out c.Result), c.Result),
            ["fixed_abs"] = c => Fixed.Abs(c.F),
            ["fixed_acos"] = c => Fixed.Acos(c.F),
            ["fixed_add"] = c => c.F + c.F,
            ["fixed_asin"] = c => Fixed.Asin(c.F),
            ["fixed_atan2"] = c => Fixed.Atan2(c.F, c.F),
            ["fixed_ceil"] = c => Fixed.Ceil(c.F),
            ["fixed_clamp"] = c => Fixed.Clamp(c.F, c.F, c.F),
            ["fixed_cos"] = c => Fixed.Cos(c.F),
            ["fixed_div"] = c => c.F / c.F,
            ["fixed_floor"] = c => Fixed.Floor(c.F),
            ["fixed_format"] = c => c.F.ToString(),
            ["fixed_from_int"] = c => (Fixed)c.Int,
            ["fixed_from_ratio"] = c => Fixed.FromRatio(c.Next.Signed, c.Next.Signed),
            ["fixed_lerp"] = c => Fixed.Lerp(c.F, c.F, c.F),
            ["fixed_max"] = c => Fixed.Max(c.F, c.F),
            ["fixed_min"] = c => Fixed.Min(c.F, c.F),
            ["fixed_mul"] = c => c.F * c.F,
            ["fixed_neg"] = c => -c.F,
            ["fixed_parse"] = c => Parsed(Fixed.TryParse(c.Next.Text, out c.Result), c.Result),
            ["fixed_pow"] = c => Fixed.Pow(c.F, c.Int),
            ["fixed_rem"] = c => c.F % c.F,
            ["fixed_round"] = c => Fixed.Round(c.F),
            ["fixed_sin"] = c => Fixed.Sin(c.F),
            ["fixed_sqrt"] = c => Fixed.Sqrt(c.F),
            ["fixed_sub"] = c => c.F - c.F,
            ["fixed_tan"] = c => Fixed.Tan(c.F),
            ["fixed_to_double"] = c => (ulong)BitConverter.DoubleToInt64Bits(c.F.ToDouble()),
            ["fixed_to_float"] = c => (uint)BitConverter.SingleToInt32Bits(c.F.ToFloat()),
            ["fixed_to_int"] = c => c.F.ToInt(),
            ["hash_bool"] = c => c.Hash.Add(c.Int != 0).Value,
            ["hash_bytes"] = c => c.Hash.AddBytes(c.Next.Bytes).Value,
            ["hash_fixed"] = c => c.Hash.Add(c.F).Value,
            ["hash_int"] = c => c.Hash.Add(c.Next.Signed).Value,
            ["hash_random"] = c => c.Hash.Add(c.Seeded().Random).Value,
            ["hash_uint"] = c => c.Hash.Add(c.Next.Number).Value,
            ["hash_vec2"] = c => c.Hash.Add(c.V2).Value,
            ["hash_vec3"] = c => c.Hash.Add(c.V3).Value,
            ["random_below"] = c => c.Drawn(c.Seeded().Random.Below((uint)c.Next.Number)),
            ["random_chance"] = c => c.Drawn(c.Seeded().Random.Chance(c.F)),
            ["random_fixed"] = c => c.Drawn(c.Seeded().Random.NextFixed(c.F, c.F)),
            ["random_int"] = c => c.Drawn(c.Seeded().Random.NextInt(c.Int, c.Int)),
            ["random_load"] = c => DetRandom.Load(c.Next.Bytes),
            ["random_save"] = Save,
            ["random_seed"] = c => new DetRandom(c.Next.Number, c.Next.Number),
            ["random_shuffle"] = Shuffle,
            ["random_u32"] = c => c.Drawn(c.Seeded().Random.NextUInt32()),
            ["random_u64"] = c => c.Drawn(c.Seeded().Random.NextUInt64()),
            ["sort"] = Sort,
            ["vec2_add"] = c => c.V2 + c.V2,
            ["vec2_cross"] = c => Vec2.Cross(c.V2, c.V2),
            ["vec2_distance"] = c => Vec2.Distance(c.V2, c.V2),
            ["vec2_dot"] = c => Vec2.Dot(c.V2, c.V2),
            ["vec2_length"] = c => c.V2.Length,
            ["vec2_lerp"] = c => Vec2.Lerp(c.V2, c.V2, c.F),
            ["vec2_move_towards"] = c => Vec2.MoveTowards(c.V2, c.V2, c.F),
            ["vec2_normalise"] = c => Vec2.Normalise(c.V2),
            ["vec2_scale"] = c => c.V2 * c.F,
            ["vec2_sub"] = c => c.V2 - c.V2,
            ["vec3_add"] = c => c.V3 + c.V3,
            ["vec3_cross"] = c => Vec3.Cross(c.V3, c.V3),
            ["vec3_distance"] = c => Vec3.Distance(c.V3, c.V3),
            ["vec3_dot"] = c => Vec3.Dot(c.V3, c.V3),
            ["vec3_length"] = c => c.V3.Length,
            ["vec3_lerp"] = c => Vec3.Lerp(c.V3, c.V3, c.F),
            ["vec3_move_towards"] = c => Vec3.MoveTowards(c.V3, c.V3, c.F),
            ["vec3_normalise"] = c => Vec3.Normalise(c.V3),
            ["vec3_scale"] = c => c.V3 * c.F,
            ["vec3_sub"] = c => c.V3 - c.V3,
        };

        public static void EveryFunctionGivesTheBitsOfTheCKit()
        {
            Dictionary<string, Json> lists = Json.Vectors("det").Fields;
            Same(lists.Keys.OrderBy(name => name), Functions.Keys.OrderBy(name => name));
            foreach (KeyValuePair<string, Json> list in lists)
            {
                list.Value.Items.ForEach(vector =>
                    Equal(Join(vector["out"]), Show(Functions[list.Key](new Call(vector))).Trim(),
                    list.Key + " of " + Join(vector["in"])));
            }
        }

        public static void TheConstantsAreTheNearestSteps()
        {
            Equal(Fixed.Parse("1.57079632679489661923"), Fixed.HalfPi);
            Equal(Fixed.Parse("3.14159265358979323846"), Fixed.Pi);
            Equal(Fixed.Parse("6.28318530717958647693"), Fixed.TwoPi);
        }

        public static void TextIgnoresTheCultureAndFailuresSayWhy()
        {
            var odd = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            odd.NumberFormat.NumberDecimalSeparator = ",";
            odd.NumberFormat.NegativeSign = "~";
            CultureInfo before = CultureInfo.CurrentCulture;
            CultureInfo.CurrentCulture = odd;
            string text = new Vec2(Fixed.Parse("-12.1"), 3).ToString();
            CultureInfo.CurrentCulture = before;
            Equal("(-12.1, 3)", text);
            Has("exponent", Throws<FormatException>(() => Fixed.Parse("1e3")).Message);
            Equal(StateHash.Start.Add(7L).Value, StateHash.Start.Add((byte)7).Value);
            Equal(StateHash.Start.Add(-7L).Value, StateHash.Start.Add((short)-7).Value);
        }

        private static string Join(Json list) => string.Join(" ", list.Items.Select(item => item.Text));

        private static string Show(object value) =>
            value is Fixed number ? Show(number.Raw)
            : value is Vec2 flat ? Show(flat.X) + " " + Show(flat.Y)
            : value is Vec3 deep ? Show(new Vec2(deep.X, deep.Y)) + " " + Show(deep.Z)
            : value is DetRandom random ? Show(random.State) + " " + Show(random.Increment)
            : value is bool truth ? Show(truth ? 1 : 0)
            : Convert.ToString(value, CultureInfo.InvariantCulture);

        private static string Hit(bool hits, Fixed time) => hits ? "1 " + Show(time) : "0";

        private static string Parsed(ParseStatus status, Fixed value) =>
            status.ToString().ToLowerInvariant() + (status == ParseStatus.Ok ? " " + Show(value) : "");

        private static string Save(Call call)
        {
            var bytes = new byte[DetRandom.SavedSize];
            call.Seeded().Random.Save(bytes);
            return Hex(bytes);
        }

        private static string Shuffle(Call call)
        {
            int[] items = Enumerable.Range(0, call.Seeded().Int).ToArray();
            call.Random.Shuffle(items);
            return call.Drawn(string.Join(" ", items));
        }

        private static string Sort(Call call)
        {
            List<int> indices = Enumerable.Range(0, call.Arguments.Count).ToList();
            StableSort.Sort(indices, (a, b) => call.Arguments[a].Signed.CompareTo(call.Arguments[b].Signed));
            return string.Join(" ", indices);
        }

        /// <summary>Each property takes the next arguments of a case.</summary>
        private sealed class Call
        {
            private int taken;

            public readonly List<Json> Arguments;
            public DetRandom Random;
            public Fixed Result;

            public Call(Json vector)
            {
                Arguments = vector["in"].Items;
            }

            public Json Next => Arguments[taken++];

            public int Int => (int)Next.Signed;

            public Fixed F => Fixed.FromRaw(Next.Signed);

            public Vec2 V2 => new Vec2(F, F);

            public Vec3 V3 => new Vec3(F, F, F);

            public Box Box => new Box(V2, V2);

            public Circle Circle => new Circle(V2, F);

            public StateHash Hash => new StateHash(Next.Number);

            public Call Seeded()
            {
                Random = new DetRandom { State = Next.Number, Increment = Next.Number };
                return this;
            }

            public string Drawn(object result) => Show(result) + " " + Show(Random.State);
        }
    }
}
