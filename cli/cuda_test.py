"""`run --device cuda`, on the simulated driver."""
import os
import re
import unittest
from pathlib import Path

import numpy as np

from cli.harness import CommandTest
from testdata import toolkit

DRIVER = Path("sim/libcuda").absolute()
EXAMPLE = Path("examples/dense_stack.plan").resolve()

# Between them these use every call of the runtime that one run can.
STAGE = """__device__ int calls;
extern "C" __global__ void stage(int* x) {
  volatile int stacked[8];
  stacked[threadIdx.x] = atomicAdd(&calls, 1);
  extern __shared__ int staged[];
  staged[15000 + threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[15001 - threadIdx.x];
}"""
PLAN = """param n : i32 in 0..3
static x : i32[2] = [5, 6]
output y : i32[2]
temp t : i32[2]
kernel stage(x: i32*) from "stage.cu"
copy(t, x)
fill(t[0..n], 9)
stage<<<1, 2, 60008>>>(t)
copy(y, t)
"""


class CudaTest(CommandTest):
    def on_cuda(self, *arguments, status=0, **settings):
        """Also fails if anything leaks."""
        report = self.directory / "report"
        settings = {"DOORBELL_LIBCUDA_" + name: value for name, value in settings.items()}
        output = self.doorbell("run", *arguments, "--device=cuda", status=status, env={
            **os.environ, "LD_LIBRARY_PATH": DRIVER, "DOORBELL_LIBCUDA_REPORT": report, **settings})
        self.report = report.read_text() if report.exists() else ""
        self.assertNotIn("leaked", self.report, output)
        return output

    def test_both_devices_give_the_same_bytes(self):
        for target in ("sm_86", "sm_90"):
            run = [EXAMPLE, "-DM=32", "-DD=64", "--target", target, "--random=3"]
            self.doorbell("run", *run, "--device=sim", "--out=y=sim.npy")
            self.on_cuda(*run, "--out=y=cuda.npy", ARCH=target)
            self.assertIn("launches: 9\ngraph launches: 1\n", self.report)
            self.assertTrue(np.isfinite(np.load(self.directory / "cuda.npy")).all())
            self.assertEqual((self.directory / "cuda.npy").read_bytes(),
                             (self.directory / "sim.npy").read_bytes())

    def test_a_failure_of_any_call_is_reported_and_leaks_nothing(self):
        toolkit.home()
        self.write("stage.cu", STAGE)
        self.doorbell("build", self.write("p.plan", PLAN), "--allow-unknown", "-o", "built")
        run = ["built", "--allow-unknown", "--set=n=0", "--out=y=y.npy",
               "--out=device-variables=variables.npy"]
        self.on_cuda(*run)
        self.assertEqual(list(np.load(self.directory / "y.npy")), [6, 5])
        (self.directory / "y.npy").unlink()

        calls = int(re.search(r"calls: (\d+)", self.report)[1])
        messages = "".join(self.on_cuda(*run, status=4, FAIL=f"{nth}=2")
                           for nth in range(1, calls + 1))
        failed = re.findall(r"error: (cu\w+) failed while .*CUDA_ERROR_OUT_OF_MEMORY", messages)
        self.assertEqual(len(failed), calls)
        self.assertFalse((self.directory / "y.npy").exists())
        declared = Path("host/cuda/api.h").read_text().split("DOORBELL_CUDA_OTHER_CALLS")[0]
        self.assertEqual(set(re.findall(r"X\((cu\w+),", declared)) - set(failed),
                         {"cuDriverGetVersion", "cuGetErrorName", "cuGetErrorString",
                          "cuGraphAddEmptyNode", "cuGraphExecKernelNodeSetParams"})
        self.assertIn("cuGraphAddKernelNode failed while adding launch 2 (stage on line 8, kernel "
                      "stage)", messages)

    def test_a_kernel_fault_is_reported(self):
        toolkit.home()
        self.write("k.cu", 'extern "C" __global__ void k(int* x) { x[1] = 1; }')
        plan = self.write("p.plan", 'state s : i32[1]\nkernel k(x: i32*) from "k.cu"\n'
                                    'k<<<1, 1>>>(s) assume bounds "wrongly"\n')
        self.assertRegex(self.on_cuda(plan, "--allow-unknown", status=4),
                         r"cuStreamSynchronize failed while running launch 0 \(k on line 3, "
                         ".*CUDA_ERROR_ILLEGAL_ADDRESS")

    def test_it_never_falls_back(self):
        run = [self.write("p.plan", "output y : i32[1]\nfill(y, 1)\n"), "--out=y=y.npy"]
        self.assertIn("there is no such GPU; 'doorbell simulator (sm_90)' is sm_90",
                      self.on_cuda(*run, status=4, ARCH="sm_90"))
        self.assertIn("CUDA_ERROR_NO_DEVICE", self.on_cuda(*run, status=4, ARCH="none"))
        # It hides any real driver.
        self.write("libcuda.so.1", "")
        self.assertIn("there is no CUDA driver", self.doorbell(
            "run", *run, "--device=cuda", status=4, env={"LD_LIBRARY_PATH": self.directory}))
        self.assertFalse((self.directory / "y.npy").exists())

    def test_what_only_the_simulator_can_do_is_refused(self):
        self.assertIn("--profile", self.on_cuda(EXAMPLE, "--profile", status=2))
        self.assertIn("--device", self.doorbell("run", EXAMPLE, "--device=gpu", status=2))


if __name__ == "__main__":
    unittest.main()
