"""Loads and stores with cache hints, copies, address spaces, fences and clocks."""
from collections.abc import Iterator

from case import Case
from headers import Declarations

COPIED = "t.ExpectBits(0, a);"
SPACES = {"global": "&t.Argument<int>(0)", "shared": "&shared[threadIdx.x]",
          "local": "&local[lane % 4]", "constant": "&constants[lane % 4]"}
# Each space holds a value that the host knows. The compiler cannot tell which one `pointer` is in.
POINTER = ("__shared__ int shared[kBlock]; static __constant__ int constants[] = {5, 6, 7, 8}; "
           "int local[] = {a, a + 1, a + 2, a + 3}; shared[threadIdx.x] = ~a; "
           "const int* pointer = "
           + "".join(f"b % 4 == {i} ? {pointer} : " for i, pointer in enumerate(SPACES.values()))
           + 'nullptr; asm("" : "+l"(pointer) :: "memory");')
POINTED_TO = "std::array{a, ~a, a + lane % 4, 5 + lane % 4}[b % 4]"


def hinted(declarations: Declarations) -> Iterator[Case]:
    for declared in declarations.take("__ld(g|c[agsv]|lu)"):
        moved = declared.result
        yield Case(str(declared), (moved,),
                   f"t.Result<{moved}>(0) = {declared.name}(&t.Argument<{moved}>(0));", COPIED)
    for declared in declarations.take("__st(w[bt]|c[gs])"):
        moved = declared.parameters[1]
        yield Case(str(declared), (moved,), f"{declared.name}(&t.Result<{moved}>(0), a);", COPIED)
    declarations.take("__nv_associate_access_property")
    for kind in ["streaming", "persisting", "normal"]:
        yield Case(f"cuda::associate_access_property, {kind}", ("int",),
                   "t.Result<int>(0) = *cuda::associate_access_property(&t.Argument<int>(0), "
                   f"cuda::access_property::{kind}{{}});", COPIED)


def copies(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches(r"__nv_memcpy_async_shared_global_(\d+)"):
        size = int(found[1])
        for zeros in [0, 3, size]:
            yield Case(f"{declared}, {zeros} zeros", ("uint4",),
                       "__shared__ Slot shared[kBlock]; "
                       f"{declared.name}(&shared[threadIdx.x], &t.Argument<Slot>(0), "
                       f"{size - zeros}); __pipeline_commit(); __pipeline_wait_prior(0); "
                       f"memcpy(&t.Result<Slot>(0), &shared[threadIdx.x], {size});",
                       f"Slot kept{{}}; memcpy(&kept, &a, {size - zeros}); t.ExpectBits(0, kept);")
    for name, source in {"memcpy": "&t.Argument<Slot>(0)", "memset": "a.x"}.items():
        for declared in declarations.take(name):
            yield Case(str(declared), ("uint4",),
                       f"{name}(&t.Result<Slot>(0), {source}, lane / 2);",
                       f"Slot kept{{}}; {name}(&kept, {source}, lane / 2); t.ExpectBits(0, kept);")


def spaces(declarations: Declarations) -> Iterator[Case]:
    for place, space in enumerate(SPACES):
        for declared in declarations.take(f"__is(Cta|Cluster)?{space.title()}"):
            yield Case(str(declared), ("int", "unsigned"),
                       f"{POINTER} t.Result<bool>(0) = {declared.name}(pointer);",
                       f"t.Expect<bool>(0, b % 4 == {place});")
        there, back = f"__cvta_generic_to_{space}", f"__cvta_{space}_to_generic"
        declarations.take(f"{there}|{back}")
        yield Case(f"{there} and back", ("int", "unsigned"),
                   f"{POINTER} if (b % 4 == {place}) {{ size_t offset = {there}(pointer); "
                   f'asm("" : "+l"(offset)); t.Result<int>(0) = *(const int*){back}(offset); }}',
                   f"if (b % 4 == {place}) t.Expect<int>(0, {POINTED_TO});")
    declarations.take("__isGridConstant|__cvta_.*grid_constant.*")
    yield Case("__isGridConstant, __cvta_generic_to_grid_constant and back", ("unsigned",),
               'const void* pointer = a % 2 ? (const void*)&out : in; asm("" : "+l"(pointer)); '
               "if (__isGridConstant(pointer)) { "
               'size_t offset = __cvta_generic_to_grid_constant(pointer); asm("" : "+l"(offset)); '
               "t.Result<bool>(0) = "
               "*(Slot* const*)__cvta_grid_constant_to_generic(offset) == out; }",
               "t.Expect<bool>(0, a % 2);")
    yield Case("a generic load", ("int", "unsigned"), f"{POINTER} t.Result<int>(0) = *pointer;",
               f"t.Expect<int>(0, {POINTED_TO});")


def cases(declarations: Declarations) -> Iterator[Case]:
    yield from hinted(declarations)
    yield from copies(declarations)
    yield from spaces(declarations)
    for declared in declarations.take("__threadfence(_block|_system)?|__nanosleep"):
        yield Case(str(declared), ("int",),
                   f"t.Result<int>(1) = a; {declared.name}({'9' * len(declared.parameters)}); "
                   "t.Result<int>(0) = t.Result<volatile int>(1);", COPIED, results=2)
    for declared in declarations.take("clock|clock64"):
        yield Case(str(declared), ("int",),
                   f"const auto start = {declared.name}(); t.Result<volatile int>(1) = a; "
                   f"t.Result<bool>(0) = {declared.name}() > start;", "t.Expect<bool>(0, true);",
                   results=2)
