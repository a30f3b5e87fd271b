"""Conversions and directed rounding. All results are exact."""
import numpy as np

from cases import Case, Draw, columns, reference
from formats import BF16, DIRECTIONS, F16, F32, F64, wide


@reference
def cast_f32_f16(draw: Draw) -> Case:
    x = np.ldexp(draw.floats(1001), draw.integers(np.int32, 1001, low=-26, high=16))
    x[:6] = [1 + 2**-11, 1 + 3 * 2**-11, 2**-25, 65519, np.inf, -0.0]
    return Case({"x": x}, {"y": x.astype(np.float16)})


@reference
def residual_bf16(draw: Draw) -> Case:
    x, sum0 = draw.floats(1001, format=BF16), draw.floats(1001)
    total = F32.encode(BF16.decode(x) + sum0)
    return Case({"x": x, "sum0": sum0}, {"sum": total, "y": BF16.encode(total)})


@reference
def dequant_int8(draw: Draw) -> Case:
    q, scale = draw.integers(np.int8, 1001), draw.floats(16)
    product = F32.round(wide(q) * scale.repeat(64)[:1001])
    return Case({"q": q, "scale": scale}, {"y": F16.encode(product)})


@reference
def dequant_int4(draw: Draw) -> Case:
    weights = draw.integers(np.int32, 203, 2, low=-8, high=8)
    return Case({"q": ((weights + 8) @ [1, 16]).astype(np.uint8)},
                {"y": F16.encode(weights * 0.375)})


@reference
def quantize_int8(draw: Draw) -> Case:
    x = draw.floats(404, low=-5, high=5)
    x[:6] = [0.5 / 32, 1.5 / 32, -2.5 / 32, 127.5 / 32, 1e20, -1e20]
    return Case({"x": x}, {"q": np.rint(x * 32).clip(-128, 127).astype(np.int8)})


@reference
def round_to_integer(draw: Draw) -> Case:
    x = np.ldexp(draw.floats(203), draw.integers(np.int32, 203, low=-12, high=30))
    x[:6] = [0.5, 1.5, 2.5, -0.5, -1.5, -3]
    wholes = columns(*(direction(x) for direction in DIRECTIONS))
    return Case({"x": x}, {"integers": wholes.astype(np.int32), "wholes": wholes,
                           "wide": np.floor(wide(x) * 2**32).astype(np.int64)})


@reference
def narrow_directed(draw: Draw) -> Case:
    # Some of each kind come out subnormal.
    d = np.ldexp(draw.floats(203, format=F64), draw.integers(np.int32, 203, low=-150, high=120))
    f = np.ldexp(draw.floats(203), draw.integers(np.int32, 203, low=-26, high=15))
    given = {"d": d, "k": draw.any_length(np.int64, 203), "f": f}
    return Case(given, {
        f"of_{name}": columns(*(format.encode(given[name], direction) for direction in DIRECTIONS))
        for name, format in [("d", F32), ("k", F32), ("f", F16)]})


@reference
def interval_arithmetic(draw: Draw) -> Case:
    a, b = draw.floats(203), draw.floats(203, low=-9, high=9)
    results = np.stack([wide(a) + b, wide(a) * b, wide(a) / b])
    return Case({"a": a, "b": b},
                {"y": columns(F32.encode(results, np.floor), F32.encode(results, np.ceil))})


@reference
def nan_to_num(draw: Draw) -> Case:
    x = draw.floats(203)
    x[::7], x[1::11], x[2::13], x[3:6] = np.nan, np.inf, -np.inf, [-0.0, 1e-42, 3e38]
    return Case({"x": x}, {"y": np.nan_to_num(x, posinf=1e30, neginf=-1e30),
                           "changed": (~np.isfinite(x)).astype(np.uint8)})
