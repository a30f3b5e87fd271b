"""The math library and its fast versions, within the errors that NVIDIA documents.

The bounds are those of the CUDA C++ Programming Guide's tables, as ulps for f32 and for f64.
"""
from collections.abc import Iterator

from case import Case, function, value
from float_cases import ON_HALVES, on_each_half
from headers import Declaration, Declarations

# These are in C's library too. The host computes them in long double.
STANDARD = {
    "cbrt": (1, 1), "hypot": (3, 2), "exp": (2, 1), "exp2": (2, 1), "exp10": (2, 1),
    "expm1": (1, 1), "log": (1, 1), "log2": (1, 1), "log10": (2, 1), "log1p": (1, 1),
    "sin": (2, 2), "cos": (2, 2), "tan": (4, 2), "asin": (2, 2), "acos": (2, 2), "atan": (2, 2),
    "atan2": (3, 2), "sinh": (3, 2), "cosh": (2, 1), "tanh": (2, 1), "asinh": (3, 3),
    "acosh": (4, 3), "atanh": (3, 2), "pow": (4, 2), "erf": (2, 2), "erfc": (4, 5),
    "lgamma": (6, 4), "tgamma": (5, 10),
}
EXTRA = {
    "rsqrt": ("1 / sqrtl(a)", 2, 1),
    "rcbrt": ("1 / cbrtl(a)", 1, 1),
    "rhypot": ("1 / hypotl(a, b)", 2, 1),
    "norm3d": ("Norm(a, b, c, 0)", 3, 2),
    "rnorm3d": ("1 / Norm(a, b, c, 0)", 2, 1),
    "norm4d": ("Norm(a, b, c, d)", 3, 2),
    "rnorm4d": ("1 / Norm(a, b, c, d)", 2, 1),
    "sinpi": ("SinPi(a)", 1, 2),
    "cospi": ("CosPi(a)", 1, 2),
    "erfinv": ("ErfInverse(a)", 2, 5),
    "erfcinv": ("ErfcInverse(a)", 4, 6),
    "erfcx": ("ScaledErfc(a)", 4, 4),
    "normcdf": ("erfcl(-a / sqrtl(2)) / 2", 5, 5),
    "normcdfinv": ("-sqrtl(2) * ErfcInverse(2.0L * a)", 5, 8),
    "cyl_bessel_i0": ("BesselI(0, a)", 6, 6),
    "cyl_bessel_i1": ("BesselI(1, a)", 6, 6),
}
# The same call on the host gives the same bits.
EXACT = ("(?:fabs|sqrt|fma|ldexp|scalbl?n|logb|ilogb|fmod|remainder|fdim|trunc|round|rint|nearbyint"
         "|ceil|floor|copysign|nextafter|l?l(?:rint|round))f?")
# Where NVIDIA gives a bound, or C a meaning.
DOMAINS = {
    "lgamma": "!(a > -23.0001 && a < -2.2637)",
    "pow": "a != -INFINITY || b != -0x1p63",  # glibc's powl is wrong there.
    "ilogb": "!std::isnan(a) && a != 0",
    "__fdividef": "std::abs(b) >= 0x1p-126 && std::abs(b) <= 0x1p126",
    "__sinf": "std::abs(a) <= kPi", "__cosf": "std::abs(a) <= kPi", "__tanf": "std::abs(a) <= 1",
    "__powf": "a >= 0.25 && a <= 4 && std::abs(b) <= 4",
    **{name: "std::abs(a) < 0x1p63" for name in ["lrint", "llrint", "lround", "llround"]},
}
FAST = {
    "__fdividef": "Real{a} / b, 2",
    "__expf": "expl(a), 2 + floorl(fabsl(1.173 * a))",
    "__exp10f": "exp10l(a), 2 + floorl(fabsl(2.97 * a))",
    "__logf": "logl(a), 3, a >= 0.5 && a <= 2 ? exp2l(-21.41) : 0",
    "__log2f": "log2l(a), 2, a >= 0.5 && a <= 2 ? 0x1p-22 : 0",
    "__log10f": "log10l(a), 3, a >= 0.5 && a <= 2 ? 0x1p-24 : 0",
    "__sinf": "sinl(a), 0, exp2l(-21.41)",
    "__cosf": "cosl(a), 0, exp2l(-21.19)",
    "__tanhf": "tanhl(a), 0, 0x1p-11 * fabsl(tanhl(a))",
    # The guide leaves these two to be derived from the others, as they are here for their domains.
    "__tanf": "tanl(a), 2, 0x1p-18",
    "__powf": "powl(a, b), 32",
}
# NVIDIA says that these round to nearest, but patches that for the last bits of its own MUFU.
HALF_FUNCTIONS = {"rsqrt": "1 / sqrtl", "rcp": "1 / ", "tanh_approx": "tanhl", **{
    name: f"{name}l" for name in "sqrt log log2 log10 exp exp2 exp10 sin cos tanh".split()}}


