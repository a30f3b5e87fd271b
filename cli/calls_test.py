"""Kernels that call printf, assert, malloc and free: their verdicts, and what they do when run."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

from cli.harness import CommandTest
from testdata import toolkit

SOURCE = Path("testdata/calls/calls.cu").resolve()
DRIVER = Path("sim/libcuda").absolute()
GATHER = "keys: const i32*, table: const f32*, y: f32*, count: i32, size: i32"
SIGNATURES = {
    "formats": "n: i32",
    "ordered": "y: i32*",
    "names": "text: const u8*, skipped: i32",
    "whole_name": "text: const u8*",
    "even": "y: f32*, n: i32",
    "below": "n: i32",
    "gather": GATHER,
    "gather_any_sign": GATHER,
    "checks_too_late": "keys: const u32*, y: f32*",
    "races_first": "keys: const i32*, y: i32*",
    "after_barrier": "keys: const u32*, table: const f32*, y: f32*, shift: i32",
    "allocates": "slots: u64*, bytes: i32, ints: i32",
    "releases": "slots: u64*, y: i32*",
    "shares_heap": "slots: u64*",
    "arrives": "y: i32*, rounds: i32, hurries: i32",
    "fetches": "y: f32*, texture: u64",
    "numbered": "y: i32*, barrier: i32, threads: i32",
}
FORMATTED = "-3|    7|ff    |+1.500|1.000000e+100|z|1099511627776|1|many|ab|  8|(nil)|100%|%q\n"
LOOKUP = "input keys : {}[{}]\ninput table : f32[64]\noutput y : f32[64]\n"
HEAP = "state slots : u64[4]\nstate y : i32[4]\nallocates<<<1, 4>>>(slots, {}, {})\n"
RELEASE = "releases<<<1, 4>>>(slots, y)\n"


class Sm86Test(CommandTest):
    TARGET = "sm_86"

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.cubin = Path(scratch.name) / "calls.cubin"
        subprocess.run([toolkit.home() / "bin/nvcc", "-cubin", f"-arch={cls.TARGET}", "-w",
                        "-o", cls.cubin, SOURCE.name], cwd=SOURCE.parent, check=True)

    def plan(self, text, source=None):
        """The arguments that name a plan of these lines, with the kernels that they launch."""
        kernels = "".join(f'kernel {name}({SIGNATURES[name]}) from "{source or self.cubin}"\n'
                          for name in set(re.findall(r"(\w+)<<<", text)))
        return self.write("p.plan", kernels + text), "--target", self.TARGET

    def check(self, text, status=0):
        """Returns the verdict and message of each kind of obligation, at its worst."""
        self.doorbell("check", *self.plan(text), "--json=report.json", status=status)
        self.report = (self.directory / "report.json").read_text()
        order = ["proved", "assumed", "unknown", "refuted"]
        obligations = sorted(json.loads(self.report)["plans"][0]["obligations"],
                             key=lambda one: order.index(one["verdict"]))
        return {one["kind"]: (one["verdict"], one.get("message")) for one in obligations}

    def fault(self, text):
        return self.doorbell("run", *self.plan(text), "--allow-unknown", status=4)

    def assert_refuted(self, text, kind, pattern):
        verdict, message = self.check(text, status=1)[kind]
        self.assertEqual(verdict, "refuted", message)
        self.assertRegex(message, pattern)

    def test_printf_formats_as_c_does_from_every_source(self):
        expected = FORMATTED + "13 arguments\n"
        self.assertNotIn("assert", self.check("formats<<<1, 1>>>(3)"))
        self.doorbell("build", *self.plan("formats<<<1, 1>>>(3)"), "-o", "out")
        self.assertIn(expected, self.doorbell("run", "out"))
        self.assertIn(expected, self.doorbell("run", "out", "--device=cuda", env={
            **os.environ, "LD_LIBRARY_PATH": DRIVER, "DOORBELL_LIBCUDA_ARCH": self.TARGET}))
        self.write("k.sass", self.doorbell("disasm", self.cubin))
        self.doorbell("asm", "k.sass", "-o", "k.cubin")
        for source in "k.sass", "k.cubin":
            plan = self.plan("formats<<<1, 1>>>(3)", source)
            self.assertIn(expected, self.doorbell("run", *plan))

    def test_linked_code_prints_and_asserts(self):
        subprocess.run([toolkit.home() / "bin/nvcc", "-rdc=true", "-dlink", "-cubin", "-w",
                        f"-arch={self.TARGET}", "-o", self.directory / "k.cubin", SOURCE.name],
                       cwd=SOURCE.parent, check=True)
        plan = self.plan("formats<<<1, 1>>>(3)", "k.cubin")
        self.assertIn(FORMATTED, self.doorbell("run", *plan))
        self.assertIn("fails assert(blockIdx.x * 64", self.doorbell(
            "check", *self.plan("below<<<2, 64>>>(4)", "k.cubin"), status=1))

    def test_lines_come_in_the_order_of_blocks_on_any_number_of_threads(self):
        plan = self.plan("output y : i32[6, 64]\nordered<<<6, 64>>>(y)")
        self.assertIn("".join(f"block {block} thread {thread}\n"
                              for block in range(6) for thread in (0, 31, 62)),
                      self.doorbell("run", *plan, "--threads", 4))

    def test_a_string_is_an_access_like_any_other(self):
        text = "static text : u8[6] = [97, 98, 99, 100, 101, 102]\n"
        self.assertIn("cdef\n", self.doorbell("run", *self.plan(text + "names<<<1, 1>>>(text, 2)")))
        self.assertEqual(self.check(text + "names<<<1, 1>>>(text, 3)", 1)["bounds"][0], "refuted")
        self.assert_refuted(text + "names<<<1, 1>>>(text, 6)", "bounds", r"bytes 6\.\.7 of text")
        self.check(text + "whole_name<<<1, 1>>>(text)", status=1)
        self.assertIn("(bounds)", self.fault(text + "whole_name<<<1, 1>>>(text)"))

    def test_an_assert_on_the_launch_is_proved_or_refuted(self):
        launch = "output y : f32[64]\neven<<<1, 64>>>(y, {})"
        self.assertEqual(self.check(launch.format(64))["assert"][0], "proved")
        self.assertNotIn("n % 2", self.report)
        self.assert_refuted(launch.format(63), "assert", r"assert\(n % 2 == 0\) at calls.cu:\d+")
        self.assert_refuted("param n : i32 in 2..9\n" + launch.format("n"), "assert", "n = 3")
        self.assertEqual(self.check("below<<<2, 64>>>(3)")["assert"][0], "proved")
        self.assert_refuted("below<<<2, 64>>>(4)", "assert",
                            r"block \(1, 0, 0\) thread \(63, 0, 0\)")

    def test_a_run_that_fails_an_assert_gives_cudas_text(self):
        plan = self.plan('below<<<2, 64>>>(4) assume assert "to see it fail"')
        self.assertRegex(self.doorbell("run", *plan, status=4),
                         r"calls.cu:\d+: void below\(int\): block: \[1,0,0\], thread: \[63,0,0\] "
                         r"Assertion `blockIdx.x \* 64 \+ threadIdx.x \+ i < 130` failed\.")

    def test_an_assert_on_data_guards_what_follows(self):
        launch = LOOKUP.format("i32", "64, 5") + "{}<<<1, 64>>>(keys, table, y, 5, {})"
        self.check(launch.format("gather", 64))
        self.assertRegex(self.report, r"what follows assert\(key < size .*depends on data")
        self.assert_refuted(launch.format("gather", 65), "bounds", "is 64")
        self.assert_refuted(launch.format("gather_any_sign", 64), "bounds", "is -")

        keys = np.arange(320, dtype=np.int32).reshape(64, 5) % 64
        table = np.arange(64, dtype=np.float32)
        self.doorbell("build", *self.plan(launch.format("gather", 64)), "-o", "out")
        [y] = self.simulate("out", {"keys": keys, "table": table}, "y")
        np.testing.assert_array_equal(y, table[keys].sum(axis=1))
        keys[7, 4] = 64
        np.save(self.directory / "keys.npy", keys)
        self.assertIn("thread: [7,0,0] Assertion `key < size", self.doorbell(
            "run", "out", "--in=keys=keys.npy", "--in=table=table.npy", status=4))

    def test_an_assert_does_not_guard_what_precedes_it(self):
        self.assert_refuted("input keys : u32[1]\nstate y : f32[64]\n"
                            "checks_too_late<<<1, 1>>>(keys, y)", "bounds", "writes")
        self.assert_refuted("input keys : i32[1]\nstate y : i32[1]\n"
                            "races_first<<<1, 2>>>(keys, y)", "race", "writes")

    def test_barriers_after_an_assert(self):
        launch = LOOKUP.format("u32", 64) + "after_barrier<<<1, 64>>>(keys, table, y, {})"
        self.check(launch.format(0))
        # The neighbour's assert makes this safe. That is not proved, and must not be refuted.
        self.assertEqual(self.check(launch.format(1), status=3)["bounds"][0], "unknown")

    def test_the_heap_lasts_between_launches_and_is_not_proved(self):
        self.check(HEAP.format(16, 4), status=3)
        self.assertIn("a call of malloc", self.report)
        for size, expected in (16, [3, 13, 23, 33]), (3 << 20, [3, 13, -1, -1]):
            plan, *target = self.plan(HEAP.format(size, 4) + RELEASE)
            [y] = self.simulate(plan, {}, "y", *target, "--allow-unknown")
            self.assertEqual(list(y), expected)

    def test_the_heap_is_monitored(self):
        self.assertRegex(self.fault(HEAP.format(12, 4)), "writes 4 bytes .* no live allocation")
        self.assertRegex(self.fault(HEAP.format(16, 4) + 2 * RELEASE),
                         "reads 4 bytes .* no live allocation")
        self.assertIn("(initialized)", self.fault(HEAP.format(16, 3) + RELEASE))
        self.assertIn("(race)", self.fault(HEAP.format(16, 4) + "shares_heap<<<1, 2>>>(slots)"))

    def test_an_mbarrier_orders_a_run_but_is_not_proved(self):
        launch = "output y : i32[96]\narrives<<<1, 96>>>(y, 4, {})"
        plan, *target = self.plan(launch.format(0))
        self.assertIn("an mbarrier", self.doorbell("check", plan, *target, status=3))
        [y] = self.simulate(plan, {}, "y", *target, "--allow-unknown")
        np.testing.assert_array_equal(y, (np.arange(96) + 4 * 32) % 96 + 400)
        self.assertIn("(race)", self.fault(launch.format(1) + ' assume race "to see it"'))

    def test_a_loop_keeps_its_counter_across_an_assert(self):
        """ptxas keeps it in registers that any other call may overwrite."""
        for plan, status, said in [("bag_assert_ok", 0, "proved"), ("bag_assert", 1, "[bounds]")]:
            self.assertIn(said, self.doorbell("check", SOURCE.with_name(plan + ".plan"), "--target",
                                              self.TARGET, status=status))

    def test_a_texture_instruction_is_named(self):
        launch = "output y : f32[1]\nfetches<<<1, 1>>>(y, 1)"
        self.assertIn("a texture instruction", self.doorbell("check", *self.plan(launch), status=3))
        self.assertIn("a texture instruction", self.fault(launch))

    def test_a_barrier_in_registers_is_proved_and_runs(self):
        launch = "output y : i32[128]\nnumbered<<<1, 128>>>(y, 3, {})"
        plan, *target = self.plan(launch.format(64))
        [y] = self.simulate(plan, {}, "y", *target)
        np.testing.assert_array_equal(y, np.arange(128) ^ 32)
        self.assertIn("wait for ever", self.fault(launch.format(96)))


class Sm90Test(Sm86Test):
    TARGET = "sm_90"


if __name__ == "__main__":
    unittest.main()
