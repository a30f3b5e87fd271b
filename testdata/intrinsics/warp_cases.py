"""Shuffles, votes, matches, reductions and barriers, under each shape of mask."""
from collections.abc import Iterator
from dataclasses import dataclass

from case import Case
from headers import Declaration, Declarations


@dataclass(frozen=True)
class Shape:
    """Which lanes call the intrinsic, and with what `mask`. Argument b decides, if data does."""
    name: str
    calls: str
    mask: str
    host_mask: str | None = None  # Where the mask depends on data.

    def case(self, name: object, arguments: tuple[str, ...], device: str, host: str,
             results: int = 1) -> Case:
        return Case(f"{name}, {self.name}", arguments,
                    f"const unsigned mask = {self.mask}; if ({self.calls}) {{ {device} }}",
                    f"const unsigned mask = {self.host_mask or self.mask}; "
                    f"if ({self.calls}) {{ {host} }}", results)


SHAPES = [
    Shape("full", "true", "0xffffffff"),
    Shape("half", "lane < 16", "0xffff"),
    Shape("alternating", "lane % 2 == 1", "0xaaaaaaaa"),
    Shape("per tile", "true", "0xffU << (lane & 24)"),
    Shape("voted", "b & 1", "__ballot_sync(0xffffffff, b & 1)",
          "t.LanesWhere<unsigned>(1, [](unsigned x) { return x % 2 == 1; })"),
    Shape("matched", "true", "__match_any_sync(0xffffffff, b % 4)",
          "t.LanesWhere<unsigned>(1, [&](unsigned x) { return x % 4 == b % 4; })"),
]
SHUFFLES = {"": "kIndex", "_up": "kUp", "_down": "kDown", "_xor": "kXor"}
COMBINE = {"add": "x + y", "min": "std::min(x, y)", "max": "std::max(x, y)", "and": "x & y",
           "or": "x | y", "xor": "x ^ y"}
VOTES = {"ballot": "ayes", "all": "ayes == mask", "any": "ayes != 0",
         "uni": "ayes == 0 || ayes == mask"}


def combine(operation: str) -> str:
    return f"[](auto x, auto y) {{ return {COMBINE[operation]}; }}"


def shuffle(declared: Declaration, kind: str, shape: Shape) -> Case:
    """With any operand and width; and with constant ones, if they suit the mask."""
    moved, source = declared.result, f"SourceLane(Shuffle::{kind}, lane"
    # A lane that would read one outside the mask reads itself.
    choose = ("const int width = 1 << c / 32 % 6; "
              f"const int operand = mask >> {source}, c % 32, width) & 1 ? c % 32 : "
              f"{'lane' if kind == 'kIndex' else 0};")
    operands = ["operand, width"]
    if shape.host_mask is None:
        operands.append("3, 8" if kind == "kIndex" else "2, 8")
    return shape.case(
        declared, (moved, "unsigned", "unsigned"),
        choose + "".join(f" t.Result<{moved}>({row}) = {declared.name}(mask, a, {each});"
                         for row, each in enumerate(operands)),
        choose + "".join(f" t.ExpectBits({row}, t.OfLane<{moved}>({source}, {each})));"
                         for row, each in enumerate(operands)), len(operands))


def match(declared: Declaration, shape: Shape) -> Case:
    matched = declared.parameters[1]
    peers = (f"const unsigned peers = mask & t.LanesWhere<{matched}>(0, "
             f"[&]({matched} x) {{ return BitsOf(x) == BitsOf(a); }});")
    if "any" in declared.name:
        return shape.case(declared, (matched, "unsigned"),
                          "t.Result<unsigned>(0) = __match_any_sync(mask, a);",
                          f"{peers} t.Expect<unsigned>(0, peers);")
    return shape.case(declared, (matched, "unsigned"),
                      "t.Result<unsigned>(0) = __match_all_sync(mask, a, &t.Result<int>(1));",
                      f"{peers} t.Expect<unsigned>(0, peers == mask ? mask : 0); "
                      "t.Expect<int>(1, peers == mask);", results=2)


def under_masks(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches(r"__shfl(|_up|_down|_xor)_sync"):
        yield from (shuffle(declared, SHUFFLES[found[1]], shape) for shape in SHAPES)
    for declared in declarations.take("__match_(any|all)_sync"):
        yield from (match(declared, shape) for shape in SHAPES)
    for declared, found in declarations.take_matches("__(ballot|all|any|uni)_sync"):
        for shape in SHAPES:
            yield shape.case(declared, ("int", "unsigned"),
                             f"t.Result<unsigned>(0) = {declared.name}(mask, a < 0);",
                             "const unsigned ayes = mask & t.LanesWhere<int>(0, [](int x) { "
                             f"return x < 0; }}); t.Expect<unsigned>(0, {VOTES[found[1]]});")
    for declared, found in declarations.take_matches(r"__reduce_(\w+)_sync"):
        total = declared.result
        for shape in SHAPES:
            yield shape.case(declared, (total, "unsigned"),
                             f"t.Result<{total}>(0) = {declared.name}(mask, a);",
                             f"t.Expect<{total}>(0, t.Fold<{total}>(mask, {combine(found[1])}));")
    for declared in declarations.take("__syncwarp"):
        for shape in SHAPES:
            yield shape.case(declared, ("int", "unsigned"),
                             "__shared__ int shared[kBlock]; shared[threadIdx.x] = a; "
                             "__syncwarp(mask); "
                             "t.Result<int>(0) = shared[threadIdx.x - lane + __ffs(mask) - 1];",
                             "t.Expect<int>(0, t.OfLane<int>(std::countr_zero(mask)));")
    # CUDA promises only that it holds this lane, and none that took the other branch.
    for declared in declarations.take("__activemask"):
        yield SHAPES[2].case(declared, ("int",), "t.Result<unsigned>(0) = __activemask();",
                             "t.Expect<unsigned>(0, t.Result<unsigned>(0) & mask | 1U << lane);")


def barriers(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches("__syncthreads_(count|and|or)"):
        result = {"count": "ayes", "and": "ayes == kBlock", "or": "ayes != 0"}[found[1]]
        yield Case(str(declared), ("int",), f"t.Result<int>(0) = {declared.name}(a < 0);",
                   "const int ayes = Sum(kBlock, [&](int i) { "
                   "return t.Other(t.index / kBlock * kBlock + i).Argument<int>(0) < 0; }); "
                   f"t.Expect<int>(0, {result});")
    for declared in declarations.take("__syncthreads|__barrier_sync(_count)?"):
        arguments = ", ".join(["1", "kBlock"][:len(declared.parameters)])
        yield Case(str(declared), ("int",),
                   "__shared__ int shared[kBlock]; shared[threadIdx.x] = a; "
                   f"{declared.name}({arguments}); t.Result<int>(0) = shared[threadIdx.x ^ 37];",
                   "t.Expect<int>(0, t.Other(t.index ^ 37).Argument<int>(0));")


def cases(declarations: Declarations) -> Iterator[Case]:
    yield from under_masks(declarations)
    yield from barriers(declarations)
