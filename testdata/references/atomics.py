"""Kernels that combine by atomics. No result depends on their order, but for float rounding."""
import math

import numpy as np

from cases import Case, Draw, in_blocks, reference
from expectations import Near
from formats import F16, F32, F64, Array, U, wide


def sums_by_class(x: Array, classes: Array, count: int) -> Near:
    """Along the last axis."""
    members = classes[..., None, :] == np.arange(count)[:, None]
    terms = wide(x)[..., None, :] * members
    return Near(F32, terms.sum(-1), members.sum(-1) * U * abs(terms).sum(-1))


@reference
def histogram256(draw: Draw) -> Case:
    data = draw.any_length(np.uint8, 2501)
    return Case({"data": data}, {"bins": np.bincount(data, minlength=256).astype(np.uint32)})


@reference
def reduce_sum_atomic(draw: Draw) -> Case:
    x = draw.floats(1001)
    # A term goes through 8 levels of the tree and at most 4 atomics.
    return Case({"x": x}, {"total": Near(F32, [wide(x).sum()], 12 * U * abs(x).sum())})


@reference
def dot_f64(draw: Draw) -> Case:
    a, b = draw.floats(2, 501, format=F64)
    terms = wide(a) * b
    # A term goes through 3 steps of the loop, 5 shuffles and at most 6 atomics.
    return Case({"a": a, "b": b},
                {"total": Near(F64, [terms.sum()], 14 * F64.ulp / 2 * abs(terms).sum())})


@reference
def scatter_add(draw: Draw) -> Case:
    x, ids = draw.floats(203), draw.integers(np.int32, 203, low=0, high=13)
    counts = draw.integers(np.int32, 13, low=-50, high=50)
    return Case({"x": x, "ids": ids, "counts": counts}, {
        "sums": sums_by_class(x, ids, 13),
        "counts": counts + np.bincount(ids, minlength=13).astype(np.int32)})


@reference
def atomic_extrema(draw: Draw) -> Case:
    x = draw.integers(np.int32, 203)
    return Case({"x": x}, {"range": np.array([x.min(), x.max()]),
                           "square": (x.astype(np.int64) ** 2).max(keepdims=True)})


@reference
def atomic_cas_product(draw: Draw) -> Case:
    x = draw.integers(np.uint32, 101)
    product = [math.prod((x[slot::7] | 1).tolist()) % 2**32 for slot in range(7)]
    return Case({"x": x}, {"product": np.array(product, np.uint32)})


@reference
def atomic_exchange(draw: Draw) -> Case:
    nodes = draw.integers(np.int32, 101, low=0, high=150)
    visited = draw.integers(np.int32, 150, low=0, high=2)
    after = visited.copy()
    after[nodes] = 1
    return Case({"nodes": nodes, "visited": visited},
                {"visited": after, "fresh": np.array([(after - visited).sum()], np.uint32)})


@reference
def atomic_bits(draw: Draw) -> Case:
    # Few distinct values, so that some bits are neither set nor cleared.
    x = draw.random.choice(draw.integers(np.uint32, 9), 203)
    words, total = [0x8000_0100, 0xfff7_fffe, 0x1234_5678, 98], 2**40 + 5
    given = {"x": x, "words": np.array(words, np.uint32), "total": np.array([total], np.uint64)}
    for v in x.tolist():
        words = [words[0] | 1 << v % 23, words[1] & ~(1 << v % 19), words[2] ^ v,
                 (words[3] + 1) % 100]
        total += v
    return Case(given, {"words": np.array(words, np.uint32), "total": np.array([total], np.uint64)})


@reference
def column_sums_half2(draw: Draw) -> Case:
    # Sixteenths up to 8, so that every partial sum is exact in half precision.
    x = draw.integers(np.int8, 9, 42) / 16
    return Case({"x": F16.encode(x)}, {"sums": F16.encode(x.sum(0))})


@reference
def shared_atomics(draw: Draw) -> Case:
    x, keys = draw.floats(203), draw.integers(np.uint32, 203)
    blocks = in_blocks(keys, 96)
    tops = [[block[block % 16 == c].max(initial=0) for c in range(16)] for block in blocks]
    return Case({"x": x, "keys": keys}, {"sums": sums_by_class(in_blocks(x, 96), blocks % 16, 16),
                                         "tops": np.array(tops, np.uint32)})


@reference
def shared_claims(draw: Draw) -> Case:
    x = draw.integers(np.uint8, 203)
    distinct = [len(set(x[first:first + 96])) for first in range(0, 203, 96)]
    return Case({"x": x}, {"distinct": np.array(distinct, np.int32)})
