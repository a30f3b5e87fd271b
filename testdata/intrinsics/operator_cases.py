"""C++'s own operators and casts, which the host evaluates just as they are written."""
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from case import Case, value
from headers import Declarations

INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
            "long long", "unsigned long long", "__int128", "unsigned __int128"]
FLOATS = ["float", "double"]
HALVES = ["__half", "__nv_bfloat16"]
COMPARISONS = "(a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4"
# ptxas folds each of these into one instruction's modifiers, or a chain of carries.
INTEGER_FORMS = ["a + b", "a - b", "a * b", "a + b + c", "a - b - c", "a * b + c", "c - a * b",
                 "(a << 5) + b", "b - (a << 3)", "(a & b) | (~a & c)", "a < b ? b : c",
                 "a < b ? a : b", "a << (b & (8 * sizeof a - 1))",
                 "a >> (b & (8 * sizeof a - 1))"]
FLOAT_FORMS = ["a + b", "a - b", "a * b", "a / b", "-std::abs(a) - b", "-a * std::abs(b)",
               "a * 4 * b", "std::fma(-a, std::abs(b), -c)", "a < b ? -b : std::abs(c)", "a >= b"]


def same(expression: str, result: str, argument: str, where: str = "true") -> Case:
    count = 3 if re.search(r"\bc\b", expression) else 2
    return value(f"{argument}: {expression}", result, [argument] * count, expression, expression,
                 where)


def cases(_: Declarations) -> Iterator[Case]:
    for integer in INTEGERS:
        for sign in "/%":
            # The least value has no opposite.
            case = same(f"a {sign} b", integer, integer, where="b != 0 && b != -1")
            yield replace(case, is_intricate="long" in integer)
        for form in INTEGER_FORMS:
            yield same(form, integer, integer)
    for real, form in product(FLOATS, FLOAT_FORMS):
        yield same(form, real, real)
    for half, sign in product([*HALVES, "__half2", "__nv_bfloat162"], "+-*/"):
        yield same(f"-a {sign} __habs{'2' * half.endswith('2')}(b)", half, half)
    for number in [*INTEGERS, *FLOATS, *HALVES]:
        yield same(COMPARISONS, "int", number)
    for source, result in product([*INTEGERS, *FLOATS, *HALVES], repeat=2):
        pair = {source, result}
        if len(pair) == 1 or pair <= {*INTEGERS} or (pair & {*HALVES} and "128" in str(pair)):
            continue
        # C++ leaves a float that does not fit undefined.
        fits = (f"a > std::numeric_limits<{result}>::min() - 1.0L && "
                f"a < std::numeric_limits<{result}>::max()")
        is_cut = source in FLOATS and result in INTEGERS
        yield value(f"({result}){source}", result, [source], f"({result})a", f"({result})a",
                    fits if is_cut else "true")
