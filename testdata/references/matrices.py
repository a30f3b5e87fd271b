"""Matrix products, on ordinary cores and on tensor cores."""
import numpy as np

from cases import Case, Draw, reference
from expectations import Near
from formats import BF16, F16, F32, Array, U, wide


def product(a: Array, b: Array, roundings_per_term: int = 1) -> Near:
    a, b = wide(a), wide(b)
    return Near(F32, a @ b, roundings_per_term * a.shape[-1] * U * (abs(a) @ abs(b)))


def tensor_core_product(a: Array, b: Array) -> Near:
    """Tensor cores truncate where other cores round, which doubles the bound."""
    return product(a, b, 2)


@reference
def sgemm_naive(draw: Draw) -> Case:
    a, b = draw.floats(19, 13), draw.floats(13, 23)
    return Case({"a": a, "b": b}, {"c": product(a, b)})


@reference
def sgemm_tiled(draw: Draw) -> Case:
    a, b = draw.floats(19, 21), draw.floats(21, 37)
    return Case({"a": a, "b": b}, {"c": product(a, b)})


@reference
def csr_spmv(draw: Draw) -> Case:
    matrix = np.zeros((75, 41), np.float32)
    matrix[1:].flat[draw.random.choice(74 * 41, 333, replace=False)] = draw.floats(333)
    (rows, cols), x = matrix.nonzero(), draw.floats(41)  # row 0 is empty
    return Case({"starts": np.searchsorted(rows, np.arange(76)).astype(np.int32),
                 "columns": cols.astype(np.int32), "values": matrix[rows, cols], "x": x},
                {"y": product(matrix, x)})


@reference
def hgemm_mma(draw: Draw) -> Case:
    a, bt = draw.floats(48, 112, format=F16), draw.floats(80, 112, format=F16)
    return Case({"a": a, "bt": bt}, {"c": tensor_core_product(a, bt.T)})


@reference
def wmma_f16_f32(draw: Draw) -> Case:
    a, bt = draw.floats(32, 80, format=F16), draw.floats(48, 80, format=F16)
    return Case({"a": a, "bt": bt}, {"c": tensor_core_product(a, bt.T)})


@reference
def wmma_f16_f16(draw: Draw) -> Case:
    # Quarters up to 1, so that every partial sum is exact in half precision.
    a, b, c = (draw.integers(np.int32, rows, 48, low=-4, high=5) / 4 for rows in (32, 48, 32))
    return Case({"a": F16.encode(a), "b": F16.encode(b), "c": F16.encode(c)},
                {"c": Near(F16, a @ b + c, 0)})


@reference
def wmma_bf16(draw: Draw) -> Case:
    a, b = draw.floats(32, 80, format=BF16), draw.floats(80, 48, format=BF16)
    return Case({"a": a, "b": b}, {"c": tensor_core_product(BF16.decode(a), BF16.decode(b))})


@reference
def wmma_tf32(draw: Draw) -> Case:
    def to_tf32(values: Array) -> Array:
        """Eleven significant bits, with ties away from zero."""
        fraction, exponent = np.frexp(wide(values))
        return wide(np.ldexp(np.trunc(fraction * 2**11 + np.sign(values) / 2), exponent - 11))

    a, bt = draw.floats(32, 40), draw.floats(48, 40)
    return Case({"a": a, "bt": bt}, {"c": tensor_core_product(to_tf32(a), to_tf32(bt).T)})


@reference
def wmma_int8(draw: Draw) -> Case:
    def in_tiles(matrix: Array) -> Array:
        return matrix.reshape(-1, 16, 5, 16).swapaxes(1, 2)

    a, bt = draw.integers(np.int8, 32, 80), draw.integers(np.int8, 48, 80)
    return Case({"a": in_tiles(a), "bt": in_tiles(bt)}, {"c": a.astype(np.int32) @ bt.T})


@reference
def mma_k8(draw: Draw) -> Case:
    a, bt = draw.floats(5, 16, 8, format=F16), draw.floats(5, 8, 8, format=F16)
    return Case({"a": a, "bt": bt}, {"c": tensor_core_product(a, bt.swapaxes(1, 2))})


@reference
def mma_u8_s8(draw: Draw) -> Case:
    a, bt = draw.integers(np.uint8, 5, 16, 32), draw.integers(np.int8, 5, 8, 32)
    return Case({"a": a, "bt": bt}, {"c": a.astype(np.int32) @ bt.swapaxes(1, 2)})
