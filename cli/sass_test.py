"""Hand-written SASS: asm, disasm, proofs of it, and the simulator's monitor."""
import re
import unittest
from pathlib import Path

import numpy as np

from cli.harness import CommandTest

CUBINS = Path("testdata/cubins").resolve()

# y[t] = 1 + 2 + ... + t, so that lanes leave the loop one by one.
TRIANGLE = """\
.target sm_86
.kernel triangle
.param 8
    S2R R0, SR_TID.X           // A comment.
    ULDC.64 UR4, c[0x0][0x118]
    MOV R4, RZ
    MOV R5, R0
    BSSY B0, joined
top:
    IADD3 R4, R4, R5, RZ
    IADD3 R5, R5, -0x1, RZ
    ISETP.GT.AND P0, PT, R5, RZ, PT
    @P0 BRA top
    BSYNC B0
joined:
    MOV R2, 0x4
    IMAD.WIDE R2, R0, R2, c[0x0][0x160]
    STG.E [R2.64], R4
    EXIT
"""
PLAN = 'output y : i32[{}]\nkernel triangle(y: i32*) from "{}"\ntriangle<<<{}, 40>>>(y{}) {}'


class AssemblerTest(CommandTest):
    def assemble(self, text):
        (self.directory / "k.sass").write_bytes(text.encode())
        self.doorbell("asm", "k.sass", "-o", "k.cubin")
        return (self.directory / "k.cubin").read_bytes()

    def test_a_kernel_is_proved_and_runs_from_text_or_cubin(self):
        self.assemble(TRIANGLE)
        for name in "k.sass", "k.cubin":
            [y] = self.simulate(self.write("p.plan", PLAN.format(40, name, 1, "", "")), {}, "y")
            np.testing.assert_array_equal(y, np.arange(40).cumsum())

    def test_control_codes_are_filled_in_and_then_kept(self):
        cubin = self.assemble(TRIANGLE)
        text = self.doorbell("disasm", "k.cubin")
        [scoreboard] = re.findall(r":W(\d):.*S2R", text)
        self.assertRegex(text, rf"\[B[-0-5]*{scoreboard}[-0-5]*:.*MOV R5, R0")
        self.assertEqual(self.assemble(text), cubin)

    def test_a_control_code_that_is_given_is_checked(self):
        self.assemble(TRIANGLE.replace("    MOV R5, R0", "[B------:R-:W-:-:S06] MOV R5, R0")
                      .replace("    S2R", "[B------:R-:W0:-:S02] S2R"))
        plan = self.write("p.plan", PLAN.format(40, "k.cubin", 1, "", ""))
        self.assertRegex(self.doorbell("check", plan, status=1), r"R0.*\[control\]")

    def test_control_accepts_the_shortest_waits_that_ptxas_writes(self):
        plan = self.write("p.plan", 'kernel k() from "k.sass"\nk<<<1, 1>>>()')
        for middle, last, status in [
            ("[B------:R-:W-:Y:S00] ERRBAR", "STS [RZ], R5", 0),
            ("[B------:R-:W-:-:S01] NOP", "STS [RZ], R5", 1),
            ("", "[B------:R-:W0:-:S01] DADD R4, RZ, RZ", 0),
        ]:
            last = last if last[0] == "[" else "[B------:R-:W-:-:S01] " + last
            self.write("k.sass", ".kernel k\n.shared 4\n[B------:R-:W-:-:S01] MOV R5, 0x1\n"
                       f"{middle}\n{last}\n[B------:R-:W-:-:S05] EXIT")
            self.doorbell("check", plan, status=status)

    def test_what_nvcc_wrote_goes_round(self):
        for name in "features_13_sm_86.cubin", "features_13_sm_90.cubin":
            text = self.doorbell("disasm", CUBINS / name)
            self.assemble(text)
            self.assertEqual(self.doorbell("disasm", "k.cubin"),
                             re.sub(r"// \w+ is left out.*\n", "", text))

    def test_text_as_editors_save_it(self):
        messy = "\ufeff" + TRIANGLE.replace("    ", "\t").replace("\n", "\r\n\r\n").rstrip()
        self.assertEqual(self.assemble(messy), self.assemble(TRIANGLE))

    def test_mistakes_are_placed_and_leave_no_file(self):
        for old, new, cause in [
            ("BRA top", "BRA tip", "k.sass:13:5: error: there is no label 'tip'"),
            ("joined:", "top:", "label 'top' is already defined"),
            ("MOV R4, RZ", "MOVE R4, RZ", "k.sass:6:5: error: sm_86 has no such instruction"),
            ("MOV R4, RZ", "MOV R4", "k.sass:6:5: error"),
            ("MOV R4, RZ", "FADD R4, RZ, 1e39", "k.sass:6:5: error"),
            (".param 8", ".param 0", "at least one byte"),
            (".param 8", ".param 8\n.address_in_globals 0 12", "an address must lie in"),
            (".param 8", ".param 8\n.address_in_bank 4 0 0", "an address must lie in"),
            (".param 8", ".param 8\n.shared 49153", "a number from 0 to 49152"),
            (".kernel triangle", ".variable v 2 4\n.kernel triangle\n.globals 00000000",
             "variable v ends past the 4 bytes"),
            (".kernel triangle", "", "expected .target, .variable, or .kernel"),
            ("sm_86", "sm_75", "sm_75"),
            ("// A comment.", "/* A comment.", "comment"),
        ]:
            self.write("k.sass", TRIANGLE.replace(old, new))
            self.assertRegex(self.doorbell("asm", "k.sass", "-o", "k.cubin", status=2), cause)
            self.assertFalse((self.directory / "k.cubin").exists())


