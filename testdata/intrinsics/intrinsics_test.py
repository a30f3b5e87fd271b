"""Runs CUDA's intrinsics in the simulator, and compares their results with the host's."""
import argparse
import os
import re
import sys
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from atomic_cases import Atomic
from case import value
from catalogue import cases_by_family
from headers import Declarations
from runner import Batch, Tools
from testdata import toolkit

BATCH_SIZE = 100
SAMPLE_STEP = 17
# The sample also has a case for each instruction that only rare intrinsics reach.
ALWAYS = "|".join([
    r"__v(add|sub|maxs|minu)2\(.*\)$", r"__vi(max3|addmin|bmax)_s16x2(_relu)?\(.*[)01]$",
    r"__hcmadd.*\)$", r"\(__half\)__nv_bfloat16", r"\(__nv_bfloat16\)__half", r"/long long: a / b$",
    r"(prmt.b32\.|xorsign|satfinite|add.sat.s32).*%\d$", "__isGridConstant", "__isClusterShared",
    r"atomic(Add|CAS|Exch)\((float[24]|__int128|double|unsigned long long)\)",
    r"atomic(Add\(__half|Add\(__nv_bfloat16|Min\(long long)\), shared",
    "reduce, plus<(int|float)>, a tile of 16",
])


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=os.environ.get("TESTBRIDGE_TEST_ONLY"),
                        help="runs the cases whose 'family/name' it matches, and not the sample")
    parser.add_argument("--doorbell", default=os.environ.get("DOORBELL_BINARY", "cli/doorbell"))
    parser.add_argument("--sm", action="append", type=int, choices=[86, 90])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a directory to leave the sources and plans in")
    return parser.parse_args()


class IntrinsicsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.tools = Tools(OPTIONS.doorbell, toolkit.home() / "bin/nvcc", toolkit.include_flags())
        cls.declarations = {sm: Declarations(cls.tools.nvcc, sm) for sm in OPTIONS.sm or [86, 90]}
        cls.families = {sm: cases_by_family(each) for sm, each in cls.declarations.items()}

    def test_each_intrinsic_has_a_case_or_a_reason(self):
        for declarations in self.declarations.values():
            self.assertGreater(len(declarations.all), 1500)
            self.assertFalse([str(declared) for declared in declarations.left])

    def test_the_judges_notice_wrong_results(self):
        wrong = [value("rounding", "float", ["float"] * 2, "__fadd_rz(a, b)", "a + b"),
                 value("ulps", "float", ["float"], "__expf(a)", "Near{expl(a), 2}"),
                 value("never judged", "int", ["int"], "a", "a", where="false"),
                 Atomic("lost update", "int", "atomicExch(cell, b)", "a + b").on_one_cell("shared")]
        with tempfile.TemporaryDirectory() as scratch:
            report = Batch(wrong, Path(scratch), self.tools).run(86, range(len(wrong)))
        self.assertEqual(list(report.failures), [case.name for case in wrong])
        for problem in report.failures.values():
            self.assertRegex(problem, "threads are wrong|were judged")

    def batches(self):
        """The newest target has every case that the others do."""
        for family, cases in self.families[max(self.families)].items():
            chosen = [case for place, case in enumerate(cases)
                      if re.search(OPTIONS.pattern or ALWAYS, f"{family}/{case.name}")
                      or (not OPTIONS.pattern and place % SAMPLE_STEP == 0)]
            for start in range(0, len(chosen), BATCH_SIZE):
                yield family, start, chosen[start:start + BATCH_SIZE]

    def run_batch(self, directory, family, start, cases):
        batch = Batch(cases, directory / f"{family}_{start}", self.tools)
        reports = {}
        for sm, families in self.families.items():
            numbers = [n for n, case in enumerate(cases) if case in families[family]]
            reports[sm] = batch.run(sm, numbers)
            for name, problem in reports[sm].failures.items():
                print(f"sm_{sm} {family}/{name}: {problem}\n", flush=True)
        return reports

    def test_results_match_the_hosts(self):
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(OPTIONS.jobs) as pool:
            directory = (OPTIONS.keep or Path(scratch)).resolve()
            done = list(pool.map(lambda batch: self.run_batch(directory, *batch), self.batches()))
        self.assertTrue(done, f"no case matches {OPTIONS.pattern}")
        for sm in self.families:
            counts = sum((reports[sm].counts for reports in done), Counter())
            print(f"sm_{sm}:", dict(counts))
            with self.subTest(sm=sm):
                self.assertEqual([name for reports in done for name in reports[sm].failures], [])
                # The verifier's arithmetic is judged only where it reaches an answer.
                if not OPTIONS.pattern:
                    self.assertLess(counts["launches on parameters that are not proved"],
                                    counts["launches on parameters"] * 3 // 4)


if __name__ == "__main__":
    OPTIONS = parse_options()
    unittest.main(argv=sys.argv[:1], verbosity=2)
