"""Runs client.cpp, compiled against the real cuda.h, on the simulated driver."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit

LIBRARY = Path("sim/libcuda/libcuda.so.1").absolute()
TARGETS = ["sm_86", "sm_90"]


class ExportsTest(unittest.TestCase):
    def test_exports_the_calls_of_cuda_h_and_nothing_else(self):
        # Ours has a few older and newer forms too.
        declared = re.findall(r"X\((cu\w+), (\w*),", Path("host/cuda/api.h").read_text())
        expected = {name + suffix for name, suffix in declared}
        for flags in [], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]:
            header = subprocess.check_output(
                ["g++", "-E", "-P", "-xc++", *flags, *toolkit.include_flags(), "-"],
                input="#include <cuda.h>", text=True)
            expected.update(re.findall(r"CUresult\s+(cu\w+)\s*\(", header))
        listing = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        # gold also exports the few members of std::string that libstdc++ itself does.
        exported = [line.split()[-1] for line in listing.splitlines()
                    if " W _ZNSt7__cxx1112basic_stringIc" not in line]
        self.assertEqual(set(exported), expected)


class ClientTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = Path(scratch.name)
        subprocess.run(["g++", *toolkit.include_flags(), "sim/libcuda/client.cpp", LIBRARY,
                        "-o", cls.scratch / "client"], check=True)
        for target in TARGETS:
            subprocess.run([toolkit.home() / "bin/nvcc", "-cubin", f"-arch={target}",
                            "sim/libcuda/client.cu", "-o", cls.scratch / target], check=True)

    def client(self, scenario, target="sm_86", status=0, **settings):
        settings = {"ARCH": target, "REPORT": "-", **settings}
        done = subprocess.run(
            [self.scratch / "client", scenario, self.scratch / target], text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, "LD_LIBRARY_PATH": LIBRARY.parent,
                 **{"DOORBELL_LIBCUDA_" + name: value for name, value in settings.items()}})
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_scenarios(self):
        for target in TARGETS:
            for scenario in "contexts memory launches variables streams graphs".split():
                with self.subTest(target=target, scenario=scenario):
                    self.assertNotIn("leaked", self.client(scenario, target))

    def test_the_architecture_is_chosen(self):
        self.assertIn("doorbell simulator (sm_86) 101376", self.client("devices"))
        self.assertIn("doorbell simulator (sm_90) 232448", self.client("devices", "sm_90"))
        self.assertIn("cuModuleLoad", self.client("memory", status=1, ARCH="sm_90"))
        self.assertIn("cuInit", self.client("memory", status=1, ARCH="none"))
        self.assertIn("'sm_1' is not supported", self.client("memory", status=1, ARCH="sm_1"))

    def test_faults_stick_and_are_explained(self):
        for scenario in ("overrun", "misaligned"):
            output = self.client(scenario)
            self.assertRegex(output, "launch 0, kernel add: block .*LDG")
            self.assertNotIn("leaked", output)

    def test_leaks_are_reported(self):
        self.assertIn("calls: 13\nlaunches: 0\ngraph launches: 0\n"
                      "leaked allocations: 1\nleaked graphs: 1\n", self.client("leak"))

    def test_any_call_can_be_made_to_fail(self):
        self.assertIn("not (cuCtxSetCurrent", self.client("leak", status=1, FAIL="3"))
        self.assertIn("not (cuMemAlloc_v2(&x", self.client("leak", status=1, FAIL="cuMemAlloc"))
        self.assertIn("(&memory", self.client("leak", status=1, FAIL="cuMemAlloc_v2:2"))
        self.assertIn("OUT_OF_MEMORY", self.client("memory", status=1, FAIL="cuMemAlloc:3=1"))
        self.client("memory", FAIL="cuMemAlloc:3=2")
        self.assertIn("is not N, CALL", self.client("leak", status=1, FAIL="cuTypo"))


if __name__ == "__main__":
    unittest.main()