class MonitorTest(CommandTest):
    def test_an_address_outside_every_variable_takes_a_free_name(self):
        self.write("k.sass", ".variable __globals 0 4 3\n.kernel k\n.globals 0000000000000000\n"
                             ".address_in_globals 0 4\nEXIT\n")
        self.doorbell("asm", "k.sass", "-o", "k.cubin")
        self.assertRegex(self.doorbell("disasm", "k.cubin"),
                         r"\.address_in_globals (0x)?0 (0x)?4\n")

    def test_a_word_that_a_widened_load_throws_away_is_no_fault(self):
        self.write("k.sass", """
            .kernel k
            .shared 8
            .param 4
                STS [RZ], RZ
                MOV R0, c[0x0][0x160]
                ISETP.EQ.AND P0, PT, R0, RZ, PT
                LDS.64 R2, [RZ]
                IADD3 R4, R2, R2, RZ
                @P0 EXIT
                IADD3 R4, R3, R3, RZ
                STS [RZ], R4
                EXIT""")
        plan = self.write("p.plan", 'kernel k(both: i32) from "k.sass"\nk<<<1, 1>>>(0)')
        self.doorbell("run", plan)
        self.write("p.plan", 'kernel k(both: i32) from "k.sass"\nk<<<1, 1>>>(1)')
        self.assertIn("[initialized]", self.doorbell("check", plan, status=1))

    def test_a_spare_word_is_watched_across_a_barrier(self):
        kernel = """
            .kernel k
            .shared 8
            .param 4
                S2R R1, SR_TID.X
                ISETP.EQ.AND P1, PT, R1, 0x20, PT
                ISETP.EQ.AND P2, PT, R1, RZ, PT
                ISETP.NE.AND P0, PT, RZ, c[0x0][0x160], PT
                {}
                LDS R2, [RZ]
                {}
                SEL R4, R2, RZ, P0
                @P2 STS [0x4], R4
                EXIT"""
        for store, meet, kind in [("", "BAR.SYNC 0x0", "initialized"), ("", "NOP", "initialized"),
                                  ("@P1 STS [RZ], RZ", "BAR.SYNC 0x0", "race")]:
            self.write("k.sass", kernel.format(store, meet))
            for uses in 0, 1:
                with self.subTest(meet=meet, kind=kind, uses=uses):
                    plan = self.write("p.plan", f'kernel k(uses: i32) from "k.sass"\nk<<<1, 64>>>'
                                      f'({uses}) assume race "-" assume initialized "-"')
                    self.assertEqual(f"({kind})" in self.doorbell("run", plan, status=4 * uses),
                                     uses == 1)

    def test_a_spare_word_counts_wherever_it_may_be_used(self):
        # Each thread writes word 0, and loads words 0 and 1.
        kernel = """
            .kernel k
            .shared 8
            .param 4
                STS [RZ], RZ
                MOV R0, c[0x0][0x160]
                MOV R3, RZ
                ISETP.NE.AND P0, PT, R0, RZ, PT
            top:
                {}
                LDS.64 R2, [RZ]
                IADD3 R4, R2, R2, RZ
                {}
                IADD3 R0, R0, -0x1, RZ
                ISETP.GT.AND P1, PT, R0, RZ, PT
                @P1 BRA top
                EXIT"""
        use = "@P0 IADD3 R4, R3, R3, RZ\nSTS [RZ], R4"
        for before, after, trips, status in [
                ("", use, 0, 0), ("", use, 1, 1), ("", use, 500, 1), (use, "", 500, 1)]:
            with self.subTest(before=before, trips=trips):
                self.write("k.sass", kernel.format(before, after))
                plan = f'kernel k(trips: i32) from "k.sass"\nk<<<1, 1>>>({trips})'
                self.doorbell("check", self.write("p.plan", plan), status=status)

    def test_a_constant_past_its_bank_counts_under_a_guard_that_decides_nothing_else(self):
        self.write("k.sass", """
            .kernel k
            .param 4
                MOV R0, c[0x0][0x160]
                ISETP.EQ.AND P0, PT, R0, 0x7, PT
                @P0 EXIT
                ISETP.NE.AND P0, PT, R0, RZ, PT
                @P0 FADD R1, R0, c[0x0][0x800]
                EXIT""")
        plan = 'kernel k(reads: i32) from "k.sass"\nk<<<1, 1>>>({})'
        self.doorbell("check", self.write("p.plan", plan.format(0)))
        self.assertIn("bytes 2048..2052 of constant bank 0",
                      self.doorbell("check", self.write("p.plan", plan.format(1)), status=1))

    def test_what_is_assumed_is_checked_by_the_run(self):
        self.write("k.sass", TRIANGLE)
        self.write("sum.sass", TRIANGLE.replace("STG.E", "RED.E.ADD.STRONG.GPU"))
        self.write("unequal.sass", TRIANGLE.replace("MOV R4, RZ", "S2R R4, SR_CTAID.X"))
        for kind, plan, cause in [
            # The overrun stays inside the buffer.
            ("bounds", (40, "k.sass", 1, "[0..39]"), r"y\[0\.\.39\]"),
            ("race", (40, "unequal.sass", 2, ""), r"thread 0 of block \(0, 0, 0\) wrote"),
            ("initialized", (40, "sum.sass", 1, ""), "written"),
        ]:
            with self.subTest(kind):
                self.assertIn(f"[{kind}]", self.doorbell(
                    "check", self.write("p.plan", PLAN.format(*plan, "")), status=1))
                text = PLAN.format(*plan, f'assume {kind} "for the test"') + "\nfill(y, 0)"
                self.assertRegex(self.doorbell("run", self.write("p.plan", text), status=4), cause)


if __name__ == "__main__":
    unittest.main()
