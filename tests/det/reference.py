"""What the headers of liblockstep-det promise, in unbounded integers, fractions and mpmath.

PROMISES maps a function's name to one that takes its arguments and gives its results. Each is a value that
must be met exactly, or Near one. Numbers count steps of 2^-32.
"""
import itertools
import math
import re
import struct
import typing
from fractions import Fraction

import mpmath

mpmath.mp.prec = 320

ONE = 2**32
MIN, MAX = -2**63, 2**63 - 1
WORD = 2**64


class Near(typing.NamedTuple):
    value: object
    tolerance: object

    def allows(self, result):
        return saturate(self.value - self.tolerance) <= result <= saturate(self.value + self.tolerance)


def saturate(value):
    return max(MIN, min(MAX, value))


def sign(value):
    return (value > 0) - (value < 0)


def nearest(numerator, denominator=1):
    quotient = Fraction(numerator, denominator)
    return sign(quotient) * math.floor(abs(quotient) + Fraction(1, 2))


def nearest_root(square):
    return (math.isqrt(4 * square) + 1) // 2


# ---- Numbers ----

HALF = mpmath.mpf(0.5)
TRIG_TOLERANCE = HALF + 2**-20


def divide(a, b):
    return saturate(nearest(a * ONE, b) if b else sign(a) * WORD)


def multiply(a, b):
    return saturate(nearest(a * b, ONE))


def lerp(start, end, t):
    return saturate(start + nearest((end - start) * t, ONE))


def real(steps):
    return mpmath.mpf(steps) / ONE


def power(base, exponent):
    if base == 0 or exponent == 0:
        return ONE if exponent == 0 else MAX if exponent < 0 else 0
    value = real(base)**exponent * ONE
    return Near(value, HALF + abs(value * exponent) / 2**62)


def trig(function):
    return lambda *arguments: Near(function(*map(real, arguments)) * ONE, TRIG_TOLERANCE)


def tangent(angle):
    value = mpmath.tan(real(angle))
    return Near(value * ONE, 1 if abs(value) <= 10_000 else abs(value) * ONE * 1e-9)


def parse(text):
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", text):
        return ["syntax" if text else "empty"]
    steps = nearest(Fraction(text) * ONE)
    return ["ok", steps] if MIN <= steps <= MAX else ["range"]


def shortest_text(value):
    for places in itertools.count():
        whole, fraction = divmod(abs(nearest(value * 10**places, ONE)), 10**places)
        text = "-" * (value < 0) + str(whole) + (f".{fraction:0{places}}" if places else "")
        if parse(text) == ["ok", value]:
            return text


def float_bits(layout, value):
    return int.from_bytes(struct.pack(layout, value / ONE), "little")


PROMISES = {
    "fixed_from_int": lambda whole: whole * ONE,
    "fixed_from_ratio": divide,
    "fixed_to_int": lambda value: value // ONE,
    "fixed_to_double": lambda value: float_bits("<d", value),
    "fixed_to_float": lambda value: float_bits("<f", value),
    "fixed_add": lambda a, b: saturate(a + b),
    "fixed_sub": lambda a, b: saturate(a - b),
    "fixed_mul": multiply,
    "fixed_div": divide,
    "fixed_rem": lambda a, b: a - b * math.trunc(Fraction(a, b)) if b else a,
    "fixed_neg": lambda value: saturate(-value),
    "fixed_abs": lambda value: saturate(abs(value)),
    "fixed_floor": lambda value: value // ONE * ONE,
    "fixed_ceil": lambda value: saturate(math.ceil(Fraction(value, ONE)) * ONE),
    "fixed_round": lambda value: saturate(nearest(value, ONE) * ONE),
    "fixed_min": min,
    "fixed_max": max,
    "fixed_clamp": lambda value, low, high: low if low > high else sorted([low, value, high])[1],
    "fixed_lerp": lerp,
    "fixed_pow": power,
    "fixed_sqrt": lambda value: nearest_root(max(value, 0) * ONE),
    "fixed_sin": trig(mpmath.sin),
    "fixed_cos": trig(mpmath.cos),
    "fixed_tan": tangent,
    "fixed_asin": trig(lambda sine: mpmath.asin(max(-1, min(1, sine)))),
    "fixed_acos": trig(lambda cosine: mpmath.acos(max(-1, min(1, cosine)))),
    "fixed_atan2": trig(mpmath.atan2),
    "fixed_format": shortest_text,
    "fixed_parse": parse,
}


