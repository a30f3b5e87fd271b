"""The device functions that the toolkit's headers declare, and which of them are accounted for."""
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Headers that every .cu file gets, but that declare no intrinsics.
OTHER_HEADERS = r"cuda_runtime|cuda_device_runtime|vector_|.*\.hpp"
ATTRIBUTE = r'__attribute__\s*\(\((?:[^()"]|"[^"]*"|\((?:[^()"]|"[^"]*"|\([^()]*\))*\))*\)\)'
TYPE_WORDS = {"char", "short", "int", "long", "unsigned", "float", "double", "bool", "void"}


@dataclass(frozen=True)
class Declaration:
    name: str
    result: str
    parameters: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


def spelling(text: str) -> str:
    """One spelling for each type: `const unsigned long long int` is `unsigned long long`."""
    text = re.sub(r"\b(const|static|extern|inline|__inline__|constexpr|__host__|__device__)\b", "",
                  text)
    text = " ".join(text.split()).replace(" *", "*")
    return re.sub(r"\b(unsigned|short|long) int\b", r"\1", text)


def parameter_type(text: str) -> str:
    *start, last = re.findall(r"\w+|\S", spelling(text.split("=")[0]))
    is_name = start and last.isidentifier() and last not in TYPE_WORDS
    return spelling(" ".join(start if is_name else [*start, last]))


def text_by_header(nvcc: Path, sm: int) -> dict[str, str]:
    source = subprocess.run(
        [nvcc, "-E", f"-arch=sm_{sm}", "-x", "cu", "-include", "cuda_bf16.h", os.devnull],
        check=True, text=True, stdout=subprocess.PIPE).stdout
    texts: dict[str, str] = defaultdict(str)
    pieces = re.split(r'^# \d+ "(.*)".*$', source, flags=re.MULTILINE)
    for path, text in zip(pieces[1::2], pieces[2::2]):
        texts[Path(path).name] += text
    return {name: text for name, text in texts.items() if not re.match(OTHER_HEADERS, name)}


class Declarations:
    """Each is taken once: by the cases that test it, or by the reason why none does."""

    def __init__(self, nvcc: Path, sm: int) -> None:
        self.sm = sm
        self.left: dict[Declaration, None] = {}
        self._on_host: set[Declaration] = set()
        for text in text_by_header(nvcc, sm).values():
            text = re.sub(r"__attribute__\(\((device|host)\)\)", r" __\1__ ", text)
            for statement in re.split(r"[;{}]", re.sub(ATTRIBUTE, "", text)):
                self._read(statement)
        self.all = list(self.left)

    def _read(self, statement: str) -> None:
        found = re.match(r"([^()]*__device__[^()]*?)(\w+)\s*\(([^()]*)\)", statement)
        # Operators, constructors and templates only call the plain functions.
        if not found or re.search("operator|template", statement) or not spelling(found[1]):
            return
        parameters = [text for text in found[3].split(",") if text.strip() not in ("", "void")]
        declared = Declaration(found[2], spelling(found[1]), tuple(map(parameter_type, parameters)))
        self.left[declared] = None
        if "__host__" in found[1]:
            self._on_host.add(declared)

    def take_matches(self, name: str,
                     types: str = "") -> Iterator[tuple[Declaration, re.Match[str]]]:
        """Those left whose whole name matches one pattern, and whose parameters hold the other."""
        for declared in list(self.left):
            found = re.fullmatch(name, declared.name)
            if found and re.search(types, ", ".join(declared.parameters)):
                del self.left[declared]
                yield declared, found

    def take(self, name: str, types: str = "") -> list[Declaration]:
        return [declared for declared, _ in self.take_matches(name, types)]

    def take_host_versions(self, pattern: str) -> list[Declaration]:
        """Those left that the host can call too, and whose name or parameters hold the pattern."""
        taken = [declared for declared in self.left
                 if declared in self._on_host and re.search(pattern, str(declared))]
        self.left = {declared: None for declared in self.left if declared not in taken}
        return taken
