"""Runs client.cu, built by nvcc against NVIDIA's runtime, on ours."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit

TARGETS = ["sm_86", "sm_90"]
BUILDS = {
    "cubins": ["-gencode=arch=compute_80,code=sm_86", "-gencode=arch=compute_90,code=sm_90"],
    # Both targets must compile its PTX.
    "ptx": ["-gencode=arch=compute_75,code=compute_75", "-default-stream=per-thread"],
}


class ClientTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for library in "sim/libcuda/libcuda.so.1", "sim/libcudart/libcudart.so.13":
            shutil.copy(library, cls.scratch)
        for name, flags in BUILDS.items():
            subprocess.run([toolkit.home() / "bin/nvcc", "-cudart=shared", *flags,
                            "sim/libcudart/client.cu", "-o", cls.scratch / name], check=True)

    def client(self, scenario, target="sm_86", build="cubins", status=0, **variables):
        # Nothing tells the loader where the driver is: the runtime finds it beside itself.
        environment = {**os.environ, "LD_LIBRARY_PATH": "", "DOORBELL_LIBCUDA_ARCH": target,
                       "LD_PRELOAD": self.scratch / "libcudart.so.13",
                       "DOORBELL_CACHE": self.scratch / "cache", **variables}
        done = subprocess.run([self.scratch / build, scenario], env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_correct_programs_run_in_silence(self):
        for target in TARGETS:
            for scenario in """Capture Copies Errors Graphs HostFunctions Launches Memory Occupancy
                               Reset Threads Variables""".split():
                with self.subTest(target=target, scenario=scenario):
                    self.assertEqual(self.client(scenario, target), "")

    def test_per_thread_default_streams(self):
        for scenario in "Capture", "Copies", "Launches", "Threads":
            self.assertEqual(self.client(scenario, build="ptx"), "")

    def test_the_device_and_the_code_that_it_takes(self):
        for target, build, expected in [("sm_86", "cubins", "(sm_86) 8.6: PTX 80, binary 86"),
                                        ("sm_90", "cubins", "(sm_90) 9.0: PTX 90, binary 90"),
                                        ("sm_90", "ptx", "(sm_90) 9.0: PTX 75, binary 90"),
                                        ("none", "ptx", "0 devices: cudaErrorNoDevice")]:
            self.assertIn(expected, self.client("Devices", target, build))

    def test_static_constructors_and_destructors(self):
        self.assertEqual(self.client("Errors", USE_STATIC="1"), "at exit: 3\n")

    def test_refusals_are_explained(self):
        output = self.client("Refusals")
        for words in ["Add(int*, int) cannot be launched: its block is (2048, 1, 1)",
                      "512 threads, and its __launch_bounds__ allow 256",
                      "1024 threads, and there are registers for",
                      "dynamic shared memory, and its limit is 49152",
                      "has 5000 blocks, but only 1344 can be resident",
                      "cudaLaunchKernel is given a function that is not a kernel",
                      "cudaMemcpyToSymbol copies 4 bytes at offset 6 of a variable of 8 bytes",
                      "cudaMemcpy2D copies rows of 8 bytes with a pitch of 4"]:
            self.assertIn(words, output)

    def test_what_is_lacking_is_named(self):
        output = self.client("Lacks")
        self.assertIn("cannot simulate cudaMallocArray\n", output)
        self.assertRegex(output, r"cannot simulate kernel Fetch\(.*textures")

    def test_the_stack_limit_holds_until_a_reset(self):
        self.assertRegex(self.client("Stack"), "launch 1, .*outside its stack")

    def test_a_fault_sticks_in_every_thread(self):
        self.assertIn("kernel _Z3AddPii", self.client("Fault"))


if __name__ == "__main__":
    unittest.main()
