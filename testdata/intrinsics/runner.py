"""Compiles a batch of cases for the GPU and for the host, runs them and judges the results."""
import ctypes
import re
import subprocess
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from case import BLOCK, NAMES, THREADS, Case
from inputs import SLOT_BYTES, arguments_for

HERE = Path(__file__).parent
NOT_JUDGED, RIGHT, RIGHT_NAN, WRONG = range(4)  # judge.h's Outcome.
LEAST_JUDGED = 16
PARAMETER_TRIALS = 6
# Each is included only where it is used, as they are slow to compile.
HEADERS = {"cg::": "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\n"
                   "#include <cooperative_groups/scan.h>\nnamespace cg = cooperative_groups;",
           "cuda::atomic": "#include <cuda/atomic>",
           "cuda::associate": "#include <cuda/annotated_ptr>",
           "__pipeline": "#include <cuda_pipeline.h>"}


@dataclass(frozen=True)
class Tools:
    doorbell: str
    nvcc: Path
    include_flags: Sequence[str]  # With which g++ finds CUDA's headers.


@dataclass
class Report:
    failures: dict[str, str] = field(default_factory=dict)  # By the case's name.
    counts: Counter[str] = field(default_factory=Counter)


def bits_of(slot: NDArray[np.uint8]) -> int:
    return int(slot.view(np.uint64)[0])


def arguments_of(case: Case) -> NDArray[np.uint8]:
    table = arguments_for(case.arguments, case.has_small_arguments)
    if case.has_literal:
        table = table.copy()
        table[-1] = table[-1, zlib.crc32(case.name.encode()) % THREADS]
    return table


def takes_parameters(case: Case) -> bool:
    types = " ".join([*case.arguments, case.pure_result or ""])
    return case.pure_result is not None and not case.has_literal and "128" not in types


def declare(case: Case, values: Sequence[str]) -> str:
    return " ".join(f"const {c_type} {name} = {value.replace('<T>', f'<{c_type}>')};"
                    for c_type, name, value in zip(case.arguments, NAMES, values))


def loads(case: Case) -> list[str]:
    return [f"t.Argument<T>({row})" for row in range(len(case.arguments))]


def kernel(number: int, case: Case) -> str:
    values = loads(case)
    if case.has_literal:
        values[-1] = f"FromBits<T>({bits_of(arguments_of(case)[-1, 0])}ULL)"
    return (f'extern "C" __global__ void k{number}(const Slot* __restrict__ in,\n'
            "                              __grid_constant__ Slot* const out) {\n"
            "  const Thread t{in, out, blockIdx.x * kBlock + threadIdx.x};\n"
            f"  const int lane = threadIdx.x % 32; {declare(case, values)}\n  {case.device}\n}}")


def parameter_kernel(number: int, case: Case) -> str:
    """It stores past its one byte if the result is wrong. So the verifier, which knows the
    parameters, is judged too; and so are the uniform datapath and constant operands."""
    parameters = "".join(f"uint64_t {name}_bits, " for name in NAMES[:len(case.arguments)])
    return (f'extern "C" __global__ void p{number}({parameters}uint64_t expected, char* byte) {{\n'
            "  Slot result; const Thread t{nullptr, &result, 0};\n"
            f"  {declare(case, [f'FromBits<T>({name}_bits)' for name in NAMES])}\n  {case.device}\n"
            f"  byte[BitsOf(t.Result<{case.pure_result}>(0)) != expected] = 1;\n}}")


def judge(number: int, case: Case) -> str:
    return (f'extern "C" void k{number}(const Slot* in, Slot* out, Outcome* outcomes, char* text)'
            " {\n  for (Judge t{{in, out, 0}, outcomes, text}; t.index < kThreads; ++t.index) {\n"
            f"    const int lane = t.index % 32; {declare(case, loads(case))}\n"
            f"    {case.host}\n  }}\n}}")


def compile_with(command: Sequence[str | Path], source: Path, text: Sequence[str]) -> None:
    source.write_text("\n".join(text) + "\n")
    subprocess.run([*command, "-w", "-std=c++20", f"-I{HERE}", source], check=True)


