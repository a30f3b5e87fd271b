"""Gathers, transposes and copies. All results are exact."""
import numpy as np

from cases import Case, Draw, in_blocks, reference
from formats import F16, F64


@reference
def embedding_gather(draw: Draw) -> Case:
    table, ids = draw.floats(37, 75), np.array([36, 0, 17, 17, 5], np.int32)
    return Case({"table": table, "ids": ids}, {"y": table[ids]})


@reference
def gather_i64(draw: Draw) -> Case:
    x, index = draw.floats(57, format=F64), draw.integers(np.int64, 203, low=0, high=57)
    return Case({"x": x, "index": index}, {"y": x[index]})


@reference
def generic_lookup(draw: Draw) -> Case:
    table = draw.floats(101)
    near, far = (draw.integers(np.int32, 203, low=0, high=size) for size in (57, 101))
    return Case({"table": table, "near": near, "far": far}, {"y": table[np.stack([near, far])]})


@reference
def kv_append(draw: Draw) -> Case:
    k, v = draw.floats(2, 3, 41, format=F16)
    k_cache, v_cache = draw.floats(2, 3, 11, 41, format=F16)
    keys, values = k_cache.copy(), v_cache.copy()
    keys[:, 7], values[:, 7] = k, v
    return Case({"k": k, "v": v, "k_cache": k_cache, "v_cache": v_cache},
                {"keys": keys, "values": values, "k_cache": keys, "v_cache": values}, {"pos": 7})


@reference
def transpose_tiled(draw: Draw) -> Case:
    x = draw.floats(45, 71)
    return Case({"x": x}, {"y": x.T})


@reference
def strided_copy_struct(draw: Draw) -> Case:
    x = draw.floats(13, 23)
    return Case({"x": x}, {"y": x[:, :21].T / 2})


@reference
def permute_3d(draw: Draw) -> Case:
    x = draw.integers(np.int16, 5, 7, 11)
    return Case({"x": x}, {"y": x.transpose(2, 0, 1)})


@reference
def ldmatrix_transpose(draw: Draw) -> Case:
    x = draw.integers(np.uint16, 12, 8, 8)
    return Case({"x": x}, {"y": x.swapaxes(1, 2)})


@reference
def movmatrix_transpose(draw: Draw) -> Case:
    x = draw.integers(np.uint16, 7, 8, 8)
    return Case({"x": x}, {"y": x.swapaxes(1, 2)})


@reference
def cp_async_tiles(draw: Draw) -> Case:
    x = draw.floats(3, 5, 128, 4)
    return Case({"x": x}, {"y": x[:, :, ::-1]})


@reference
def cp_async_pad(draw: Draw) -> Case:
    x = draw.floats(203)
    return Case({"x": x}, {"y": in_blocks(x, 64)[:, ::-1]})


@reference
def pipeline_pairs(draw: Draw) -> Case:
    x = draw.floats(3, 64, 2)
    return Case({"x": x.ravel()}, {"y": x + np.roll(x, -1, axis=1)})


@reference
def dynamic_reverse(draw: Draw) -> Case:
    x, cols = draw.integers(np.int32, 450), 139
    after = np.concatenate([x[:3 * cols].reshape(3, cols)[:, ::-1].ravel(), x[3 * cols:]])
    return Case({"x": x}, {"x": after}, {"cols": cols})


@reference
def shared_offsets(draw: Draw) -> Case:
    marks, x = draw.integers(np.uint8, 3, 45, high=2), draw.floats(3, 45, format=F64)
    return Case({"marks": marks, "x": x},
                {"y": np.where(np.roll(marks, -1, axis=1), np.roll(x, -1, axis=1), x)})
