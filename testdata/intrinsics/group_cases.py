"""Cooperative groups: tiles of each size and partitions by data, with their collectives."""
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

from case import Case
from headers import Declarations
from warp_cases import combine

WARP = "cg::tiled_partition<32>(cg::this_thread_block())"
OPERATORS = {"plus": "add", "less": "min", "greater": "max", "bit_and": "and", "bit_or": "or",
             "bit_xor": "xor"}


@dataclass(frozen=True)
class Group:
    name: str
    device: str
    is_member: str  # Of thread i of the block, whose argument b is `its`.
    calls: str = "true"

    def case(self, name: str, c_type: str, device: str, host: str, results: int = 1) -> Case:
        """The device has the group g. The host has its `members`, and this thread's `rank`."""
        return Case(
            f"{name}<{c_type}>, {self.name}", (c_type, "unsigned"),
            f"using T = {c_type}; const auto g = {self.device}; if ({self.calls}) {{ {device} }}",
            f"using T = {c_type}; std::vector<T> members; int rank = 0; "
            "for (unsigned i = 0, own = t.index % kBlock; i < kBlock; ++i) { "
            "const Thread other = t.Other(t.index - own + i); "
            "const unsigned its = other.Argument<unsigned>(1); "
            "if (i == own) rank = members.size(); "
            f"if ({self.is_member}) members.push_back(other.Argument<T>(0)); }} "
            f"const int size = members.size(); if ({self.calls}) {{ {host} }}",
            results, has_small_arguments=c_type in ("float", "double"))


def tile(size: int, name: str = "", calls: str = "true") -> Group:
    return Group(f"a tile of {size}{name}", f"cg::tiled_partition<{size}>(cg::this_thread_block())",
                 f"i / {size} == own / {size}", calls)


TILES = [*(tile(size) for size in (2, 4, 8, 16, 32)), tile(8, " in a branch", "lane / 8 % 2 == 1")]
PARTITIONS = [
    Group("a binary partition", f"cg::binary_partition({WARP}, b % 2 == 1)",
          "i / 32 == own / 32 && its % 2 == b % 2"),
    Group("a labeled partition", f"cg::labeled_partition({WARP}, b % 5)",
          "i / 32 == own / 32 && its % 5 == b % 5"),
]


def folded(end: str, operation: str) -> str:
    return (f"std::accumulate(members.begin() + 1, members.begin() + {end}, members[0], "
            f"{combine(operation)})")


def sums(group: Group, c_type: str, operator: str) -> Iterator[Case]:
    operation, arguments = OPERATORS[operator], f"(g, a, cg::{operator}<T>())"
    yield group.case(f"reduce, {operator}", c_type, f"t.Result<T>(0) = cg::reduce{arguments};",
                     f"t.Expect<T>(0, {folded('size', operation)});")
    yield group.case(f"scans, {operator}", c_type,
                     f"t.Result<T>(0) = cg::inclusive_scan{arguments}; "
                     f"t.Result<T>(1) = cg::exclusive_scan{arguments};",
                     f"t.Expect<T>(0, {folded('rank + 1', operation)}); "
                     f"if (rank > 0) t.Expect<T>(1, {folded('rank', operation)});", results=2)


def members(group: Group) -> Iterator[Case]:
    """Each pair is an expression for the device and one for the host."""
    def ranks(test: str) -> str:
        return f"Sum(size, [&](int i) {{ return uint64_t{{{test}}} << i; }})"

    moves = {"g.shfl(a, g.size() / 2)": "members[size / 2]",
             "g.shfl_up(a, 1)": "members[std::max(rank - 1, 0)]",
             "g.shfl_down(a, 3)": "members[rank + 3 < size ? rank + 3 : rank]",
             **({"g.shfl_xor(a, 1)": "members[rank ^ 1]"} if group in TILES else {})}
    votes = {"(g.sync(), g.thread_rank())": "rank", "g.size()": "size",
             "g.ballot(a < 0)": ranks("members[i] < 0"),
             "g.any(a < 0)": ranks("members[i] < 0") + " != 0",
             "g.all(a < 0)": ranks("members[i] >= 0") + " == 0",
             "g.match_any(a)": ranks("members[i] == a")}
    for name, c_type, pairs in [("shuffles", "long long", moves), ("votes", "int", votes)]:
        yield group.case(name, c_type,
                         " ".join(f"t.Result<T>({row}) = {x};" for row, x in enumerate(pairs)),
                         " ".join(f"t.Expect<T>({row}, {x});"
                                  for row, x in enumerate(pairs.values())), len(pairs))


def cases(_: Declarations) -> Iterator[Case]:
    # Only a 32-bit integer has an instruction for each operator, so the others take turns.
    others = cycle(["plus", "less", "greater", "plus"])
    for group in [*TILES, *PARTITIONS]:
        yield from members(group)
        for operator in OPERATORS:
            yield from sums(group, "unsigned" if "bit" in operator else "int", operator)
        for c_type in ["float", "double", "long long"]:
            yield from sums(group, c_type, next(others))
