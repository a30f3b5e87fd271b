"""Makes a small bundle, and runs it on the simulated driver with nothing else at hand."""
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

import numpy as np

from testdata import toolkit

PLANS = ["builtins", "replays", "adam_step", "histogram256", "sgemm_naive"]


class GpuCheckTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        toolkit.home()
        scratch = tempfile.TemporaryDirectory(prefix="with space ")
        cls.addClassCleanup(scratch.cleanup)
        packed = Path(scratch.name) / "bundle.tar.gz"
        subprocess.run([sys.executable, "-B", "tools/gpu/gpu_check_bundle.py", packed, *PLANS,
                        "--doorbell=cli/doorbell", "--runner=tools/gpu/gpu_check_run"],
                       check=True, env={**os.environ, "PYTHONPATH": "testdata/references"})
        with tarfile.open(packed) as archive:
            archive.extractall(scratch.name)
        cls.bundle = Path(scratch.name) / "gpu_check"

    def check(self, *names, status=0, **settings):
        done = subprocess.run(
            [self.bundle / "run", *names], cwd="/", text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": Path("sim/libcuda").absolute(),
                 **{"DOORBELL_LIBCUDA_" + name: value for name, value in settings.items()}})
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_both_targets_pass(self):
        for target in ("sm_86", "sm_90"):
            table = self.check(ARCH=target)
            self.assertIn(f"doorbell simulator ({target})", table)
            for name in PLANS:
                self.assertRegex(table, name + " +exact")
            self.assertIn("5 exact, 0 within bounds, 0 failed", table)

    def test_it_brings_its_own_libraries(self):
        library = self.bundle / "lib"
        listing = subprocess.check_output([library / "ld.so", "--library-path", library, "--list",
                                           library / "gpu_check_run"], text=True)
        found = [line for line in listing.splitlines() if "=>" in line]
        self.assertTrue(found)
        self.assertEqual([line for line in found if f"=> {library}/" not in line], [])

    def test_only_inexact_instructions_earn_a_tolerance(self):
        cases = json.loads((self.bundle / "cases.json").read_text())
        self.assertEqual([case["name"] for case in cases if case["inexact"]], ["adam_step"])

    def test_wrong_results_fail(self):
        # The driver skips the launch, and reports success.
        table = self.check(status=1, FAIL="cuGraphLaunch=0")
        self.assertRegex(table, r"sgemm_naive +FAILED +c: \d+ of \d+ differ")
        self.assertRegex(table, "adam_step +FAILED .* outside")
        self.assertRegex(self.check("replays", status=1, FAIL="cuGraphLaunch:4=0"), "FAILED")

    def test_results_within_bounds_pass(self):
        for path in self.bundle.glob("cases/adam_step/*.low.npy"):
            for end, sign in ((path, -1), (path.with_name(path.name.replace("low", "high")), 1)):
                self.addCleanup(end.write_bytes, end.read_bytes())
                np.save(end, np.full_like(np.load(end), sign * np.inf))
        self.assertIn("0 exact, 1 within bounds", self.check("adam_step", FAIL="cuMemcpyDtoH=0"))

    def test_driver_errors_fail(self):
        self.assertRegex(self.check("builtins", status=1, FAIL="cuModuleLoadData=200"),
                         "builtins +FAILED .*CUDA_ERROR_INVALID_IMAGE")
        self.assertIn("CUDA_ERROR_NO_DEVICE", self.check(status=1, ARCH="none"))
        self.assertIn("no plan is named", self.check("nothing", status=1))


if __name__ == "__main__":
    unittest.main()
