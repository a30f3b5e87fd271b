"""Runs the benchmarks in turn from the repository's root, and gives the peak memory of each."""
import os
import subprocess
import sys
from pathlib import Path


def run(benchmark: Path) -> bool:
    print(benchmark.name, flush=True)
    child = subprocess.Popen([benchmark], cwd=os.environ["BUILD_WORKSPACE_DIRECTORY"])
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    outcome = "failed" if child.returncode else f"peak memory {usage.ru_maxrss // 1024} MiB"
    print(f"  {outcome}\n", flush=True)
    return child.returncode == 0


if __name__ == "__main__":
    sys.exit(0 if all([run(Path(path).resolve()) for path in sys.argv[1:]]) else 1)
