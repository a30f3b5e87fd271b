"""`doorbell init`, and what `check` says of a file that is no plan."""
import re
import subprocess
import unittest

from cli.harness import CommandTest
from testdata import toolkit

SOURCE = """struct Range { int first, count; float* data; };
template <typename T> __global__ void scale(T* y, const T* x, T by, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = by * x[i];
}
template __global__ void scale(float*, const float*, float, int);
template __global__ void scale(double*, const double*, double, int);
extern "C" __global__ void fill(unsigned char* bytes, size_t size) { bytes[size - 1] = 1; }
__global__ void clear(Range range, float2 value) { range.data[range.first] = value.y; }
int main() {}
"""
PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 k_param_0, .param .f32 k_param_1) { ret; }
"""


class InitTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.nvcc = toolkit.home() / "bin/nvcc"
        self.write("k.cu", SOURCE)

    def test_a_source_gives_names_and_types_and_an_example_that_is_proved(self):
        (self.directory / "plans").mkdir()
        self.doorbell("init", "k.cu", "-o", "plans/k.plan")
        plan = (self.directory / "plans/k.plan").read_text()
        self.assertIn('kernel scale_float(y: f32*, x: const f32*, by: f32, n: i32) from "../k.cu"'
                      ' symbol "scale<float>"\n', plan)
        self.assertIn('kernel fill_1(bytes: u8*, size: u64) from "../k.cu" symbol "fill"\n', plan)
        self.assertIn("Check range.\nkernel clear(range: {i32, i32, i32, i32}, value: {f32, f32})",
                      plan)
        self.assertIn("proved", self.doorbell("check", "plans/k.plan"))
        declarations, example = plan.split("\n#\n")
        self.write("plans/k.plan", declarations + "\n" + re.sub("(?m)^# ", "", example))
        self.assertRegex(self.doorbell("check", "plans/k.plan"), r"proved.*\b1 launch")

    def test_a_program_for_the_other_target_is_read_with_its_source(self):
        subprocess.run([self.nvcc, "-lineinfo", "-cudart", "shared", "-gencode",
                        "arch=compute_90,code=sm_90", "k.cu", "-o", "program"],
                       cwd=self.directory, check=True)
        plan = self.doorbell("init", "program")
        self.assertIn("target sm_90\n", plan)
        self.assertIn('kernel fill_1(bytes: u8*, size: u64) from "program"', plan)
        self.assertIn("proved", self.doorbell("check", self.write("p.plan", plan)))
        self.assertIn("`doorbell init program`", self.doorbell("check", "program", status=2))

    def test_ptx_tells_which_numbers_are_floats(self):
        self.assertIn('Check arg0.\nkernel k(arg0: u8*, arg1: f32) from "k.ptx"\n',
                      self.doorbell("init", self.write("k.ptx", PTX)))

    def test_it_writes_over_nothing(self):
        self.write("mine.plan", "const N = 1\n")
        self.assertIn("exists already", self.doorbell("init", "k.cu", "-o", "mine.plan", status=2))
        self.assertEqual((self.directory / "mine.plan").read_text(), "const N = 1\n")

    def test_a_file_with_no_kernel_leaves_no_plan(self):
        self.write("none.ptx", PTX.partition(".visible")[0])
        self.assertIn("no kernels", self.doorbell("init", "none.ptx", "-o", "p.plan", status=2))
        self.assertFalse((self.directory / "p.plan").exists())

    def test_check_of_a_source_points_to_init_and_exec(self):
        self.assertRegex(self.doorbell("check", "k.cu", status=2),
                         r"\Ak.cu: error: .*`doorbell init k.cu`.*`doorbell exec .*\[USAGE\]\n\Z")


if __name__ == "__main__":
    unittest.main()
