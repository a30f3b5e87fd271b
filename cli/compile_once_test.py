"""A command compiles each file once, even with no cache."""
import os
import unittest

from cli.harness import CommandTest
from testdata import toolkit

PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry a() { ret; }
.visible .entry b() { ret; }
"""
PLAN = """kernel a() from "k.ptx"
kernel b() from "./k.ptx" flags "-O3"
a<<<1, 1>>>()
b<<<1, 1>>>()
"""


class CompileOnceTest(CommandTest):
    def test_for_all_kernels_of_all_plans(self):
        (self.directory / "bin").mkdir()
        counting = f'#!/bin/sh\necho run >>runs\nexec "{toolkit.home()}/bin/nvcc" "$@"\n'
        (self.directory / self.write("bin/nvcc", counting)).chmod(0o755)
        self.write("k.ptx", PTX)
        self.doorbell("check", self.write("p.plan", PLAN), self.write("q.plan", PLAN),
                      env={"PATH": os.environ["PATH"], "CUDA_HOME": str(self.directory)})
        self.assertEqual((self.directory / "runs").read_text(), "run\n")


if __name__ == "__main__":
    unittest.main()
