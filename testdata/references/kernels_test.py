"""Proves and runs each plan of the corpus on each target, against its reference."""
import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from corpus import PLANS, case_for
from expectations import mismatch

TARGETS = ["sm_86", "sm_90"]
# All others must be proved.
UNKNOWN = {"recursive_fibonacci"}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="plans, as names or globs; or --test_filter=A,B",
                        default=os.environ.get("TESTBRIDGE_TEST_ONLY", "*").split(","))
    parser.add_argument("--doorbell", default=os.environ.get("DOORBELL_BINARY", "cli/doorbell"))
    parser.add_argument("--target", action="append", choices=TARGETS)
    parser.add_argument("--keep", type=Path, help="a directory to leave the tensors in")
    return parser.parse_args()


def run(plan, target, scratch):
    """Returns what went wrong, with the command; or nothing."""
    case, directory = case_for(plan), scratch / target / plan.stem
    directory.mkdir(parents=True, exist_ok=True)
    command = [OPTIONS.doorbell, "run", str(plan), "--target", target]
    if plan.stem in UNKNOWN:
        command.append("--allow-unknown")
    for name, array in case.given.items():
        np.save(directory / f"{name}.npy", array)
        command += ["--in", f"{name}={directory / name}.npy"]
    for name, value in case.params.items():
        command += ["--set", f"{name}={value}"]
    for name in case.expected:
        command += ["--out", f"{name}={directory / name}.out.npy"]

    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        problems = [f"exit status {done.returncode}", done.stdout.rstrip()]
    else:
        problems = [f"{name} {problem}" for name, expected in case.expected.items()
                    if (problem := mismatch(np.load(directory / f"{name}.out.npy"), expected))]
    return "\n".join([*problems, shlex.join(command)]) if problems else None


class KernelsTest(unittest.TestCase):
    def test_results_match_the_references(self):
        if not os.environ.get("CUDA_HOME"):
            reason = "the kernels need nvcc, and CUDA_HOME is not set"
            (self.fail if os.environ.get("CI") else self.skipTest)(reason)
        plans = [plan for plan in PLANS if any(fnmatch(plan.stem, name) for name in OPTIONS.names)]
        self.assertTrue(plans, f"no plan is named {' or '.join(OPTIONS.names)}")

        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
            directory = OPTIONS.keep or Path(scratch)
            runs = {(plan.stem, target): pool.submit(run, plan, target, directory)
                    for target in OPTIONS.target or TARGETS for plan in plans}
            for (name, target), outcome in runs.items():
                with self.subTest(name, target=target):
                    if problem := outcome.result():
                        self.fail(problem)


if __name__ == "__main__":
    OPTIONS = parse_options()
    unittest.main(argv=sys.argv[:1], verbosity=2)
