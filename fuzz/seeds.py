"""Writes first inputs for each parser, under DIRECTORY/seeds: seeds.py DOORBELL DIRECTORY"""
import io
import json
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
CUBINS = sorted(ROOT.glob("testdata/cubins/*.cubin"))
KERNEL = ".kernel k\n.param 8\n.param 4\n.shared 64\ntop:\n@P0 BRA top\nEXIT\n"
PLAN = """tunable B = 32 in {32, 64}
param n : i32 in 1..64
param rate : f32
require n % 2 == 0
static t : i8[2] in 0..4 = [1, 3]
state y : f32[4, 64]
kernel k(y: f32*, n: u32) from "k.sass" requires block.x >= 32
proc both(s) { fill(s, sqrt(rate) / 2)
  k<<<(cdiv(n, B), 1), B, 16>>>(s[0..n], shared(8)) assume race "why" }
entry step { for i in 0..4 step 2 { if i > 0 { both(y[i]) } else { both(y[1] as f32[64]) } } }
"""


def run(*arguments: str | Path) -> bytes:
    return subprocess.run([doorbell, *arguments], cwd=directory, check=True,
                          stdout=subprocess.PIPE).stdout


def plans() -> Iterator[bytes]:
    (directory / "k.sass").write_text(KERNEL)
    (directory / "k.plan").write_text(PLAN)
    yield from (PLAN.encode(), b'include "k.plan"')
    for path in sorted(ROOT.glob("testdata/core/*.plan")):
        yield path.read_bytes()


def sass() -> Iterator[bytes]:
    yield KERNEL.encode()
    for cubin in CUBINS:
        head, *kernels = run("disasm", cubin).split(b"\n.kernel")
        yield from (head + b"\n.kernel" + kernel for kernel in kernels)


def cubins() -> Iterator[bytes]:
    run("asm", "k.sass", "-o", "k.cubin")
    yield from (path.read_bytes() for path in [directory / "k.cubin", *CUBINS])


def submissions() -> Iterator[bytes]:
    for number, target in enumerate(["sm_86", "sm_90"]):
        run("build", ROOT / "examples/dense_stack.plan", "-DLAYERS=1", "--target", target,
            "--profile", "-o", target)
        parts = [(directory / target / f"{name}.bin").read_bytes()
                 for name in ("gpfifo", "pushbuffer", "qmd")]
        yield bytes([number]) + b"".join(struct.pack("<H", len(part)) + part for part in parts)


def tensors() -> Iterator[bytes]:
    for version, dtype in [(1, "<f2"), (2, ">i4"), (3, "u1")]:
        file = io.BytesIO()
        array = np.ones((2, 3, 2), dtype, order="F" if version == 2 else "C")
        np.lib.format.write_array(file, array, (version, 0))  # type: ignore[no-untyped-call]
        yield file.getvalue()
    tensor = {"dtype": "BF16", "shape": [2, 2], "data_offsets": [0, 8]}
    header = json.dumps({"__metadata__": {"a": "b"}, "x": tensor, "y": tensor}).encode()
    yield struct.pack("<Q", len(header)) + header + bytes(8)


if __name__ == "__main__":
    doorbell, directory = (Path(argument).resolve() for argument in sys.argv[1:])
    for parser, make in [("plan", plans), ("sass", sass), ("cubin", cubins),
                         ("submission", submissions), ("tensor", tensors)]:
        (directory / "seeds" / parser).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(make()):
            (directory / "seeds" / parser / str(index)).write_bytes(seed)
