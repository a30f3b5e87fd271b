"""Checks that docs/errors.md lists just the codes that the source can print.

tools/lint runs this, since a Bazel test would have to depend on every source file.
"""
import re
import subprocess
import sys
from pathlib import Path

INDEX = Path("docs/errors.md")
CAPITALS = re.compile(r'"([A-Z]{3,}(?:-[A-Z]+)*(?:-\d{3})?)"')
COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|R"(\w*)\(.*?\)\1"|\'(?:\\.|[^\'])\'|"(?:\\.|[^"\\\n])*"', re.S)
# These hand codes around as data, so there every string in capitals is one.
CARRIES_CODES = ("plan/", "encoder/kernels/")


def codes_in(path: str) -> set[str]:
    """The strings in capitals, in the statements that make an Error."""
    # Other strings and comments go first, since they may hold a semicolon.
    text = COMMENT_OR_LITERAL.sub(lambda found: found[0] if CAPITALS.fullmatch(found[0]) else "",
                                  Path(path).read_text())
    return {code for statement in text.split(";") for code in CAPITALS.findall(statement)
            if path.startswith(CARRIES_CODES) or re.search(r"\bError\b", statement)}


def obligation_kinds() -> set[str]:
    header = Path("program/obligation_kind.h").read_text()
    return set(re.findall(r'"(\w+)"', header.split("kObligationNames =")[1].split(";")[0]))


def indexed_codes() -> set[str]:
    """Those with a section of their own, and those in the last section's tables."""
    examples, rest = INDEX.read_text().split("\n## Codes with no example\n")
    rows = [line for line in rest.splitlines() if not line.startswith("| What")]
    return {*re.findall(r"^### `(.*)`", examples, re.M),
            *re.findall(r"\| `([\w-]+)`(?= \|)", "\n".join(rows))}


def main() -> int:
    sources = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", "*.cc", "*.h",
         ":!*_test.cc"], text=True).split()
    printed = obligation_kinds().union(*map(codes_in, sources))
    indexed = indexed_codes()
    for code in sorted(printed - indexed):
        print(f"{INDEX} lacks the code {code}")
    for code in sorted(indexed - printed):
        print(f"{INDEX} lists {code}, which the source does not have")
    return int(printed != indexed)


if __name__ == "__main__":
    sys.exit(main())
