"""What a result must be: a plain array, bit for bit, or `Near` a value."""
from dataclasses import dataclass
from typing import Any

import numpy as np

from formats import Array, Format, wide


@dataclass(frozen=True)
class Near:
    """Some number within `error` of `value`, rounded to nearest: the last rounding is free."""
    format: Format
    value: Any
    error: Any


Expected = Array | Near


def within_ulps(format: Format, value: Any, ulps: Any) -> Near:
    """For a library function, `ulps` is the bound in the CUDA C++ Programming Guide."""
    return Near(format, value, ulps * format.ulp * np.abs(wide(value)))


def mismatch(got: Array, expected: Expected) -> str | None:
    """Says how a result is wrong, if it is."""
    want = expected.format.encode(expected.value) if isinstance(expected, Near) else expected
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    if isinstance(expected, Near):
        format, want = expected.format, wide(expected.value)
        low, high = format.round(want - expected.error), format.round(want + expected.error)
        got = format.decode(got)
        wrong = ~((low <= got) & (got <= high))
    else:
        bits = f"u{got.itemsize}"
        low = high = want
        wrong = got.view(bits) != want.view(bits)
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0])
    allowed = f"{low[at]}" if low[at] == high[at] else f"{low[at]} to {high[at]}"
    return f"has {wrong.sum()} of {wrong.size} wrong; {list(at)} is {got[at]}, not {allowed}"
