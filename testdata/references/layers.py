"""Layers of neural networks, and the formulas that the workloads share with them."""
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cases import Case, Draw, columns, reference
from expectations import Expected, Near, within_ulps
from formats import BF16, F16, F32, Array, U, wide


def gelu(v: Array) -> Near:
    y = v / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (v + 0.044715 * v**3)))
    # Rounding v, the cubic and tanhf moves the factor, which is at most 1, by under 4 ulps.
    return Near(F32, y, 4 * F32.ulp * abs(v))


def softmax(x: Array) -> Near:
    shifted = wide(x) - x.max(-1, keepdims=True)
    y = np.exp(shifted) / np.exp(shifted).sum(-1, keepdims=True)
    # __expf of a rounded d is off by 2 + 2|d| ulps, above the line and below; the sum adds 4.
    each = 2 + 2 * abs(shifted)
    return within_ulps(F32, y, each + (each * y).sum(-1, keepdims=True) + 4)


def rms_normalize(x: Array, gain: Array) -> Array:
    return wide(x / np.sqrt((wide(x) ** 2).mean(-1, keepdims=True) + 1e-5) * gain)


def rotate(x: Array, positions: Any) -> Near:
    """Rotary position embedding, of adjacent pairs along the last axis."""
    exponent = np.log(10000) * np.arange(0, x.shape[-1], 2) / x.shape[-1]
    angle = positions * np.exp(-exponent)
    pairs = (wide(x[..., ::2]) + 1j * x[..., 1::2]) * np.exp(1j * angle)
    # The exponent is off by 3 ulps; exp2f, the product and the range reduction add 4 to the
    # angle; and the fast sine and cosine are off by 2^-21.
    slip = angle * (3 * exponent + 4) * F32.ulp + 2**-20
    return Near(F32, columns(pairs.real, pairs.imag).reshape(x.shape),
                (abs(pairs) * slip).repeat(2, -1))


def adam(w: Array, m: Array, v: Array, g: Array, unbias1: float,
         unbias2: float) -> tuple[Near, Near, Near]:
    """The new w, m and v."""
    rate, beta1, beta2, eps = F32.round([1e-3, 0.9, 0.999, 1e-8])
    new_m = Near(F32, beta1 * wide(m) + (1 - beta1) * wide(g), U * (abs(m) + abs(g)))
    new_v = within_ulps(F32, beta2 * wide(v) + (1 - beta2) * wide(g) ** 2, 1)
    gain = rate * unbias1 / (np.sqrt(new_v.value * unbias2) + eps)
    update = gain * new_m.value
    return Near(F32, w - update, gain * new_m.error + 8 * U * abs(update)), new_m, new_v


@reference
def relu_grid_stride(draw: Draw) -> Case:
    x = draw.floats(1001)
    return Case({"x": x}, {"y": np.maximum(x, 0)})


@reference
def bias_gelu(draw: Draw) -> Case:
    x, bias = draw.floats(7, 45, low=-4, high=4), draw.floats(45)
    return Case({"x": x, "bias": bias}, {"y": gelu(wide(x) + bias)})


@reference
def swiglu_bf16(draw: Draw) -> Case:
    x = draw.floats(2, 203, 2, low=-6, high=6, format=BF16)
    gate, up = BF16.decode(x)
    y = gate / (1 + np.exp(-gate)) * up
    return Case({"x": x}, {"y": Near(BF16, y, 4 * F32.ulp * abs(y))})


@reference
def softmax_warp(draw: Draw) -> Case:
    x = draw.floats(7, 45, low=-5, high=5)
    x[3] += 200  # overflows unless the maximum is taken off
    return Case({"x": x}, {"y": softmax(x)})


@reference
def cross_entropy(draw: Draw) -> Case:
    logits = draw.floats(45, 11, low=-4, high=4)
    labels = draw.integers(np.int32, 45, low=0, high=11)
    loss = np.log(np.exp(wide(logits)).sum(1)) - logits[np.arange(45), labels]
    # The sum's relative error, at most 12 ulps, becomes absolute; logf and the addition add 6.
    return Case({"logits": logits, "labels": labels}, {"loss": Near(F32, loss, 18 * F32.ulp)})


@reference
def rmsnorm(draw: Draw) -> Case:
    x, w = draw.floats(3, 301, low=-3, high=3, format=F16), draw.floats(301, format=F16)
    y = rms_normalize(x, w)
    # 17 roundings under the root, 2 ulps of rsqrtf, and two products.
    return Case({"x": x, "w": w}, {"y": Near(F16, y, 8 * F32.ulp * abs(y))})


@reference
def layernorm(draw: Draw) -> Case:
    x, (gamma, beta) = draw.floats(3, 301, low=-1, high=3), draw.floats(2, 301)
    centered = wide(x) - wide(x).mean(1, keepdims=True)
    gain = gamma / np.sqrt((centered**2).mean(1, keepdims=True) + 1e-5)
    # The mean takes 12 roundings; the scale and the products about as many as in rmsnorm.
    error = abs(gain) * (12 * U * abs(x).mean(1, keepdims=True) + 8 * F32.ulp * abs(centered))
    return Case({"x": x, "gamma": gamma, "beta": beta},
                {"y": Near(F32, centered * gain + beta, error)})


@reference
def rope(draw: Draw) -> Case:
    q0 = draw.floats(5, 3, 42)
    return Case({"q0": q0}, {"q": rotate(q0, 1234 + np.arange(5)[:, None, None])}, {"pos0": 1234})


@reference
def attention_row(draw: Draw) -> Case:
    q, (k, v), length = draw.floats(3, 32, low=-3, high=3), draw.floats(2, 29, 32), 23
    weights = softmax(wide(q) @ k[:length].T / np.sqrt(32)).value
    # A weight takes at most one __expf and one rounding for each key, above the line and below.
    error = 2 * 3 * length * F32.ulp * (weights @ abs(v[:length]))
    return Case({"q": q, "k": k, "v": v}, {"y": Near(F32, weights @ v[:length], error)},
                {"length": length})


@reference
def conv3x3(draw: Draw) -> Case:
    x, w = draw.floats(3, 11, 19), draw.floats(2, 3, 3, 3)
    windows = sliding_window_view(np.pad(wide(x), [(0, 0), (1, 1), (1, 1)]), (3, 11, 19))[0]
    terms = np.einsum("ijcyx,fcij->fyxcij", windows, w).reshape(2, 11, 19, 27)
    return Case({"x": x, "w": w}, {"y": Near(F32, terms.sum(-1), 27 * U * abs(terms).sum(-1))})


@reference
def max_pool(draw: Draw) -> Case:
    x = draw.floats(3, 22, 38, format=F16)
    return Case({"x": x}, {"y": x.reshape(3, 11, 2, 19, 2).max((2, 4))})


@reference
def adam_step(draw: Draw) -> Case:
    (w0, g, m), v = draw.floats(3, 1001), draw.floats(1001, low=0, high=0.01)
    expected: dict[str, Expected] = dict(zip("wmv", adam(w0, m, v, g, 10, 1000)))
    return Case({"w0": w0, "g": g, "m": m, "v": v}, expected)
