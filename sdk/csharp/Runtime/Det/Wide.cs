using static Lockstep.Det.Magnitudes;

namespace Lockstep.Det
{
    /// <summary>An unsigned integer of 128 bits.</summary>
    internal readonly struct Wide
    {
        private const ulong Digit = uint.MaxValue;

        public readonly ulong High;
        public readonly ulong Low;

        public Wide(ulong high, ulong low)
        {
            High = high;
            Low = low;
        }

        public static Wide operator +(Wide a, Wide b) =>
            new Wide(a.High + b.High + (a.Low + b.Low < a.Low ? 1UL : 0), a.Low + b.Low);

        public static Wide operator -(Wide a, Wide b) =>
            new Wide(a.High - b.High - (a.Low < b.Low ? 1UL : 0), a.Low - b.Low);

        public static Wide Of(ulong value) => new Wide(0, value);

        public static Wide Product(ulong a, ulong b)
        {
            ulong first = (a >> 32) * (b & Digit) + ((a & Digit) * (b & Digit) >> 32);
            ulong second = (a & Digit) * (b >> 32) + (first & Digit);
            return new Wide((a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b);
        }

        public bool IsBelow(Wide other) => High != other.High ? High < other.High : Low < other.Low;

        /// <summary>By 1 to 127 bits.</summary>
        public Wide ShiftRight(int bits) =>
            bits >= 64 ? Of(High >> (bits - 64)) : new Wide(High >> bits, High << (64 - bits) | Low >> bits);

        /// <summary>This / 2^bits to the nearest, a tie upwards, saturated. By 1 to 64 bits.</summary>
        public ulong Round(int bits)
        {
            Wide result = (this + Of(1UL << (bits - 1))).ShiftRight(bits);
            return result.High != 0 ? ulong.MaxValue : result.Low;
        }

        /// <summary>Rounded down and saturated, also for a divisor of 0.</summary>
        public ulong Divide(ulong divisor)
        {
            if (High >= divisor)
            {
                return ulong.MaxValue;
            }
            if (High == 0)
            {
                return Low / divisor;
            }
            int shift = 64 - BitLength(divisor);
            ulong rest = High << shift | Low >> 1 >> (63 - shift);
            ulong upper = DivideDigit(ref rest, Low << shift >> 32, divisor << shift);
            return upper << 32 | DivideDigit(ref rest, (Low << shift) & Digit, divisor << shift);
        }

        public ulong DivideNearest(ulong divisor) => (this + Of(divisor / 2)).Divide(divisor);

        /// <summary>To the nearest, of a value up to 3 * 2^126.</summary>
        public ulong Sqrt()
        {
            if (High == 0 && Low == 0)
            {
                return 0;
            }
            // A step of Newton's method never lands below the root's floor, and from above it always falls.
            ulong root = EstimateRoot();
            do
            {
                ulong quotient = Divide(root);
                root = (root & quotient) + (root ^ quotient) / 2;
            }
            while (IsBelow(Product(root, root)));
            return Of(root).IsBelow(this - Product(root, root)) ? root + 1 : root;
        }

        // One step of long division in base 2^32. The divisor has its top bit set, and is above the rest.
        private static ulong DivideDigit(ref ulong rest, ulong digit, ulong divisor)
        {
            ulong guess = rest / (divisor >> 32);
            ulong spare = rest - guess * (divisor >> 32);
            while (spare <= Digit && guess * (divisor & Digit) > (spare << 32 | digit))
            {
                guess--;
                spare += divisor >> 32;
            }
            rest = (rest << 32 | digit) - guess * divisor;
            return guess;
        }

        // About 31 bits of the root, from the leading 64. The first guess is a tangent.
        private ulong EstimateRoot()
        {
            int halfShift = ((High != 0 ? 64 + BitLength(High) : BitLength(Low)) + 1) / 2 - 32;
            ulong leading = halfShift > 0 ? ShiftRight(2 * halfShift).Low : Shift(Low, -2 * halfShift);
            ulong root = (leading >> 31) / 3 + (3UL << 29);
            for (int step = 0; step < 3; step++)
            {
                root = (root + leading / root) / 2;
            }
            return Shift(root, halfShift);
        }
    }
}
