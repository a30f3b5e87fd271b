"""Runs the examples that use a generated library, on the simulated driver."""
import shlex
import sys
import unittest
from pathlib import Path

from host.codegen.testdata.harness import DOORBELL, ProgramTest

EXAMPLES = Path("examples").absolute()


class HostTest(ProgramTest):
    def test_the_application(self):
        self.assertEqual(self.execute(EXAMPLES / "dense_stack_app").stdout,
                         b"y[0] = 255, 254, ...\n")
        self.assertIn(b"CUDA_ERROR_NO_DEVICE",
                      self.execute(EXAMPLES / "dense_stack_app", status=1, ARCH="none").stderr)

    def test_python_by_its_own_instructions(self):
        for name in "dense_stack.plan", "dense_stack_ctypes.py":
            self.write(name, (EXAMPLES / name).read_bytes())
        for line in (EXAMPLES / "dense_stack_ctypes.py").read_text().splitlines()[2:5]:
            program, *arguments = shlex.split(line)
            program = {"doorbell": DOORBELL, "python3": sys.executable}.get(program, program)
            done = self.execute(program, *arguments)
        self.assertIn(b"agrees", done.stdout)


if __name__ == "__main__":
    unittest.main()
