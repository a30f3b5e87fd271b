"""Checks that each C++ file includes the headers whose names it uses, and that each target depends
on the owners of just those headers. Bazel's `visibility` holds a layer only if both are true.

    tools/includes.py [--fix]
"""
import argparse
import ast
import functools
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# These stand for all that they include: the public API, and the way that tests reach other layers.
UMBRELLAS = ("compiler/doorbell.h", "fixtures/")
MACROS = {"doorbell_library", "doorbell_binary", "doorbell_cc_test", "cc_library"}
INCLUDE = re.compile(r'^#include "(.+)"\n', re.M)
NOT_CODE = re.compile(r'R"(\w*)\(.*?\)\1"|//[^\n]*|\'(?:\\.|[^\'])\'|"(?:\\.|[^"\\\n])*"', re.S)
# clang-format starts what is declared in a namespace at the left margin.
DECLARED = re.compile(r"^(?:struct|class|enum class|enum) ([A-Z]\w+) *[{:]|^using ([A-Z]\w+) =|"
                      r"^inline constexpr .*?\b(k[A-Z]\w+)\b(?:\[\])? *[={]|"
                      r"^[a-zA-Z][\w:<>,&* ]*? ([A-Z]\w+)\(", re.M)
USED = re.compile(r"(?<![.\w])(?<!->)(?<![a-z]::)(?:([a-z_]+)::)?([kA-Z]\w+)")
NAMESPACE = re.compile(r"namespace (?:doorbell::)?([\w:]+) *[{;]")


@dataclass
class Target:
    label: str
    files: list[str]
    call: ast.Call

    def argument(self, name: str) -> ast.keyword | None:
        return next((given for given in self.call.keywords if given.arg == name), None)

    def strings(self, name: str) -> list[str]:
        given = self.argument(name)
        items = given.value.elts if given and isinstance(given.value, ast.List) else []
        return [item.value for item in items if isinstance(item, ast.Constant)]


def tracked(*patterns: str) -> list[str]:
    listed = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns], text=True)
    return sorted({name for name in listed.splitlines() if Path(name).exists()})


@functools.cache
def code_of(file: str) -> str:
    return NOT_CODE.sub("", Path(file).read_text())


def include_lines(text: str) -> list[re.Match[str]]:
    """Any that follow the first namespace are in a test's raw string."""
    return list(INCLUDE.finditer(text.partition("\nnamespace")[0]))


def includes_of(file: str) -> set[str]:
    return {line[1] for line in include_lines(Path(file).read_text()) if Path(line[1]).exists()}


@functools.cache
def reachable_from(file: str) -> set[str]:
    return {far for near in includes_of(file) for far in {near} | reachable_from(near)}


@functools.cache
def names_in(file: str) -> set[str]:
    return {name for found in DECLARED.findall(code_of(file)) for name in found if name}


@functools.cache
def namespaces_of(file: str) -> set[str]:
    """Those that it opens or uses."""
    return {part for name in NAMESPACE.findall(code_of(file)) for part in name.split("::")}


@functools.cache
def mentions_in(file: str) -> set[tuple[str, str]]:
    """Each name, with what qualifies it."""
    return set(USED.findall(code_of(file)))


def names_used(file: str, header: str) -> set[str]:
    spaces = namespaces_of(header) - {"doorbell"}
    qualifiers = spaces | {"doorbell"} | ({""} if spaces <= namespaces_of(file) else set())
    mentioned = {name for qualifier, name in mentions_in(file) if qualifier in qualifiers}
    return names_in(header) & mentioned


def missing_includes(file: str) -> set[str]:
    """A source may rely on what its own header includes."""
    own_header = str(Path(file).with_suffix(".h"))
    listed = includes_of(file) | (includes_of(own_header) if Path(own_header).exists() else set())
    listed = listed.union(*(reachable_from(name) for name in listed if name.startswith(UMBRELLAS)))
    explained = names_in(file).union(*(names_used(file, header) for header in listed))
    return {header for header in reachable_from(file) - listed
            if names_used(file, header) - explained}


def add_includes(file: str, headers: set[str]) -> None:
    text = Path(file).read_text()
    end = include_lines(text)[-1].end()
    added = "".join(f'#include "{header}"\n' for header in headers)
    Path(file).write_text(text[:end] + added + text[end:])


def targets_in(build_file: str) -> list[Target]:
    package = Path(build_file).parent
    targets = []
    for statement in ast.parse(Path(build_file).read_text()).body:
        call = getattr(statement, "value", None)
        if not isinstance(call, ast.Call) or getattr(call.func, "id", "") not in MACROS:
            continue
        name = ast.literal_eval(call.keywords[0].value)
        target = Target(f"//{package}:{name}", [], call)
        own = [f"{name}.h", f"{name}.cc", *target.strings("parts")]
        target.files = [str(package / file) for file in own if (package / file).exists()]
        targets.append(target)
    return targets


def stated_deps(target: Target) -> set[str]:
    package = target.label.split(":")[0]
    return {package + dep if dep.startswith(":") else
            dep if ":" in dep else f"{dep}:{Path(dep).name}" for dep in target.strings("deps")}


def right_deps(target: Target, owners: dict[str, str]) -> set[str]:
    """What owns no header, such as a system library, stays as it is stated."""
    included = {owners[header] for file in target.files for header in includes_of(file)
                if header in owners}
    return (included | stated_deps(target).difference(owners.values())) - {target.label}


def set_deps(lines: list[str], target: Target, deps: set[str]) -> None:
    """Leaves the layout to buildifier, and every other line's number as it was."""
    package = target.label.split(":")[0] + ":"
    labels = sorted(dep.replace(package, ":") for dep in deps)
    text = f"deps = {labels},\n" if deps else ""
    stated = target.argument("deps")
    if stated is None:
        last = (target.call.end_lineno or 0) - 1
        comma = "" if lines[last].startswith(")") else ","
        lines[last] = f"{lines[last].rstrip()[:-1]}{comma}{text})\n"
    else:
        span = range(stated.lineno - 1, stated.end_lineno or 0)
        lines[span.start:span.stop] = [text] + [""] * (len(span) - 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="then run clang-format and buildifier")
    fixes = parser.parse_args().fix
    builds = {file: targets_in(file) for file in tracked("*/BUILD")}
    targets = [target for in_one in builds.values() for target in in_one]
    owners = {file: target.label for target in targets for file in target.files if file[-1] == "h"}
    faults = []
    for file in [file for target in targets for file in target.files]:
        if missing := missing_includes(file):
            faults.append(f"{file}: include {', '.join(sorted(missing))}")
            if fixes:
                add_includes(file, missing)
    for build_file, in_one in builds.items():
        lines = Path(build_file).read_text().splitlines(keepends=True)
        for target in in_one:
            deps = right_deps(target, owners)
            if differing := deps ^ stated_deps(target):
                faults.append(f"{build_file}: {target.label} must add or drop {sorted(differing)}")
                set_deps(lines, target, deps)
                if fixes:
                    Path(build_file).write_text("".join(lines))
    print(*faults, sep="\n", end="\n" if faults else "")
    return int(bool(faults) and not fixes)


if __name__ == "__main__":
    sys.exit(main())
