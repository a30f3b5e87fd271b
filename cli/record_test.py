"""`doorbell exec --record`, on the programs of record_cases.cu."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

from cli.harness import DOORBELL, CommandTest
from testdata import toolkit


class RecordTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.program = Path(scratch.name, "cases")
        subprocess.run([toolkit.home() / "bin/nvcc", "-cudart", "shared", "-lineinfo",
                        "-gencode", "arch=compute_86,code=sm_86",
                        "-gencode", "arch=compute_90,code=sm_90",
                        "cli/record_cases.cu", "-o", cls.program], check=True)

    def record(self, case, *flags, status=0):
        return self.doorbell("exec", "--record", "out", *flags, "--", self.program, case,
                             status=status)

    def replay(self, *arguments, directory="out", status=0):
        done = subprocess.run([self.directory / directory / "replay", *arguments], cwd="/",
                              env={**os.environ, "DOORBELL": str(DOORBELL)}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def plan_of(self, case, *flags, verdict="proved"):
        """Records and replays, and returns the plan from its buffers on."""
        self.record(case, *flags)
        self.assertIn(f"run.plan: {verdict}", self.replay())
        self.plan = (self.directory / "out/run.plan").read_text()
        return self.plan.split("\n\n", 2)[2]

    def assert_refused(self, case, reason, status=4):
        self.assertRegex(self.record(case, status=status), f"cannot record cases: .*{reason}")
        self.assertFalse((self.directory / "out").exists())

    def test_names_types_and_roles_come_from_the_program(self):
        for target in ("sm_86", "sm_90"):
            self.assertEqual(self.plan_of("in_place", "--target", target),
                             "input x : f32[64]\nstate y : f32[64]\n\n"
                             "saxpy<<<2, 32>>>(y, x, 0.1, 64)\n")
            self.assertIn(f"target {target}\n\nkernel saxpy(y: f32*, x: const f32*, a: f32, n: i32)"
                          ' from "record_cases.cubin"\n', self.plan)

    def test_the_replay_fails_on_one_changed_bit_unless_it_is_given_a_tolerance(self):
        self.record("in_place")
        path = self.directory / "out/y.expected.npy"
        expected = np.load(path)
        ramp = 7 * np.arange(64)
        np.testing.assert_allclose(expected, (ramp + 1) % 64 + 0.1 * (ramp % 64), rtol=1e-6)
        expected.view(np.uint32)[5] ^= 1
        np.save(path, expected)
        self.assertIn("y is not as expected", self.replay(status=4))
        self.replay("--rtol", "1e-5")

    def test_a_time_loop_with_swapped_pointers_is_four_lines(self):
        self.assertEqual(self.plan_of("time_loop"),
                         "state now : f32[64]\ntemp next : f32[64]\n\n"
                         "for i in 0..1500 {\n"
                         "  diffuse<<<1, 64>>>(next, now, 1)\n"
                         "  diffuse<<<1, 64>>>(now, next, 1)\n}\n")

    def test_a_loop_may_allocate_upload_and_read_back(self):
        self.assertEqual(self.plan_of("batches"),
                         "input x_in : f32[10, 64]\nweight weights : f32[64]\n"
                         "output sum_out : f32[10, 1]\ntemp x : f32[64]\ntemp sum : f32[1]\n\n"
                         "for i in 0..10 {\n  copy(x, x_in[i])\n"
                         "  total<<<1, 1>>>(sum, x, weights)\n  copy(sum_out[i], sum)\n}\n")

    def test_grids_offsets_and_floats_step_in_nested_loops(self):
        self.assertRegex(self.plan_of("triangle"),
                         r"for i in 0..3 {\n  for j in 0..8 {\n    saxpy<<<8 - j, 8>>>"
                         r"\(y at 8 \* j, x, j \* 0.0\d+, 64 - 8 \* j\)\n  }\n}\n")

    def test_variables_are_buffers_and_a_partly_written_output_is_filled(self):
        plan = self.plan_of("variables")
        self.assertIn('weight taps : f32[3] from "record_cases.cubin" symbol "_ZN6filter4t', plan)
        self.assertIn('state calls : i32[1] from "record_cases.cubin" symbol "calls"\n', plan)
        self.assertIn("fill(y as u8[256], 255)\nsmooth<<<1, 62>>>(y at 1, x at 1)\n", plan)
        self.assertEqual(list(np.load(self.directory / "out/calls.expected.npy")), [1])

    def test_a_constant_may_change_in_a_loop(self):
        self.assertIn("for i in 0..5 {\n  copy(taps, taps_in[i])\n",
                      self.plan_of("changing_constant"))

    def test_a_pitched_copy_is_a_loop_over_rows(self):
        self.assertIn("copy(y_out[i], y[64 * i..64 * i + 8])", self.plan_of("pitched"))
        self.assertEqual(list(np.load(self.directory / "out/y_out.expected.npy")[:, 0]),
                         [1, 12, 3, 4])

    def test_sets_and_copies_on_the_device(self):
        self.assertEqual(self.plan_of("copies").split("\n\n")[1],
                         "fill(y, 0.0)\nsaxpy<<<1, 64>>>(y, x, 2.0, 64)\ncopy(x_2, y)\n"
                         "fill((x_2 as u8[256])[1..3], 64)\ntotal<<<1, 1>>>(sum, x_2, null)\n"
                         "copy(sum_out, sum[0])\n")

    def test_indices_get_the_range_of_their_data(self):
        self.assertIn("input ids : i32[64] in 0..64", self.plan_of("gather"))

    def test_what_holds_only_for_the_data_is_assumed(self):
        plan = self.plan_of("scatter", verdict="assumed")
        self.assertIn("assume race", plan)
        self.assertNotIn("assume bounds", plan)

    def test_padding_does_not_break_a_loop(self):
        self.assertIn("for i in 0..20 {\n  shift<<<1, 64>>>({64 - i, 0, span}, 1.5)\n}\n",
                      self.plan_of("padded"))

    def test_the_hosts_stores_to_managed_memory_are_found(self):
        self.assertIn("copy(x, x_in[i", self.plan_of("managed"))
        self.assertEqual(list(np.load(self.directory / "out/sum.expected.npy")), [2016 + 4 * 64])

    def test_a_graph_is_recorded_as_what_it_ran(self):
        self.assertIn("for i in 0..4 {\n  saxpy<<<1, 64>>>(y, x, 2.0, 64)\n  copy(x, y)\n}\n",
                      self.plan_of("graph"))

    def test_launches_that_the_driver_skips_are_kept(self):
        self.assertIn("for i in 0..300 {", self.plan_of("benchmark"))

    def test_a_kernel_prints_once(self):
        self.assertEqual(self.record("printing").count("hello from 7"), 1)

    def test_what_a_plan_cannot_say_is_refused(self):
        self.assert_refused("stored_pointer", "through a pointer that is stored in memory")
        self.assert_refused("address", "keeps pointers in device memory")
        self.assert_refused("cooperative", "is cooperative")
        self.assert_refused("overrun", "refuted", status=1)
        self.assertIn("no kernel was launched", self.record("nothing", status=4))

    def test_each_process_gets_a_directory(self):
        self.doorbell("exec", "--record", "out", "--", "sh", "-c",
                      '"$0" in_place && "$0" nothing && "$0" gather', self.program)
        self.assertIn("saxpy", (self.directory / "out/cases/run.plan").read_text())
        self.replay(directory="out/cases_2")
        self.record("in_place")
        self.assertFalse((self.directory / "out/cases").exists())

    def test_only_an_unchanged_recording_is_replaced(self):
        self.record("gather")
        self.write("out/notes.txt", "mine")
        self.record("in_place")
        self.assertEqual(sorted(path.name for path in self.directory.glob("out/[!.]*")),
                         ["notes.txt", "record_cases.cubin", "replay", "run.plan", "x.npy",
                          "y.expected.npy", "y.npy"])
        self.write("out/ids.npy", "mine")
        self.assertIn("would lose 'out/ids.npy'", self.record("gather", status=4))
        self.replay()
        self.write("out/run.plan", "# edited")
        self.assertIn("would lose 'out/run.plan'", self.record("in_place", status=2))
        self.assertEqual((self.directory / "out/run.plan").read_text(), "# edited")


if __name__ == "__main__":
    unittest.main()
