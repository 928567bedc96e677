namespace Lockstep.Det
{
    /// <summary>
    /// Signed numbers as a sign and a magnitude. The kit computes on magnitudes, which hold the distance between any
    /// two longs and round both signs alike.
    /// </summary>
    internal static class Magnitudes
    {
        public const ulong Unit = 1UL << 32;

        public static ulong Magnitude(long value) => value < 0 ? 0 - (ulong)value : (ulong)value;

        public static ulong Gap(long a, long b) => a < b ? (ulong)b - (ulong)a : (ulong)a - (ulong)b;

        /// <summary>start - amount or start + amount, saturated.</summary>
        public static long Offset(long start, bool negative, ulong amount)
        {
            long limit = negative ? long.MinValue : long.MaxValue;
            return amount > Gap(start, limit) ? limit : negative ? start - (long)amount : start + (long)amount;
        }

        /// <summary>Saturated.</summary>
        public static long Signed(bool negative, ulong magnitude) => Offset(0, negative, magnitude);

        /// <summary>value * 2^bits, rounded down, for bits from -63 to 63.</summary>
        public static ulong Shift(ulong value, int bits) => bits < 0 ? value >> -bits : value << bits;

        public static int BitLength(ulong value)
        {
            int length = 0;
            for (int half = 32; half > 0; half /= 2)
            {
                if (value >> half != 0)
                {
                    value >>= half;
                    length += half;
                }
            }
            return length + (int)value;
        }
    }

    /// <summary>An exact sum of up to three products. The signs are apart, as together they need 129 bits.</summary>
    internal struct Products
    {
        private Wide gains;
        private Wide losses;

        public Products Plus(long a, long b) => With((a < 0) != (b < 0), a, b);

        public Products Minus(long a, long b) => With((a < 0) == (b < 0), a, b);

        /// <summary>The sum / 2^bits to the nearest, a tie away from zero, saturated.</summary>
        public long Round(int bits)
        {
            bool negative = gains.IsBelow(losses);
            return Magnitudes.Signed(negative, (negative ? losses - gains : gains - losses).Round(bits));
        }

        private Products With(bool negative, long a, long b)
        {
            Wide product = Wide.Product(Magnitudes.Magnitude(a), Magnitudes.Magnitude(b));
            return new Products
            {
                gains = negative ? gains : gains + product,
                losses = negative ? losses + product : losses,
            };
        }
    }

    /// <summary>The magnitudes of a vector's parts, or of the difference between two points.</summary>
    internal readonly struct Extent
    {
        public readonly ulong X;
        public readonly ulong Y;
        public readonly ulong Z;

        private Extent(ulong x, ulong y, ulong z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        /// <summary>Of the largest part.</summary>
        public int BitLength => Magnitudes.BitLength(X | Y | Z);

        /// <summary>To the nearest. No part may exceed 2^63.</summary>
        public ulong Length => (Wide.Product(X, X) + Wide.Product(Y, Y) + Wide.Product(Z, Z)).Sqrt();

        public static Extent Between(Vec3 a, Vec3 b) => new Extent(Magnitudes.Gap(a.X.Raw, b.X.Raw),
            Magnitudes.Gap(a.Y.Raw, b.Y.Raw), Magnitudes.Gap(a.Z.Raw, b.Z.Raw));

        /// <summary>Whether the length is at most the limit, exactly.</summary>
        public bool IsWithin(ulong limit)
        {
            Wide room = Wide.Product(limit, limit);
            return Fits(ref room, X) && Fits(ref room, Y) && Fits(ref room, Z);
        }

        public Extent Shift(int bits) =>
            new Extent(Magnitudes.Shift(X, bits), Magnitudes.Shift(Y, bits), Magnitudes.Shift(Z, bits));

        /// <summary>The same direction with this length. Going through 63 bits keeps a short one precise.</summary>
        public Extent Resize(ulong length)
        {
            Extent full = Shift(63 - BitLength);
            ulong divisor = full.Length;
            return divisor == 0 ? this : new Extent(Wide.Product(full.X, length).DivideNearest(divisor),
                Wide.Product(full.Y, length).DivideNearest(divisor),
                Wide.Product(full.Z, length).DivideNearest(divisor));
        }

        private static bool Fits(ref Wide room, ulong part)
        {
            Wide square = Wide.Product(part, part);
            bool fits = !room.IsBelow(square);
            room -= square;
            return fits;
        }
    }
}
