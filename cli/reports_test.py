"""The JUnit and SARIF reports, and dumps of queries."""
import json
import os
import re
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from cli.harness import IDLE, CommandTest
from testdata.programs import installed
from testdata.toolkit import lack

PROVED = "state s : f32[4, 8]\nfor i in 0..4 { fill(s[i], 0) }\n"
REFUTED = "state s : f32[4, 8]\nproc clear(i) { fill(s[i], 0) }\nfor i in 0..5 { clear(i) }\n"
REASON = "<b>&amp; {0} [x](1) ]]> é"
ASSUMED = ('kernel idle() from "k.sass"\n'
           f'idle<<<1, 1>>>() assume race "{REASON}" assume bounds "b"\n')
ODD_NAME = "a \"<&>' #1: é.plan"


class ReportsTest(CommandTest):
    def check_all(self, *flags):
        self.write("k.sass", IDLE)
        (self.directory / "binary.plan").write_bytes(b"const \xff\x01\xef\xbf\xbf = 1\n")
        self.doorbell("check", self.write("ok.plan", PROVED), self.write("bad.plan", REFUTED),
                      self.write(ODD_NAME, ASSUMED), "binary.plan", os.fsdecode(b"\xff\x02.plan"),
                      *flags, status=2, errors="replace")

    def read_json(self, name):
        return json.loads((self.directory / name).read_text())

    def test_junit_has_a_case_for_each_obligation_or_error(self):
        self.check_all("--junit=r.xml", "--json=r.json")
        root = ElementTree.parse(self.directory / "r.xml").getroot()
        ok, bad, assumed, binary, missing = root
        for suite, plan in zip(root, self.read_json("r.json")["plans"]):
            names = {case.get("name") for case in suite}
            self.assertEqual(len(names), len(plan["obligations"]) or 1)
        for element in root, *root:
            for count, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error"),
                               ("skipped", "skipped")]:
                self.assertEqual(int(element.get(count)), len(element.findall(f".//{tag}")))
        self.assertEqual(ok.findall("testcase/*"), [])
        [case] = bad.findall("*[failure]")
        self.assertEqual(case.get("name"), "bounds at bad.plan:2:22, called at bad.plan:3:17")
        self.assertEqual(case[0].get("type"), "refuted")
        self.assertIn("index 4 of s[i] does not lie in 0..4", case[0].get("message"))
        self.assertEqual(assumed.get("name"), ODD_NAME)
        self.assertIn(f"assumed: {REASON}", [s.get("message") for s in assumed.iter("skipped")])
        self.assertEqual(binary[0][0].get("type"), "SYNTAX")
        self.assertEqual((missing.get("name"), missing[0][0].get("type")),
                         ("\ufffd\ufffd.plan", "FILE"))

    def test_sarif_has_a_result_for_all_that_is_not_proved(self):
        self.check_all("--sarif=r.sarif")
        log = self.read_json("r.sarif")
        self.assertEqual(log["version"], "2.1.0")
        [run] = log["runs"]
        places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
        odd = "a%20%22%3C%26%3E%27%20%231%3A%20%C3%A9.plan"
        self.assertEqual(
            [(result["ruleId"], result["level"], place["artifactLocation"]["uri"],
              place.get("region", {}).get("startLine"))
             for result, place in zip(run["results"], places)],
            [("bounds", "error", "bad.plan", 2), ("bounds", "note", odd, 2),
             ("race", "note", odd, 2), ("error", "error", "binary.plan", 1),
             ("error", "error", "%FF%02.plan", None)])
        self.assertLessEqual({result["ruleId"] for result in run["results"]},
                             {rule["id"] for rule in run["tool"]["driver"]["rules"]})
        [call] = run["results"][0]["relatedLocations"]
        self.assertEqual(call["physicalLocation"]["region"], {"startLine": 3, "startColumn": 17})
        self.assertEqual(run["results"][2]["message"]["text"],
                         "assumed: <b>&amp; {{0}} [x] (1) ]]> é")

    def test_sarif_counts_columns_in_characters(self):
        line = 'fill(s, 0) assume race "éé" ?'
        self.write("a.plan", f"state s : f32[1]\n{line}\n")
        self.doorbell("check", self.directory / "a.plan", "--sarif=r.sarif", status=2)
        [result] = self.read_json("r.sarif")["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"],
                         {"artifactLocation": {"uri": (self.directory / "a.plan").as_uri()},
                          "region": {"startLine": 2, "startColumn": len(line)}})

    def test_sarif_meets_the_schema(self):
        if not os.environ.get("SARIF_SCHEMA"):
            lack("SARIF_SCHEMA does not name the schema, which .ci/run fetches")
        import jsonschema
        schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
        validator = jsonschema.Draft4Validator(schema, format_checker=jsonschema.FormatChecker())
        self.check_all("--sarif=all.sarif")
        self.doorbell("check", "ok.plan", "--sarif=none.sarif")
        for name in "all.sarif", "none.sarif":
            validator.validate(self.read_json(name))
        # Without python3-rfc3987, jsonschema would take any text for a URI.
        text = (self.directory / "all.sarif").read_text()
        for right, wrong in [("%20", " "), ('"note"', '"remark"')]:
            self.assertFalse(validator.is_valid(json.loads(text.replace(right, wrong))), wrong)

    def test_build_writes_reports_even_if_it_builds_nothing(self):
        self.doorbell("build", self.write("bad.plan", REFUTED), "-o", "out", "--html=r.html",
                      status=1)
        self.assertEqual({path.name for path in self.directory.iterdir()}, {"bad.plan", "r.html"})

    def test_a_report_overwrites_neither_a_plan_nor_another_report(self):
        self.write("a.plan", PROVED)
        self.write("b", PROVED)
        for flags, why in [(["--html", "a.plan"], "over the plan"),
                           (["--sarif", "./b"], "over the plan"),
                           (["--html=r", "--junit=./r"], "both name"),
                           (["--json=-", "--sarif=-"], "both name"),
                           (["--html=r", "--junit=missing/r"], "cannot write")]:
            self.assertIn(why, self.doorbell("check", *flags, "b", status=2))
        self.assertEqual({path.name: path.read_text() for path in self.directory.iterdir()},
                         {"a.plan": PROVED, "b": PROVED})


