"""Writes files that each include several C++ sources, for clang-tidy to check at once.

Nearly all its time goes on the libraries' headers, which a group reads only once. Sources share a
group unless one can see, and mentions, a name that the other keeps private.
"""
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

GROUP_LIMIT = 40
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.M | re.S)
# The name that a line at the left margin declares.
DECLARED = re.compile(r"^(?=[\w\[])(?!using (?:enum|namespace) |using [\w:]+;|template|TEST|RC_)"
                      r"(?:(?:class|struct|enum class|using) (\w+)|.*?(\w+)(?:\(| =|\{|;|\[\]))",
                      re.M)


@dataclass
class Source:
    path: Path
    words: set[str]
    private: set[str]
    namespace: str
    opened: list[str]  # By `using enum` or `using namespace`.


def read(path: Path) -> Source:
    text = re.sub(r'"(?:[^"\\\n]|\\.)*"', '""', path.read_text())
    hidden = "".join(PRIVATE_PART.findall(text))
    private = {a or b for a, b in DECLARED.findall(hidden)}
    for members in re.findall(r"^enum (?!class)[^{]*\{([^}]*)\}", hidden, re.M):
        private.update(re.findall(r"\bk\w+", members))
    private.update(re.findall(r"^int (main)\(", text, re.M))
    # Tests declare classes, whose names no other file of the group may have.
    tests = {"_".join(name) for name in re.findall(r"^TEST\((\w+), (\w+)\)", text, re.M)}
    words = set(re.findall(r"\w+", re.sub(r"//.*", "", text)))
    namespaces = re.findall(r"^namespace ([\w:]+)", text, re.M)
    namespace = "" if "main" in private else os.path.commonprefix(namespaces)
    opened = re.findall(r"^using (?:enum|namespace) .*", text, re.M)
    return Source(path, words | tests, private | tests, namespace, opened)


def can_share(a: Source, b: Source) -> bool:
    if not (a.namespace.startswith(b.namespace) or b.namespace.startswith(a.namespace)):
        return True
    return a.opened == b.opened and not (a.private & b.words or b.private & a.words)


def main() -> None:
    directory, *paths = map(Path, sys.argv[1:])
    groups: list[list[Source]] = []
    for source in map(read, paths):
        for group in groups:
            if len(group) < GROUP_LIMIT and all(can_share(source, other) for other in group):
                group.append(source)
                break
        else:
            groups.append([source])
    for number, group in enumerate(groups):
        (directory / f"{number}.cc").write_text("".join(
            f'#include "{source.path}"  // NOLINT(bugprone-suspicious-include)\n'
            for source in group))


if __name__ == "__main__":
    main()
