"""Unpacks each package far from the checkout, and does the main job with nothing else."""
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

DEB = Path("packaging/doorbell.deb").resolve()
TAR = Path("packaging/doorbell.tar.gz").resolve()
[VERSION] = re.findall(r'^    version = "(.*)"', Path("MODULE.bazel").read_text(), re.M)


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, script, prefix=None, status=0):
        environment = {"HOME": self.home, "PATH": f"{prefix}/bin:/usr/bin:/bin", "P": str(prefix)}
        done = subprocess.run(["bash", "-ec", script], cwd=self.home, env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def do_main_job(self, prefix):
        self.assertEqual(self.shell("doorbell --version", prefix), f"doorbell {VERSION}\n")
        self.shell("""
            cp -r "$P/share/doc/doorbell/examples" .
            doorbell build examples/dense_stack.plan -D M=32 -D D=32 -o stack
            doorbell run stack --random 1 --out y=sim.npy
            export LD_LIBRARY_PATH=$P/lib/doorbell
            doorbell run stack --random 1 --device cuda --out y=y.npy
            cmp sim.npy y.npy""", prefix)
        self.assertIn("at l = 4", self.shell(
            "sed 's/\\.\\.LAYERS/&+1/' examples/dense_stack.plan >f.plan; doorbell check f.plan",
            prefix, status=1))
        self.assertEqual(list(prefix.glob("lib/libcuda*")), [])

    def test_the_debian_package(self):
        self.shell(f"dpkg-deb -x {DEB} root")
        self.do_main_job(self.home / "root/usr")
        self.assertRegex(self.shell(f"dpkg-deb -f {DEB} Depends"), r"libz3-4 \(>= 4")

    def test_the_tarball_and_its_library_once_moved(self):
        self.shell(f"tar xf {TAR} && mv doorbell 'some where'")
        prefix = self.home / "some where"
        self.do_main_job(prefix)
        for program in "bin/doorbell", "lib/doorbell/libcuda.so.1":
            self.assertEqual(set(re.findall(r"(\S+)\.so\S* => /(?:usr/)?lib",
                                            self.shell(f'ldd "$P/{program}"', prefix))),
                             {"libc", "libm", "libgcc_s", "libstdc++"})
        self.assertIn("Microsoft", (prefix / "lib/doorbell/bundled/libz3-4.copyright").read_text())
        flags = self.shell('PKG_CONFIG_PATH=$P/lib/pkgconfig pkg-config --cflags --libs doorbell',
                           prefix)
        self.assertIn("proved", self.shell(
            f"g++ -std=c++20 examples/back_end.cc {shlex.join(shlex.split(flags))} && ./a.out"))

    def test_completion(self):
        self.shell(f"tar xf {TAR}")
        for line, expected in [("doorbell ch", "check"), ("doorbell run --ra", "--random"),
                               ("doorbell check --target sm_9", "sm_90"), ("doorbell run x", "")]:
            self.assertEqual(self.shell(f"""
                source "$P/share/bash-completion/completions/doorbell"
                COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
                _doorbell doorbell "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                echo "${{COMPREPLY[@]}}"
                """, self.home / "doorbell"), expected + "\n")


if __name__ == "__main__":
    unittest.main()
