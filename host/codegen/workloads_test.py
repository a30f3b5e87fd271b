"""Each form of each workload gives the bytes of `doorbell run`."""
import importlib
import json
import sys
import unittest
from pathlib import Path

import numpy as np

from host.codegen.testdata.client import decode, element_name, encode
from host.codegen.testdata.harness import DOORBELL, ProgramTest
from testdata import toolkit

sys.path.append("testdata/references")
case_for = importlib.import_module("corpus").case_for

WORKLOADS = Path("testdata/plans/workloads").absolute()
PARAM_TYPES = {"i32": np.int32, "f32": np.float32}

APPLICATION = """
#include <stdlib.h>
#include "library.h"
#define OK(call) if (call) return fputs(futhark_context_get_error(ctx), stderr), 1
static char bytes[1 << 20];
static void* given(size_t size) {{
  if (fread(bytes, 1, size, stdin) != size) exit(1);
  return bytes;
}}
int main(void) {{
  struct futhark_context_config* cfg = futhark_context_config_new();
  struct futhark_context* ctx = futhark_context_new(cfg);
  {}
  OK(futhark_context_free(ctx));
  futhark_context_config_free(cfg);
}}
"""


def stem(array):
    return f"{element_name(array)}_{array.ndim}d"


class WorkloadsTest(ProgramTest):
    def simulate(self, plan, given, calls):
        """Returns every call's outputs, then the last states. It notes what the forms need."""
        self.tool(DOORBELL, "build", plan, "-o", "built")
        manifest = json.loads((self.directory / "built/manifest.json").read_text())
        self.named = {role: [buffer["name"] for buffer in manifest["buffers"]
                             if buffer["role"] == role]
                      for role in ("input", "weight", "output", "state")}
        params = {param["name"]: PARAM_TYPES[param["type"]]
                  for param in manifest["entries"][0]["params"]}
        self.kept = {name: given[name] for name in self.named["weight"] + self.named["state"]}
        self.arguments = [[call.get(name, given[name]) for name in self.named["input"]]
                          + [kind(call[name]) for name, kind in params.items()] for call in calls]
        for name, array in self.kept.items():
            np.save(self.directory / name, array)
        outputs = []
        for call, arguments in zip(calls, self.arguments):
            for name, array in zip(self.named["input"], arguments):
                np.save(self.directory / name, array)
            self.tool(DOORBELL, "run", "built", *(f"--in={name}={name}.npy" for name in given),
                      *(f"--set={name}={call[name]}" for name in params),
                      *(f"--out={name}={name}.npy"
                        for name in self.named["output"] + self.named["state"]))
            outputs.append([np.load(self.directory / f"{name}.npy")
                            for name in self.named["output"]])
        self.outputs = outputs
        return [*sum(outputs, []),
                *(np.load(self.directory / f"{name}.npy") for name in self.named["state"])]

    def through_executable(self, plan):
        program, results = self.build(plan, "executable"), []
        for name in self.named["state"]:
            self.write(name, encode(self.kept[name]))
        for arguments in self.arguments:
            results += decode(self.execute(
                program, "-b", *(f"--{way}={name}={name}" for name in self.named["state"]
                                 for way in ("in", "out")),
                given=encode(*map(self.kept.get, self.named["weight"]), *arguments)).stdout)
        return results + [decode((self.directory / name).read_bytes())[0]
                          for name in self.named["state"]]

    def through_server(self, plan):
        server, results = self.serve(self.build(plan, "server")), []
        for name, array in self.kept.items():
            server(f"set_kept {name} {server.put(name, array)}")
        for arguments in self.arguments:
            server("clear")
            names = [server.put(f"v{i}", value) for i, value in enumerate(arguments)]
            server(" ".join(["call main result", *names]))
            results += server.get("result")
        for name in self.named["state"]:
            server(f"get_state last_{name} {name}")
            results += server.get(f"last_{name}")
        return results

    def through_library(self, plan):
        lines, given = [], []

        def new(name, array):
            given.append(array.tobytes())
            lines.append(f"void* {name} = futhark_new_{stem(array)}(ctx, given({array.nbytes}), "
                         f"{', '.join(map(str, array.shape))});OK(futhark_context_sync(ctx));")

        def show(name, array):
            lines.append(f"OK(futhark_values_{stem(array)}(ctx, {name}, (void*)bytes));"
                         f"OK(futhark_context_sync(ctx));fwrite(bytes, 1, {array.nbytes}, stdout);")

        def free(name, array):
            lines.append(f"OK(futhark_free_{stem(array)}(ctx, {name}));")

        for name, array in self.kept.items():
            new(name, array)
            role = "state" if name in self.named["state"] else "weight"
            lines.append(f"OK(futhark_set_{role}_{name}(ctx, {name}));")
            free(name, array)
        for call, (arguments, outputs) in enumerate(zip(self.arguments, self.outputs)):
            arrays = [(f"a{call}_{i}", array) for i, array in
                      enumerate([*map(np.zeros_like, outputs), *arguments]) if array.ndim]
            for name, array in arrays:
                new(name, array)
            words = [name for name, _ in arrays] + [str(v) for v in arguments if not v.ndim]
            lines.append(f"OK(futhark_into_main(ctx, {', '.join(words)}));")
            for i, (name, array) in enumerate(arrays):
                if i < len(outputs):
                    show(name, array)
                free(name, array)
        for name in self.named["state"]:
            lines.append(f"OK(futhark_get_state_{name}(ctx, (void*)&{name}));")
            show(name, self.kept[name])
            free(name, self.kept[name])
        program = self.compile("application", self.generate(plan, "library", "library"),
                               self.write("main.c", APPLICATION.format("\n  ".join(lines))))
        return self.execute(program, given=b"".join(given)).stdout

    def check(self, name, calls=None):
        toolkit.home()
        plan = WORKLOADS / f"{name}.plan"
        case = case_for(plan)
        expected = self.simulate(plan, case.given, calls or [case.params])
        self.assertEqual(encode(*self.through_executable(plan)), encode(*expected))
        self.assertEqual(encode(*self.through_server(plan)), encode(*expected))
        self.assertEqual(self.through_library(plan), b"".join(map(np.ndarray.tobytes, expected)))

    def test_heat_diffusion(self):
        self.check("heat_diffusion")

    def test_image_pipeline(self):
        self.check("image_pipeline")

    def test_mlp_adam(self):
        self.check("mlp_adam", [{"unbias1": 10, "unbias2": 1000}, {"unbias1": 5.5, "unbias2": 500}])

    def test_llm_decode_keeps_its_cache_over_several_tokens(self):
        self.check("llm_decode", [{"pos": pos, "token": np.array([token], np.int32)}
                                  for pos, token in [(14, 41), (15, 95), (16, 0), (17, 41)]])


if __name__ == "__main__":
    unittest.main()
