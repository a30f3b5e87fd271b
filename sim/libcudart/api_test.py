"""Holds the declarations of the two libraries against NVIDIA's headers."""
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit

DRIVER = "sim/libcuda/api.h"
TYPES = "sim/libcudart/types.h"
CALLS = "sim/libcudart/api.h"
ERRORS = "sim/libcudart/errors.h"
# The driver's structs that the runtime uses in place of its own.
RUNTIME_NAMES = {
    "CUDA_GRAPH_INSTANTIATE_PARAMS": "cudaGraphInstantiateParams",
    "CUDA_HOST_NODE_PARAMS": "cudaHostNodeParams",
    "CUDA_MEMSET_NODE_PARAMS": "cudaMemsetParams",
    "CUDA_MEM_ALLOC_NODE_PARAMS": "cudaMemAllocNodeParams",
    "CUgraphEdgeData": "cudaGraphEdgeData",
    "CUgraphExecUpdateResultInfo": "cudaGraphExecUpdateResultInfo",
    "CUlaunchAttribute": "cudaLaunchAttribute",
    "CUlaunchAttributeValue": "cudaLaunchAttributeValue",
    "CUmemAccessDesc": "cudaMemAccessDesc",
    "CUmemLocation": "cudaMemLocation",
    "CUmemPoolProps": "cudaMemPoolProps",
}
RUNTIME_FIELDS = {
    ("cudaGraphInstantiateParams", "hErrNode_out"): "errNode_out",
    ("cudaGraphInstantiateParams", "hUploadStream"): "uploadStream",
    ("cudaLaunchAttribute", "value"): "val",
}


def layout_checks(header, namespace):
    """A line for each struct of the header, and for each field that is not in a named inner one."""
    for name, body in re.findall(r"^(?:struct|union) (\w+) \{(.*?)^\};", header, re.M | re.S):
        body = re.sub(r"^  (?:struct|union) \{\n(?:    .*\n)*  \} (?=\w)", "", body, flags=re.M)
        for theirs in [name] + ([RUNTIME_NAMES[name]] if name in RUNTIME_NAMES else []):
            yield f"CHECK_STRUCT({namespace}::{name}, {theirs})\n"
            for field in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
                renamed = RUNTIME_FIELDS.get((theirs, field), field)
                yield f"CHECK_FIELD({namespace}::{name}, {theirs}, {field}, {renamed})\n"


def compiler(*arguments, source=None):
    # -w, because our declarations and NVIDIA's give the same C names other types.
    return subprocess.run(["g++", "-std=c++20", "-w", *arguments, *toolkit.include_flags()],
                          input=source, text=True, capture_output=True)


def errors_with(*edits):
    """The compiler's status and errors, once each (path, right, wrong) has been applied."""
    headers = {path: Path(path).read_text() for path in (DRIVER, TYPES, CALLS, ERRORS)}
    for path, right, wrong in edits:
        assert right in headers[path], right
        headers[path] = headers[path].replace(right, wrong, 1)
    headers["layouts.h"] = "".join([*layout_checks(headers[DRIVER], "cuda"),
                                    *layout_checks(headers[TYPES], "libcudart")])
    with tempfile.TemporaryDirectory() as scratch:
        for path, text in headers.items():
            (Path(scratch) / path).parent.mkdir(parents=True, exist_ok=True)
            (Path(scratch) / path).write_text(text)
        done = compiler("-fsyntax-only", "-I", scratch, "-I.", "sim/libcudart/api_check.cpp")
    # GCC prints the notes of the warnings that it has left out.
    return done.returncode, re.findall(".*error: .*", done.stderr)


def runtime_header(*flags):
    return compiler("-E", "-P", "-xc++", *flags, "-", source="#include <cuda_runtime_api.h>").stdout


class ApiTest(unittest.TestCase):
    def test_agrees(self):
        self.assertEqual(errors_with(), (0, []))

    def test_mistakes_are_caught(self):
        _, errors = errors_with(
            (DRIVER, "CU_LIMIT_STACK_SIZE, 0", "CU_LIMIT_STACK_SIZE, 1"),
            (DRIVER, "(CUlinkState, void**, size_t*)", "(CUlinkState, void**, int*)"),
            (DRIVER, "size_t srcPitch, srcHeight;", "size_t srcHeight, srcPitch;"),
            (TYPES, "int major, minor;", "int minor, major;"),
            (CALLS, "cudaMalloc, (void**, size_t)", "cudaMalloc, (void**, unsigned)"),
            (CALLS, "cudaFreeAsync, cuMemFreeAsync", "cudaFreeAsync, cuMemFree_v2"),
            (ERRORS, "InvalidSymbol, 13", "InvalidSymbol, 14"))
        self.assertEqual(["static assertion failed" in error for error in errors], [True] * 9)

    def test_every_error_has_a_name(self):
        theirs = re.findall(r"\bcudaError(\w+) *= *\d", runtime_header())
        self.assertGreater(len(theirs), 100)
        self.assertCountEqual(re.findall(r"X\((\w+), \d", Path(ERRORS).read_text()), theirs)

    def test_every_function_is_exported_with_its_version_and_nothing_else_is(self):
        both = runtime_header() + runtime_header("-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
        theirs = set(re.findall(r"\bextern\b[^;{]*?\b(cuda\w+) *\(", both))
        self.assertGreater(len(theirs), 350)
        listing = subprocess.check_output(
            ["nm", "-D", "--defined-only", "sim/libcudart/libcudart.so.13"], text=True)
        # The linker adds the version's own name, and gold a few members of std::string.
        ours = {line.split()[-1] for line in listing.splitlines()
                if not re.search(r" A libcudart| W _ZNSt7__cxx1112basic_stringIc", line)}
        written_by_nvcc = """GetKernel InitModule LaunchKernel LaunchKernel_ptsz RegisterFatBinary
            RegisterFatBinaryEnd RegisterFunction RegisterManagedVar RegisterVar UnregisterFatBinary
            PopCallConfiguration PushCallConfiguration""".split()
        expected = [*theirs, "cudaProfilerStart", "cudaProfilerStop",
                    *("__cuda" + name for name in written_by_nvcc)]
        self.assertEqual(ours, {name + "@@libcudart.so.13" for name in expected})


if __name__ == "__main__":
    unittest.main()