# ---- Vectors ----

def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def minus(a, b):
    return [p - q for p, q in zip(a, b)]


def rounded_product(product):
    return saturate(nearest(product, ONE))


def length(vector):
    return saturate(nearest_root(dot(vector, vector)))


def normalise(*vector):
    size = mpmath.sqrt(dot(vector, vector))
    return [Near(part * ONE / size, HALF + 2**-27) if part else 0 for part in vector]


def move_towards(start, end, reach):
    way = minus(end, start)
    if reach <= 0 or dot(way, way) <= reach**2:
        return list(start if reach <= 0 else end)
    size = mpmath.sqrt(dot(way, way))
    return [Near(p + part * reach / size, HALF + mpmath.mpf(reach) / 2**59) for p, part in zip(start, way)]


def vector_promises(size):
    def of_two(function):
        return lambda *words: function(words[:size], words[size:2 * size], *words[2 * size:])

    return {f"vec{size}_{name}": promise for name, promise in {
        "add": of_two(lambda a, b: [saturate(p + q) for p, q in zip(a, b)]),
        "sub": of_two(lambda a, b: [saturate(part) for part in minus(a, b)]),
        "scale": lambda *words: [multiply(part, words[-1]) for part in words[:-1]],
        "dot": of_two(lambda a, b: rounded_product(dot(a, b))),
        "cross": of_two(lambda a, b: [rounded_product(a[i] * b[j] - a[j] * b[i])
                                      for i, j in ([(0, 1)] if size == 2 else [(1, 2), (2, 0), (0, 1)])]),
        "length": lambda *vector: length(vector),
        "distance": of_two(lambda a, b: length(minus(a, b))),
        "normalise": normalise,
        "lerp": of_two(lambda a, b, t: [lerp(p, q, t) for p, q in zip(a, b)]),
        "move_towards": of_two(move_towards),
    }.items()}


PROMISES |= vector_promises(2) | vector_promises(3)


# ---- Shapes ----

def circles_overlap(ax, ay, a_radius, bx, by, b_radius):
    return int(min(a_radius, b_radius) >= 0 and (ax - bx)**2 + (ay - by)**2 <= (a_radius + b_radius)**2)


def boxes_overlap(*words):
    a, b = words[:4], words[4:]
    return int(all(max(a[axis], b[axis]) <= min(a[axis + 2], b[axis + 2]) for axis in (0, 1)))


def circle_box_overlap(x, y, radius, left, bottom, right, top):
    outside = max(left - x, 0, x - right), max(bottom - y, 0, y - top)
    return int(radius >= 0 and left <= right and bottom <= top and dot(outside, outside) <= radius**2)


def boxes_sweep(*words):
    """They can first touch only at the start, or as two edges meet."""
    moving, motion, still = words[:4], words[4:6], words[6:]
    moments = {Fraction(still[i] - moving[j], motion[i % 2])
               for i, j in ((0, 2), (2, 0), (1, 3), (3, 1)) if motion[i % 2]}
    for t in sorted(moments | {0}):
        if 0 <= t <= 1 and boxes_overlap(*(edge + t * way for edge, way in zip(moving, motion * 2)), *still):
            return [1, math.floor(t * ONE)]
    return [0]


def first_touch(apart, motion, reach):
    """The lower root of |apart - t * motion| = reach, in steps, or infinity if there is none up to 1."""
    a, b, c = dot(motion, motion), dot(apart, motion), dot(apart, apart) - reach**2
    if reach >= 0 and c <= 0:
        return 0
    if reach < 0 or b <= 0 or b * b < a * c:
        return math.inf
    t = (b - mpmath.sqrt(b * b - a * c)) / a
    return int(mpmath.floor(t * ONE)) if t <= 1 else math.inf


