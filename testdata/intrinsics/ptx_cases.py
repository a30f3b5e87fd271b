"""PTX instructions that no intrinsic names, but that `asm` and nvcc's fast-math flags reach.

The meanings are those of the PTX ISA manual.
"""
import re
from collections.abc import Iterator
from itertools import product

from case import MODES, NAMES, Case, packed, value
from headers import Declarations

U32 = "unsigned"
CONSTRAINTS = {U32: "r", "int": "r", "float": "f", "double": "d", "unsigned short": "h",
               "unsigned long long": "l"}
# Which byte of the pair each mode of prmt puts in byte i, where s is the selector's low two bits.
PERMUTES = {"f4e": "s + i", "b4e": "s - i", "rc8": "s", "ecl": "std::max(s, i)",
            "ecr": "std::min(s, i)", "rc16": "s % 2 * 2 + i % 2"}
ROUNDINGS = {"rn": MODES["rn"], "rz": MODES["rz"], "rp": MODES["ru"], "rm": MODES["rd"]}
ARITHMETIC = {"add": "a + b", "mul": "a * b", "fma": "std::fma(a, b, c)", "div": "a / b",
              "sqrt": "std::sqrt(a)", "rcp": "1 / a"}
WORDS = {
    "bfe.u32 %0, %1, %2, %3": "b % 256 > 31 ? 0 : Field(a, b % 256, std::min(c % 256, 32U))",
    "bfe.s32 %0, %1, %2, %3":
        "Field(int64_t{int(a)}, std::min(b % 256, 31U), std::min(c % 256, 32U), true)",
    "bfi.b32 %0, %1, %2, 5, 9": "(b & ~0x3fe0) | (a << 5 & 0x3fe0)",
    "bfind.u32 %0, %1": "31 - std::countl_zero(a)",
    "bfind.s32 %0, %1": "31 - std::countl_zero(int(a) < 0 ? ~a : a)",
    "bfind.shiftamt.u32 %0, %1": "a == 0 ? -1 : std::countl_zero(a)",
    "bmsk.clamp.b32 %0, %1, %2": "Field(-1, 0, std::min(b, 32U)) << std::min(a, 32U)",
    "bmsk.wrap.b32 %0, %1, %2": "Field(-1, 0, b % 32) << a % 32",
    "szext.clamp.s32 %0, %1, %2": "Field(a, 0, std::min(b, 32U), true)",
    "szext.wrap.s32 %0, %1, %2": "Field(a, 0, b % 32, true)",
    "szext.clamp.u32 %0, %1, %2": "Field(a, 0, std::min(b, 32U))",
    "shl.b32 %0, %1, %2": "b > 31 ? 0 : a << b",
    "shr.s32 %0, %1, %2": "int(a) >> std::min(b, 31U)",
    "lop3.b32 %0, %1, %2, %3, 0x6a": "(a & b) ^ c",
    "prmt.b32 %0, %1, %2, %3":
        "Sum(4, [&](int i) { const int64_t byte = Field(Joined(a, b), 8 * Field(c, 4 * i, 3), 8); "
        "return (Field(c, 4 * i + 3, 1) ? byte / 128 * 255 : byte) << 8 * i; })",
    **{f"prmt.b32.{mode} %0, %1, %2, %3":
       f"Permuted(a, b, [s = int(c % 4)](int i) {{ return {pick}; }})"
       for mode, pick in PERMUTES.items()},
    "add.sat.s32 %0, %1, %2": "Clamped<int>(int64_t{int(a)} + int(b))",
    "sub.sat.s32 %0, %1, %2": "Clamped<int>(int64_t{int(a)} - int(b))",
    "mad.hi.u32 %0, %1, %2, %3": "(uint64_t{a} * b >> 32) + c",
    "mad.hi.sat.s32 %0, %1, %2, %3": "Clamped<int>((int64_t{int(a)} * int(b) >> 32) + int(c))",
    "mul24.hi.s32 %0, %1, %2": "Field(a, 0, 24, true) * Field(b, 0, 24, true) >> 16",
    "add.cc.u32 x, %1, %2; addc.u32 %0, %3, 0": "c + (a + b < a)",
    "sub.cc.u32 x, %1, %2; subc.u32 %0, %3, 0": "c - (a < b)",
    "mad.lo.cc.u32 x, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0": "(uint64_t{a} * b + c) >> 32",
    "mad.hi.cc.u32 x, %1, %2, %3; addc.u32 %0, 0, 0": "((uint64_t{a} * b >> 32) + c) >> 32",
    "slct.u32.s32 %0, %1, %2, %3": "int(c) >= 0 ? a : b",
    "vabsdiff4.u32.s32.s32.add %0, %1, %2, %3":
        "c + Sum(4, [&](int i) { "
        "return std::abs(Field(a, 8 * i, 8, true) - Field(b, 8 * i, 8, true)); })",
    "vmad.s32.s32.u32 %0, %1.h1, %2.b2, %3": "Field(a, 16, 16, true) * Field(b, 16, 8) + c",
    "vshl.u32.u32.u32.clamp.add %0, %1.b1, %2, %3": "(Field(a, 8, 8) << std::min(b, 32U)) + c",
    "vmin.s32.s32.s32.max %0, %1, %2, %3": "std::max(std::min<int>(a, b), int(c))",
    "dp4a.u32.s32 %0, %1, %2, %3":
        "c + Sum(4, [&](int i) { return Field(a, 8 * i, 8) * Field(b, 8 * i, 8, true); })",
}
NARROW = {"u8": "uint8_t", "s8": "int8_t", "u16": "uint16_t", "s16": "int16_t"}
HALVES = {"f16": "__half", "bf16": "__nv_bfloat16"}


