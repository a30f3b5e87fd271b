"""What the driver finds across launches. Each of order.cu's programs has a faulty twin."""
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli.harness import DOORBELL, CommandTest
from testdata import toolkit

X = r"allocation 1 \(128 bytes from cudaMalloc\)"
# For each case, the kind of its twin's finding, and what that must say.
FAULTS = {
    "Events": ("order", rf"launch 0 of Fill\(int\*, int\) in stream 1 writes byte 0 of {X}, and "
                        r"launch 1 of Increment\(int\*\) in stream 2 \w+ it, but no stream"),
    "LateWait": ("order", "launch 0 of Fill.* launch 1 of Increment"),
    "Halves": ("order", f"byte 64 of {X}"),
    "Legacy": ("order", "cudaMemset in the default stream writes .* in stream 1"),
    "PerThread": ("order", "per-thread stream 1 .* per-thread stream 2"),
    "Atomics": ("order", "launch 0 of Count.* launch 2 of Increment"),
    "SameValues": ("order", "launch 0 of Fill.* launch 1 of Fill"),
    "Columns": ("order", f"cudaMemset2DAsync in stream 1 writes byte 4 of {X}"),
    "Fork": ("order", "node 1 of graph 1 .* node 0 of graph 1"),
    "Child": ("order", r"node 1\.0 of graph 1 .* node 0\.0 of graph 1"),
    "Replay": ("freed", f"cudaMemsetAsync writes {X}, which has been freed by cudaFree"),
    "GraphMemory": ("freed", "which has been freed by cudaFreeAsync"),
    "OrderedAllocation": ("order", "cudaMallocAsync in stream 1 allocates .* in stream 2 writes"),
    "OrderedFree": ("freed", "cudaFreeAsync in stream 2 frees it"),
    "DoubleFree": ("freed", f"cudaFree is given {X}, which has been freed by cudaFree"),
    "LongCopy": ("bounds", f"cudaMemcpy writes 129 bytes from byte 0 of {X}"),
    "Unwritten": ("initialized", f"4 bytes to the host from byte 68 of {X}, but nothing has"),
    "CopyTarget": ("order", "the host reads byte 12 .* cudaMemcpyAsync in stream 1, which writes"),
    "CopySource": ("order", "the host writes byte 0 .* cudaMemcpyAsync in stream 1, which reads"),
    "Pageable": ("order", "cudaMemcpyAsync in stream 1 writes .* in stream 2"),
    "Registered": ("order", "the host reads byte 8000 .* from cudaHostRegister"),
    "Managed": ("order", "the host reads byte 124 .* launch 0 of Fill"),
    "ManagedVariable": ("order", "the host reads .* variables .* launch 0 of Total"),
    "HostFunction": ("order", "the host reads byte 0 .* cudaMemcpyAsync in stream 1"),
    "Dereference": ("bounds", f"the host reads byte 0 of {X}, which is device memory"),
}


class OrderTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        built = tempfile.TemporaryDirectory()
        cls.addClassCleanup(built.cleanup)
        cls.program = Path(built.name, "order")
        subprocess.run([toolkit.home() / "bin/nvcc", "-arch=sm_86", "-cudart=shared",
                        "sim/libcuda/order.cu", "sim/libcuda/order_managed.cu", "-o", cls.program],
                       check=True)

    def findings(self, *arguments, status):
        done = subprocess.run(
            [DOORBELL, "exec", "--json=report.json", "--", self.program, *arguments],
            cwd=self.directory, text=True, capture_output=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        self.printed = done.stdout
        return json.loads((self.directory / "report.json").read_text())["findings"]

    def test_correct_programs_pass(self):
        for case in [*FAULTS, "Polling", "SystemAtomics", "Many", "CaptureErrors"]:
            with self.subTest(case):
                self.findings(case, status=0)

    def test_their_twins_are_refuted(self):
        for case, (kind, message) in FAULTS.items():
            with self.subTest(case):
                first = next(finding for finding in self.findings(case, "faulty", status=1)
                             if finding["severity"] == "refuted")
                self.assertEqual(first["kind"], kind)
                self.assertRegex(first["message"], message)

    def test_conflicts_are_those_of_a_brute_force_search(self):
        found = {re.search(r"\((\d+) bytes", finding["allocation"])[1]
                 for finding in self.findings("Random", status=1) if finding["kind"] == "order"}
        self.assertCountEqual(found, self.printed.split())
        self.assertTrue(50 < len(found) < 250, "the rounds should be of both kinds")


if __name__ == "__main__":
    unittest.main()