class Batch:
    def __init__(self, cases: Sequence[Case], directory: Path, tools: Tools) -> None:
        self.cases, self.directory, self.tools = cases, directory, tools
        directory.mkdir(parents=True, exist_ok=True)
        # At -O0 no operation moves across a change of the rounding mode.
        compile_with(["g++", "-O0", "-fwrapv", "-shared", "-fPIC", *tools.include_flags, "-o",
                      directory / "judges.so"], directory / "judges.cc",
                     ['#include "judge.h"', *(judge(*each) for each in enumerate(cases))])
        self.judges = ctypes.CDLL(str(directory / "judges.so"))

    def run(self, sm: int, numbers: Sequence[int]) -> Report:
        """Runs the cases with these places in the batch."""
        self.sm, self.report = sm, Report()
        self.trials: dict[int, list[list[int]]] = {}
        kernels = [kernel(n, self.cases[n]) for n in numbers]
        kernels += [parameter_kernel(n, self.cases[n]) for n in numbers
                    if takes_parameters(self.cases[n])]
        headers = [text for word, text in HEADERS.items() if word in "".join(kernels)]
        compile_with([self.tools.nvcc, "-O3", "-cubin", f"-arch=sm_{sm}", "-o",
                      self.directory / f"sm_{sm}.cubin"], self.directory / f"sm_{sm}.cu",
                     ['#include "thread.h"', *headers, *kernels])
        self._isolate(self._run_on_inputs, numbers)
        self._isolate(self._run_on_parameters, list(self.trials))
        return self.report

    def _isolate(self, attempt: Callable[[Sequence[int]], str | None],
                 numbers: Sequence[int]) -> None:
        """One fault or refutation stops a whole plan, so its cases are then tried in halves."""
        if not numbers or not (problem := attempt(numbers)):
            return
        if len(numbers) == 1:
            self.report.failures[self.cases[numbers[0]].name] = problem
            return
        self._isolate(attempt, numbers[:len(numbers) // 2])
        self._isolate(attempt, numbers[len(numbers) // 2:])

    def _run_plan(self, name: str, lines: Sequence[str], *flags: str) -> str | None:
        """Proves and runs it, and returns what went wrong. `unknown` is no fault, unless it is
        for want of an instruction."""
        plan = self.directory / f"sm_{self.sm}_{name}.plan"
        plan.write_text("\n".join([f"target sm_{self.sm}", *lines, ""]))
        done = subprocess.run([self.tools.doorbell, "run", plan, "--allow-unknown", *flags],
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        plan.with_suffix(".log").write_text(done.stdout)
        if done.returncode != 0 or re.search("not modelled|unknown instruction", done.stdout):
            return f"{plan}: exit status {done.returncode}\n{done.stdout.rstrip()}"
        self.report.counts[f"launches on {name}"] += sum("<<<" in line for line in lines)
        self.report.counts[f"launches on {name} that are not proved"] += len(
            set(re.findall(r"\.plan:(\d+):\d+: (?:error: unknown|note: assumed)", done.stdout)))
        return None

    def _run_on_inputs(self, numbers: Sequence[int]) -> str | None:
        cases = [self.cases[n] for n in numbers]
        ins = np.cumsum([0, *(len(case.arguments) for case in cases)])
        outs = np.cumsum([0, *(case.results for case in cases)])
        lines = [f"input arguments : u8[{ins[-1]}, {THREADS}, {SLOT_BYTES}]",
                 f"state results : u8[{outs[-1]}, {THREADS}, {SLOT_BYTES}]"]
        for i, n in enumerate(numbers):
            lines += [f'kernel k{n}(a: const u8*, r: u8*) from "sm_{self.sm}.cubin"',
                      f"k{n}<<<{THREADS // BLOCK}, {BLOCK}>>>(arguments[{ins[i]}..{ins[i + 1]}], "
                      f"results[{outs[i]}..{outs[i + 1]}])  # {cases[i].name}"]
        given, saved = self.directory / "arguments.npy", self.directory / "results.npy"
        np.save(given, np.concatenate([arguments_of(case) for case in cases]))
        problem = self._run_plan("inputs", lines, "--in", f"arguments={given}", "--out",
                                 f"results={saved}")
        if not problem:
            for n, results in zip(numbers, np.split(np.load(saved), outs[1:-1])):
                self._judge(n, results)
        given.unlink()
        saved.unlink(missing_ok=True)
        return problem

    def _judge(self, number: int, results: NDArray[np.uint8]) -> None:
        case = self.cases[number]
        arguments, outcomes = arguments_of(case), np.zeros(THREADS, np.uint8)
        complaint = ctypes.create_string_buffer(256)
        self.judges[f"k{number}"](arguments.ctypes, results.ctypes, outcomes.ctypes, complaint)
        judged, wrong = np.count_nonzero(outcomes), np.flatnonzero(outcomes == WRONG)
        self.report.counts["threads judged"] += judged
        if wrong.size:
            slots = ", ".join(slot[::-1].tobytes().hex("_", 4) for slot in arguments[:, wrong[0]])
            self.report.failures[case.name] = (
                f"{wrong.size} of {judged} threads are wrong. In thread {wrong[0]}, "
                f"{complaint.value.decode()}. Its argument slots, low bytes last: {slots}")
        elif judged < LEAST_JUDGED and not case.has_literal:
            self.report.failures[case.name] = f"only {judged} threads were judged"
        elif takes_parameters(case) and (right := np.flatnonzero(outcomes == RIGHT)).size:
            rng = np.random.default_rng(zlib.crc32(case.name.encode()))
            self.trials[number] = [list(map(bits_of, [*arguments[:, thread], results[0, thread]]))
                                   for thread in rng.choice(right, PARAMETER_TRIALS)]

    def _run_on_parameters(self, numbers: Sequence[int]) -> str | None:
        lines = ["state byte : u8[1]"]
        for n in numbers:
            case = self.cases[n]
            parameters = "".join(f"{name}: u64, " for name in NAMES[:len(case.arguments)])
            waiver = ' assume bounds "the monitor checks it"' if case.is_intricate else ""
            lines.append(f'kernel p{n}({parameters}e: u64, r: u8*) from "sm_{self.sm}.cubin"')
            lines += [f"p{n}<<<1, 1>>>({', '.join(map(hex, trial))}, byte){waiver}  # {case.name}"
                      for trial in self.trials[n]]
        return self._run_plan("parameters", lines)
