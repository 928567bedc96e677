"""Arguments for each function of the kit: chosen edges, and as many seeded ones as are asked for."""
import itertools
import math
import random

import mpmath

from reference import MAX, MIN, ONE, WORD, saturate

INT_MIN, INT_MAX = -2**31, 2**31 - 1


def both_signs(*values):
    return list(dict.fromkeys(signed for value in values for signed in (value, -value)))


EXTREMES = [MIN, 0, MAX]
FEW_EDGES = both_signs(0, 1, ONE // 2, ONE, MAX) + [MIN]
EDGES = FEW_EDGES + both_signs(2, 3, ONE // 2 - 1, ONE // 2 + 1, ONE - 1, ONE + 1, 3 * ONE // 2, 2 * ONE,
                               5 * ONE // 2, 2**62, INT_MAX * ONE, INT_MAX * ONE + 1, MAX - ONE // 2,
                               MAX - ONE // 2 + 1, MAX - 1)
WORDS = [0, 1, 2**63, WORD - 1]
TEXTS = ["", "0", "-0", "+0", "1", "+1.5", "-12.1", ".5", "-.5", "5.", "007.50", "0.1",
         "3.14159265358979323846", "2147483647", "2147483648", "-2147483648", "-2147483649",
         "2147483647.9999999998", "2147483647.9999999999", "-2147483648.0000000001", "-2147483648.0000000002",
         "4294967296", "18446744073709551616", "9" * 60, "0" * 60 + "1", "0." + "9" * 60,
         "0." + "0" * 60 + "1",
         # Half a step, and just under it.
         "0.000000000116415321826934814453125", "-0.000000000116415321826934814453125",
         "0.000000000116415321826934814453124999999",
         ".", "-", "+", "-.", "--1", "+-1", "1-", "1.2.3", "1..", "1,5", " 1", "1 ", "1e3", "0x10", "1_000",
         "1/2", "1:", "nan", "inf", "\u0661", "\u22121", "9" * 30 + "x"]


def steps(value):
    return saturate(int(mpmath.nint(value * ONE)))


def closest_to_quarter_turns():
    """The angles that come nearer to a multiple of pi / 2 than any smaller one: a continued fraction."""
    rest, previous, angle = mpmath.pi / 2 * ONE, 0, 1
    while True:
        previous, angle = angle, int(rest) * angle + previous
        if angle > MAX:
            return
        yield angle
        rest = 1 / mpmath.frac(rest)


ANGLES = EDGES + both_signs(*closest_to_quarter_turns(), *(
    steps(mpmath.pi * eighth / 4) + nudge for eighth in range(1, 9) for nudge in (-1, 0, 1)))


class Dice(random.Random):
    def word(self):
        return self.getrandbits(64)

    def within(self, limit):
        return self.randint(-limit, limit)

    def size(self, bits=63):
        """Each bit length is as likely as any other. Some have few bits set, which makes for ties."""
        length = self.randint(1, bits)
        zeros = self.choice([0, 0, self.randrange(length)])
        return (self.getrandbits(length) | 1 << length - 1) >> zeros << zeros

    def number(self):
        return self.choice(EDGES) if self.random() < 0.15 else self.choice([-1, 1]) * self.size()

    def numbers(self, count):
        """Of one magnitude, or of any."""
        limit = self.size()
        alike = self.random() < 0.5
        return [self.within(limit) if alike else self.number() for _ in range(count)]

    def integer(self):
        return self.choice([-1, 1]) * self.size(31)

    def generator(self):
        return [self.word(), self.word()]

    def text(self):
        whole, fraction = ("".join(self.choices("0123456789", k=self.randint(0, most))) for most in (10, 40))
        return self.choice(["", "+", "-"]) + whole + self.choice([".", ".", ".", ""]) + fraction

    def power(self):
        """Most of them have a result that neither vanishes nor saturates."""
        exponent = self.choice([self.integer(), self.within(8) or 9])
        base = steps(mpmath.mpf(2)**(self.uniform(-34, 32) / exponent))
        return self.choice([base, base, -base or 1, self.number()]), exponent

    def angle(self):
        near_pole = steps(mpmath.pi * (self.integer() // 4 + 0.5)) + self.within(self.size(24))
        return [self.choice([self.number(), self.within(7 * ONE), near_pole])]

    def sine(self):
        return [self.choice([self.within(ONE), self.choice([-1, 1]) * (ONE - self.size(32))])]

    def direction(self):
        """Half of them lie at a tie between two results, where the last bits of the working decide."""
        angle = mpmath.mpf(self.within(3 * ONE) + 0.5) / ONE
        at_tie = [steps(2**30 * part(angle)) for part in (mpmath.sin, mpmath.cos)]
        return self.choice([self.numbers(2), at_tie])

    def scene(self, layout):
        """Places (p), radii (r) and boxes (b) close enough to meet. On a coarse grid, many just touch."""
        unit = self.size(60)
        rough = self.choice([0, unit // 2])

        def place():
            return saturate(self.within(8) * unit + self.within(rough))

        words = []
        for kind in layout:
            left, right, bottom, top = sorted([place(), place()]) + sorted([place(), place()])
            words += {"p": [place(), place()], "r": [saturate(abs(place()) // 2)],
                      "b": [left, bottom, right, top]}[kind]
        return words if self.random() < 0.85 else self.numbers(len(words))

    def graze(self):
        """A circle that passes another within a few steps of touching it."""
        x, y, way_x, way_y = (self.within(limit) for limit in [self.size(62)] * 4)
        aside = abs(x * way_y - y * way_x) // (math.isqrt(way_x**2 + way_y**2) or 1)
        return [0, 0, aside // 2, way_x, way_y, x, y, aside - aside // 2 + self.within(2)]


def product(*choices):
    return list(itertools.product(*choices))


def in_units(*cases):
    return [[int(value * ONE) for value in case] for case in cases]


def numbers(count, edges):
    return edges, lambda dice: dice.numbers(count)


def after_generator(edges, make):
    starts = [(0, 0), (WORD - 1, WORD - 1), (0x853c49e6748fea9b, 0xda3e39cb94b95bdb)]
    return [(*start, *edge) for start in starts for edge in edges], lambda dice: dice.generator() + make(dice)


def after_hash(edges, make):
    starts = [0, WORD - 1]
    return [(start, *edge) for start in starts for edge in edges], lambda dice: [dice.word(), *make(dice)]


def vector_sources(size):
    zero, rest = [0] * size, [0] * (size - 2)
    singles = product(*[EXTREMES + [1]] * size) + in_units([3, -4] + rest, [1] * size)
    pairs = [[a] * size + [b] * size for a, b in product(*[EXTREMES + [1, -ONE // 2]] * 2)] + [
        [MAX, MAX] + rest + [MAX, MIN] + rest, [MIN, MAX] + rest + [MAX, MIN] + rest,
        [MAX, MAX - 1] + rest + [MAX - 1, MAX - 2] + rest, *in_units(range(1, 2 * size + 1))]
    scaled = [[a] * size + [b] for a, b in product(*[EXTREMES + [-1, ONE // 2]] * 2)]
    trips = [pair + [last] for pair in pairs[::2] for last in (MIN, 1, ONE // 2, MAX)] + [
        zero + [3 * ONE, -4 * ONE] + rest + [reach] for reach in (0, 1, ONE, 5 * ONE - 1, 5 * ONE, 6 * ONE)]
    return {f"vec{size}_{name}": source for names, source in [
        ("length normalise", numbers(size, singles)),
        ("scale", numbers(size + 1, scaled)),
        ("add sub dot cross distance", numbers(2 * size, pairs)),
        ("lerp move_towards", numbers(2 * size + 1, trips)),
    ] for name in names.split()}


EVERYWHERE = [MIN, MIN, MAX, MAX]
RANGES = [(0, ONE), (0, ONE + 1), (-1, 2**31), (-2, MAX), (5, 6)] + product(EXTREMES, EXTREMES)

# The names of functions, with their edges and a maker of further cases.
SOURCES = {name: source for names, source in {
    "fixed_from_int": (product([INT_MIN, -1, 0, 1, INT_MAX]), lambda dice: [dice.integer()]),
    "fixed_to_int fixed_to_double fixed_to_float fixed_neg fixed_abs fixed_floor fixed_ceil fixed_round":
        numbers(1, product(EDGES)),
    "fixed_sqrt": numbers(1, product(EDGES + [4 * ONE, 46340**2 * ONE, ONE + 2, ONE - 2])),
    "fixed_format": numbers(1, product(EDGES + both_signs(429496730, 51969104282, 2**21))),
    "fixed_parse": (product(TEXTS), lambda dice: [dice.text()]),
    "fixed_add fixed_sub fixed_mul fixed_rem": numbers(2, product(FEW_EDGES, FEW_EDGES)),
    "fixed_div fixed_from_ratio": numbers(2, product(FEW_EDGES, FEW_EDGES + both_signs(3, 2 * ONE))),
    "fixed_min fixed_max": numbers(2, product(EXTREMES, EXTREMES)),
    "fixed_clamp": numbers(3, product(EXTREMES, EXTREMES, EXTREMES)),
    "fixed_lerp": numbers(3, product(EXTREMES + [1], EXTREMES + [1], EXTREMES + [-ONE, ONE // 2, ONE])),
    "fixed_pow": (product(FEW_EDGES + [2 * ONE, -2 * ONE, 10 * ONE, ONE - 1, ONE + 1],
                          both_signs(0, 1, 2, 9, 31, 33, INT_MAX) + [INT_MIN]), Dice.power),
    "fixed_sin fixed_cos fixed_tan": (product(ANGLES), Dice.angle),
    "fixed_asin fixed_acos": (product(EDGES), Dice.sine),
    "fixed_atan2": (product(FEW_EDGES, FEW_EDGES) + product(range(1, 9), [8]), Dice.direction),
    "circles_overlap": (
        in_units([0, 0, 2, 3, 4, 3], [1, 1, 0, 1, 1, 0], [0, 0, -1, 0, 0, 5], [0, 0, 5, 0, 0, -1]) + [
            [0, 0, 2 * ONE, 3 * ONE, 4 * ONE + 1, 3 * ONE], [MIN, MIN, MAX, MAX, MAX, MAX],
            [MIN, 0, MAX, MAX, 0, MAX], [MIN + 1, 0, MAX, MAX, 0, MAX]], lambda dice: dice.scene("prpr")),
    "boxes_overlap": (
        in_units([0, 0, 1, 1, 1, 1, 2, 2], [0, 0, 1, 1, 2, 0, 3, 1], [0, 0, 1, 1, 0, 2, 1, 3]) + [
            EVERYWHERE * 2, EVERYWHERE + [1, 0, 0, 0], [0, 1, 0, 0] + EVERYWHERE],
        lambda dice: dice.scene("bb")),
    "circle_box_overlap": (
        in_units([0, 0, 5, 3, 4, 9, 9], [0, 0, 5, 4, 4, 9, 9], [0, 0, 5, 1, 0, 0, 0]) + [
            [0, 0, -1] + EVERYWHERE, [0, 0, 0] + EVERYWHERE, [MIN, MIN, MAX] + [MAX] * 4],
        lambda dice: dice.scene("prb")),
    "circles_sweep": (
        in_units([0, 0, 1, 16, 0, 10, 0, 1], [0, 0, 1, 8, 0, 10, 0, 1], [0, 0, 1, 7, 0, 10, 0, 1],
                 [0, 0, 1, -16, 0, 10, 0, 1], [0, 0, 1, 16, 0, 8, 2, 1], [0, 0, 1, 0, 0, 10, 0, 1],
                 [0, 0, 1, 0, 0, 1, 0, 1], [0, 0, 0, 0, 2e9, 0, 1e9, 0], [0, 0, -1, 16, 0, 10, 0, 5],
                 [0, 0, 5, 16, 0, 10, 0, -1], [0, 0, 2, 6, 8, 9, 12, 3]) + [
            [MAX, MAX, MAX, MIN, MIN, MIN, MIN, MAX], [MIN, 0, MAX, 1, 0, MAX, 0, MAX],
            [MIN, MIN, 1, MAX, MAX, -ONE, -ONE, 1], [0, 0, 0, 1, 0, 1, 0, 0]],
        lambda dice: dice.choice([dice.graze(), dice.scene("prppr"), dice.scene("prppr")])),
    "boxes_sweep": (
        in_units([0, 0, 1, 1, 9, 0, 4, 0, 5, 1], [0, 0, 1, 1, 3, 0, 4, 1, 5, 2],
                 [0, 0, 1, 1, 2, 0, 4, 0, 5, 1], [0, 0, 1, 1, -9, 0, 4, 0, 5, 1],
                 [0, 0, 1, 1, 0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 4, 4, 3, 0, 4, 2],
                 [0, 0, 1, 1, 4, 4, 3, 0, 4, 1], [1, 0, 0, 1, 9, 0, 4, 0, 5, 1]) + [
            EVERYWHERE + [MIN, MIN] + EVERYWHERE, [MAX] * 4 + [MIN, MIN] + [-1] * 4,
            [MIN] * 4 + [MAX] * 6], lambda dice: dice.scene("bpb")),
    "random_seed random_save": (product(WORDS, WORDS) + [(42, 54)], Dice.generator),
    "random_load": (product(["00" * 16, "ff" * 16]), lambda dice: [dice.randbytes(16).hex()]),
    "random_u32 random_u64": after_generator([()], lambda dice: []),
    "random_below": after_generator(product([0, 1, 2, 6, 2**31, 2**31 + 1, ONE - 1]),
                                    lambda dice: [dice.choice([dice.size(32), 2**31 + 1])]),
    "random_int": after_generator(product(*[[INT_MIN, -1, 0, INT_MAX]] * 2),
                                  lambda dice: sorted([dice.integer(), dice.integer()])),
    "random_fixed": after_generator(RANGES, lambda dice: sorted(dice.numbers(2))),
    "random_chance": after_generator(product(FEW_EDGES), lambda dice: [dice.randrange(ONE)]),
    "random_shuffle": after_generator(product([0, 1, 2, 52]), lambda dice: [dice.randrange(20)]),
    "hash_uint": after_hash(product(WORDS), lambda dice: [dice.word()]),
    "hash_int hash_fixed": after_hash(product(FEW_EDGES), lambda dice: dice.numbers(1)),
    "hash_bool": after_hash(product([0, 1]), lambda dice: [dice.randrange(2)]),
    "hash_vec2": after_hash([(MIN, MAX)], lambda dice: dice.numbers(2)),
    "hash_vec3": after_hash([EXTREMES], lambda dice: dice.numbers(3)),
    "hash_random": after_hash([(0, 0), (0, 1), (WORD - 1, WORD - 1)], Dice.generator),
    "hash_bytes": after_hash([[byte * size] for byte in ("00", "ff") for size in (0, 1, 7, 8, 9, 16)],
                             lambda dice: [dice.randbytes(dice.randrange(40)).hex()]),
    "sort": ([[], [1], [MAX, MIN, 0], [7] * 20, range(20), range(20, 0, -1), [i % 3 for i in range(100)]],
             lambda dice: [dice.within(limit) for limit in [dice.size(6)] * dice.randrange(70)]),
}.items() for name in names.split()} | vector_sources(2) | vector_sources(3)


def cases(function, count, seed):
    edges, make = SOURCES[function]
    dice = Dice(f"{function} {seed}")
    return list(edges) + [make(dice) for _ in range(count)]
