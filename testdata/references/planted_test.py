"""Plants a store that is out of bounds where each test kernel exits. No such plan may be proved.

A mistake about one instruction can make the code after it seem unreachable, and so safe.
"""
import argparse
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from corpus import PLANS, case_for
from testdata import toolkit

SOURCE = re.compile(r'from "([^"]+\.cu)"(?: flags "([^"]*)")?')
EXIT = re.compile(r"\bEXIT(?: (!?P\d))? ;")
PLANTED = """planted:
  [B------:R-:W-:-:S05] STS [0x7ffff0], RZ
  [B------:R-:W-:-:S05] EXIT
"""
PROVED, REFUTED, UNKNOWN = 0, 1, 3


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--doorbell", default="cli/doorbell")
    parser.add_argument("--every", type=int, default=6, help="1 takes all the plans")
    return parser.parse_args()


def doorbell(*arguments, check=False):
    return subprocess.run([OPTIONS.doorbell, *map(str, arguments)], text=True, capture_output=True,
                          check=check)


def listing_of(source, flags, target, scratch):
    cubin = scratch / "kernel.cubin"
    cubin.unlink(missing_ok=True)
    doorbell("cubin", source, "--target", target, f"--flags={flags or '-O3'}", "-o", cubin,
             check=True)
    return doorbell("disasm", cubin, check=True).stdout


def plant(listing, only):
    """Sends the EXIT at that place in the text to the store; or all of them, for None."""
    def redirect(found):
        if only not in (None, found.start()):
            return found[0]
        return f"BRA {found[1]}, planted" if found[1] else "BRA planted"

    head, *kernels = EXIT.sub(redirect, listing).split("\n.kernel ")
    return head + "".join(f"\n.kernel {kernel}\n{PLANTED}" for kernel in kernels)


def reference_run(plan, planted, target, scratch):
    case, arguments = case_for(plan), []
    for name, array in case.given.items():
        np.save(scratch / f"{name}.npy", array)
        arguments += ["--in", f"{name}={scratch / name}.npy"]
    for name, value in case.params.items():
        arguments += ["--set", f"{name}={value}"]
    return doorbell("run", planted, "--target", target, *arguments)


def outcomes(plan, target):
    """Plants it at all exits at once, and then at each alone, where the simulator is the judge."""
    with tempfile.TemporaryDirectory() as directory:
        scratch, text = Path(directory), plan.read_text()
        (source, flags), = set(SOURCE.findall(text))
        listing = listing_of(plan.parent / source, flags, target, scratch)
        planted = scratch / "planted.plan"
        planted.write_text(SOURCE.sub('from "planted.sass"', text))
        exits = [found.start() for found in EXIT.finditer(listing)]
        results = []
        for only in [None, *(exits if len(exits) > 1 else [])]:
            (scratch / "planted.sass").write_text(plant(listing, only))
            done = doorbell("check", planted, "--target", target)
            if done.returncode in (REFUTED, UNKNOWN) and "[bounds]" in done.stderr:
                results.append("refuted" if done.returncode == REFUTED else "unknown")
            elif (done.returncode == PROVED and only is not None
                  and reference_run(plan, planted, target, scratch).returncode == 0):
                results.append("not reached")
            else:
                results.append(f"wrong at {only}: {done.stdout}{done.stderr}")
        return results


class PlantedTest(unittest.TestCase):
    def test_a_store_at_an_exit_is_never_proved(self):
        toolkit.home()
        plans = [plan for plan in PLANS if plan.parent.name != "workloads"][::OPTIONS.every]
        tally = Counter()
        with ThreadPoolExecutor(2) as pool:
            done = {(plan.stem, target): pool.submit(outcomes, plan, target)
                    for target in ("sm_86", "sm_90") for plan in plans}
            for (name, target), results in done.items():
                with self.subTest(name, target=target):
                    tally.update(results.result())
                    self.assertEqual([r for r in results.result() if r.startswith("wrong")], [])
        print(f"{len(plans)} plans on each target: {dict(tally)}")
        self.assertGreater(tally["refuted"], len(plans))


if __name__ == "__main__":
    OPTIONS = parse_options()
    unittest.main(argv=sys.argv[:1])
