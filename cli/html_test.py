"""The HTML report, as Chromium lays it out."""
import html
import json
import os
import re
import subprocess
import unittest

from cli.harness import IDLE, CommandTest
from testdata.programs import installed

# The report runs no script, so a page round it does the measuring.
PROBE = """<iframe src="report.html" width="1200" height="800"></iframe><pre></pre><script>
onload = () => {
  const found = {};
  for (const selector of %s) {
    found[selector] = [...frames[0].document.querySelectorAll(selector)].map(element => ({
      ...element.getBoundingClientRect().toJSON(),
      text: element.textContent, shown: element.checkVisibility()}));
  }
  document.querySelector("pre").textContent = JSON.stringify(found);
};
</script>"""
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic",
           "--disable-sync", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]

CHAIN = """input x : f32[3, 64]
output y : f32[3, 64]
temp a : f32[64]
temp b : f32[64]
temp c : f32[64]
for l in 0..3 {
  copy(a, x[l])
  copy(b, a)
  copy(c, b)
  copy(y[2 - l], c)
}
"""


class HtmlTest(CommandTest):
    def measure(self, plans, status, *selectors):
        """For each selector, the box, text and visibility of each element that it matches."""
        chromium = installed("chromium")
        self.doorbell("check", *(self.write(*plan) for plan in plans.items()), "--html=report.html",
                      status=status)
        probe = self.directory / self.write("probe.html", PROBE % json.dumps(selectors))
        page = subprocess.run(
            [chromium, "--headless", "--disable-gpu", *OFFLINE, "--allow-file-access-from-files",
             *(["--no-sandbox"] if os.geteuid() == 0 else []),
             f"--user-data-dir={self.directory / 'profile'}", "--dump-dom", probe.as_uri()],
            # It keeps a socket under TMPDIR, and Bazel's is too long a path for one.
            env={**os.environ, "HOME": str(self.directory), "TMPDIR": "/tmp"},
            capture_output=True, text=True, check=True).stdout
        return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1])).values()

    def test_draws_the_tree_and_temps_that_share_memory(self):
        [repeat], launches, [arena], (a, b, c) = self.measure(
            {"a.plan": CHAIN}, 0, ".repeat > summary", ".repeat .launch", ".arena", ".arena div")
        self.assertIn("repeat 3 times", repeat["text"])
        self.assertEqual([launch["shown"] for launch in launches], [True] * 4)
        self.assertIn("x[l] 256 B at 0 + 256·i0", launches[0]["text"])
        self.assertIn("y[2 - l] 256 B at 512 − 256·i0", launches[3]["text"])
        for first, temp in enumerate([a, b, c]):
            self.assertAlmostEqual(temp["left"], arena["left"] + first * arena["width"] / 4, 0)
            self.assertAlmostEqual(temp["width"], arena["width"] / 2, 0)
        self.assertEqual((a["top"], a["bottom"]), (c["top"], c["bottom"]))
        self.assertEqual(b["top"], a["bottom"])

    def test_draws_a_small_overrun_of_a_huge_buffer_and_keeps_text_as_text(self):
        markup = "</title></style><script>document.write('<img>')</script>"
        self.write("k.sass", IDLE)
        plans = {"<img>.plan": 'kernel idle() from "k.sass"\n'
                               f'idle<<<1, 1>>>() assume race "{markup}"\n',
                 "b.plan": "state s : u8[1 << 36]\nfill(s[8..(1 << 36) + 1], 0)\n",
                 "c.plan": f"{markup}\n"}
        [allowed], [touched], [trouble], ticks, messages, links, foreign = self.measure(
            plans, 2, ".allowed", ".touched", ".trouble", ".ticks span", ".message", "nav a",
            "script, img, link, [src], [href]:not([href^='#'])")
        self.assertGreater(touched["left"], allowed["left"] + 20)
        self.assertAlmostEqual(trouble["left"], allowed["right"], 0)
        self.assertAlmostEqual(trouble["right"], touched["right"], 0)
        self.assertGreater(trouble["width"], 20)
        self.assertEqual([tick["text"] for tick in ticks],
                         ["0", "8", "68,719,476,736", "68,719,476,737"])
        self.assertEqual(messages[0]["text"], markup)
        self.assertEqual([link["text"] for link in links],
                         ["error c.plan", "refuted b.plan", "assumed <img>.plan"])
        self.assertEqual(foreign, [])

    def test_folds_thousands_of_launches(self):
        launches, groups, [body] = self.measure(
            {"a.plan": "state s : u8[1 << 24]\nfor i in 0..2000 { fill(s[i * i], 0) }\n"}, 0,
            ".launch", ".group > summary", "body")
        self.assertEqual([launch["shown"] for launch in launches], [False] * 2000)
        self.assertEqual(groups[-1]["text"], "#1984 to #1999 fill")
        self.assertLess(body["height"], 2000)


if __name__ == "__main__":
    unittest.main()
