"""Elementwise float arithmetic and library functions, in each format."""
import math

import numpy as np

from cases import Case, Draw, columns, reference
from expectations import Near, within_ulps
from formats import BF16, F16, F32, F64, U, wide


@reference
def saxpy(draw: Draw) -> Case:
    x, y0 = draw.floats(1001), draw.floats(1001)
    # nvcc fuses the product and the sum.
    return Case({"x": x, "y0": y0}, {"y": F32.encode(2.5 * wide(x) + y0)})


@reference
def add_float4(draw: Draw) -> Case:
    a, b = draw.floats(251, 4), draw.floats(251, 4)
    return Case({"a": a, "b": b}, {"c": a + b})


@reference
def bounded_lerp(draw: Draw) -> Case:
    a, b = draw.floats(701), draw.floats(701)
    step = 0.375 * (wide(b) - a)
    return Case({"a": a, "b": b}, {"y": Near(F32, a + step, 2 * U * abs(step))}, {"t": 0.375})


@reference
def struct_padding(draw: Draw) -> Case:
    x = draw.floats(203, low=-100, high=100)
    y = np.stack([wide(x) * 0.1 - 300, -(wide(x) * 2.5 + 7)])
    return Case({"x": x}, {"y": Near(F32, y, 400 * F64.ulp)})


@reference
def struct_polynomial(draw: Draw) -> Case:
    x = draw.floats(203, low=-2, high=2)
    terms = wide(x)[:, None] ** np.arange(5) * [1.0, -0.5, 0.25, 2.0, -1.5]
    return Case({"x": x}, {"y": Near(F32, terms.sum(1), 4 * U * abs(terms).sum(1))}, {"degree": 4})


@reference
def half2_axpy(draw: Draw) -> Case:
    x, y = draw.floats(406, format=F16), draw.floats(406, format=F16)
    return Case({"x": x, "y": y}, {"y": F16.encode(1.5 * wide(x) + y)})


@reference
def half2_compare(draw: Draw) -> Case:
    a, b = draw.floats(203, 2, format=F16), draw.floats(203, 2, format=F16)
    b[::5, 0] = a[::5, 0]
    choice = np.where((a <= b).all(1)[:, None], a[:, ::-1], -b)
    y = np.stack([np.maximum(a, b), (a > b).astype(np.float16), abs(a - b), choice], axis=1)
    return Case({"a": a, "b": b}, {"y": y})


@reference
def half_math(draw: Draw) -> Case:
    a = draw.floats(203, low=-8, high=8, format=F16)
    b = draw.floats(203, low=0.1, high=50, format=F16)
    y = np.stack([wide(a) / b, np.sqrt(wide(b)), np.exp(wide(a)), np.log(wide(b))])
    # Each is an approximation in f32, then rounded to half; the logarithm's error is absolute.
    error = 16 * F32.ulp * abs(y) + [[0], [0], [0], [2**-21]]
    return Case({"a": a, "b": b}, {"y": Near(F16, y, error)})


@reference
def bf16x2_math(draw: Draw) -> Case:
    given = {name: draw.floats(203, 2, format=BF16) for name in "abc"}
    a, b, c = map(BF16.decode, given.values())
    return Case(given, {"y": BF16.encode([np.maximum(a * b + c, 0), a + b, np.minimum(a, c)])})


@reference
def f64_div_sqrt(draw: Draw) -> Case:
    a, b = (np.ldexp(draw.floats(101, format=F64), draw.integers(np.int8, 101)) for _ in range(2))
    # Zero and subnormal operands take the slow paths.
    a[:3], b[:3] = [0, 1e-310, 3e-300], [2, 3e-312, 1e10]
    y = np.stack([a / b, np.sqrt(abs(a)), 1 / np.sqrt(wide(abs(b))), np.maximum(a, b)])
    return Case({"a": a, "b": b}, {"y": within_ulps(F64, y, np.array([[0], [0], [1], [0]]))})


@reference
def f64_softplus(draw: Draw) -> Case:
    x = draw.floats(101, low=-20, high=20, format=F64)
    y = np.log1p(np.exp(wide(x)))
    # The 1.5 ulps of exp and the sum are an absolute error after log, which adds its own 1.
    return Case({"x": x}, {"y": Near(F64, y, (1.5 + y) * F64.ulp)})


@reference
def f64_polar(draw: Draw) -> Case:
    radius, angle = draw.floats(101, format=F64), draw.floats(101, low=-50, high=50, format=F64)
    angle[:3] = [3e9, -1e15, 1e100]  # these take the slow range reduction
    y = radius[:, None] * columns(np.cos(wide(angle)), np.sin(wide(angle)))
    return Case({"radius": radius, "angle": angle}, {"y": within_ulps(F64, y, 2.5)})


@reference
def f64_pow(draw: Draw) -> Case:
    x = draw.floats(101, low=0, high=100, format=F64)
    x[:2] = [0, 1]
    return Case({"x": x}, {"y": within_ulps(F64, wide(x) ** 2.4, 2)}, {"exponent": 2.4})


@reference
def f32_library(draw: Draw) -> Case:
    a, b = draw.floats(101, low=-4, high=4), draw.floats(101, low=0.05, high=9)
    a[:2], b[:2] = [2e5, -3e12], 1  # these take the sine's slow range reduction
    p, q = wide(a), wide(b)
    y = np.stack([np.log(q), np.sin(p), q ** p, wide([math.erf(v) for v in a]), np.arctan2(p, q),
                  np.fmod(p, q)])
    return Case({"a": a, "b": b}, {"y": within_ulps(F32, y, np.array([[1, 2, 4, 2, 3, 0]]).T)})


@reference
def f32_intrinsics(draw: Draw) -> Case:
    a, b = draw.floats(203, low=-3, high=3), draw.floats(203, low=0.5, high=2)
    p, q = wide(a), wide(b)
    y = np.stack([np.log(q), np.cos(p), q ** p, (p * q).clip(0, 1), np.tanh(p)])
    # The documented bounds on these ranges. __powf is exp2f(a * __log2f(b)), so it has 2 ulps
    # and those of its exponent, which is off by 2^-22 and a rounding for each unit of a.
    error = [np.full(203, 2**-21.41), np.full(203, 2**-21.19), (2 + 2 * abs(p)) * F32.ulp * y[2],
             np.zeros(203), 2**-11 * abs(y[4])]
    return Case({"a": a, "b": b}, {"y": Near(F32, y, wide(error))})
