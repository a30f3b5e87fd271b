"""The CUDA toolkit that ./bazelw names. Without one a test is skipped, and under CI it fails."""
import os
import unittest
from pathlib import Path


def home() -> Path:
    if os.environ.get("CUDA_HOME"):
        return Path(os.environ["CUDA_HOME"])
    assert "CI" not in os.environ, "CI must set CUDA_HOME"
    raise unittest.SkipTest("CUDA_HOME is not set; ./bazelw gets nvcc from conda-forge")


def include_flags() -> list[str]:
    """conda-forge keeps the headers by target."""
    return [f"-I{path}" for path in [home() / "include", *home().glob("targets/*/include")]]
