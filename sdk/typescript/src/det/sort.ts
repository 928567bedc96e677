/**
 * Stable and in place, like `Array.prototype.sort`, but a comparison may give a bigint, such as the difference of
 * two fixed-point numbers. Below 0 puts `a` first, above 0 puts `b` first, and 0 keeps their order.
 */
export function sort<Item>(items: Item[], compare: (a: Item, b: Item) => number | bigint): Item[] {
    return items.sort((a, b) => Number(compare(a, b)));
}
