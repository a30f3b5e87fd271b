"""Filters, images, stencils and physics."""
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cases import Case, Draw, columns, reference
from expectations import Near
from formats import F32, F64, Array, U, wide


def luma(rgb: Array, width: int) -> Array:
    """Of an image whose rows may be padded."""
    pixels = rgb[:, :3 * width].reshape(-1, width, 3)
    return np.asarray((pixels @ [77, 150, 29] + 128) // 256, np.uint8)


def diffuse(plane: Array) -> Array:
    """Each interior point becomes the mean of itself and its four neighbours."""
    after = wide(plane).copy()
    total = after + sum(np.roll(after, shift, axis) for shift in (-1, 1) for axis in (0, 1))
    after[1:-1, 1:-1] = total[1:-1, 1:-1] / 5
    return after


@reference
def rgb_to_gray(draw: Draw) -> Case:
    rgb = draw.integers(np.uint8, 21, 115)
    return Case({"rgb": rgb}, {"gray": luma(rgb, 37)})


@reference
def constant_fir(draw: Draw) -> Case:
    x, channel = draw.floats(207), draw.integers(np.int32, 203, low=0, high=4)
    gain = np.array([1, -2, 0.5, 3])[channel, None]
    terms = sliding_window_view(wide(x), 5) * [0.0625, 0.25, 0.375, 0.1875, 0.125] * gain
    return Case({"x": x, "channel": channel},
                {"y": Near(F32, terms.sum(1), 5 * U * abs(terms).sum(1))})


@reference
def box_filter(draw: Draw) -> Case:
    x = draw.floats(203)
    windows = sliding_window_view(np.pad(wide(x), 3, "edge"), 7)
    return Case({"x": x}, {"y": Near(F32, windows.mean(1), 6 * U * abs(windows).mean(1))})


@reference
def sample_linear(draw: Draw) -> Case:
    signal, places = draw.integers(np.uint8, 37), draw.floats(203, low=-3, high=40)
    places[:4] = [0, 36, -1e20, 1e20]
    y = np.interp(places, np.arange(37), signal)
    # The two weights and a product are rounded, each by at most U of the largest sample.
    return Case({"signal": signal, "places": places}, {"y": Near(F32, y, 3 * U * 255)})


@reference
def fft64(draw: Draw) -> Case:
    x = draw.floats(3, 64, 2)
    points = x.astype(np.float64) @ [1, 1j]
    y = np.fft.fft(points)
    # A point goes through 6 stages, each with an ulp from the twiddle and three roundings.
    error = 6 * 5 * U * abs(points).sum(1)[:, None, None]
    return Case({"x": x}, {"y": Near(F32, columns(y.real, y.imag), error)})


@reference
def stencil5(draw: Draw) -> Case:
    x = draw.floats(21, 37)
    # Four sums and the constant 0.2 are rounded. The border is copied.
    error = np.pad(5 * U * diffuse(abs(x))[1:-1, 1:-1], 1)
    return Case({"x": x}, {"y": Near(F32, diffuse(x), error)})


@reference
def stencil7(draw: Draw) -> Case:
    u = draw.floats(5, 7, 11, format=F64)
    laplacian = sum(np.roll(wide(u), shift, axis) - u for shift in (-1, 1) for axis in range(3))
    # Five sums and a product are rounded, and none is above 6. The faces are exactly zero.
    error = np.pad(np.full((3, 5, 9), 6 * 6 * F64.ulp / 2), 1)
    return Case({"u": u}, {"y": Near(F64, np.pad(wide(laplacian)[1:-1, 1:-1, 1:-1], 1), error)})


@reference
def nbody(draw: Draw) -> Case:
    position, mass = draw.floats(101, 3), draw.floats(101, 1, low=0.1)
    toward = wide(position) - position[:, None]
    pulls = mass * toward / ((toward**2).sum(-1, keepdims=True) + 0.01) ** 1.5
    # A pull is off by 25 roundings, half of them from cubing rsqrtf, and the sum by 101.
    return Case({"bodies": np.hstack([position, mass])},
                {"acceleration": Near(F32, pulls.sum(1), 126 * U * abs(pulls).sum(1))})


@reference
def life_step(draw: Draw) -> Case:
    board = start = draw.integers(np.uint8, 13, 21, high=2)
    for _ in range(4):
        around = [np.roll(board, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]
        neighbours = np.sum(around, axis=0)
        board = ((neighbours == 3) | (neighbours == 2) & (board == 1)).astype(np.uint8)
    return Case({"start": start}, {"result": board})