def near(declared: Declaration, name: str) -> str:
    arguments = ", ".join("ab"[:len(declared.parameters)])
    exact, *ulps = EXTRA[name] if name in EXTRA else (f"{name}l({arguments})", *STANDARD[name])
    return f"Near{{{exact}, {ulps[declared.parameters[0] == 'double']}}}"


def bessel_functions(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches("([jy][01n])f?"):
        ulps, distance = (9, 2.2e-6) if declared.result == "float" else (7, 5e-12)
        if found[1].endswith("n"):
            yield value(str(declared), declared.result, [declared.result],
                        f"{declared.name}(128, a)", f"Near{{{found[1]}l(128, a), 0, {distance}}}",
                        where="a > 192")
        else:
            yield function(declared, f"Near{{{found[1]}l(a), {ulps}, "
                                     f"std::abs(a) < 8 ? 0 : {distance}}}")


def with_pointers(declarations: Declarations) -> Iterator[Case]:
    for declared, found in declarations.take_matches("(__)?sincos(pi)?f?"):
        real = declared.parameters[0]
        sine, cosine = (f"Near{{{FAST[f'__{name}f']}}}" if found[1] else
                        near(Declaration(name, real, (real,)), name + (found[2] or ""))
                        for name in ("sin", "cos"))
        yield Case(str(declared), (real,),
                   f"{declared.name}(a, &t.Result<{real}>(0), &t.Result<{real}>(1));",
                   f"if ({DOMAINS['__sinf'] if found[1] else 'true'}) {{ "
                   f"t.Expect<{real}>(0, {sine}); t.Expect<{real}>(1, {cosine}); }}", results=2)
    for declared, found in declarations.take_matches("(frexp|modf|remquo)f?"):
        *reals, pointer = declared.parameters
        real, second = reals[0], pointer.rstrip("*")
        both = (f"{second} second; const {real} first = "
                f"{declared.name}({', '.join('ab'[:len(reals)])}, &second);")
        # C gives only three bits of remquo's quotient.
        kept = "second % 8" if found[1] == "remquo" else "second"
        yield Case(str(declared), tuple(reals),
                   f"{both} t.Result<{real}>(0) = first; t.Result<{second}>(1) = {kept};",
                   f"{both} t.Expect<{real}>(0, first); "
                   f"if (std::isfinite(first)) t.Expect<{second}>(1, {kept});", results=2)
    # The guide has no bound for any length, so this is the one for four elements.
    for declared, found in declarations.take_matches("(r?)normf?"):
        real = declared.result
        yield value(str(declared), real, [real] * 3,
                    f"[&] {{ const {real} all[] = {{a, b, c}}; "
                    f"return {declared.name}(3, all); }}()",
                    f"Near{{{'1 / ' if found[1] else ''}Norm(a, b, c, 0), 3}}")


def cases(declarations: Declarations) -> Iterator[Case]:
    for name in [*STANDARD, *EXTRA]:
        for declared in declarations.take(f"{name}f?"):
            yield function(declared, near(declared, name), DOMAINS.get(name, "true"))
    for name, bound in FAST.items():
        for declared in declarations.take(name):
            yield function(declared, f"Near{{{bound}}}", DOMAINS.get(name, "true"))
    for declared in declarations.take(EXACT):
        arguments = ", ".join("abc"[:len(declared.parameters)])
        yield function(declared, f"{declared.name}({arguments})",
                       DOMAINS.get(declared.name.removesuffix("f"), "true"))
    for declared, found in declarations.take_matches("f?(min|max)f?"):
        yield function(declared, f"{'Least' if found[1] == 'min' else 'Most'}(a, b)")
    for declared, found in declarations.take_matches("(?:__)?(?:is)?(nan|inf|finite|signbit)f?",
                                                     "^(float|double)"):
        test = found[1] if found[1] == "signbit" else f"is{found[1]}"
        yield value(str(declared), "bool", declared.parameters, f"{declared.name}(a)",
                    f"std::{test}(a)")
    for declared in declarations.take("nanf?"):
        yield value(str(declared), declared.result, ["int"], f'{declared.name}("")', "NAN")
    yield from bessel_functions(declarations)
    yield from with_pointers(declarations)
    for name, host in HALF_FUNCTIONS.items():
        for declared in declarations.take(f"h2?{name}", ON_HALVES):
            yield on_each_half(declared, f"Near{{{host}(Exact(a)), 1}}")
