"""Kernels from nvcc: their sources, their replacements and their shared memory."""
import os
import unittest

from host.codegen.testdata.harness import DOORBELL, ProgramTest
from testdata import toolkit

PLAN = """
output y : i32[2]
kernel put(y: i32*) from "put.cu" flags "-O3 -D FIRST=1 --define-macro BY=1 -prec-div false"
kernel stage(y: i32*) from "stage.cu"
put<<<1, 1>>>(y[0])
stage<<<1, 1, 65536>>>(y[1])
"""
PUT = """#ifndef MORE
#define MORE 0
#endif
__global__ void put(int* y) { *y = FIRST * BY + MORE + 100; }  // "why??!"
"""
STAGE = """extern "C" __global__ void stage(int* y) {
  extern __shared__ volatile int staged[];
  staged[16383] = 7;
  *y = staged[16383];
}"""


class ExperimentsTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.nvrtc = next(toolkit.home().glob("lib*/libnvrtc.so.1[23]"), None)
        cls.write("put.cu", "\ufeff" + PUT)
        cls.write("stage.cu", STAGE)
        cls.program = cls.build(cls.write("p.plan", PLAN), "executable", "--embed-source")

    def need_nvrtc(self):
        if self.nvrtc is None:
            toolkit.lack("this toolkit has no NVRTC")
        os.environ["LD_LIBRARY_PATH"] = str(self.nvrtc.parent)

    def environment(self, settings):
        # NVRTC keeps memory that it never frees.
        environment = super().environment(settings)
        return {**environment, "LSAN_OPTIONS": "suppressions=" + self.write("s", "leak:libnvrtc")}

    def dump(self, language):
        self.assertEqual(self.execute(self.program, f"--dump-{language}", "dump").stdout, b"")
        self.assertNotRegex(self.driver_report(), "launches: [^0]")
        return (self.directory / "dump").read_text()

    def experiment(self, *flags, **options):
        done = self.execute(self.program, "--allow-unproved", *flags, **options)
        self.assertIn(b"the kernels of put.cu are replaced, and not proved safe", done.stderr)
        return done.stdout

    def test_the_proved_kernels_run_with_large_shared_memory(self):
        done = self.execute(self.program, "--allow-unproved", "--cache-file", "unused")
        self.assertEqual((done.stdout, done.stderr), (b"[101i32, 7i32]\n", b""))

    def test_a_program_holds_no_source_unless_asked_to(self):
        for form in "library", "server", "executable":
            text = (self.directory / self.generate("p.plan", "plain", form)).read_text()
            self.assertNotRegex(text, "MORE|FIRST=1")
        program = self.compile("plain", "plain.c")
        for flag in "--dump-cuda", "--dump-ptx", "--load-cuda", "--load-ptx", "--nvrtc-option":
            self.assertIn(b"--embed-source", self.execute(
                program, "--allow-unproved", flag, self.write("edited", PUT), status=1).stderr)
        self.assertIn("--embed-source", self.tool(DOORBELL, "host", "p.plan", "-o", "no",
                                                  "--library", "--embed-source", status=2))

    def test_replacing_needs_leave(self):
        for flag in "--load-cuda", "--load-ptx", "--nvrtc-option":
            self.assertIn(b"--allow-unproved",
                          self.execute(self.program, flag, "put.cu", status=1).stderr)

    def test_cuda(self):
        dump = self.dump("cuda")
        self.assertIn(": put.cu\n" + PUT, dump)
        self.assertIn(": stage.cu\n" + STAGE + "\n", dump)
        self.assertIn(b"not a dump",
                      self.execute(self.program, "--dump-cuda", "put.cu", status=1).stderr)
        self.need_nvrtc()
        edited = "\ufeff" + dump.replace("100", "200").replace("\n", "\r\n")
        self.assertEqual(self.experiment("--load-cuda", self.write("edited", edited)),
                         b"[201i32, 7i32]\n")
        for text, words in [(dump.replace("100", "oops"), b'identifier "oops"'),
                            (PUT, b"2 modules have a source"), ("int x;\n" + dump, b"text before"),
                            ("// doorbell module 2: x\n", b"does not have"),
                            (dump.replace("void put", "void other"), b"CUDA_ERROR_NOT_FOUND")]:
            self.assertIn(words, self.execute(self.program, "--allow-unproved", "--load-cuda",
                                              self.write("edited", text), status=1).stderr)

    def test_ptx(self):
        self.need_nvrtc()
        ptx = self.dump("ptx")
        self.assertIn(".entry stage(", ptx)
        put = next(part for part in ptx.split("// doorbell") if "put.cu" in part)
        edited = self.write("edited", "// doorbell" + put.replace(", 101;", ", 55;"))
        self.assertEqual(self.experiment("--load-ptx", edited), b"[55i32, 7i32]\n")

    def test_options_and_the_cache(self):
        self.need_nvrtc()
        damaged = self.write("cache", "doorbell cubin cache\ncut short")
        flags = ["--cache-file", damaged, "--nvrtc-option"]
        self.assertEqual(self.experiment(*flags, "-DMORE=10"), b"[111i32, 7i32]\n")
        self.assertEqual(self.experiment(*flags, "-DMORE=20"), b"[121i32, 7i32]\n")
        # With no NVRTC to be had, only the cache can give them.
        (self.directory / "broken").mkdir()
        for version in 12, 13:
            self.tool("gcc", "-shared", "-xc", "/dev/null", "-o", f"broken/libnvrtc.so.{version}")
        os.environ["LD_LIBRARY_PATH"] = str(self.directory / "broken")
        self.assertEqual(self.experiment(*flags, "-DMORE=20"), b"[121i32, 7i32]\n")
        self.assertIn(b"needs the NVRTC", self.execute(
            self.program, "--allow-unproved", *flags, "-DMORE=30", status=1).stderr)

    def test_the_cache_notices_headers(self):
        self.need_nvrtc()
        included = self.write("edited", self.dump("cuda").replace(
            "#ifndef", '#include "more.h"\n#ifndef'))
        for flags in ["--load-cuda", included], ["--nvrtc-option", "--pre-include=more.h"]:
            for more in 10, 20:
                self.write("more.h", f"#define MORE {more}\n")
                self.assertEqual(self.experiment("--cache-file", "by_header", *flags),
                                 b"[%di32, 7i32]\n" % (101 + more))
        self.assertIn(b"not a cache", self.execute(self.program, "--allow-unproved", *flags,
                                                   "--cache-file", "more.h", status=1).stderr)
        self.assertEqual((self.directory / "more.h").read_text(), "#define MORE 20\n")

    def test_every_run_starts_alike_with_a_variable_that_an_edit_adds(self):
        self.need_nvrtc()
        edited = self.write("edited", self.dump("cuda").replace("+ 100;", "+ ++calls;").replace(
            "#ifndef", "__device__ int calls = 40;\n#ifndef"))
        self.assertEqual(self.experiment("--load-cuda", edited, "-r", "3"), b"[42i32, 7i32]\n")
        self.execute(self.program, "--load-cuda", edited, "--dump-ptx", "edited.ptx")
        self.assertEqual(self.experiment("--load-ptx", "edited.ptx", "-r", "3"),
                         b"[42i32, 7i32]\n")

    def test_the_header_gives_the_verdict(self):
        self.write("spin.cu", "__global__ void spin(int* y) { y[*y] = 0; }")
        plan = self.write("u.plan", 'state s : i32[4]\nkernel spin(y: i32*) from "spin.cu"\n'
                                    'spin<<<1, 1>>>(s) assume bounds "it holds 0"')
        self.tool(DOORBELL, "host", plan, "-o", "u", "--library")
        self.assertIn("was `assumed`", (self.directory / "u.h").read_text())


if __name__ == "__main__":
    unittest.main()
