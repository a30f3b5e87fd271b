"""Runs code_client.cpp, which loads fatbins, libraries and linked PTX, on the simulated driver."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit

LIBRARY = Path("sim/libcuda/libcuda.so.1").absolute()


class CodeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["g++", *toolkit.include_flags(), "sim/libcuda/code_client.cpp", LIBRARY,
                        "-o", cls.scratch / "client"], check=True)
        subprocess.run([toolkit.home() / "bin/nvcc", "-fatbin", "sim/libcuda/client.cu",
                        "-gencode=arch=compute_80,code=sm_80", "-o", cls.scratch / "fatbin"],
                       check=True)

    def client(self, scenario, target="sm_86", status=0, program="client"):
        done = subprocess.run(
            [self.scratch / program, scenario, self.scratch / "fatbin"], text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, "LD_LIBRARY_PATH": LIBRARY.parent, "DOORBELL_LIBCUDA_ARCH": target,
                 "DOORBELL_CACHE": self.scratch / "cache"})
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_a_library_serves_each_context(self):
        self.assertEqual(self.client("libraries"), "")

    def test_code_for_another_device_is_explained(self):
        self.assertRegex(self.client("libraries", "sm_90", status=1), "sm_80.*-arch=sm_90")

    def test_launch_attributes_and_suggested_blocks(self):
        self.assertRegex(self.client("attributes"),
                         "cannot simulate clusters.*\n.*cannot simulate cuTexObjectDestroy\n$")

    def test_linking(self):
        for target in "sm_86", "sm_90":
            self.client("linking", target)

    def test_a_static_runtime_is_told_how_to_relink(self):
        source = self.scratch / "static.cpp"
        source.write_text("#include <cuda_runtime_api.h>\nint main() { return !cudaFree(0); }\n")
        subprocess.run([toolkit.home() / "bin/nvcc", "-cudart=static", source,
                        "-o", self.scratch / "static"], check=True)
        self.assertRegex(self.client("", program="static"), "cannot simulate .*-cudart shared")

    def test_per_thread_names(self):
        self.assertEqual(self.client("per_thread_names"), "")


if __name__ == "__main__":
    unittest.main()
