"""Holds api.h against the real cuda.h."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit


def errors_with(header):
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "host/cuda").mkdir(parents=True)
        (Path(scratch) / "host/cuda/api.h").write_text(header)
        return subprocess.run(["g++", "-std=c++20", "-fsyntax-only", "-I", scratch, "-I.",
                               *toolkit.include_flags(), "host/cuda/api_check.cpp"],
                              text=True, capture_output=True).stderr


class ApiTest(unittest.TestCase):
    header = Path("host/cuda/api.h").read_text()

    def test_agrees(self):
        self.assertEqual(errors_with(self.header), "")

    def test_a_mistake_is_caught(self):
        for right, wrong in [("(cuMemAlloc, _v2,", "(cuMemAlloc, ,"),
                             ("(CUdeviceptr*, size_t)", "(CUdeviceptr*, unsigned)"),
                             ("(CUgraphExec, CUstream)", "(CUgraph, CUstream)"),
                             ("NOT_FOUND, 500", "NOT_FOUND, 501"),
                             ("  void* kern;\n", "  void* kern[2];\n")]:
            self.assertIn("static assertion failed", errors_with(self.header.replace(right, wrong)))


if __name__ == "__main__":
    unittest.main()
