"""Input past each limit in docs/limits.md is refused, within 2 GiB of memory."""
import resource
import unittest

from cli.harness import CommandTest

STATE = "state s : u8[8]\n"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def numbered(line, count):
    return "".join(line.replace("@", str(i)) + "\n" for i in range(count))


class LimitsTest(CommandTest):
    def refusal(self, *arguments, status=2):
        return self.doorbell(*arguments, status=status, preexec_fn=cap_memory, timeout=120)

    def sparse(self, name, size):
        with open(self.directory / name, "wb") as file:
            file.truncate(size)
        return name

    def test_plans(self):
        for i in range(40):
            self.write(f"{i}.plan", f'include "{i + 1}.plan"')
        for plan, cause in [
            ("#" * (8 << 20) + "\n", "limit of 8388608 bytes"),
            ('include "0.plan"', "includes nest at most 32"),
            ("if 1 {\n" * 100_000, "nest at most 256"),
            ("const C = " + "1+" * 3_000_000 + "1", "nest at most 256"),
            (STATE + numbered("for i@ in 0..2 {", 33) + "}\n" * 33, "loops nest at most 32"),
            ("const C = " + "9" * 1_000_000, "2^127"),
            ("temp t : u8[" + "1, " * 17 + "]", "at most 16 dimensions"),
            ("temp t : u8[(1 << 49) + 1]", "at most 2^49"),
            (numbered("temp t@ : u8[1]", 16385), "at most 16384 buffers"),
            (numbered("entry e@ { }", 257), "at most 256 entries"),
            (numbered("param p@ : f32", 257), "at most 256 params"),
            (numbered("tunable T@ = 0 in {0}", 65), "at most 64 tunables"),
            (STATE + "fill(s,0)\n" * 800_000, "262144"),
            ("static t : u8[1] = [" + "1," * 4_000_000 + "]", "4000000 values are given"),
            ("?\n" * 4_000_000, "p.plan:20:1"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal("check", self.write("p.plan", plan)))

    def test_unrolling(self):
        plan = self.write("p.plan", "state s : u8[1 << 40]\n"
                          "for i in 0..1 << 20 { fill(s[i * i], 0) }")
        self.assertIn("4096", self.refusal("check", plan, status=3))

    def test_launches(self):
        plan = self.write("p.plan", STATE + "for i in 0..(1 << 22) + 1 { fill(s, 0) }")
        self.assertIn("4194304", self.refusal("build", plan, "-o", "out"))
        self.assertFalse((self.directory / "out").exists())

    def test_files(self):
        plan = self.write("p.plan", "input x : u8[1]")
        for arguments in [("run", plan, "--in", "x=" + self.sparse("x.npy", (16 << 30) + 1)),
                          ("disasm", self.sparse("k.cubin", (256 << 20) + 1)),
                          ("asm", self.sparse("k.sass", (256 << 20) + 1), "-o", "k.cubin")]:
            self.assertIn("larger than the limit", self.refusal(*arguments))

    def test_simulated_memory(self):
        for size, cause in [("17 << 30", "the simulator holds at most"), ("3 << 30", "memory")]:
            plan = self.write("p.plan", f"state s : u8[{size}]")
            self.assertRegex(self.refusal("run", plan), cause + r".*\[LIMIT\]")


if __name__ == "__main__":
    unittest.main()
