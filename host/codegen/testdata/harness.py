"""Generates, compiles and runs host programs on the simulated driver, as a user would."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from host.codegen.testdata.client import Server

DOORBELL = Path("cli/doorbell").resolve()
DRIVER = Path("sim/libcuda/libcuda.so.1").absolute()
DOOR = Path("host/codegen/testdata/door.plan").absolute()
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
LIBRARIES = ["-ldl", "-lm", "-lpthread"]
# The simulated driver throws, and ASan can follow that only if C++ is there from the start.
SANITIZED = ["-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
             "-Wl,--no-as-needed", "-lstdc++"]
LATE_COPIES = [str(DOOR.with_name("late_copies.c")), "-Wl,--wrap=dlsym"]


class ProgramTest(unittest.TestCase):
    directory: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a space ")))

    @classmethod
    def tool(cls, *command: str | Path, status: int = 0) -> str:
        done = subprocess.run(command, cwd=cls.directory, text=True, errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == status, done.stdout
        return done.stdout

    @classmethod
    def write(cls, name: str, contents: str | bytes) -> str:
        (cls.directory / name).write_bytes(
            contents.encode() if isinstance(contents, str) else contents)
        return name

    @classmethod
    def generate(cls, plan: str | Path, name: str, form: str, *flags: str) -> str:
        cls.tool(DOORBELL, "host", plan, "-o", name, "--" + form, *flags)
        return name + ".c"

    @classmethod
    def compile(cls, name: str, *sources: str | Path) -> Path:
        cls.tool("gcc", *STRICT, "-I.", *sources, "-o", name, *LATE_COPIES, *SANITIZED, *LIBRARIES)
        return cls.directory / name

    @classmethod
    def build(cls, plan: str | Path, form: str, *flags: str) -> Path:
        name = f"{Path(plan).stem}_{form}"
        return cls.compile(name, cls.generate(plan, name, form, *flags))

    def environment(self, settings: dict[str, str]) -> dict[str, str]:
        paths = [str(DRIVER.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        # A sanitizer's own status would pass for the program's 1. LeakSanitizer may crash on the
        # thread-local variables of a library that dlopen loaded, unless it leaves them alone.
        return {**os.environ, "LD_LIBRARY_PATH": ":".join(paths),
                "ASAN_OPTIONS": "exitcode=99:intercept_tls_get_addr=0",
                "UBSAN_OPTIONS": "exitcode=99",
                "DOORBELL_LIBCUDA_REPORT": str(self.directory / "report"),
                **{"DOORBELL_LIBCUDA_" + name: value for name, value in settings.items()}}

    def driver_report(self) -> str:
        """Of the last run, which must have leaked nothing. Empty if it never opened the driver."""
        path = self.directory / "report"
        report = path.read_text() if path.exists() else ""
        self.assertNotIn("leaked", report)
        return report

    def execute(self, *command: str | Path, given: str | bytes = b"", status: int | None = 0,
                **settings: str) -> "subprocess.CompletedProcess[bytes]":
        (self.directory / "report").unlink(missing_ok=True)
        done = subprocess.run(command, cwd=self.directory, env=self.environment(settings),
                              input=given.encode() if isinstance(given, str) else given,
                              capture_output=True)
        self.assertIn(done.returncode, [0, 1] if status is None else [status],
                      f"{settings} {done.stderr.decode(errors='replace')}")
        self.driver_report()
        return done

    def serve(self, *command: str | Path, **settings: str) -> Server:
        server = Server(command, self.directory, self.environment(settings))
        self.addCleanup(self.driver_report)
        self.addCleanup(lambda: self.assertEqual(server.close(), 0))
        return server