def assembly(text: str, result: str, argument: str) -> tuple[list[str], str]:
    """The types of its arguments, and an expression that runs it. `text` may use a register x."""
    names = [name for place, name in enumerate(NAMES, 1) if f"%{place}" in text]
    inputs = ", ".join(f'"{CONSTRAINTS[argument]}"({name})' for name in names)
    return [argument] * len(names), (f'[&] {{ {result} r; asm("{{ .reg .b32 x; {text}; }}" : '
                                     f'"={CONSTRAINTS[result]}"(r) : {inputs}); return r; }}()')


def instruction(text: str, host: str, result: str = U32, argument: str = U32,
                where: str = "true") -> Case:
    return value(text, result, *assembly(text, result, argument), host, where)


def integers() -> Iterator[Case]:
    for text, host in WORDS.items():
        yield instruction(text, host)
    for name, narrow in NARROW.items():
        yield instruction(f"cvt.sat.{name}.s32 %0, %1", f"Clamped<{narrow}>(int(a))")
        bits = int(name[1:])
        low, high = (f"Field(Clamped<{narrow}>(int({x})), 0, {bits})" for x in "ba")
        if bits == 16:
            yield instruction(f"cvt.pack.sat.{name}.s32 %0, %1, %2", f"{high} << 16 | {low}")
        else:
            yield instruction(f"cvt.pack.sat.{name}.s32.b32 %0, %1, %2, %3",
                              f"c << 16 | {high} << 8 | {low}")


