"""Uses the rules from two outside workspaces, set up as docs/ci.md says, that share a disk cache.

It starts Bazel, so it does not run under Bazel:

    /usr/bin/python3 rules/workspace_test.py bazel-bin/cli/doorbell
"""
import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
DOORBELL = Path(sys.argv.pop(1)).resolve()
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)
WORKSPACE, BUILD = (text for language, text in BLOCKS if language == "starlark")

OTHER_BUILD = """load("@doorbell//rules:defs.bzl", "doorbell_cubin", "doorbell_plan",
     "doorbell_test")
doorbell_cubin(name = "one", src = "one.cu", hdrs = ["//include:one.h"], target = "sm_90",
               flags = ["-DNOTE=a b"])
doorbell_cubin(name = "idle", src = "idle.sass", target = "sm_90")
doorbell_cubin(name = "undeclared", src = "one.cu", tags = ["manual"])
doorbell_plan(name = "direct", src = "direct.plan", deps = ["two.cu"], target = "sm_90")
doorbell_test(name = "direct_test", src = "direct.plan", deps = ["two.cu"])
doorbell_plan(name = "overrun", src = "rows.plan", defines = {"N": "4 + 1"}, tags = ["manual"])
doorbell_test(name = "overrun_test", src = "rows.plan", defines = {"N": "4 + 1"})
"""
FILES = {
    "WORKSPACE": WORKSPACE,
    "prove.sh": dict(BLOCKS)["sh"],
    "tools/BUILD": 'exports_files(["doorbell"])',
    "model/BUILD": BUILD,
    "model/mlp.plan": (ROOT / "examples/mlp.plan").read_text(),
    "model/bias_relu.cu": (ROOT / "examples/bias_relu.cu").read_text(),
    "include/BUILD": 'exports_files(["one.h"])',
    "include/one.h": "#define ONE 1\n",
    "other/BUILD": OTHER_BUILD,
    "other/one.cu": '#include "include/one.h"\n__global__ void one(int* y) { *y = ONE; }\n',
    "other/idle.sass": ".kernel idle\n.registers 8\n[B------:R-:W-:-:S05] EXIT ;\n",
    "other/two.cu": 'extern "C" __global__ void two(int* y) { *y = 2; }\n',
    "other/direct.plan":
        'output y : i32[1]\nkernel two(y: i32*) from "two.cu"\ntwo<<<1, 1>>>(y)\n',
    "other/rows.plan": "const N = 4\nstate s : f32[4, 8]\nfor i in 0..N { fill(s[i], 0) }\n",
}


class Checkout:
    def __init__(self, scratch, name):
        self.path = scratch / name / "workspace"
        self.log = scratch / name / "actions.json"
        bazelrc = dict(BLOCKS)["bazelrc"] + (
            f"startup --output_base={scratch / name / 'output'}\n"
            f"build --disk_cache={scratch / 'cache'} --execution_log_json_file={self.log}\n")
        for file, text in {**FILES, ".bazelrc": bazelrc}.items():
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
            (self.path / file).write_text(text)
        shutil.copy(DOORBELL, self.path / "tools/doorbell")
        shutil.copy(ROOT / ".bazelversion", self.path)
        shutil.copytree(ROOT, self.path / "third_party/doorbell", symlinks=True,
                        ignore=shutil.ignore_patterns(".git", "bazel-*", "user.bazelrc"))
        (self.path / ".bazelignore").write_text("third_party/doorbell\n")

    def run(self, *command):
        return subprocess.run(command, cwd=self.path, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)

    def bazel(self, *arguments):
        return self.run("third_party/doorbell/bazelw", *arguments)

    def prove(self):
        self.recipe = self.run("sh", "prove.sh")
        assert self.recipe.returncode == 3, self.recipe.stdout  # Built, but a test failed.
        self.cached = self.cache_hits()

    def cache_hits(self):
        """For each target of which the last command needed an action, whether the cache had it."""
        actions = json.loads("[" + self.log.read_text().replace("\n}{", "\n},{") + "]")
        return {action["targetLabel"]: action.get("cacheHit", False) for action in actions}


class WorkspaceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.first, cls.second = Checkout(scratch, "first"), Checkout(scratch, "some/where/else")
        for checkout in cls.first, cls.second:
            cls.addClassCleanup(checkout.bazel, "shutdown")
            checkout.prove()

    def test_a_proved_plan_is_built_and_runs(self):
        done = self.first.run(DOORBELL, "run", "bazel-bin/model/mlp", "--random", "1")
        self.assertEqual(done.returncode, 0, done.stdout)
        for file in "other/one.cubin", "other/idle.cubin":
            self.assertIn("sm_90", self.first.run(DOORBELL, "disasm", f"bazel-bin/{file}").stdout)
        manifest = self.first.path / "bazel-bin/other/direct/manifest.json"
        self.assertIn('"sm_90"', manifest.read_text())

    def test_a_workspace_names_the_repository_by_a_git_url(self):
        checkout = Checkout(self.scratch, "git")
        self.addCleanup(checkout.bazel, "shutdown")
        source = checkout.path / "third_party/doorbell"
        for command in ["init"], ["add", "."], ["commit", "-m", "doorbell"]:
            subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=", *command],
                           cwd=source, check=True, stdout=subprocess.DEVNULL)
        commit = checkout.run("git", "-C", source, "rev-parse", "HEAD").stdout.strip()
        (checkout.path / "WORKSPACE").write_text(
            'load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")\n'
            f'git_repository(name = "doorbell", remote = "file://{source}", commit = "{commit}")\n'
            + WORKSPACE.split("\n", 1)[1])
        for arguments in [("test", "--disk_cache=", "//model/..."),
                          ("build", "--nobuild", "@doorbell//cli:doorbell")]:
            done = checkout.bazel(*arguments)
            self.assertEqual(done.returncode, 0, done.stdout)
        done = checkout.run(DOORBELL, "run", "bazel-bin/model/mlp", "--random", "1")
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_a_plan_is_a_library(self):
        self.assertIn("int mlp_entry_main(",
                      (self.first.path / "bazel-bin/model/mlp_library.h").read_text())
        self.assertIn("T mlp_entry_main",
                      self.first.run("nm", "bazel-bin/model/libmlp_library.a").stdout)

    def test_each_obligation_is_a_case(self):
        logs = self.first.path / "reports/model/mlp_test"
        [plan] = json.loads((logs / "test.outputs/report.json").read_text())["plans"]
        self.assertEqual((plan["file"], plan["verdict"], plan["launches"]),
                         ("model/mlp.plan", "proved", 1 + 3 * 48))
        cases = ElementTree.parse(logs / "test.xml").findall(".//testcase")
        self.assertEqual([case.get("name").split()[0] for case in cases],
                         [obligation["kind"] for obligation in plan["obligations"]])

    def test_a_failed_test_leaves_its_reports(self):
        reports = self.first.path / "reports"
        [case] = ElementTree.parse(reports / "other/overrun_test/test.xml").findall(".//*[failure]")
        self.assertEqual(case.get("name"), "bounds at other/rows.plan:3:22")
        page = reports / "other/overrun_test/test.outputs/report.html"
        self.assertIn("index 4 of s[i]", page.read_text())
        [result] = json.loads((reports / "all.sarif").read_text())["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
                         "other/rows.plan")

    def test_nothing_comes_of_a_refuted_plan_or_an_undeclared_header(self):
        done = self.first.bazel("build", "--keep_going", "//other:overrun", "//other:undeclared")
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertRegex(done.stdout, r"other/rows.plan:3:\d+: error: refuted: at i = 4")
        self.assertIn("include/one.h: No such file", done.stdout)
        self.assertEqual(list(self.first.path.glob("bazel-bin/other/overrun/*")), [])

    def test_a_second_checkout_takes_all_that_passed_from_the_cache(self):
        passed = ["//model:bias_relu", "//model:mlp", "//model:mlp_test", "//other:one",
                  "//other:direct", "//other:direct_test"]
        self.assertEqual([self.first.cached[label] for label in passed], [False] * 6)
        self.assertEqual([self.second.cached[label] for label in passed], [True] * 6)
        page = "reports/model/mlp_test/test.outputs/report.html"
        self.assertEqual((self.second.path / page).read_text(),
                         (self.first.path / page).read_text())

    def test_without_the_cache_a_second_checkout_makes_the_same_bytes(self):
        (self.second.path / "bazel-bin/model/mlp").chmod(0o755)
        for file in "bias_relu.cubin", "mlp/manifest.json":
            (self.second.path / "bazel-bin/model" / file).unlink()
        done = self.second.bazel("build", "--disk_cache=", "//model:mlp")
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertEqual(self.second.cache_hits(),
                         {"//model:bias_relu": False, "//model:mlp": False})
        for file in "bias_relu.cubin", "mlp/manifest.json":
            self.assertEqual((self.second.path / "bazel-bin/model" / file).read_bytes(),
                             (self.first.path / "bazel-bin/model" / file).read_bytes())


if __name__ == "__main__":
    unittest.main()