class DumpTest(CommandTest):
    def test_another_solver_gives_each_query_the_same_answer(self):
        self.write("race.plan", "state s : f16[999]\ncopy(s[0..500], s[499..999])\n")
        self.write("divide.plan", "param n : i32 in -9..9\nparam d : i32 in 1..5\n"
                                  "state s : f32[8]\nfill(s[n * n / d % 9], 0)\n")
        self.write("prime.plan", "param a : i32 in 2..128\nparam b : i32 in 2..128\n"
                                 "require a * b == 1009 || a == 2\n"
                                 "state s : u8[9]\nfill(s[a], 0)\n")
        plans = [Path("examples/dense_stack.plan").resolve(), "race.plan", "divide.plan",
                 "prime.plan"]
        self.assertEqual(self.doorbell("check", *plans, "--dump-smt=q", status=1),
                         self.doorbell("check", *plans, status=1))
        agreed = set()
        for query in sorted((self.directory / "q").iterdir()):
            script = query.read_text()
            [(status, logic)] = re.findall(r":status (\w+)\)\n\(set-logic (\w+)", script)
            self.assertCountEqual(re.findall(r"^; .* \+ (\S+)$", script, re.M),
                                  re.findall(r"declare-fun (\S+)", script))
            done = subprocess.run([installed("cvc5"), "--strict-parsing", "--rlimit=200000", query],
                                  capture_output=True, text=True)
            answer = done.stdout.strip()
            self.assertIn(answer, ["sat", "unsat", "unknown"], (query.name, done.stderr))
            if "unknown" not in (answer, status):
                self.assertEqual(answer, status, query.name)
                agreed.add((logic, answer))
        self.assertLessEqual({("QF_NIA", "sat"), ("QF_NIA", "unsat"), ("QF_BV", "unsat")}, agreed)

    def test_a_dump_replaces_an_earlier_one_and_nothing_else(self):
        (self.directory / "q").mkdir()
        self.write("q/query-999999.smt2", "")
        self.write("q/query-mine.smt2", "")
        self.doorbell("check", self.write("bad.plan", REFUTED), "--dump-smt=q", status=1)
        names = {path.name for path in (self.directory / "q").iterdir()}
        self.assertLessEqual({"query-000001.smt2", "query-mine.smt2"}, names)
        self.assertNotIn("query-999999.smt2", names)
        self.assertIn("cannot write queries to 'bad.plan'",
                      self.doorbell("check", "bad.plan", "--dump-smt=bad.plan", status=2))


if __name__ == "__main__":
    unittest.main()
