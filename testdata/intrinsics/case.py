"""A case: the body of a kernel, and the host code that judges each of its threads.

Both see the thread as `t` (thread.h, judge.h), its `lane`, and its arguments as a, b, c and d:

    device  t.Result<float>(0) = __fadd_rz(a, b);
    host    t.Expect<float>(0, Rounding(FE_TOWARDZERO, [&] { return a + b; }));
"""
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from headers import Declaration, Declarations

THREADS = 4096
BLOCK = 64
NAMES = "abcd"
MODES = {"rn": "FE_TONEAREST", "rz": "FE_TOWARDZERO", "ru": "FE_UPWARD", "rd": "FE_DOWNWARD"}
HALF_OF = {"__half2": "__half", "__nv_bfloat162": "__nv_bfloat16"}


@dataclass(frozen=True)
class Case:
    name: str
    arguments: tuple[str, ...]  # Their C types.
    device: str
    host: str
    results: int = 1
    # The type of its one result, if that depends on the thread's own arguments alone. Such a case
    # is also tried with its arguments as kernel parameters.
    pure_result: str | None = None
    # Small whole numbers in place of the usual arguments, so that floats add exactly in any order.
    has_small_arguments: bool = False
    # The last argument is a literal in the code, as it would be an immediate in the SASS.
    has_literal: bool = False
    # The verifier would spend its whole budget on the result, so only the simulator is asked.
    is_intricate: bool = False


def value(name: str, result: str, arguments: Sequence[str], device: str, host: str,
          where: str = "true") -> Case:
    """Two expressions that must agree, for the arguments `where` the result is defined."""
    return Case(name, tuple(arguments), f"t.Result<{result}>(0) = {device};",
                f"if ({where}) t.Expect<{result}>(0, {host});", pure_result=result)


def packed(name: str, result: str, arguments: Sequence[str], device: str, host: str, part: str,
           where: str = "true") -> Case:
    """As `value`, but the host works on one `part` of each argument at a time."""
    parts = "".join(f"const auto {x} = t.Argument<{part}>({row}, i); "
                    for row, x in enumerate(NAMES[:len(arguments)]))
    return Case(name, tuple(arguments), f"t.Result<{result}>(0) = {device};",
                f"for (int i = 0; i < sizeof({result}) / sizeof({part}); ++i) "
                f"{{ using T = {part}; {parts} if ({where}) t.Expect<T>(0, {host}, i); }}",
                pure_result=result)


def call(declared: Declaration) -> str:
    return f"{declared.name}({', '.join(NAMES[:len(declared.parameters)])})"


def function(declared: Declaration, host: str, where: str = "true") -> Case:
    return value(str(declared), declared.result, declared.parameters, call(declared), host, where)


def functions(declarations: Declarations, meanings: Mapping[str, str]) -> Iterator[Case]:
    """From patterns of names to host expressions, which may use the patterns' groups as \\1."""
    for pattern, host in meanings.items():
        for declared, found in declarations.take_matches(pattern):
            yield function(declared, found.expand(host))
