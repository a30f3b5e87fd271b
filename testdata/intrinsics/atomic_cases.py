"""Atomics: each operation, type and scope, on global, shared and generic addresses."""
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, product

from case import Case
from headers import Declarations

# What a cell that held a holds afterwards. T is its type.
AFTER = {"Add": "Added(a, b, flushes)", "Sub": "Added(a, T(-b), flushes)", "Exch": "b",
         "Min": "b < a ? b : a", "Max": "a < b ? b : a", "And": "a & b", "Or": "a | b",
         "Xor": "a ^ b", "Inc": "a >= b ? 0 : a + 1", "Dec": "a == 0 || a > b ? b : a - 1",
         "CAS": "a == b ? c : a"}
MEMBERS = {"Add": "fetch_add", "Sub": "fetch_sub", "Exch": "exchange", "Min": "fetch_min",
           "Max": "fetch_max", "And": "fetch_and", "Or": "fetch_or", "Xor": "fetch_xor"}
SPACES = ["global", "shared", "generic"]


@dataclass(frozen=True)
class Atomic:
    name: str
    type: str
    device: str  # It acts on *cell, and gives what was there.
    after: str

    def cell(self, space: str, chooser: str, row: int, thread: str) -> str:
        """Where a generic address points depends on `chooser`."""
        in_global = f"&t.Other(blockIdx.x * kBlock + {thread}).Result<T>({row})"
        in_shared = f"reinterpret_cast<T*>(&shared[{row - 1}][{thread}])"
        return {"global": in_global, "shared": in_shared,
                "generic": f"{chooser} % 3 == 0 ? {in_shared} : {in_global}"}[space]

    def case(self, title: str, space: str, chooser: str, device: str, host: str) -> Case:
        # PTX's f32 addition flushes subnormals in global memory alone.
        flushes = {"global": "true", "shared": "false", "generic": f"{chooser} % 3 != 0"}[space]
        return Case(f"{self.name}, {space}, {title}", (self.type,) * 3,
                    f"using T = {self.type}; __shared__ Slot shared[2][kBlock]; "
                    # An atomic on less than a word reads all of it.
                    "shared[0][threadIdx.x] = shared[1][threadIdx.x] = {}; "
                    f"const auto apply = [&](T* cell) {{ return {self.device}; }}; {device}",
                    f"using T = {self.type}; const bool flushes = {flushes}; "
                    f"const auto after = [&](T a, T b, T c) -> T {{ return {self.after}; }}; "
                    + host, results=3)

    def on_own_cells(self, space: str) -> Case:
        """Twice, as a result that is not used makes another instruction."""
        first, second = (self.cell(space, "lane", row, "threadIdx.x") for row in (1, 2))
        return self.case(
            "a cell each", space, "lane",
            f"T* first = {first}; T* second = {second}; *first = a; *second = a; "
            "t.Result<T>(0) = apply(first); apply(second); "
            "t.Result<T>(1) = *first; t.Result<T>(2) = *second;",
            "t.Expect<T>(0, a); t.Expect<T>(1, after(a, b, c)); t.Expect<T>(2, after(a, b, c));")

    def on_one_cell(self, space: str) -> Case:
        return self.case(
            "a cell for the block", space, "t.index / kBlock",
            f"T* cell = {self.cell(space, 'blockIdx.x', 1, '0')}; if (threadIdx.x == 0) *cell = a; "
            "__syncthreads(); t.Result<T>(0) = apply(cell); __syncthreads(); "
            "if (threadIdx.x == 0) t.Result<T>(1) = *cell;", "t.ExpectChain<T>(after);")


def function(name: str, operation: str, c_type: str) -> Atomic:
    operands = "b, c" if operation == "CAS" else "b"
    return Atomic(f"{name}({c_type})", c_type, f"{name}(cell, {operands})", AFTER[operation])


def functions(declarations: Declarations) -> Iterator[Case]:
    # The templates for any type of 16 bytes call these.
    for _, found in declarations.take_matches(r"__u128Atomic(CAS|Exch)(\w*)"):
        atomic = function(f"atomic{found[1]}{found[2]}", found[1], "__int128")
        yield from map(atomic.on_own_cells, SPACES)
        yield from map(atomic.on_one_cell, [] if found[2] else SPACES)
    for declared, found in declarations.take_matches(r"atomic([A-Za-z]+)(\w*)"):
        atomic = function(declared.name, found[1], declared.result)
        spaces = ["global"] if declared.result in ("float2", "float4") else SPACES
        yield from map(atomic.on_own_cells, spaces)
        yield from map(atomic.on_one_cell, [] if found[2] else spaces)


def references() -> Iterator[Atomic]:
    """The scopes and orders take turns, as they only add fences."""
    kinds = cycle(product(["block", "device", "system"],
                          ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]))
    for c_type in ["signed char", "unsigned short", "int", "unsigned", "long long",
                   "unsigned long long", "float", "double"]:
        is_float = c_type in ("float", "double")
        for operation in ["Add", "Sub", "Exch", "CAS"] if is_float else [*MEMBERS, "CAS"]:
            scope, order = next(kinds)
            ref = f"cuda::atomic_ref<T, cuda::thread_scope_{scope}>(*cell)"
            member = MEMBERS.get(operation, "compare_exchange_strong")
            name = f"atomic_ref<{c_type}, {scope}>::{member}, {order}"
            order = f"cuda::memory_order_{order}"
            if operation == "CAS":
                yield Atomic(name, c_type, f"[&] {{ T old = b; {ref}.{member}(old, c, {order}); "
                                           "return old; }()", "BitsOf(a) == BitsOf(b) ? c : a")
            else:
                yield Atomic(name, c_type, f"{ref}.{member}(b, {order})", AFTER[operation])


def loads_and_stores() -> Iterator[Case]:
    orders = [("relaxed", "relaxed"), ("acquire", "release"), ("seq_cst", "seq_cst")]
    turns = zip(cycle(["short", "int", "double", "unsigned char"]),
                product(["block", "device", "system"], orders, SPACES))
    for c_type, (scope, (load, store), space) in turns:
        ref = f"cuda::atomic_ref<T, cuda::thread_scope_{scope}>(*cell)"
        yield Atomic(f"atomic_ref<{c_type}, {scope}>::load and store, {load}", c_type,
                     f"[&] {{ const T old = {ref}.load(cuda::memory_order_{load}); "
                     f"{ref}.store(b, cuda::memory_order_{store}); return old; }}()",
                     "b").on_own_cells(space)


def cases(declarations: Declarations) -> Iterator[Case]:
    yield from functions(declarations)
    for turn, atomic in enumerate(references()):
        yield atomic.on_own_cells(SPACES[turn % 3])
        yield atomic.on_one_cell(SPACES[(turn + 1) % 3])
    yield from loads_and_stores()
