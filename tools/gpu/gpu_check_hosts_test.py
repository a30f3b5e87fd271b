"""Makes a bundle of generated programs, and runs it on the simulated driver."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAMS = ["library", "replays-executable", "replays-server"]


def pack(bundle, *names):
    return subprocess.run([sys.executable, "-B", "tools/gpu/gpu_check_bundle.py", bundle, *names,
                           "--doorbell=cli/doorbell", "--runner=tools/gpu/gpu_check_run"],
                          text=True, stderr=subprocess.PIPE,
                          env={**os.environ, "PYTHONPATH": "testdata/references"})


class HostsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a space ")))
        done = pack(cls.scratch / "b.tar.gz", *PROGRAMS)
        assert done.returncode == 0, done.stderr
        subprocess.run(["tar", "xf", "b.tar.gz"], cwd=cls.scratch, check=True)

    def check(self, status=0, **settings):
        done = subprocess.run(
            ["gpu_check/run", *PROGRAMS], cwd=self.scratch, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": Path("sim/libcuda").absolute(),
                 **{"DOORBELL_LIBCUDA_" + name: value for name, value in settings.items()}})
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_both_targets_pass(self):
        for target in "sm_86", "sm_90":
            self.assertIn("3 exact, 0 within bounds, 0 failed", self.check(ARCH=target))

    def test_wrong_results_fail(self):
        table = self.check(status=1, FAIL="cuGraphLaunch=0")
        self.assertRegex(table, r"library +FAILED .*line \d+")
        self.assertRegex(table, r"replays-executable +FAILED +history: \d+ of \d+ differ")
        table = self.check(status=1, FAIL="cuGraphExecKernelNodeSetParams=0")
        self.assertRegex(table, r"replays-server +FAILED +history: \d+ of \d+ differ")

    def test_a_misspelt_name_among_others_is_refused(self):
        done = pack(self.scratch / "no.tar.gz", "library", "replay-server")
        self.assertEqual(done.returncode, 2)
        self.assertIn("no plan is named replay-server", done.stderr)

    def test_driver_errors_fail(self):
        self.assertEqual(self.check(status=1, FAIL="cuGraphLaunch=700").count("FAILED"), 3)


if __name__ == "__main__":
    unittest.main()
