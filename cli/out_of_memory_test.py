"""A lack of memory is reported as that, and never as a verdict."""
import resource
import subprocess
import unittest

from cli.harness import DOORBELL, CommandTest

# Z3 takes some 10 MB to show that the number has no such factors.
PLAN = """param p : i32 in 2..4096
param q : i32 in 2..4096
state s : u8[1]
fill(s[p * q == 1000003], 0)"""


class OutOfMemoryTest(CommandTest):
    def check(self, megabytes):
        return subprocess.run(
            [DOORBELL, "check", self.write("p.plan", PLAN)], cwd=self.directory, text=True,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2))

    def test_with_ever_more_until_it_is_proved(self):
        # With less, the libraries cannot even be loaded.
        least = next(size for size in range(16, 512, 4) if self.check(size).returncode in (0, 2))
        refusals = 0
        while (done := self.check(least + refusals)).returncode != 0:
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn("out of memory", done.stderr)
            refusals += 1
        self.assertGreater(refusals, 10)
        self.assertIn("proved", done.stdout)


if __name__ == "__main__":
    unittest.main()
