"""Debian's programs that judge doorbell. Without one a test is skipped, and under CI it fails."""
import os
import shutil
import unittest


def installed(name: str) -> str:
    if path := shutil.which(name):
        return path
    assert "CI" not in os.environ, f"CI must install {name}"
    raise unittest.SkipTest(f"Debian's package {name} is not installed")
