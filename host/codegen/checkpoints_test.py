"""A run that resumes from saved states has the __device__ variables of one that never stopped."""
import unittest

import numpy as np

from host.codegen.testdata.client import Failure, encode
from host.codegen.testdata.harness import DOORBELL, ProgramTest
from testdata import toolkit

# Both files have a `calls`. `cursor` holds an address, which is another in each context.
TICK = """
__device__ unsigned calls;
__device__ unsigned slots[8];
__device__ unsigned* cursor = &slots[1];
extern "C" __global__ void tick(unsigned* y, unsigned* s) {
  static unsigned tens = 100;
  y[0] = ++s[0];
  y[1] = ++calls;
  y[2] = tens += 10;
  y[3] = ++cursor - slots;
}"""
TOCK = '__device__ int calls;\nextern "C" __global__ void tock(int* y) { *y = calls += 2; }'
PLAN = """
state s : u32[1]
state idle : u32[1]
output y : u32[5]
kernel tick(y: u32*, s: u32*) from "tick.cu"
kernel tock(y: u32*) from "tock.cu"
tick<<<1, 1>>>(y[0..4], s)
tock<<<1, 1>>>(y[4])
"""
APPLICATION = r"""
#include "library.h"
#define OK(call) if (call) return fputs(futhark_context_get_error(ctx), stderr), 1
#define STEP OK(futhark_entry_main(ctx, &y) || futhark_values_u32_1d(ctx, y, ys) || \
                futhark_context_sync(ctx) || futhark_free_u32_1d(ctx, y)); \
             fwrite(ys, sizeof ys, 1, stdout)
int main(int argc, char** argv) {
  struct futhark_context_config* cfg = futhark_context_config_new();
  struct futhark_context* ctx = futhark_context_new(cfg);
  struct futhark_u32_1d *y, *s;
  struct futhark_u8_1d* variables;
  uint32_t ys[5], state;
  uint8_t bytes[1024];
  STEP;
  OK(futhark_get_state_s(ctx, &s));
  STEP;
  OK(futhark_set_state_s(ctx, s) || futhark_get_device_variables(ctx, &variables));
  STEP;
  const int64_t size = futhark_shape_u8_1d(ctx, variables)[0];
  OK(futhark_values_u32_1d(ctx, s, &state) || futhark_values_u8_1d(ctx, variables, bytes) ||
     futhark_free_u32_1d(ctx, s) || futhark_free_u8_1d(ctx, variables) ||
     futhark_context_free(ctx));

  ctx = futhark_context_new(cfg);
  s = futhark_new_u32_1d(ctx, &state, 1);
  variables = futhark_new_u8_1d(ctx, bytes, size);
  OK(futhark_set_state_s(ctx, s));
  if (argc == 1) OK(futhark_set_device_variables(ctx, variables));
  STEP;
  OK(futhark_free_u32_1d(ctx, s) || futhark_free_u8_1d(ctx, variables) ||
     futhark_context_free(ctx));
  futhark_context_config_free(cfg);
  (void)argv;
}"""
MIX = """
__constant__ int taps[2], bias;
__device__ int total, last, calls;
extern "C" __global__ void mix(int* y, const int* x) {
  last = taps[0] * x[-1] + taps[1] * x[0] + bias;
  *y = (total += last) + 1000 * ++calls;
}"""
MIX_PLAN = """
input taps : i32[2] from "mix.cu"
static bias : i32[] = 5 from "mix.cu"
state total : i32[] from "mix.cu"
output y : i32[2]
output last : i32[] from "mix.cu"
static x : i32[3] = [1, 2, 4]
kernel mix(y: i32*, x: const i32*) from "mix.cu"
for i in 0..2 { mix<<<1, 1>>>(y[i], x at i + 1) }
"""
WARNING = "state s was given without the __device__ variables"


def after(calls, state=None):
    return [calls if state is None else state, calls, 100 + 10 * calls, 1 + calls, 2 * calls]


class CheckpointsTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        toolkit.home()
        super().setUpClass()
        cls.write("tick.cu", TICK)
        cls.write("tock.cu", TOCK)
        cls.plan = cls.write("counter.plan", PLAN)

    def test_the_executable(self):
        program = self.build(self.plan, "executable")

        def run(words, expected, warns=False):
            done = self.execute(program, "-b", *words.split())
            self.assertEqual(done.stdout, encode(np.array(expected, np.uint32)) + b"\n")
            self.assertEqual(WARNING in done.stderr.decode(), warns)

        def refusal(words):
            return self.execute(program, *words.split(), status=1).stderr.decode()

        run("-r 3 --out s=s --out idle=idle --out device-variables=first", after(1))
        run("--in s=s --out s=s", after(2))
        run("-r 2 --in s=s", after(3))
        self.assertIn("other __device__ variables", refusal("--in s=s --in idle=idle"))
        run("--in s=s --in idle=idle --in device-variables=first", after(2, state=3))
        run("--in s=" + self.write("bare", encode(np.uint32([7]))), after(1, state=8), warns=True)
        saved = (self.directory / "s").read_bytes()
        for damaged, words in [(saved[:-1], "the input ends"), (saved[:-3] + b"\n", "damaged"),
                               (saved.replace(b"calls".hex().encode(), b"cells".hex().encode()),
                                "cells, but the kernels have no such variable")]:
            self.assertIn(words, refusal("--in s=" + self.write("damaged", damaged)))

    def test_variables_that_are_buffers_keep_to_their_roles(self):
        self.write("mix.cu", MIX)
        program = self.build(self.write("mix.plan", MIX_PLAN), "executable")
        for words, taps, y, last in [("--out total=total", [1, 10], [1026, 2073], 47),
                                     ("--in total=total", [0, 1], [3080, 4089], 9)]:
            done = self.execute(program, "-b", *words.split(), given=encode(np.int32(taps)))
            self.assertEqual(done.stdout.replace(b"\n", b""),
                             encode(np.int32(y)) + encode(np.int32([last])))

    def test_the_server(self):
        program = self.build(self.plan, "server")

        def call(server):
            server("call main y")
            [y] = server.get("y")
            server("free y")
            return y.tolist()

        server = self.serve(program)
        self.assertIn("state device-variables []u8", server("kept"))
        for name in "zero", "one":
            server(f"get_state {name} s")
            server(f"store {name} {name}")
            call(server)
        server = self.serve(program)
        for name, calls in ("one", 2), ("zero", 1):
            server(f"restore {name} {name} []u32")
            server(f"set_kept s {name}")
            self.assertEqual(call(server), after(calls))
        server("get_state variables device-variables")
        call(server)
        server("set_kept device-variables variables")
        with self.assertRaisesRegex(Failure, "damaged"):
            server("set_kept device-variables " + server.put("noise", np.uint8([1, 2, 3])))
        self.assertEqual(call(server), after(2, state=3))

    def test_the_library(self):
        program = self.compile("application", self.generate(self.plan, "library", "library"),
                               self.write("main.c", APPLICATION))
        for flags, last in ([], after(2)), (["forgetful"], after(1, state=2)):
            done = self.execute(program, *flags)
            self.assertEqual(np.frombuffer(done.stdout, np.uint32).reshape(4, 5).tolist(),
                             [after(1), after(2), after(2), last])
            self.assertEqual(done.stderr.decode().count(WARNING), len(flags))

    def test_doorbell_run(self):
        self.tool(DOORBELL, "build", self.plan, "-o", "built")

        def run(words, expected, warns=False):
            done = self.execute(DOORBELL, "run", "built", "--out", "y=y.npy", *words.split())
            self.assertEqual(np.load(self.directory / "y.npy").tolist(), expected)
            self.assertEqual(WARNING in done.stderr.decode(), warns)

        for path in "s.npy", "s.safetensors":
            run(f"--out s={path} --out idle=idle.npy --out device-variables=first.npy", after(1))
            run(f"--in s={path} --out s={path} --device cuda", after(2))
            run(f"--in s={path} --expect s={self.save('three', 3)}", after(3))
        self.assertEqual(np.load(self.directory / "s.npy").tolist(), [2])
        both = "--in s=s.npy --in idle=idle.npy"
        self.assertIn("other __device__ variables",
                      self.tool(DOORBELL, "run", "built", *both.split(), status=2))
        run(both + " --in device-variables=first.npy", after(2, state=3))
        run("--in s=" + self.save("bare", 7), after(1, state=8), warns=True)

    def test_a_table_that_nothing_writes_is_not_saved_or_warned_of(self):
        self.write("look.cu", '__device__ unsigned table[2] = {5, 6};\nextern "C" __global__ void '
                              "look(unsigned* s) { *s = table[*s & 1]; }")
        plan = self.write("look.plan", 'state s : u32[1]\nkernel look(s: u32*) from "look.cu"\n'
                                       "look<<<1, 1>>>(s)")
        path = self.save("looked", 1)
        size = (self.directory / path).stat().st_size
        self.assertNotIn("warning", self.tool(DOORBELL, "run", plan, "--in", "s=" + path,
                                              "--out", "s=" + path))
        self.assertEqual((self.directory / path).stat().st_size, size)

    def save(self, name, value):
        np.save(self.directory / name, np.uint32([value]))
        return name + ".npy"


if __name__ == "__main__":
    unittest.main()
