"""Drives a generated server through Futhark's protocol."""
import json
import random
import resource
import tempfile
import unittest

import numpy as np

from host.codegen.testdata.client import Failure, encode
from host.codegen.testdata.harness import DOOR, ProgramTest

PAIR = "([]f32,[][]i32)"


class ServerTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build(DOOR, "server")
        cls.write("given", b"-- w\n[1,2,3,4,5,6,7,8]" + encode(np.arange(8, dtype="i")) + b" 3 0.5")

    def start(self, *flags, **settings):
        server = self.serve(self.program, *flags, **settings)
        server("restore given w []f32 ids []i32 n i32 gain f32")
        server("set_kept w w")
        return server

    def assert_fails(self, server, line, words):
        with self.assertRaises(Failure, msg=line) as caught:
            server(line)
        self.assertIn(words, str(caught.exception))

    def test_queries(self):
        server = self.start()
        for line, reply in {
                "entry_points": ["step", "narrow", "splice", "reset"],
                "inputs step": ["[]i32", "i32", "f32"], "output step": [PAIR],
                "outputs step": ["[]f32", "[][]i32"], "output narrow": ["[]bf16"],
                "output reset": ["()"], "outputs reset": [], "attributes step": [],
                f"fields {PAIR}": ["0 []f32", "1 [][]i32"], f"kind {PAIR}": ["record"],
                "kind i8": ["primitive"], "kind []f32": ["array"], "rank [][]i32": ["2"],
                "elemtype [][]i32": ["i32"], "\ufeff type\t\"n\" \r": ["i32"], "shape w": ["8"],
                "tuning_params step": ["CHUNK"], "tuning_param_class CHUNK": ["tunable(2,4,8)"],
                "kept": ["weight w []f32", "state history [][]i32"]}.items():
            self.assertEqual(server(line), reply)
        self.assertLessEqual({"f16", "[]bf16", PAIR}, set(server("types")))

    def test_both_dialects(self):
        server = self.start()
        self.assertRegex("".join(server("call step both ids n gain")), r"\Aruntime: \d+\Z")
        server("call step y z ids n gain")
        server("project first both 0")
        server(f"new again {PAIR} first z")
        server("free both")
        y, z, *again = server.get("y z again")
        self.assertEqual(y.tolist(), [1, 4, 3, 4, 5, 6, 7, 8])
        self.assertEqual(z[1].tolist(), [0, 1, 2, -1, -1, -1, -1, -1])
        self.assertEqual(encode(*again), encode(y, z))
        server('store file again')
        server(f'restore file restored {PAIR}')
        self.assertEqual(encode(*server.get("restored")), encode(y, z))
        server("get_state history history")
        server("call reset")
        server("call reset nothing")
        server("get_state zeros history")
        history, zeros = server.get("history zeros")
        self.assertEqual((history[:, 2].tolist(), zeros.any()), ([0, 0, 2, 2], False))

    def test_elements(self):
        server = self.start()
        server("index six ids 6")
        server("new_array made [][]i32 2 1 six n")
        server("rename made moved")
        server("set moved n 0 0")
        self.assertEqual([value.tolist() for value in server.get("six moved")], [6, [[3], [3]]])
        server("call step fine ids n gain")
        server(f"set ids {server.put('stray', np.int32(100))} 4")
        self.assert_fails(server, "call step no ids n gain", "ids[4] is 100")

    def test_tuning_and_clearing_keep_weights_and_states(self):
        server = self.start("--param", "CHUNK=8")
        server("call step y z ids n gain")
        self.assertEqual(server.get("y")[0][1], 8)
        server("clear")
        server("set_tuning_param CHUNK 2")
        server("restore given w []f32 ids []i32 n i32 gain f32")
        server("call step y z ids n gain")
        server("get_state history history")
        y, history = server.get("y history")
        self.assertEqual((y[1], y[7], history[:, 2].tolist()), (2, 8, [0, 0, 2, 2]))

    def test_profiling(self):
        server = self.start("-P")
        server("report")
        server("pause_profiling")
        server("call narrow a w")
        server("unpause_profiling")
        server("call narrow b w")
        self.assertEqual([event["provenance"] for event in json.loads(*server("report"))["events"]],
                         ["cast at door.plan:32"])
        self.assertEqual(json.loads(*server("report"))["events"], [])

    def test_a_failure_makes_nothing_and_ends_nothing(self):
        server = self.start()
        for line, words in {
                "": "empty", "bogus": "no command 'bogus'", 'free "w': "quote", "a\0": "NUL",
                "x" * (2 << 20): "longer than", "inputs": "takes ENTRY", "types x": "takes nothing",
                "inputs x": "no entry point", "kind x": "no type", "fields []f32": "kind record",
                "shape n": "kind array", "variants x": "no sums", "free w v": "no variable 'v'",
                "call step v ids n": "3 inputs", "call step v ids gain n": "'gain' is f32, not i32",
                "call step v v ids n gain": "'v' already", "call narrow w w": "'w' already",
                "call narrow v v": "no variable 'v'", "rename w n": "'n' already",
                "restore absent v i32": "cannot read", "restore . v i32": "cannot read",
                "restore given v": "no type", "restore given v []f32": "too many values",
                "restore given v []f32 u []f32": "is i32 of rank 1",
                "restore /dev/zero v i32": "byte 0x00", "store /dev/full w": "cannot write",
                "store given v": "no variable", "index v w 8": "outside", "index v w": "1 numbers",
                "index v w 1x": "not a whole", "new_array v []i32 2 n": "do not make",
                "new_array v [][]i32 9223372036854775807 4": "do not make", "project v w 0": "kind",
                f"new v {PAIR} w": "2 fields", "set_tuning_param CHUNK 3": "cannot be 3",
                "set_kept w ids": "not []f32", "get_state v w": "no state 'w'"}.items():
            self.assert_fails(server, line, words)
        server("restore given v []f32 u []i32 t i32 s f32")
        server("call narrow h w")

    def test_a_driver_failure_ends_nothing(self):
        for call in "cuGraphLaunch", "cuGraphInstantiateWithFlags=2":
            server = self.start(FAIL=call)
            self.assert_fails(server, "call step v ids n gain", call.split("=")[0] + " failed")
            server("call step v ids n gain")

    def test_a_call_that_fails_after_its_work_is_sent_says_what_it_may_have_changed(self):
        for flags, call in [([], "cuStreamSynchronize:4"), (["-P"], "cuLaunchKernel:5")]:
            server = self.start(*flags, FAIL=call)
            server("get_state before history")
            self.assert_fails(server, "call step v ids n gain", "state history may have changed")
            self.assert_fails(server, "call step v ids n gain", "must be set again")
            self.assert_fails(server, "get_state after history", "must be set again")
            server("call narrow h w")
            server("set_kept history before")
            server("call step v ids n gain")
            server("get_state after history")
            self.assertEqual(server.get("after")[0][:, 2].tolist(), [0, 0, 0, 2])

    def test_store_reaches_a_client_that_holds_an_empty_file_open(self):
        with tempfile.NamedTemporaryFile(dir=self.directory) as held:
            self.start()(f'store "{held.name}" n')
            self.assertEqual(held.read(), encode(np.int32(3)))

    def test_store_overwrites_only_the_checkpoint_of_a_state(self):
        zeros = encode(np.zeros((4, 8), np.int32))
        server = self.start("--in", "history=" + self.write("h", zeros), "--tuning",
                            self.write("tuning", "CHUNK=2"))
        self.assert_fails(server, "store ./tuning w", "--tuning uses './tuning'")
        self.assert_fails(server, "store h w", "--in uses 'h'")
        server("call step v ids n gain")
        server("get_state after history")
        server("store h after")
        self.assertEqual((self.directory / "h").read_bytes(), encode(*server.get("after")))

    def test_store_is_whole_or_nothing(self):
        server = self.start()
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (200, 200))
        self.assert_fails(server, "store " + self.write("kept", "earlier") + " w" * 9, "too large")
        self.assert_fails(server, "store " + self.write("empty", "") + " w" * 9, "too large")
        self.assertEqual([(self.directory / name).read_text() for name in ("kept", "empty")],
                         ["earlier", ""])
        self.assertEqual(list(self.directory.glob(".doorbell*")), [])

    def test_memory_that_is_kept_for_reuse_is_given_back_before_giving_up(self):
        server = self.start(FAIL="cuMemAlloc:6=2")
        server("free ids")
        server("call narrow h w")

    def test_random_commands(self):
        commands = ("call clear fields free get_state index new new_array project rename restore "
                    "set set_kept shape type").split()
        words = ["w", "ids", "n", "gain", "a", "b", "0", "1", "-1", "step", "narrow", "reset",
                 "history", "given", "[]f32", "[]i32", "[][]i32", "i32", PAIR, "()"]
        draw = random.Random(1)
        lines = [" ".join([draw.choice(commands), *draw.choices(words, k=draw.randrange(6))])
                 if number % 40 else "restore given w []f32 ids []i32 n i32 gain f32"
                 for number in range(20000)]
        replies = self.execute(self.program, given="\n".join(lines)).stdout
        self.assertEqual(replies.count(b"%%% OK\n"), len(lines) + 1)


if __name__ == "__main__":
    unittest.main()
