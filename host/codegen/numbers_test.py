"""Hashes, infinities and overflows of params come out alike from a stored build and from C."""
import unittest

import numpy as np

from host.codegen.testdata.client import encode
from host.codegen.testdata.harness import DOORBELL, ProgramTest

# Each is the same in a plan and in Python, but for the spelling of division.
ROUNDS = [*["(@ * 1103515245 + 12345) % 2147483648"] * 8,
          *["(@ * 6364136223846793005 + 1442695040888963407) % (1 << 64)"] * 4,
          *["(@ >> 33) * 48271 % 2147483647", "(@ * @ * 1000003 >> 16) % 4294967291"] * 3]
PLAN = "\n".join([
    "param h0 : i32 in 0..1000", "param x : f32",
    f"output hashes : u64[{len(ROUNDS)}]", "output halves : f16[3]",
    *(f"let h{i + 1} = {step.replace('@', f'h{i}')}\nfill(hashes[{i}], h{i + 1})"
      for i, step in enumerate(ROUNDS)),
    "fill(halves[0], -inf)", "fill(halves[1], x * 2)", "fill(halves[2], min(inf, h0))"])


def hashes(value):
    values = [value]
    for step in ROUNDS:
        values.append(eval(step.replace("@", str(values[-1]))))
    return np.array(values[1:], np.uint64)


class NumbersTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build(cls.write("numbers.plan", PLAN), "executable")
        cls.tool(DOORBELL, "build", "numbers.plan", "-o", "built")

    def run_build(self, seed, x, status=0):
        return self.tool(DOORBELL, "run", "built", f"--set=h0={seed}", f"--set=x={x}",
                         "--out=hashes=hashes.npy", "--out=halves=halves.npy", status=status)

    def test_values(self):
        for seed, x, text in [(0, 32752, "32752"), (999, -np.inf, "-f32.inf")]:
            expected = {"hashes": hashes(seed),
                        "halves": np.array([-np.inf, 2 * x, seed], np.float16)}
            self.run_build(seed, x)
            for name, array in expected.items():
                np.testing.assert_array_equal(np.load(self.directory / f"{name}.npy"), array)
            self.assertEqual(self.execute(self.program, "-b", given=f"{seed} {text}").stdout,
                             b"".join(encode(array) + b"\n" for array in expected.values()))

    def test_a_run_whose_float_overflows_is_refused(self):
        cause = "value does not fit in f16"
        self.assertIn(cause, self.run_build(1, 32760, status=2))
        self.assertIn(cause, self.execute(self.program, given="1 32760", status=1).stderr.decode())

    def test_so_is_a_value_that_its_param_cannot_hold(self):
        self.assertIn("does not fit in f32", self.run_build(1, "1e39", status=2))
        self.assertIn("does not fit in f64", self.run_build(1, "-1e999", status=2))


if __name__ == "__main__":
    unittest.main()
