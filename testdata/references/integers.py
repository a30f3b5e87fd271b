"""Integer and bit arithmetic, mostly in Python's unbounded integers. All results are exact."""
import zlib
from typing import Any, Iterable

import numpy as np

from cases import Case, Draw, columns, reference
from formats import Array


def wrapped(dtype: Any, values: Iterable[int]) -> Array:
    """Reduced modulo the type's range."""
    size = np.dtype(dtype).itemsize
    return np.array([v % 256**size for v in values], f"u{size}").view(dtype)


def toward_zero(a: int, b: int) -> int:
    """Division as C does it."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def reverse_bits(value: int, width: int) -> int:
    return int(f"{value:0{width}b}"[::-1], 2)


@reference
def divmod_i32(draw: Draw) -> Case:
    x = draw.any_length(np.int32, 203)
    x[:4] = [-2**31, 2**31 - 1, 1237, -1236]
    divisors = np.array([[1237], [-7]], np.int32)
    remainder = np.fmod(x, divisors)
    return Case({"x": x}, {"quotient": (x - remainder) // divisors, "remainder": remainder},
                {"divisor": 1237})


@reference
def divmod_64(draw: Draw) -> Case:
    a, b = draw.any_length(np.int64, 203), draw.any_length(np.int64, 203)
    b[b == 0] = 3
    quotient = wrapped(np.int64, map(toward_zero, a.tolist(), b.tolist()))
    return Case({"a": a, "b": b},
                {"quotient": quotient, "remainder": a.view(np.uint64) % b.view(np.uint64)})


@reference
def split_time(draw: Draw) -> Case:
    millis = draw.integers(np.int64, 203, low=-2**55, high=2**55)
    seconds = abs(millis) // 1000
    parts = columns(seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
    return Case({"millis": millis}, {"parts": (parts * np.sign(millis)[:, None]).astype(np.int32)})


@reference
def bit_counts(draw: Draw) -> Case:
    def counts(v: int, width: int) -> list[int]:
        return [v.bit_count(), width - v.bit_length(), (v & -v).bit_length()]

    x = draw.any_length(np.uint64, 203) << draw.integers(np.uint64, 203, high=40)
    x[:2] = wrapped(np.uint64, [0, -1])
    return Case({"x": x}, {
        "counts": np.array([counts(v % 2**32, 32) + counts(v, 64) for v in x.tolist()], np.int32),
        "reversed": wrapped(np.uint64, (reverse_bits(v, 64) for v in x.tolist()))})


@reference
def clamp_ints(draw: Draw) -> Case:
    a, b, c = (draw.integers(dtype, 203) for dtype in (np.int16, np.uint32, np.int64))
    return Case({"a": a, "b": b, "c": c}, {
        "a": a.clip(-1234, 20_000), "b": b.clip(10**9, 3 * 10**9), "c": abs(c).clip(0, 2**62)})


@reference
def hash_buckets(draw: Draw) -> Case:
    keys, buckets = draw.integers(np.uint64, 203), 123_456_789_012_345

    def bucket(h: int) -> int:
        h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9 % 2**64
        h = (h ^ h >> 27) * 0x94d049bb133111eb % 2**64
        return (h ^ h >> 31) * buckets // 2**64

    return Case({"keys": keys}, {"bucket": wrapped(np.uint64, map(bucket, keys.tolist()))},
                {"buckets": buckets})


@reference
def dropout_philox(draw: Draw) -> Case:
    x, seed = draw.floats(203), 3_141_592_653

    def is_dropped(counter: int) -> bool:
        a, b = counter, 0
        for round in range(10):
            high, low = divmod(a * 0xd256d193, 2**32)
            a, b = high ^ b ^ (seed + round * 0x9e3779b9) % 2**32, low
        return a < 2**30

    y = x.copy()
    y[[is_dropped(i) for i in range(203)]] = 0
    return Case({"x": x}, {"y": y}, {"seed": seed})


@reference
def unpack_bits(draw: Draw) -> Case:
    y = draw.integers(np.int32, 203, low=-2**10, high=2**10)
    stream = sum(v % 2**11 << 11 * i for i, v in enumerate(y.tolist()))
    return Case({"words": wrapped(np.uint32, (stream >> 32 * w for w in range(84)))}, {"y": y},
                {"bits": 11})


@reference
def shift_64(draw: Draw) -> Case:
    x, amount = draw.integers(np.int64, 203), draw.integers(np.uint8, 203)
    amount[:5] = [0, 31, 32, 63, 64]
    y = [wrapped(np.int64, [v >> s, v % 2**64 >> s, v << s | v % 2**64 >> 64 - s])
         for v, s in zip(x.tolist(), (amount % 64).tolist())]
    return Case({"x": x, "amount": amount}, {"y": np.array(y)})


@reference
def multiply_add_128(draw: Draw) -> Case:
    given = {name: draw.integers(np.uint64, 101, 2) for name in "abc"}
    a, b, c = ([low + (high << 64) for low, high in given[name].tolist()] for name in "abc")
    y = [p * q + r for p, q, r in zip(a, b, c)]
    return Case(given, {"y": np.array([wrapped(np.uint64, [v, v >> 64]) for v in y])})


@reference
def gemv_dp4a(draw: Draw) -> Case:
    w, x = draw.integers(np.int8, 45, 52), draw.integers(np.int8, 52)
    return Case({"w": w, "x": x}, {"y": w.astype(np.int32) @ x})


@reference
def swizzle_pixels(draw: Draw) -> Case:
    rgba, mask = draw.integers(np.uint8, 203, 4), draw.integers(np.uint8, 203, 4)
    red, green, blue, _ = rgba.T
    return Case({"rgba": rgba, "mask": mask}, {"bgra": columns(blue, green, red, mask[:, 3])})


@reference
def packed_bytes(draw: Draw) -> Case:
    a, b = draw.integers(np.uint8, 203, 4), draw.integers(np.uint8, 203, 4)
    return Case({"a": a, "b": b}, {
        "sum": (a.astype(int) + b).clip(0, 255).astype(np.uint8), "top": np.maximum(a, b),
        "distance": abs(a.astype(int) - b).sum(1).astype(np.uint32)})


@reference
def device_table_crc(draw: Draw) -> Case:
    x = draw.integers(np.uint8, 75, 13)
    return Case({"x": x}, {"y": wrapped(np.uint32, (zlib.crc32(row.tobytes()) for row in x))})


@reference
def template_sum(draw: Draw) -> Case:
    # Floats with few bits, so that their sums are exact too.
    x = draw.integers(np.int16, 101, 3).astype(np.float32) / 64
    k = draw.integers(np.int32, 101, 5) // 8
    return Case({"x": x, "k": k}, {"x_sums": x.sum(1), "k_sums": k.sum(1, np.int32)})
