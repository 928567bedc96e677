"""Every function of the kit against the reference and the vectors, with native and with portable arithmetic.

DET_CASES sets how many seeded cases each function gets, and DET_SEED which.
"""
import json
import os
import re
import unittest

import mpmath

import reference
from calculator import SOURCE, VECTORS, calculate
from cases import EDGES, SOURCES, Dice, cases, product
from reference import MAX, MIN, ONE

NATIVE, PORTABLE = os.environ["CALCULATOR"], os.environ["PORTABLE_CALCULATOR"]
COUNT, SEED = int(os.environ.get("DET_CASES", 400)), os.environ.get("DET_SEED", "0")


def numbers(function, arguments):
    return [[int(word) for word in result] for result in calculate(NATIVE, function, arguments)]


class Results(unittest.TestCase):
    def check(self, function, arguments):
        with self.subTest(function):
            results = calculate(NATIVE, function, arguments)
            self.assertEqual(reference.faults(function, arguments, results)[:5], [])
            self.assertTrue(calculate(PORTABLE, function, arguments) == results, "the portable code differs")

    def test_every_function_keeps_its_promise(self):
        for function in SOURCES:
            self.check(function, cases(function, COUNT, SEED))

    def test_arithmetic_is_exact_for_every_pair_of_edges(self):
        for function in "add", "sub", "mul", "div", "rem":
            self.check(f"fixed_{function}", product(EDGES, EDGES))

    def test_long_division_is_exact_where_its_first_guess_is_too_large(self):
        divisors = [2**62 + ONE // 2 - 1, 2**62 + 1, 2**63 - 1, 2**33 + 3, 2**48 + 2**17 - 1]
        self.check("fixed_div", [(divisor * times // 4 + nudge, divisor) for divisor in divisors
                                 for times in range(1, 5) for nudge in range(-3, 1)])

    def test_a_root_is_rounded_right_on_both_sides_of_a_tie(self):
        dice = Dice(SEED)
        roots = [dice.size(31) for _ in range(COUNT)]
        # n^4 + n^2 is (n^2 + 1/2)^2 less a quarter.
        self.check("vec3_length", [(n * n, n, z) for n in roots for z in (0, 1)])

    def test_a_root_is_exact_for_small_values_and_at_every_bit_length(self):
        sizes = [2**bits + nudge for bits in range(1, 63) for nudge in (-1, 0, 1)] + [MAX, MIN]
        self.check("fixed_sqrt", product(sizes))
        self.check("vec3_length", product(range(9), range(9), range(3)) + [
            (size, size * y, size * z) for size in sizes for y, z in ((0, 0), (1, 0), (1, 1))])

    def test_the_reference_refuses_a_result_that_is_slightly_off(self):
        for function in SOURCES.keys() - {"fixed_format", "random_save"}:
            arguments = cases(function, 20, SEED)[-20:]
            nudged = [[*result[:-1], str(int(result[-1]) + 2)] if result and result[-1][-1].isdigit() else []
                      for result in calculate(NATIVE, function, arguments)]
            self.assertGreater(len(reference.faults(function, arguments, nudged)), 5, function)

    def test_trigonometry_is_within_1e_minus_8_all_around_the_circle(self):
        for name, limit in ("sin", 7), ("cos", 7), ("tan", 7), ("asin", 1), ("acos", 1):
            arguments = [[limit * ONE * i // 1000] for i in range(-1000, 1001)]
            for [steps], [result] in zip(arguments, numbers(f"fixed_{name}", arguments)):
                error = abs(reference.real(result) - getattr(mpmath, name)(reference.real(steps)))
                self.assertLess(error, 1e-8, f"{name} of {steps}")

    def test_a_mirrored_argument_gives_the_mirrored_result(self):
        for name, factor in ("sin", -1), ("cos", 1), ("tan", -1), ("asin", -1), ("round", -1):
            function = f"fixed_{name}"
            arguments = [case for case in cases(function, COUNT, SEED) if case[0] != MIN]
            mirrored = numbers(function, [[-value] for [value] in arguments])
            for [one], [other] in zip(numbers(function, arguments), mirrored):
                self.assertTrue(other == factor * one or {one, other} == {MIN, MAX}, (name, one, other))

    def test_the_vectors_hold(self):
        for function, vectors in json.loads(VECTORS.read_text()).items():
            for program in NATIVE, PORTABLE:
                results = calculate(program, function, [vector["in"] for vector in vectors])
                for vector, result in zip(vectors, results):
                    self.assertEqual(result, vector["out"], f"{function} of {vector['in']}")

    def test_every_public_function_has_cases_and_vectors(self):
        code = "".join(path.read_text() for path in SOURCE.glob("src/include/lockstep/det/*.h"))
        declared = set(re.findall(r"\n(?:LOCKSTEP_DET_API|static inline) .*?lockstep_(\w+)\(", code))
        self.assertEqual(declared - {"parse_status_name", "parse_status_text"}, set(SOURCES))
        self.assertEqual(set(json.loads(VECTORS.read_text())), set(SOURCES))
