"""Switches, calls, local arrays, and loops that end when the data says."""
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cases import Case, Draw, reference
from expectations import Near, within_ulps
from formats import F32, U, wide
from integers import reverse_bits


@reference
def switch_activation(draw: Draw) -> Case:
    x = draw.floats(101, low=-6, high=6)
    v = wide(x)
    y = np.stack([np.maximum(v, 0), np.maximum(v, v / 8), 1 / (1 + np.exp(-v)), v, v, v, v,
                  np.tanh(v)])
    return Case({"x": x}, {"y": within_ulps(F32, y, np.array([[0, 0, 3, 0, 0, 0, 0, 2]]).T)})


@reference
def switch_bytecode(draw: Draw) -> Case:
    def interpret(program: list[int], a: int) -> int:
        b = 1
        for pc, op in enumerate(program):
            new_a = {0: a + b, 1: a - b, 2: a * (b | 1), 3: a ^ b, 6: ~a, 7: a << 5 | a >> 27,
                     9: reverse_bits(a, 32), 15: a + pc}
            new_b = {4: a // 8, 5: b + 12345, 8: a.bit_count(), 10: min(a, b), 11: max(a, b),
                     12: a // 7, 13: a % (b | 1), 14: b ^ 2 * a}
            a, b = new_a.get(op, a) % 2**32, new_b.get(op, b) % 2**32
        return (a + b) % 2**32

    code, x = draw.integers(np.uint8, 75, 13, high=18), draw.integers(np.uint32, 75)
    return Case({"code": code, "x": x},
                {"y": np.array(list(map(interpret, code.tolist(), x.tolist())), np.uint32)})


@reference
def local_mode(draw: Draw) -> Case:
    x = draw.integers(np.uint8, 75, 29)
    return Case({"x": x}, {"mode": np.array([np.bincount(r % 32).argmax() for r in x], np.int32)})


@reference
def local_median(draw: Draw) -> Case:
    x = draw.integers(np.int16, 83)
    return Case({"x": x}, {"y": np.median(sliding_window_view(x, 9), axis=1).astype(np.int16)})


@reference
def noinline_calls(draw: Draw) -> Case:
    a, b = draw.floats(2, 75, 11)
    terms = wide(a) * b / np.sqrt((wide(a) ** 2).sum(1) * (wide(b) ** 2).sum(1))[:, None]
    # 11 roundings above the line; below it 11, two roots and a product.
    return Case({"a": a, "b": b}, {"y": Near(F32, terms.sum(1), 25 * U * abs(terms).sum(1))})


@reference
def recursive_fibonacci(draw: Draw) -> Case:
    x = draw.integers(np.uint8, 75)
    return Case({"x": x}, {"y": np.array([0, 1, 1, 2, 3, 5, 8, 13], np.int32)[x % 8]})


@reference
def binary_search(draw: Draw) -> Case:
    ascending, keys = np.sort(draw.floats(77)), draw.floats(101, low=-1.2, high=1.2)
    keys[:3] = ascending[[0, 40, 76]]
    return Case({"sorted": ascending, "keys": keys},
                {"y": np.searchsorted(ascending, keys).astype(np.int32)})


@reference
def bitonic_step(draw: Draw) -> Case:
    x = draw.integers(np.int32, 128)
    return Case({"x": x}, {"x": np.sort(x)})


@reference
def collatz(draw: Draw) -> Case:
    def steps(v: int) -> int:
        return 0 if v == 1 else 1 + steps(3 * v + 1 if v % 2 else v // 2)

    x = np.maximum(draw.any_length(np.uint32, 101), 1)
    return Case({"x": x}, {"steps": np.array([min(steps(v), 120) for v in x.tolist()], np.uint16)})


@reference
def mandelbrot(draw: Draw) -> Case:
    # In so few steps, rounding is too small to change when a point escapes.
    def escape(c: complex) -> int:
        z = 0j
        for count in range(24):
            if abs(z) > 2:
                return count
            z = z * z + c
        return 24

    y = [[escape(complex(-2 + col / 16, -1 + row / 16)) for col in range(45)] for row in range(33)]
    return Case({}, {"y": np.array(y, np.int32)})
