"""Futhark's binary values, and a client of its server protocol."""
import io
import struct
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def element_name(array: Array) -> str:
    return f"{array.dtype.kind}{8 * array.itemsize}"


def encode(*values: Any) -> bytes:
    return b"".join(
        struct.pack(f"<cBB4s{array.ndim}Q", b"b", 2, array.ndim,
                    element_name(array).rjust(4).encode(), *array.shape) + array.tobytes()
        for array in map(np.asarray, values))


def decode(data: bytes) -> list[Array]:
    """bf16 comes as its bits."""
    stream, arrays = io.BytesIO(data), []
    while first := stream.read(1):
        if first == b"\n":
            continue
        version, rank, name = struct.unpack("<BB4s", stream.read(6))
        assert (first, version) == (b"b", 2)
        shape = struct.unpack(f"<{rank}Q", stream.read(8 * rank))
        name = name.decode().strip().replace("bf", "u")
        dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
        elements = stream.read(dtype.itemsize * int(np.prod(shape)))
        arrays.append(np.frombuffer(elements, dtype).reshape(shape))
    return arrays


class Failure(Exception):
    pass


class Server:
    def __init__(self, command: Sequence[str | Path], directory: Path,
                 env: Mapping[str, str]) -> None:
        self.directory = directory
        self.process = subprocess.Popen(command, cwd=directory, env=env, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        self._reply()

    def _reply(self) -> list[str]:
        assert self.process.stdout
        lines = []
        while (line := self.process.stdout.readline()) != b"%%% OK\n":
            assert line, "the server has ended"
            lines.append(line.decode(errors="replace").removesuffix("\n"))
        if "%%% FAILURE" in lines:
            raise Failure("\n".join(lines[lines.index("%%% FAILURE") + 1:]))
        return lines

    def __call__(self, line: str) -> list[str]:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return self._reply()

    def put(self, name: str, value: Any) -> str:
        array = np.asarray(value)
        (self.directory / "a value").write_bytes(encode(array))
        self(f'restore "a value" {name} {"[]" * array.ndim}{element_name(array)}')
        return name

    def get(self, names: str) -> list[Array]:
        self(f'store "a value" {names}')
        return decode((self.directory / "a value").read_bytes())

    def close(self) -> int:
        """Returns the exit status."""
        self.process.communicate()
        return self.process.returncode
