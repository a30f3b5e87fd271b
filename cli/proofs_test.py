"""How proofs are shared, kept and shown."""
import json
import os
import pty
import subprocess
import unittest

from cli.harness import DOORBELL, IDLE, CommandTest

COPIES = "input x : f32[4096]\nstate y : f32[4096]\n" + "".join(
    f"copy(y[0..{n}], x[0..{n}])\n" for n in range(100, 108))
# Three launches with one problem, which fails.
RACES = """state x : f32[8, 64]
state y : f32[64]
copy(x[0, 1..64], x[0, 0..63])
for i in 2..6 { copy(x[i, 1..64], x[i, 0..63]) }
copy(y[1..64], y[0..63])
"""
LAUNCH_KINDS = {"shape", "progression", "launch", "bounds", "alignment", "readonly", "race",
                "barrier", "initialized", "control"}


class ProofsTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.cache = self.directory / "cache/proofs"
        self.environment = {"DOORBELL_CACHE": str(self.cache.parent)}

    def report(self, plan, *arguments, status=0):
        self.doorbell("check", self.write("p.plan", plan), "--json", "r.json", *arguments,
                      status=status, env=self.environment)
        return json.loads((self.directory / "r.json").read_text())["plans"][0]

    def proved_lines(self, plan):
        """The lines whose `control` took any time, which it does not if it comes from the cache."""
        return [o["line"] for o in self.report(plan, "--timings")["obligations"]
                if o["kind"] == "control" and o["seconds"] > 0]

    def traces(self, plan, status=0):
        self.report(plan, "--dump-trace", "traces.txt", status=status)
        lines = (self.directory / "traces.txt").read_text().splitlines()
        return [line for line in lines if line.startswith("# ")]

    def test_the_report_is_the_same_for_any_threads_and_from_the_cache(self):
        for plan, status in (COPIES, 0), (RACES, 1):
            first = self.report(plan, "--threads=1", "--no-proof-cache", status=status)
            for options in ["--threads=5", "--no-proof-cache"], ["--threads=2"], []:
                self.assertEqual(self.report(plan, *options, status=status), first)

    def test_one_proof_serves_launches_that_differ_in_name_and_each_keeps_its_own(self):
        self.assertEqual(self.traces(RACES, status=1), ["# kernel copy, at p.plan:3"])
        failures = [o for o in self.report(RACES, status=1)["obligations"] if o["message"]]
        self.assertEqual([o["counterexample"] for o in failures], [{}, {"i": 2}, {}])
        for failure, text in zip(failures, ["x[0, 1..64]", "x[i, 1..64]", "y[1..64]"]):
            self.assertIn(f" of {text} (", failure["message"])

    def test_choices_of_a_tunable_share_what_it_does_not_change(self):
        plan = "tunable N = 100 in {100, 200, 300}\n" + COPIES + "copy(y[0..N], x[0..N])\n"
        self.assertEqual(len(self.traces(plan)), 8 + 2)

    def test_only_what_has_changed_is_proved_again(self):
        self.assertEqual(self.proved_lines(COPIES), list(range(3, 11)))
        self.assertEqual(self.proved_lines(COPIES), [])
        self.assertEqual(self.proved_lines("\n" + COPIES.replace("103", "203")), [7])

    def test_every_command_that_proves_shares_the_cache(self):
        for command in ["build", "-o", "out"], ["run", "--random=1"], ["host", "--library", "-oh"]:
            self.doorbell(*command, self.write("q.plan", COPIES), env=self.environment)
            self.assertEqual(self.proved_lines(COPIES), [])
            self.environment["DOORBELL_CACHE"] += "2"

    def test_a_changed_kernel_is_not_taken_for_the_old(self):
        plan = 'kernel idle() from "k.sass"\nidle<<<1, 64>>>()\n'
        self.write("k.sass", IDLE)
        self.report(plan)
        self.write("k.sass", IDLE.replace("[B-", "[B------:R0:W-:-:S02] STS [RZ], RZ ;\n[B0", 1))
        self.report(plan, status=1)

    def test_damaged_entries_are_ignored_and_replaced(self):
        right = self.report(RACES, status=1)
        self.report(COPIES)
        entries = sorted(self.cache.iterdir())
        contents = [entry.read_bytes() for entry in entries]
        for damage in (lambda i: b"", lambda i: contents[i][:-1], lambda i: contents[i - 1],
                       lambda i: contents[i][:200] + contents[i][200:][::-1]):
            for i, entry in enumerate(entries):
                entry.write_bytes(damage(i))
            self.assertEqual(self.report(RACES, status=1), right)
            self.assertEqual(len(self.proved_lines(COPIES)), 8)
            self.assertEqual([entry.read_bytes() for entry in entries], contents)

    def test_the_cache_can_be_off_or_out_of_reach(self):
        self.report(COPIES, "--no-proof-cache")
        self.assertFalse(self.cache.exists())
        self.write("cache", "a file where its directory would be")
        self.report(COPIES)

    def test_every_launch_has_every_kind_with_its_kernel(self):
        self.write("k.sass", IDLE.replace("EXIT", "RET.REL.NODEC R2 0x0"))
        plan = 'state y : u8[4]\nkernel idle() from "k.sass"\nfill(y, 0)\nidle<<<1, 1>>>()\n'
        obligations = self.report(plan, status=3)["obligations"]
        for kernel, race in ("fill", "proved"), ("idle", "unknown"):
            own = {o["kind"]: o["verdict"] for o in obligations if o["kernel"] == kernel}
            self.assertEqual((set(own), own["race"]), (LAUNCH_KINDS, race))
        self.assertNotIn("seconds", obligations[0])
        self.assertEqual(self.doorbell("check", "p.plan", status=3).count("error:"), 1)

    def test_dumped_queries_say_what_they_are_for_even_with_a_warm_cache(self):
        self.report(RACES, status=1)
        self.report(RACES, "--dump-smt", "smt", status=1)
        heads = [path.read_text().splitlines()[0] for path in (self.directory / "smt").iterdir()]
        for head in heads:
            self.assertRegex(head, r"^; .*, at p\.plan:\d")
        self.assertTrue(any("kernel copy, at p.plan:3: race: " in head for head in heads), heads)

    def test_a_long_check_shows_progress_on_a_terminal(self):
        """It waits on a pipe for its plan, for as long as the test likes."""
        os.mkfifo(self.directory / "p.plan")
        terminal, its_end = pty.openpty()
        with subprocess.Popen([DOORBELL, "check", "p.plan"], cwd=self.directory, stderr=its_end,
                              stdout=subprocess.DEVNULL, env=self.environment) as check:
            shown = os.read(terminal, 1000)
            self.write("p.plan", COPIES)
        os.close(its_end)
        self.assertRegex(shown, rb"checking for \d+ s: reading the plan")
        self.assertTrue(os.read(terminal, 10000).endswith(b"\r\x1b[K"))
        self.assertEqual(check.returncode, 0)


if __name__ == "__main__":
    unittest.main()
