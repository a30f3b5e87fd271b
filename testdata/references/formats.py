"""The float formats, and rounding to them."""
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Direction = Callable[[Array], Array]

# To nearest even, toward zero, down and up: the order in which the kernels store them.
DIRECTIONS: list[Direction] = [np.rint, np.trunc, np.floor, np.ceil]


def wide(values: Any) -> Array:
    """In extended precision, which holds any 64-bit integer and has bits to spare over a double."""
    return np.asarray(values, np.longdouble)


@dataclass(frozen=True)
class Format:
    storage: type  # as in a .npy file
    fraction_bits: int
    least_exponent: int  # of a normal number

    @property
    def ulp(self) -> float:
        """The most that a unit in the last place can be, relative to its number."""
        return 2.0 ** -self.fraction_bits

    def encode(self, values: Any, direction: Direction = np.rint) -> Array:
        """Rounds once. The values must not overflow."""
        exponent = np.maximum(np.frexp(wide(values))[1] - 1, self.least_exponent)
        unit = np.ldexp(wide(1), exponent - self.fraction_bits)
        rounded = wide(direction(wide(values) / unit) * unit)
        if self.storage is np.uint16:
            return (rounded.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        return rounded.astype(self.storage)

    def decode(self, stored: Array) -> Array:
        if self.storage is np.uint16:
            return wide((stored.astype(np.uint32) << 16).view(np.float32))
        return wide(stored)

    def round(self, values: Any) -> Array:
        return self.decode(self.encode(values))


F16 = Format(np.float16, 10, -14)
BF16 = Format(np.uint16, 7, -126)
F32 = Format(np.float32, 23, -126)
F64 = Format(np.float64, 52, -1022)

# The relative error of one rounding to f32. A sum of n terms, in any order, is off by at most
# n * U times the sum of their magnitudes.
U = F32.ulp / 2