def singles() -> Iterator[Case]:
    for (name, host), (mode, rounding) in product(ARITHMETIC.items(), ROUNDINGS.items()):
        names = re.findall(r"\b[abc]\b", host)
        given = ", ".join(f"%{place}" for place in range(len(names) + 1))
        flushed = ", ".join(f"{x} = Flushed({x})" for x in names)
        # Whether a result just below the least normal is flushed before it is rounded is not said.
        result = f"Rounding({rounding}, [{flushed}] {{ return {host}; }})"
        yield instruction(f"{name}.{mode}.ftz.f32 {given}", f"Flushed({result})", "float", "float",
                          where=f"std::abs({result}) != 0x1p-126")
    for text, host in {
        "add.sat.f32 %0, %1, %2": "Saturated(a + b)",
        "mul.sat.f32 %0, %1, %2": "Saturated(a * b)",
        "fma.rn.sat.f32 %0, %1, %2, %3": "Saturated(std::fma(a, b, c))",
        "min.ftz.f32 %0, %1, %2": "Least(Flushed(a), Flushed(b))",
        "max.NaN.f32 %0, %1, %2": "std::isunordered(a, b) ? NAN : Most(a, b)",
        "min.xorsign.abs.f32 %0, %1, %2":
            "Least(std::abs(a), std::abs(b)) * (std::signbit(a) != std::signbit(b) ? -1 : 1)",
        "set.ltu.ftz.f32.f32 %0, %1, %2": "!(Flushed(a) >= Flushed(b))",
        "cvt.rmi.ftz.f32.f32 %0, %1": "std::floor(Flushed(a))",
        "div.full.f32 %0, %1, %2": "Near{Real{a} / b, 2}",
        "rcp.approx.f32 %0, %1": "Near{1.0L / a, 1}",
        "sqrt.approx.f32 %0, %1": "Near{sqrtl(a), 1}",
        "ex2.approx.ftz.f32 %0, %1": "Near{Flushed(exp2l(a)), 2}",
        "rsqrt.approx.ftz.f32 %0, %1": "Near{1 / sqrtl(Flushed(a)), 2}",
    }.items():
        yield instruction(text, host, "float", "float")
    yield instruction("cvt.rpi.ftz.s32.f32 %0, %1", "ToInteger<int>(Flushed(a), FE_UPWARD)", "int",
                      "float")
    yield instruction("cvt.ftz.f64.f32 %0, %1", "Flushed(a)", "double", "float")


def narrowings(sm: int) -> Iterator[Case]:
    for (name, half), mode, relu in product(HALVES.items(), ["rn", "rz"], ["", ".relu"]):
        high, low = (f"BitsOf(ToFloat<{half}>({'Rectified' if relu else ''}({x}), {MODES[mode]}))"
                     for x in "ab")
        yield instruction(f"cvt.{mode}{relu}.{name}x2.f32 %0, %1, %2", f"{high} << 16 | {low}", U32,
                          "float", where="!std::isunordered(a, b)")
    for name, most in {"f16": "0x1.ffcp15F", "bf16": "0x1.fep127F"}.items():
        yield instruction(f"cvt.rn.satfinite.{name}.f32 %0, %1",
                          f"BitsOf(ToFloat<{HALVES[name]}>(std::clamp(a, -{most}, {most})))",
                          "unsigned short", "float", where="!std::isnan(a)")
    for name, narrow in NARROW.items():
        yield instruction(f"cvt.rni.{name}.f32 %0, %1", f"ToInteger<{narrow}>(a, FE_TONEAREST)",
                          U32, "float")
    yield instruction("cvt.rna.tf32.f32 %0, %1", "(BitsOf(a) + 0x1000) & ~0x1fff", U32, "float",
                      where="std::isfinite(a)")
    for mode in ["rn", "rz"] if sm >= 90 else []:
        yield instruction(f"cvt.{mode}.tf32.f32 %0, %1",
                          f"BitsOf(float(ToPrecision(a, 10, -126, {MODES[mode]})))", U32, "float",
                          where="!std::isnan(a)")


def pairs() -> Iterator[Case]:
    for name, half in HALVES.items():
        size = "Most(fabsl(Exact(a)), fabsl(Exact(b)))"
        sign = "((BitsOf(a) ^ BitsOf(b)) >> 15 ? -1 : 1)"
        for text, host in {
            f"max.xorsign.abs.{name}x2 %0, %1, %2": f"ToFloat<T>({size} * {sign})",
            f"max.{name}x2 x, %1, %2; max.{name}x2 %0, x, %3":
                "ToFloat<T>(Most(Most(Exact(a), Exact(b)), Exact(c)))",
        }.items():
            yield packed(text, U32, *assembly(text, U32, U32), host, half)


def cases(declarations: Declarations) -> Iterator[Case]:
    yield from integers()
    yield from singles()
    yield from pairs()
    yield from narrowings(declarations.sm)
