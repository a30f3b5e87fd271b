"""Integer intrinsics, those on packed bytes and halfwords among them."""
from collections.abc import Iterator

from case import Case, call, function, functions, packed, value
from headers import Declarations

WHOLE_WORDS = {
    "__mulhi": "int64_t{a} * b >> 32",
    "__umulhi": "uint64_t{a} * b >> 32",
    "__mul64hi": "__int128{a} * b >> 64",
    "__umul64hi": "(unsigned __int128)a * b >> 64",
    "__mul24": "Field(a, 0, 24, true) * Field(b, 0, 24, true)",
    "__umul24": "Field(a, 0, 24) * Field(b, 0, 24)",
    "__u?sad": "std::abs(int64_t{a} - b) + c",
    "__uhadd": "(int64_t{a} + b) >> 1",
    "__u?rhadd": "(int64_t{a} + b + 1) >> 1",
    "__clz": "std::countl_zero(uint32_t(a))",
    "__clzll": "std::countl_zero(uint64_t(a))",
    "__ffs(ll)?": "a == 0 ? 0 : std::countr_zero(uint64_t(a)) + 1",
    "__popc(ll)?": "std::popcount(a)",
    "__brev(ll)?": "Reversed(a, 1)",
    r"__nv_bswap\d+": "Reversed(a, 8)",
    "__byte_perm": "Permuted(a, b, [&](int i) { return c >> 4 * i; })",
    "__funnelshift_l": "Joined(a, b) << c % 32 >> 32",
    "__funnelshift_lc": "Joined(a, b) << std::min(c, 32U) >> 32",
    "__funnelshift_r": "Joined(a, b) >> c % 32",
    "__funnelshift_rc": "Joined(a, b) >> std::min(c, 32U)",
}
RELATIONS = {"eq": "==", "ne": "!=", "ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
# By the name between __v and the count of parts. T is the type of a part.
PARTS = {
    "add": "a + b", "sub": "a - b", "neg": "-a", "abs": "std::abs(a)",
    "add[su]s": "Clamped<T>(a + b)", "sub[su]s": "Clamped<T>(a - b)",
    "negss": "Clamped<T>(-a)", "absss": "Clamped<T>(std::abs(a))",
    "avg[su]": "(a + b + (a + b >= 0)) >> 1", "haddu": "(a + b) >> 1",
    "absdiff[su]": "std::abs(a - b)", "max[su]": "std::max(a, b)", "min[su]": "std::min(a, b)",
    **{f"cmp{name}[su]?": f"a {sign} b ? -1 : 0" for name, sign in RELATIONS.items()},
    **{f"set{name}[su]?": f"a {sign} b" for name, sign in RELATIONS.items()},
}
# The DPX functions, by the name between __vi and the type.
EXTREMES = {"(min|max)": r"std::\1(a, b)", "(min|max)3": r"std::\1({a, b, c})",
            "add(min|max)": r"std::\1(T(int64_t{a} + b), c)"}
DPX_TYPES = {"s32": "int32_t", "u32": "uint32_t", "s16x2": "int16_t", "u16x2": "uint16_t"}


def dot_products(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches("__dp([24])a(_lo|_hi)?"):
        terms, signed = int(found[1]), str(declared.result == "int").lower()
        bits, start = 32 // terms, 16 if found[2] == "_hi" else 0
        yield function(declared, f"c + Sum({terms}, [&](int i) {{ return "
                                 f"Field(BitsOf(a), {bits} * i, {bits}, {signed}) * "
                                 f"Field(BitsOf(b), {start} + 8 * i, 8, {signed}); }})")


def simd(declarations: Declarations) -> Iterator[Case]:
    for pattern, host in PARTS.items():
        for declared, found in declarations.take_matches(f"__v({pattern})([24])"):
            sign = "u" if found[1].endswith(("u", "us")) else ""
            yield packed(str(declared), "unsigned", declared.parameters, call(declared), host,
                         f"{sign}int{32 // int(found[2])}_t")
    for declared, found in declarations.take_matches("__vsad([su])([24])"):
        bits = 32 // int(found[2])
        part = f"{bits} * i, {bits}, {str(found[1] == 's').lower()}"
        yield function(declared, f"Sum({found[2]}, [&](int i) {{ "
                                 f"return std::abs(Field(a, {part}) - Field(b, {part})); }})")


def dpx(declarations: Declarations) -> Iterator[Case]:
    for pattern, host in EXTREMES.items():
        for declared, found in declarations.take_matches(rf"__vi{pattern}_([su]\w+?)(_relu)?"):
            extreme = found.expand(host)
            yield packed(str(declared), declared.result, declared.parameters, call(declared),
                         f"std::max<T>({extreme}, 0)" if found[3] else extreme, DPX_TYPES[found[2]])
    # These also say whether each part came from a: the high part first.
    for declared, found in declarations.take_matches(r"__vib(min|max)_(\w+)"):
        parts, part = len(declared.parameters) - 2, DPX_TYPES[found[2]]
        flags = ", ".join(f"&from_a[{i}]" for i in reversed(range(parts)))
        yield Case(
            str(declared), declared.parameters[:2],
            f"bool from_a[2] = {{}}; t.Result<unsigned>(0) = {declared.name}(a, b, {flags}); "
            "t.Result<bool>(1, 0) = from_a[0]; t.Result<bool>(1, 1) = from_a[1];",
            f"for (int i = 0; i < {parts}; ++i) {{ const auto a = t.Argument<{part}>(0, i); "
            f"const auto best = std::{found[1]}(a, t.Argument<{part}>(1, i)); "
            f"t.Expect<{part}>(0, best, i); t.Expect<bool>(1, best == a, i); }}", results=2)
        for i in range(parts if parts > 1 else 0):
            yield value(f"{declared}, only flag {i}", "bool", declared.parameters[:2],
                        f"[&] {{ bool from_a[2]; {declared.name}(a, b, {flags}); "
                        f"return from_a[{i}]; }}()",
                        f"{part}(a >> {16 * i}) {'<=' if found[1] == 'min' else '>='} "
                        f"{part}(b >> {16 * i})")


def cases(declarations: Declarations) -> Iterator[Case]:
    yield from functions(declarations, WHOLE_WORDS)
    for declared in declarations.take("__hadd", "int"):
        yield function(declared, "(int64_t{a} + b) >> 1")
    for declared in declarations.take("l*abs", "int|long"):
        yield function(declared, "a < 0 ? -uint64_t(a) : a")
    for declared, found in declarations.take_matches("u?l*(min|max)", "int|unsigned|long"):
        yield function(declared, f"std::{found[1]}<{declared.result}>(a, b)")
    for declared in declarations.take("__fns"):
        yield value(str(declared), declared.result, declared.parameters,
                    "__fns(a, b % 32, c % 20)", "NthSetBit(a, b % 32, c % 20)")
    yield from dot_products(declarations)
    yield from simd(declarations)
    yield from dpx(declarations)
