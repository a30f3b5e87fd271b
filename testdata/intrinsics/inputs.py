"""Arguments for a case: each pair of edge values, then a seeded mixture of all sizes."""
import re
import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from case import THREADS

Bits = NDArray[np.uint64]
SLOT_BYTES = 16
# Bits in all, and of the fraction.
FLOATS = {"__half": (16, 10), "__nv_bfloat16": (16, 7), "float": (32, 23), "double": (64, 52)}
INTEGERS = {"char": 8, "bool": 8, "short": 16, "long": 64, "int128": 64, "": 32}


def element_of(c_type: str) -> tuple[int, int]:
    """As in FLOATS, for the type or each of its elements. An integer has no fraction."""
    for name, layout in FLOATS.items():
        if re.fullmatch(f"{name}[234]?", c_type):
            return layout
    return next(bits for name, bits in INTEGERS.items() if name in c_type), 0


def encode(numbers: NDArray[Any], bits: int, fraction: int) -> Bits:
    if fraction == 0:
        return numbers.astype(np.int64).astype(np.uint64)
    if fraction == 7:
        return encode(numbers, 32, 23) >> np.uint64(16)
    with np.errstate(over="ignore"):
        return numbers.astype(f"f{bits // 8}").view(f"u{bits // 8}").astype(np.uint64)


def edges(bits: int, fraction: int) -> Bits:
    top = 1 << bits - 1
    if fraction == 0:
        sizes = [1, 2, 3, 31, 32, 33, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff8000,
                 1 << 23, (1 << 24) + 1, (1 << 31) - 1, 1 << 31, 1 << 32, (1 << 53) + 1, top - 1]
        return np.array(sorted({x % (2 * top) for size in [0, top, *sizes] for x in (size, -size)}),
                        np.uint64)
    normal = 1 << fraction
    infinity = top - normal
    numbers = [0.5, 1, 1.5, 2, 2.5, 255.5, 65504, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    plain = encode(np.array(numbers), bits, fraction).tolist()
    sizes = [0, 1, normal - 1, normal, plain[1] - 1, plain[1] + 1, *plain, infinity - 1, infinity,
             infinity + 1, top - 1]
    return np.array(sorted({size | sign for size in sizes for sign in (0, top)}), np.uint64)


def mixture(bits: int, fraction: int, count: int, rng: np.random.Generator) -> Bits:
    def shifts() -> Bits:
        return rng.integers(0, bits, count, np.uint64)

    noise = rng.integers(0, 1 << 64, count, np.uint64)
    # A single bit below the random ones makes a tie for some narrower type.
    ties = (noise | np.uint64(1)) << shifts()
    kinds = [noise, ties, rng.choice(edges(bits, fraction), count)]
    if fraction == 0:
        edge_bytes = rng.choice(np.array([0, 1, 0x7f, 0x80, 0xfe, 0xff], np.uint8), 8 * count)
        kinds += [noise >> np.uint64(64 - bits) >> shifts(), edge_bytes.view(np.uint64),
                  encode(rng.integers(-40, 70, count), bits, 0)]
    else:
        scaled = rng.normal(size=count) * 2.0 ** rng.integers(-26, 66, count)
        numbers = [rng.uniform(-1, 1, count), rng.uniform(0, 4, count), rng.normal(0, 12, count),
                   rng.integers(-600, 600, count) / 2, scaled]
        kinds += [encode(some, bits, fraction) for some in numbers]
        cut = shifts() % np.uint64(fraction)
        kinds.append((kinds[-1] >> cut | np.uint64(1)) << cut)
    return np.choose(rng.integers(0, len(kinds), count), kinds)


@cache
def arguments_for(types: tuple[str, ...], are_small: bool) -> NDArray[np.uint8]:
    """Indexed by argument, thread and byte. Elements of the type fill each slot."""
    rng = np.random.default_rng(zlib.crc32(repr(types).encode()))
    table = np.zeros((len(types), THREADS, SLOT_BYTES), np.uint8)
    for row, c_type in enumerate(types):
        bits, fraction = element_of(c_type)
        count = THREADS * SLOT_BYTES * 8 // bits
        if are_small:
            elements = encode(rng.choice([-3, -2, -1, 1, 2, 3], count), bits, fraction)
        else:
            elements = mixture(bits, fraction, count, rng)
            some = edges(bits, fraction)
            pairs = [np.repeat(some, len(some)), np.tile(some, len(some))]
            elements.reshape(THREADS, -1)[:len(some)**2, 0] = (
                pairs[row] if row < 2 else rng.permutation(pairs[0]))
        table[row] = elements.astype(f"u{bits // 8}").view(np.uint8).reshape(THREADS, -1)
    if types[1:2] == types[:1]:
        table[1, -THREADS // 16:] = table[0, -THREADS // 16:]
    return table
