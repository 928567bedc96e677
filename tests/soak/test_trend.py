"""The soak's judgement, on made-up series."""
import unittest

from trend import level_and_growth


def judge(value_at, seconds=600):
    return level_and_growth([(time, value_at(time)) for time in range(0, seconds + 1, 3)])


class TrendTest(unittest.TestCase):
    def test_a_warm_up_is_not_growth(self):
        self.assertEqual(judge(lambda time: min(time, 140)), (140, 0))

    def test_the_sawtooth_of_retention_is_not_growth(self):
        for seconds in 360, 600:
            self.assertAlmostEqual(judge(lambda time: 10 + time % 60, seconds)[1], 0)

    def test_a_small_leak_shows_through_the_sawtooth(self):
        level, growth = judge(lambda time: 1000 + 5 * (time % 60) + time / 10)
        self.assertAlmostEqual(level * growth, 42)
