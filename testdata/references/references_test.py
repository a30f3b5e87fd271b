"""Holds the references against their plans, and the comparison against known faults."""
import re
import unittest

import numpy as np

from cases import REFERENCES
from corpus import PLANS, case_for
from expectations import Near, mismatch, within_ulps
from formats import BF16, DIRECTIONS, F16, F32


def declared(plan, kinds):
    return set(re.findall(rf"^(?:{kinds}) +(\w+)", plan.read_text(), re.MULTILINE))


class ReferencesTest(unittest.TestCase):
    def test_plans_and_references_pair_up(self):
        self.assertCountEqual([plan.stem for plan in PLANS], REFERENCES)

    def test_each_gives_all_that_its_plan_takes_and_expects_all_that_it_writes(self):
        for plan in PLANS:
            with self.subTest(plan.stem):
                case = case_for(plan)
                self.assertEqual(set(case.given), declared(plan, "input|weight|state"))
                self.assertEqual(set(case.params), declared(plan, "param"))
                self.assertEqual(set(case.expected), declared(plan, "output|state"))

    def test_no_tolerance_lets_a_result_be_a_hundredth_off(self):
        for plan in PLANS:
            for name, expected in case_for(plan).expected.items():
                if isinstance(expected, Near):
                    with self.subTest(plan.stem, buffer=name):
                        encode, value = expected.format.encode, np.asarray(expected.value)
                        self.assertIsNone(mismatch(encode(value), expected))
                        self.assertIsNotNone(mismatch(encode(value * 1.01), expected))

    def test_an_array_must_match_in_bits_type_and_shape(self):
        zeros = np.zeros(2, np.float32)
        self.assertIsNone(mismatch(zeros, zeros))
        self.assertEqual(mismatch(np.float32([0, -0.0]), zeros),
                         "has 1 of 2 wrong; [1] is -0.0, not 0.0")
        self.assertEqual(mismatch(zeros.view(np.int32), zeros), "is int32[2], not float32[2]")
        self.assertEqual(mismatch(zeros[:1], zeros), "is float32[1], not float32[2]")

    def test_a_tolerance_ends_where_it_says(self):
        expected = within_ulps(F32, [1.0], 2)
        self.assertIsNone(mismatch(np.float32([1 + 2 * F32.ulp]), expected))
        for wrong in 1 + 3 * F32.ulp, 1 - 3 * F32.ulp, np.nan:
            self.assertIsNotNone(mismatch(np.float32([wrong]), expected))

    def test_rounding(self):
        values = np.random.default_rng(1).normal(size=1000) * np.logspace(-9, 4, 1000)
        self.assertIsNone(mismatch(F16.encode(values), values.astype(np.float16)))
        self.assertIsNone(mismatch(F32.encode(values), values.astype(np.float32)))
        ties = [1 + 2**-8, -1 - 3 * 2**-8]
        self.assertEqual([BF16.encode(ties, direction).tolist() for direction in DIRECTIONS],
                         [[0x3f80, 0xbf82], [0x3f80, 0xbf81], [0x3f80, 0xbf82], [0x3f81, 0xbf81]])


if __name__ == "__main__":
    unittest.main()
