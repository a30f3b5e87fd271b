#!/usr/bin/env python3
"""Decodes a build's QMDs by NVIDIA's own field table, and compares that with `doorbell disasm`.

The table is tab-separated, with the columns version, field, high_bit and low_bit.
"""
import argparse
import csv
import json
import re
import subprocess
import sys
from pathlib import Path

VERSIONS = {"sm_86": ("V03_00", 256), "sm_90": ("V04_00", 384)}


def nonzero_fields(qmd: bytes, table: list[dict[str, str]]) -> dict[str, int]:
    bits = int.from_bytes(qmd, "little")
    fields = {row["field"]: bits % (2 << int(row["high_bit"])) >> int(row["low_bit"])
              for row in table}
    return {name: value for name, value in fields.items() if value}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("doorbell", "build", "table"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    manifest = json.loads((args.build / "manifest.json").read_text())
    version, qmd_bytes = VERSIONS[manifest["architecture"]]
    table = [row for row in csv.DictReader(args.table.read_text().splitlines(), delimiter="\t")
             if row["version"] == version]
    qmds = (args.build / "qmd.bin").read_bytes()
    listing = subprocess.check_output([args.doorbell, "disasm", args.build], text=True)

    agreed = 0
    for address, body in re.findall(r"QMD at (\w+)\n((?: +[A-Z]\S* = \w+\n)+)", listing):
        start = int(address, 16) - manifest["regions"]["qmd"]["base"]
        theirs = nonzero_fields(qmds[start:start + qmd_bytes], table)
        ours = {name: int(value, 16) for name, value in re.findall(r"(\S+) = (\w+)", body)
                if value != "0x0"}
        if ours == theirs:
            agreed += 1
        else:
            print(f"QMD at {address} differs in {sorted(ours.items() ^ theirs.items())}")
    print(f"{agreed} of {manifest['launches']} QMDs agree with the field table of {version}")
    return int(agreed == 0 or agreed != manifest["launches"])


if __name__ == "__main__":
    sys.exit(main())
