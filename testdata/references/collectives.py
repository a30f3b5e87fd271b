"""Votes, shuffles and reductions across a warp or a block."""
import numpy as np

from cases import Case, Draw, columns, in_blocks, reference
from expectations import within_ulps
from formats import F32, Array, wide

LANE_BITS = 1 << np.arange(32)


def signs_to_vote_on(draw: Draw, count: int, group: int) -> Array:
    """The first group is all negative; the second and the partial last are all positive."""
    x = draw.floats(count)
    x[:group] = -abs(x[:group])
    for part in x[group:2 * group], x[count // group * group:]:
        part[:] = abs(part)
    return x


@reference
def scan_block(draw: Draw) -> Case:
    x = draw.integers(np.int32, 701) // 512
    sums = in_blocks(x, 256).cumsum(1, np.int32)
    return Case({"x": x}, {"sums": sums.ravel()[:701], "totals": sums[:, -1]})


@reference
def warp_votes(draw: Draw) -> Case:
    x = signs_to_vote_on(draw, 203, 32)
    marks = in_blocks(x > 0, 32).any(1) + 2 * in_blocks(x > 0, 32, True).all(1)
    return Case({"x": x}, {"marks": marks.astype(np.uint8)})


@reference
def block_votes(draw: Draw) -> Case:
    x = signs_to_vote_on(draw, 331, 80)
    votes = in_blocks(x > 0, 80)
    y = columns(votes.sum(1), in_blocks(x > 0, 80, True).all(1), votes.any(1))
    return Case({"x": x}, {"y": y.astype(np.int32)})


@reference
def ballot_rank(draw: Draw) -> Case:
    x = signs_to_vote_on(draw, 203, 32)
    votes = in_blocks(x > 0, 32)
    return Case({"x": x}, {"mask": (votes @ LANE_BITS).astype(np.uint32),
                           "rank": (votes.cumsum(1) - votes).ravel()[:203].astype(np.int32)})


@reference
def match_peers(draw: Draw) -> Case:
    keys = draw.integers(np.int32, 6, 32, low=-4, high=5)
    keys[1], keys[4] = 77, np.arange(32)
    same = keys[:, :, None] == keys[:, None, :]
    return Case({"keys": keys}, {"peers": (same @ LANE_BITS).astype(np.uint32),
                                 "uniform": same.all((1, 2)).astype(np.int32)})


@reference
def warp_redux(draw: Draw) -> Case:
    x = draw.integers(np.int32, 6, 32)
    y = columns(x.sum(1, np.int32), x.min(1), x.view(np.uint32).max(1).view(np.int32),
                np.bitwise_xor.reduce(x, 1))
    return Case({"x": x}, {"y": y})


@reference
def shuffle_segments(draw: Draw) -> Case:
    x = draw.floats(24, 8)
    # A lane whose source lies outside its segment keeps its own value.
    y = columns(x[:, [0] * 8], x[:, [0, 0, 1, 2, 3, 4, 5, 6]], x[:, [2, 3, 4, 5, 6, 7, 6, 7]],
                x[:, ::-1])
    return Case({"x": x.ravel()}, {"y": y.reshape(192, 4)})


@reference
def half_warp_branches(draw: Draw) -> Case:
    x = draw.integers(np.int32, 6, 2, 16) // 16
    return Case({"x": x.ravel()},
                {"y": columns(x[:, 0].sum(1, np.int32), x[:, 1].max(1)).repeat(16)})


@reference
def syncwarp_sum(draw: Draw) -> Case:
    x = draw.integers(np.int32, 203) // 32
    return Case({"x": x}, {"sums": in_blocks(x, 96).reshape(9, 32).sum(1, np.int32)})


@reference
def tile_norms(draw: Draw) -> Case:
    x = draw.floats(12, 16)
    # Five roundings of half an ulp, halved again by the root.
    return Case({"x": x}, {"norms": within_ulps(F32, np.sqrt((wide(x) ** 2).sum(1)), 1.25)})


@reference
def argmax_rows(draw: Draw) -> Case:
    x = draw.floats(7, 75)
    x[0, [41, 9, 70]], x[1, [33, 2]], x[2, 74] = 2, 2, 2
    return Case({"x": x}, {"y": x.argmax(1).astype(np.int64)})
