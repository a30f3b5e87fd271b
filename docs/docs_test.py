"""Runs what the documents show, page by page, and follows their links.

A block marked `file=NAME` is saved under that name. Any other `plan` block must be proved. In a
`console` block, each command after `$ ` must print the lines below it, where `...` is any text.
"""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from testdata import toolkit

PAGES = [Path("README.md"), *Path("docs").glob("*.md"), *Path("examples").rglob("*.md")]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```", re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class DocsTest(unittest.TestCase):
    def follow(self, page, scratch):
        """Returns how many commands it ran. The manual's start at the root, an example's by it."""
        shutil.copytree("examples", scratch / "examples")
        directory = scratch / page.parent if "examples" in page.parts else scratch
        path = f"{Path('cli').absolute()}:/usr/bin:/bin"
        commands = 0
        for language, file, text in BLOCK.findall(page.read_text()):
            if file or language == "plan":
                (directory / (file or "shown.plan")).write_text(text)
            if language == "plan" and not file:
                language, text = "console", "$ doorbell check shown.plan\nshown.plan: proved ...\n"
            for step in re.split(r"^\$ ", text, flags=re.M)[1:] if language == "console" else []:
                command, expected = step.split("\n", 1)
                done = subprocess.run(command, shell=True, cwd=directory, text=True,
                                      env={**os.environ, "PATH": path}, stdout=subprocess.PIPE,
                                      stderr=subprocess.STDOUT)
                pattern = ".*".join(map(re.escape, expected.split("...")))
                self.assertRegex(done.stdout, re.compile(rf"\A{pattern}\Z", re.S), command)
                self.assertEqual(done.returncode != 0, "error:" in expected, command)
                commands += 1
        return commands

    def test_commands_print_what_is_shown(self):
        toolkit.home()
        commands = 0
        for page in PAGES:
            with self.subTest(str(page)), tempfile.TemporaryDirectory() as scratch:
                commands += self.follow(page, Path(scratch))
        self.assertGreaterEqual(commands, 15)

    def test_links_between_pages_lead_somewhere(self):
        for page in PAGES:
            prose = BLOCK.sub("", page.read_text())
            for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
                target = Path(os.path.normpath(page.parent / file)) if file else page
                if target.parts[0] in ("README.md", "docs", "examples"):
                    with self.subTest(page=str(page), link=f"{file}#{anchor}"):
                        self.assertTrue(target.exists())
                        self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
