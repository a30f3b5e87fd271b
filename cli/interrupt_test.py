"""A signal during a compilation leaves no process and no scratch file."""
import os
import signal
import subprocess
import unittest

from cli.harness import DOORBELL, CommandTest

# Like nvcc, it has a child and a temporary file. Both processes hold the pipe `alive` open.
NVCC = """#!/bin/sh
exec 3>alive
: >"$TMPDIR/tmpxft"
sleep 1000 &
echo started >&3
wait
"""


class InterruptTest(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ["bin", "tmp"]:
            (self.directory / name).mkdir()
        (self.directory / self.write("bin/nvcc", NVCC)).chmod(0o755)
        self.write("k.cu", "")
        self.write("k.plan", 'kernel k() from "k.cu"')
        os.mkfifo(self.directory / "alive")

    def interrupt(self, signals, ignored=()):
        """Returns the status of a check that is sent the signals while nvcc runs."""
        def set_handlers():
            for number in signals:
                signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)
        environment = os.environ | {"CUDA_HOME": str(self.directory),
                                    "TMPDIR": str(self.directory / "tmp")}
        with subprocess.Popen([DOORBELL, "check", "k.plan", "--json=r.json"], cwd=self.directory,
                              env=environment, preexec_fn=set_handlers) as check:
            with open(self.directory / "alive", "rb", buffering=0) as alive:
                self.assertEqual(alive.readline(), b"started\n")
                for number in signals:
                    check.send_signal(number)
                check.wait()
                # This ends only once nvcc and its child have.
                self.assertEqual(alive.read(), b"")
        self.assertEqual(list((self.directory / "tmp").iterdir()), [])
        self.assertFalse((self.directory / "r.json").exists())
        return check.returncode

    def test_the_signal_still_ends_the_command(self):
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            with self.subTest(number.name):
                self.assertEqual(self.interrupt([number]), -number)

    def test_nohup_is_respected(self):
        self.assertEqual(self.interrupt([signal.SIGHUP, signal.SIGTERM], ignored=[signal.SIGHUP]),
                         -signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
