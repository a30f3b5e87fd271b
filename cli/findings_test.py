"""What `check` says where a proof fails: runs that refute, root causes, advice and lines."""
import json
import re
import shlex
import unittest
from pathlib import Path

from cli.harness import CommandTest
from testdata import toolkit

HELPER = """\
__device__ inline int bin_of(float v, const int* table) {
  return table[int(__expf(v) * 8)];
}
"""
KERNELS = """\
#include "helper.h"
namespace app {
template <int kScale>
__global__ void bins(const float* x, const int* table, int* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = kScale * bin_of(x[threadIdx.x], table);
}
template __global__ void bins<2>(const float*, const int*, int*, int);
}
// These kernels are safe, but only by a fact about floats.
__device__ inline bool never(float v) { return __sinf(v) + __cosf(v) > 1.9f; }
__global__ void by_float(const float* x, int* y) { y[threadIdx.x + never(x[0])] = 0; }
__global__ void by_load(const float* x, const int* ids, int* y) {
  if (never(x[0])) y[ids[0]] = 0;
}
"""
BINS = """\
param n : i32 in 1..33
input x : f32[32]
input table : i32[SIZE]
state y : i32[32]
kernel k(x: const f32*, table: const i32*, y: i32*, n: i32) from "sub/k.cu" symbol "bins<2>"
for i in 5..7 { k<<<1, 32>>>(x, table, y, n) }
"""


class FindingsTest(CommandTest):
    def setUp(self):
        super().setUp()
        toolkit.home()
        (self.directory / "sub").mkdir()
        self.write("sub/helper.h", HELPER)
        self.write("sub/k.cu", KERNELS)
        self.write("it's.plan", "const SIZE = 1000\n" + BINS)

    def errors(self, plan, status):
        return re.findall(r"(?m)^.*: error: .*$",
                          self.doorbell("check", self.write("a.plan", plan), status=status))

    def test_a_run_that_faults_refutes_and_can_be_replayed(self):
        said = self.doorbell("check", "it's.plan", "-D", "SIZE=4", "--json", "r.json",
                             "--counterexample", "a b.safetensors", status=1)
        self.assertIn("a run on random data fails", said)
        report = json.loads((self.directory / "r.json").read_text())["plans"][0]
        refuted, = [o for o in report["obligations"] if o["verdict"] == "refuted"]
        self.assertEqual((refuted["kind"], refuted["counterexample"]["i"]), ("bounds", 5))
        command = shlex.split(re.search("this replays it: (.*)", said)[1])
        self.assertIn("(bounds)", self.doorbell(*command[1:], status=4))

    def test_nothing_is_saved_without_such_a_run(self):
        plan = self.write("a.plan", "state y : i32[4]\nfill(y[0..5], 0)\n")
        said = self.doorbell("check", plan, "--counterexample", "c.safetensors", status=1)
        self.assertIn("nothing is saved", said)
        self.assertFalse((self.directory / "c.safetensors").exists())
        self.assertIn("takes a .safetensors file",
                      self.doorbell("check", plan, "--counterexample", "c.npy", status=2))

    def test_lines_are_given_by_default_with_those_that_are_inlined(self):
        said = self.doorbell("check", "it's.plan", "--sarif", "r.sarif", status=1)
        self.assertIn("k.cu:5 -> helper.h:2", said)
        result = json.loads((self.directory / "r.sarif").read_text())["runs"][0]["results"][0]
        places = [related["physicalLocation"] for related in result["relatedLocations"]]
        self.assertEqual([(Path(place["artifactLocation"]["uri"]).parts[-2:],
                           place["region"]["startLine"]) for place in places],
                         [(("sub", "k.cu"), 5), (("sub", "helper.h"), 2)])

    def test_the_lines_do_not_put_ptx_in_a_cubin(self):
        self.doorbell("cubin", "sub/k.cu", "-o", "k.cubin")
        self.assertNotIn(b"ld.param", (self.directory / "k.cubin").read_bytes())

    def test_names_are_demangled(self):
        said = self.doorbell("run", "it's.plan", "--allow-unknown", "--random", 1, "-D", "SIZE=1",
                             status=4)
        self.assertIn("in app::bins<2>, k.cu:5", said)
        self.assertIn("kernel app::bins<2>)", said)

    def test_the_root_cause_is_told_once_with_advice_that_fits(self):
        error, = self.errors('input x : f32[1]\noutput y : i32[32]\n'
                             'kernel by_float(x: const f32*, y: i32*) from "sub/k.cu"\n'
                             'by_float<<<1, 32>>>(x, y)\n', status=3)
        self.assertIn("clamp the index", error)
        self.assertNotIn("range", error)
        error, = self.errors('input x : f32[1]\ninput ids : i32[1]\nstate y : i32[32]\n'
                             'kernel by_load(x: const f32*, i: const i32*, y: i32*) '
                             'from "sub/k.cu"\nby_load<<<1, 1>>>(x, ids, y)\n', status=3)
        self.assertIn("give ids a range", error)


if __name__ == "__main__":
    unittest.main()
