"""A reference is a function, named after its plan, that draws inputs and says what must result."""
import zlib
from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np

from expectations import Expected
from formats import F32, Array, Format


@dataclass(frozen=True)
class Case:
    given: dict[str, Array]  # inputs, weights and the initial state
    expected: dict[str, Expected]  # outputs and the final state
    params: dict[str, float] = field(default_factory=dict)


class Draw:
    """Random data that depends only on a name."""

    def __init__(self, name: str) -> None:
        self.random = np.random.default_rng(zlib.crc32(name.encode()))

    def floats(self, *shape: int, low: float = -1, high: float = 1, format: Format = F32) -> Array:
        return format.encode(self.random.uniform(low, high, shape))

    def integers(self, dtype: Any, *shape: int, low: int | None = None,
                 high: int | None = None) -> Array:
        """From a half-open range, which by default is the whole type."""
        limits = np.iinfo(dtype)
        return self.random.integers(limits.min if low is None else low,
                                    limits.max + 1 if high is None else high, shape, dtype)

    def any_length(self, dtype: Any, count: int) -> Array:
        """Integers of every bit length; uniform ones are nearly all long."""
        shifts = self.integers(dtype, count, low=0, high=np.iinfo(dtype).bits)
        return self.integers(dtype, count) >> shifts


Reference = Callable[[Draw], Case]
REFERENCES: dict[str, Reference] = {}


def reference(function: Reference) -> Reference:
    if function.__name__ in REFERENCES:
        raise ValueError(f"two references are named {function.__name__}")
    REFERENCES[function.__name__] = function
    return function


def columns(*arrays: Any) -> Array:
    return np.stack(arrays, axis=-1)


def in_blocks(values: Array, size: int, padding: Any = 0) -> Array:
    """One row for each block, with the last filled up."""
    return np.pad(values, (0, -len(values) % size), constant_values=padding).reshape(-1, size)
