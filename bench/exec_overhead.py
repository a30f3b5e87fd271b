"""Times CUDA programs under `doorbell exec` with a warm cache, against the simulator alone."""
import os
import subprocess
import tempfile
import time
from pathlib import Path

DOORBELL = Path("cli/doorbell").resolve()
LIBRARIES = ":".join(str(Path("sim", name).resolve()) for name in ["libcudart", "libcuda"])
SOURCE = Path("bench/exec_overhead.cu").resolve()


def best_seconds(command: list[str | Path], settings: dict[str, str]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run(command, env={**os.environ, **settings}, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times[1:])


def main() -> None:
    # On one core, since the simulator uses more only for launches that are proved.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    nvcc = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin/nvcc")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "program")
        subprocess.run([nvcc, "-cudart", "shared", "-arch=sm_86", SOURCE, "-o", program],
                       check=True)
        for case in ["large", "small", "distinct"]:
            alone = best_seconds([program, case], {"LD_LIBRARY_PATH": LIBRARIES})
            proved = best_seconds([DOORBELL, "exec", "--strict", "--", program, case],
                                  {"DOORBELL_CACHE": scratch})
            print(f"{case} launches: {proved / alone:.2f} times the simulator ({alone:.2f} s)")


if __name__ == "__main__":
    main()