def circles_sweep_allows(words, results):
    """The time lies between those of a slightly larger and a slightly smaller circle."""
    moving, motion, still = words[:3], words[3:5], words[5:]
    if min(moving[2], still[2]) < 0 or circles_overlap(*moving, *still):
        return results == (["1", "0"] if circles_overlap(*moving, *still) else ["0"])
    apart, reach = minus(still[:2], moving[:2]), moving[2] + still[2]
    slack = mpmath.sqrt(max(dot(apart, apart), dot(motion, motion), reach**2)) / 2**56
    time = math.inf if results == ["0"] else int(results[-1])
    return first_touch(apart, motion, reach + slack) <= time <= first_touch(apart, motion, reach - slack)


PROMISES |= {function.__name__: function
             for function in (circles_overlap, boxes_overlap, circle_box_overlap, boxes_sweep)}


# ---- Random numbers, hashes and the sort ----

class Pcg32:
    def __init__(self, state, increment):
        self.state, self.increment = state, increment

    def u32(self):
        old = self.state
        self.state = (old * 6364136223846793005 + (self.increment | 1)) % WORD
        mixed = ((old >> 18) ^ old) >> 27 & ONE - 1
        return (mixed * (ONE + 1)) >> (old >> 59) & ONE - 1

    def u64(self):
        return self.u32() * ONE + self.u32()

    def between(self, low, end):
        if end <= low:
            return low
        span, draw = (ONE, self.u32) if end - low <= ONE else (WORD, self.u64)
        return low + next(value for value in iter(draw, None) if value >= span % (end - low)) % (end - low)

    def shuffled(self, count):
        items = list(range(count))
        for last in reversed(range(1, count)):
            chosen = self.between(0, last + 1)
            items[last], items[chosen] = items[chosen], items[last]
        return items


def seed(value, stream):
    random = Pcg32(0, (2 * stream + 1) % WORD)
    random.u32()
    random.state += value
    random.u32()
    return [random.state, random.increment]


def as_list(results):
    return results if isinstance(results, list) else [results]


def drawing(function):
    def promise(state, increment, *arguments):
        random = Pcg32(state, increment)
        return as_list(function(random, *arguments)) + [random.state]
    return promise


def hash_values(state, *values):
    for value in values:
        state = ((state ^ value) + 0x9e3779b97f4a7c15) % WORD
        for shift, factor in (30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb), (31, 1):
            state = (state ^ state >> shift) * factor % WORD
    return state


def hash_bytes(state, text):
    data = bytes.fromhex(text)
    words = (int.from_bytes(data[start:start + 8], "little") for start in range(0, len(data), 8))
    return hash_values(state, len(data), *words)


PROMISES |= {f"hash_{kind}": hash_values for kind in "uint int bool fixed vec2 vec3 random".split()} | {
    "hash_bytes": hash_bytes,
    "random_seed": seed,
    "random_u32": drawing(Pcg32.u32),
    "random_u64": drawing(Pcg32.u64),
    "random_below": drawing(lambda random, bound: random.between(0, bound)),
    "random_int": drawing(lambda random, low, high: random.between(low, high + 1)),
    "random_fixed": drawing(Pcg32.between),
    "random_chance": drawing(lambda random, probability: int(random.u32() < probability)),
    "random_shuffle": drawing(Pcg32.shuffled),
    "random_save": lambda state, increment: struct.pack("<QQ", state, increment).hex(),
    "random_load": lambda text: list(struct.unpack("<QQ", bytes.fromhex(text))),
    "sort": lambda *keys: sorted(range(len(keys)), key=keys.__getitem__),
}


def allows(function, arguments, results):
    """Whether the results, which are strings, keep the function's promise."""
    if function == "circles_sweep":
        return circles_sweep_allows(arguments, results)
    promised = as_list(PROMISES[function](*arguments))
    return len(promised) == len(results) and all(
        value.allows(int(result)) if isinstance(value, Near) else str(value) == result
        for value, result in zip(promised, results))


def faults(function, cases, results):
    return [f"{function}{tuple(case)} gave {result}" for case, result in zip(cases, results)
            if not allows(function, case, result)]
