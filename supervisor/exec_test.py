"""`doorbell exec`, on CUDA programs as nvcc builds them."""
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from cli.harness import DOORBELL, CommandTest
from testdata import toolkit

SOURCE = Path("supervisor/testdata/launches.cu").resolve()
ADD_LINE = next(number for number, line in enumerate(SOURCE.read_text().split("\n"), 1)
                if line.endswith("// ADD"))
ADD = "add_one<int>(int*, int const*, int)"


class ExecTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        built = tempfile.TemporaryDirectory()
        cls.addClassCleanup(built.cleanup)
        cls.program = Path(built.name, "launches")
        cls.nvcc = toolkit.home() / "bin/nvcc"
        # Nothing here asks for the shared runtime: `exec` does.
        subprocess.run([DOORBELL, "exec", "--", cls.nvcc, "-lineinfo", SOURCE, "-o", cls.program,
                        "-gencode=arch=compute_86,code=sm_86",
                        "-gencode=arch=compute_90,code=sm_90"], check=True)

    def exec(self, *command, status=0, flags=()):
        """Keeps the JSON report, and what the command and doorbell each printed."""
        done = subprocess.run(
            [DOORBELL, "exec", "--json=report.json", *flags, "--", *map(str, command)],
            cwd=self.directory, text=True, capture_output=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertRegex(done.stderr, r"(\A|\n)doorbell: \d+ launch.*\n\Z")
        self.printed, self.said = done.stdout, done.stderr
        self.report = json.loads((self.directory / "report.json").read_text())

    def expect(self, case, number, outcome, kind=None, printed=None):
        """Runs the case on both targets, and returns the finding of that kind."""
        for target in ["sm_86", "sm_90"]:
            self.exec(self.program, case, number, status=int(outcome == "refuted"),
                      flags=["--target", target])
            self.assertEqual([launch["outcome"] for launch in self.report["launches"]], [outcome],
                             self.said)
            errors = [f["kind"] for f in self.report["findings"] if f["severity"] == "refuted"]
            self.assertEqual(errors, [kind] if outcome == "refuted" else [], self.said)
            if printed is not None:
                self.assertEqual(self.printed, f"{printed}\n")
        return kind and next(f for f in self.report["findings"] if f["kind"] == kind)

    def test_a_correct_launch_is_proved_and_a_leak_does_not_fail(self):
        self.expect("add", 64, "proved", printed=64)
        self.assertTrue(self.said.endswith(
            "doorbell: 1 launch, 1 distinct: 1 proved, 0 checked, 0 refuted; 0 errors\n"))
        self.assertIn("leak", [finding["kind"] for finding in self.report["findings"]])

    def test_an_overrun_names_the_kernel_line_launch_and_allocation(self):
        finding = self.expect("add", 65, "refuted", "bounds")
        self.assertEqual((finding["kernel"], finding["file"], finding["line"]),
                         (ADD, str(SOURCE), ADD_LINE))
        self.assertEqual(finding["launch"], self.report["launches"][0]["launch"])
        self.assertEqual(finding["allocation"], "allocation 1 (256 bytes from cudaMalloc)")
        self.assertEqual(self.report["command_status"], 0)

    def test_a_launch_that_nobody_waits_for_is_checked(self):
        self.expect("unawaited", 65, "refuted", "bounds")

    def test_data_that_the_run_never_had_gives_only_a_note(self):
        note = self.expect("gather", 63, "checked", "bounds", printed=0)
        self.assertRegex(note["message"], r"with other data.* if arg2\[\d+\] is ")
        self.exec(self.program, "gather", 63, status=3, flags=["--strict"])
        self.expect("gather", 64, "refuted", "bounds")

    def test_a_race_is_found_only_if_this_data_has_one(self):
        self.expect("scatter", 1, "checked", printed=63)
        # The program goes on, as it would on a GPU.
        self.expect("scatter", 0, "refuted", "race", printed=0)

    def test_a_pointer_may_reach_all_of_its_allocation(self):
        self.expect("look_back", 32, "proved", printed=63)
        self.expect("look_back", 31, "refuted", "bounds")

    def test_null_freed_and_unwritten_memory_fail_only_if_they_are_read(self):
        for case, harmless, kind in [("null", 0, "bounds"), ("freed", 0, "freed"),
                                     ("unwritten", 32, "initialized")]:
            with self.subTest(case):
                self.expect(case, harmless, "proved")
                self.expect(case, harmless + 1, "refuted", kind)

    def test_a_loaded_pointer_is_held_to_its_allocation(self):
        for case in ["follow", "follow_constant"]:
            self.expect(case, 64, "checked", printed=7)
            self.assertNotIn("with other data", self.said)
            self.expect(case, 65, "refuted", "bounds")

    def test_proofs_use_what_the_host_has_put_in_variables(self):
        for case in ["constant", "device"]:
            with self.subTest(case):
                self.expect(case, 64, "proved", printed=5)
                self.expect(case, 65, "refuted", "bounds")

    def test_a_variable_races_with_a_pointer_to_it(self):
        self.expect("alias", 0, "refuted", "race")

    def test_unwritten_shared_memory_fails_only_if_it_changes_the_result(self):
        self.expect("half_tile", 32, "checked", printed=0)
        self.expect("half_tile", 33, "refuted", "initialized")

    def test_a_shuffle_that_misses_lanes_is_refuted(self):
        self.expect("uneven", 2, "refuted", "barrier")

    def test_a_repeated_launch_sees_each_change(self):
        self.exec(self.program, "repeat")
        self.assertEqual(self.printed, "64\n1\n4\n")
        self.assertEqual([launch["count"] for launch in self.report["launches"]], [5, 3])
        self.exec(self.program, "heap")
        self.assertEqual(self.printed, "3\n")

    def test_launches_share_a_proof_only_if_their_numbers_do_not_matter(self):
        self.exec(self.program, "steps", 3000, flags=["--strict", "--no-proof-cache"])
        self.assertEqual((self.printed, self.report["counts"]["proved"]), ("4498500\n", 3000))
        self.exec(self.program, "growing", 65, status=1)
        self.assertEqual([launch["outcome"] for launch in self.report["launches"]],
                         ["proved"] * 4 + ["refuted"])

    def test_a_launch_that_is_proved_after_its_run_stays_proved_when_repeated(self):
        for launches in [1, 3]:
            self.expect("rotate", launches, "proved", printed=62)

    def test_the_status_is_the_commands_own_unless_something_is_found(self):
        self.exec(self.program, "status", 7, status=7)
        self.exec(self.program, "crash", status=128 + signal.SIGABRT)
        self.exec(self.program, "texture", status=4)
        self.assertIn("cudaCreateTextureObject", self.said)

    def test_arguments_go_as_typed(self):
        self.exec("printf", "%s|", "[a,b]", "--json", "--", "", "check")
        self.assertEqual(self.printed, "[a,b]|--json|--||check|")

    def test_reports_cover_all_processes(self):
        name = self.directory / "a<b>&c"
        name.symlink_to(self.program)
        self.exec("sh", "-c", '"$0" add 64 & "$0" add 65; wait; "$0" texture; true', name, status=1,
                  flags=["--junit=r.xml", "--sarif=r.sarif", "--html=r.html"])
        self.assertEqual(len(self.report["processes"]), 3)
        suites = ElementTree.parse(self.directory / "r.xml").getroot()
        self.assertEqual(
            sorted((case.get("classname").removeprefix(f"{name} "), case.get("name"),
                    [failure.get("type") for failure in case]) for case in suites.iter("testcase")),
            [("add 64", ADD, []), ("add 65", ADD, ["refuted"]),
             ("texture", "unsupported", ["unsupported"])])
        sarif = json.loads((self.directory / "r.sarif").read_text())
        errors = [result for result in sarif["runs"][0]["results"] if result["level"] == "error"]
        self.assertEqual([error["ruleId"] for error in errors], ["bounds", "unsupported"])
        self.assertEqual(errors[0]["locations"][0]["physicalLocation"]["region"]["startLine"],
                         ADD_LINE)
        page = (self.directory / "r.html").read_text()
        self.assertIn("add_one&#60;int&#62;", page)
        self.assertNotIn("a<b>", page)

    def test_a_static_runtime_is_recognised(self):
        self.write("static.cu", "#include <cstdio>\n"
                   'int main() { std::puts("started"); cudaFree(nullptr); }')
        subprocess.run([self.nvcc, "static.cu", "-o", "static"], cwd=self.directory, check=True)
        self.exec("./static", status=4)
        self.assertIn("-cudart shared", self.said)
        self.assertEqual(self.printed, "")
        self.exec("sh", "-c", "./static", status=4)
        self.assertIn("-cudart shared", self.said)

    def test_bad_usage_is_refused_before_the_command_starts(self):
        self.assertIn("not on PATH", self.doorbell("exec", "--", "no such command", status=2))
        self.doorbell("exec", status=2)
        for flags in [["--target=sm_1"], ["--json=missing/r.json"], ["--json=a", "--html=a"]]:
            self.doorbell("exec", *flags, "--", "touch", "ran", status=2)
        self.assertFalse((self.directory / "ran").exists())

    def test_a_request_to_end_reaches_the_command_and_the_report_is_written(self):
        scratch = self.directory / ("long" * 40)
        scratch.mkdir()
        running = subprocess.Popen(
            [DOORBELL, "exec", "--json=r.json", "--", "sh", "-c", '"$0" add 64; exec sleep 60',
             self.program], cwd=self.directory, stdout=subprocess.PIPE,
            env={**os.environ, "TMPDIR": str(scratch)})
        with running:
            running.stdout.readline()
            running.terminate()
        self.assertEqual(running.returncode, 128 + signal.SIGTERM)
        self.assertEqual(json.loads((self.directory / "r.json").read_text())["counts"]["proved"], 1)
        self.assertEqual(list(scratch.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
