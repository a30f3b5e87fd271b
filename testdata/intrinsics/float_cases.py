"""Float intrinsics whose results are defined to the bit: arithmetic, conversions and moves."""
from collections.abc import Iterator

from case import HALF_OF, MODES, Case, call, function, functions, packed
from headers import Declaration, Declarations
from inputs import element_of

ROUNDED = {"[fd]add": "a + b", "[fd]sub": "a - b", "[fd]mul": "a * b", "[fd]div": "a / b",
           "[fd]rcp": "1 / a", "[fd]sqrt": "std::sqrt(a)", "fmaf?": "std::fma(a, b, c)"}
OTHERS = {
    "__saturatef": "Saturated(a)",
    "__frsqrt_rn": "1 / sqrtl(a)",
    "fdividef?": "a / b",
    "__double2hiint": "BitsOf(a) >> 32",
    "__double2loint": "BitsOf(a)",
    "__hiloint2double": "FromBits<double>(Joined(b, a))",
}
# Those on halves that have no host version, by the name without the 2 of a pair.
HALVES = {
    "__hfma2?": "ToFloat<T>(Fused(a, b, c))",
    "__hfma2?_sat": "ToFloat<T>(Saturated(Fused(a, b, c)))",
    "__hfma2?_relu": "ToFloat<T>(Rectified(Fused(a, b, c)))",
    **{f"h2?{name}": f"ToFloat<T>({name}l(Exact(a)))"
       for name in ["trunc", "ceil", "floor", "rint"]},
}
ON_HALVES = "__half|__nv_bfloat16"


def on_each_half(declared: Declaration, host: str) -> Case:
    return packed(str(declared), declared.result, declared.parameters, call(declared), host,
                  HALF_OF.get(declared.result, declared.result))


def halves(declarations: Declarations) -> Iterator[Case]:
    # The host's versions of these do not keep to the order of zeros that they document.
    for declared, found in declarations.take_matches("__h(min|max)2?_nan", "bfloat16"):
        extreme = f"{'Least' if found[1] == 'min' else 'Most'}(Exact(a), Exact(b))"
        yield on_each_half(declared, f"ToFloat<T>(HasNan(a) || HasNan(b) ? NAN : {extreme})")
    for declared in declarations.take_host_versions("half|bfloat16"):
        yield function(declared, call(declared))
    for pattern, host in HALVES.items():
        for declared in declarations.take(pattern, ON_HALVES):
            yield on_each_half(declared, host)
    for declared in declarations.take("__hcmadd"):
        fma = f"ToFloat<{HALF_OF[declared.result]}>(Fused"
        yield function(declared, f"{declared.result}({fma}(-a.y, b.y, {fma}(a.x, b.x, c.x)))), "
                                 f"{fma}(a.y, b.x, {fma}(a.x, b.y, c.y)))))")


def cases(declarations: Declarations) -> Iterator[Case]:
    for declared in declarations.take(r"__\w+_as_\w+"):
        yield Case(str(declared), declared.parameters,
                   f"t.Result<{declared.result}>(0) = {call(declared)};", "t.ExpectBits(0, a);")
    yield from halves(declarations)
    yield from functions(declarations, OTHERS)
    for pattern, host in ROUNDED.items():
        for declared, found in declarations.take_matches(f"__{pattern}(?:_ieee)?_(r[nzud])"):
            yield function(declared, f"Rounding({MODES[found[1]]}, [&] {{ return {host}; }})")
    for declared, found in declarations.take_matches(r"__\w+2\w+_(r[nzud])"):
        _, is_float = element_of(declared.result)
        yield function(declared, f"ToFloat<{declared.result}>(Exact(a), {MODES[found[1]]})"
                       if is_float else f"ToInteger<{declared.result}>(a, {MODES[found[1]]})")
