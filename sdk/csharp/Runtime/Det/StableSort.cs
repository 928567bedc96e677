using System;
using System.Collections.Generic;

namespace Lockstep.Det
{
    /// <summary>Array.Sort() and List.Sort() leave equal items in an order that differs between runtimes.</summary>
    public static class StableSort
    {
        private const int InsertionRun = 8;

        /// <summary>In place and without garbage, in O(n log^2 n) time, and O(n) if already sorted.</summary>
        public static void Sort<T>(IList<T> items, Comparison<T> compare) => Sort(items, 0, items?.Count ?? 0, compare);

        public static void Sort<T>(IList<T> items, int start, int count, Comparison<T> compare)
        {
            LockstepException.Require(compare != null && start >= 0 && count >= 0 &&
                count <= (items?.Count ?? 0) - start,
                Status.Argument);
            int end = start + count;
            if (count > InsertionRun)
            {
                Sort(items, start, count / 2, compare);
                Sort(items, start + count / 2, count - count / 2, compare);
                Merge(items, start, start + count / 2, end, compare);
                return;
            }
            for (int next = start + 1; next < end; next++)
            {
                for (int i = next; i > start && compare(items[i - 1], items[i]) > 0; i--)
                {
                    Swap(items, i - 1, i);
                }
            }
        }

        internal static void Swap<T>(IList<T> items, int a, int b)
        {
            T item = items[a];
            items[a] = items[b];
            items[b] = item;
        }

        // The last few of the left run change places with as many from the front of the right one, after which each
        // side is two sorted runs again. Only the shorter side recurses.
        private static void Merge<T>(IList<T> items, int start, int middle, int end, Comparison<T> compare)
        {
            while (start < middle && middle < end && compare(items[middle - 1], items[middle]) > 0)
            {
                int crossing = 1;
                for (int most = Math.Min(middle - start, end - middle); crossing < most;)
                {
                    int probe = crossing + (most - crossing) / 2;
                    bool crosses = compare(items[middle - 1 - probe], items[middle + probe]) > 0;
                    crossing = crosses ? probe + 1 : crossing;
                    most = crosses ? most : probe;
                }
                for (int i = 0; i < crossing; i++)
                {
                    Swap(items, middle - crossing + i, middle + i);
                }
                if (middle - start < end - middle)
                {
                    Merge(items, start, middle - crossing, middle, compare);
                    start = middle;
                    middle += crossing;
                }
                else
                {
                    Merge(items, middle, middle + crossing, end, compare);
                    end = middle;
                    middle -= crossing;
                }
            }
        }
    }
}
