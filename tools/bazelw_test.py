"""Runs ./bazelw on a pretend machine, whose PATH holds only the programs that a test puts there."""
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BAZELW = Path("bazelw").absolute()
SHELL_TOOLS = ["bash", "env", "dirname", "readlink", "rm", "touch", "mkdir", "cp", "chmod", "mv"]


class BazelwTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name)
        (self.home / "bin").mkdir()
        for tool in SHELL_TOOLS:
            (self.home / "bin" / tool).symlink_to(shutil.which(tool))
        self.program("bin/dpkg-query", "echo installed")
        self.program("bin/curl", "exit 6")
        self.program("bin/sudo", '"$@"')

    def program(self, name, body):
        (self.home / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (self.home / name).chmod(0o755)

    def bazel(self, name, version):
        self.program(name, f'[[ $1 == --version ]] && echo "bazel {version}" && exit\n'
                           f'printf "[%s]" {name} "$@"')

    def bazelw(self, status=0):
        done = subprocess.run([BAZELW, "build", "a b"], text=True, capture_output=True,
                              env={"HOME": self.home, "PATH": self.home / "bin"})
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 else done.stderr

    def test_uses_the_right_bazel_on_path(self):
        self.bazel("bin/bazel", "7.7.1")
        self.assertEqual(self.bazelw(), "[bin/bazel][build][a b]")

    def test_installs_from_conda_forge_once(self):
        self.bazel("bin/bazel", "7.7.10")
        self.bazel("packaged", "7.7.1")
        self.program("bin/micromamba", "exit 1")
        self.program("bin/conda", '[[ $* == *"-c conda-forge bazel=7.7.1" ]] &&\n'
                                  'mkdir -p "$5/bin" && cp ~/packaged "$5/bin/bazel"')
        self.assertEqual(self.bazelw(), "[packaged][build][a b]")
        self.program("bin/conda", "exit 1")
        self.assertEqual(self.bazelw(), "[packaged][build][a b]")

    def test_falls_back_to_bazelisk(self):
        self.bazel("released", "7.7.1")
        self.program("bin/curl", 'cp ~/released "$5"')
        self.program("bin/sha256sum", "echo 0123  -")
        self.assertIn("has the wrong SHA-256", self.bazelw(status=1))
        [digest] = re.findall(r"digest=(\w+)", Path("tools/install.sh").read_text())
        self.program("bin/sha256sum", f"echo {digest}  -")
        self.assertEqual(self.bazelw(), "[released][build][a b]")
        self.bazel("bin/bazelisk", "7.7.1")
        self.assertEqual(self.bazelw(), "[bin/bazelisk][build][a b]")

    def test_says_which_tests_it_skips(self):
        self.bazel("bin/bazel", "7.7.1")
        done = subprocess.run([BAZELW, "test"], text=True, capture_output=True, check=True, env={
            "HOME": self.home, "PATH": self.home / "bin", "CUDA_HOME": "/toolkit"})
        self.assertEqual(re.findall(r"^skipped: the tests that need (\w+)", done.stderr, re.M),
                         ["nvdisasm", "cuobjdump"])

    def test_says_what_to_install(self):
        self.assertIn("Bazel 7.7.1 is needed", self.bazelw(status=1))

    def test_installs_only_missing_packages(self):
        self.bazel("bin/bazel", "7.7.1")
        self.program("bin/dpkg-query", '[[ $4 == libz3-dev ]] || echo installed')
        self.program("bin/apt-get", 'echo "$@" >~/asked')
        self.bazelw()
        self.assertRegex((self.home / "asked").read_text(), r"^install (-\S+ )+libz3-dev$")
        self.program("bin/apt-get", "exit 100")
        self.assertIn("run: apt-get install libz3-dev", self.bazelw(status=1))


if __name__ == "__main__":
    unittest.main()
