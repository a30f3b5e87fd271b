"""Runs each example, and holds its results to NumPy's."""
import subprocess
import unittest
from pathlib import Path

import numpy as np

from cli.harness import CommandTest
from testdata import toolkit

EXAMPLES = Path("examples").absolute()


def normalize(x):
    return x / np.sqrt(np.mean(x * x) + 1e-5)


def decode(w, tokens):
    """The logits after the last token. It keeps no cache, but works all positions out again."""
    xs = w["table"][tokens].astype(np.float64)
    for layer in range(2):
        q, k, v = np.moveaxis(
            np.array([w["w_qkv"][layer] @ normalize(x) for x in xs]).reshape(-1, 3, 4, 32), 1, 0)
        for t, x in enumerate(xs):
            weights = np.exp(np.einsum("hc,thc->th", q[t], k[:t + 1]) / np.sqrt(32))
            heads = np.einsum("th,thc->hc", weights / weights.sum(0), v[:t + 1])
            x += w["w_out"][layer] @ heads.ravel()
            up = w["w_up"][layer] @ normalize(x)
            x += w["w_down"][layer] @ (up / (1 + np.exp(-up)))
    return w["table"] @ normalize(xs[-1])


class ExamplesTest(CommandTest):
    random = np.random.default_rng(1)

    def test_programs(self):
        for program, ending in [("dense_stack", "against plain C++\n"),
                                ("back_end", "y is f32[32, 10]\n")]:
            self.assertTrue(subprocess.check_output(EXAMPLES / program, text=True).endswith(ending))

    def test_row_sums(self):
        x = self.random.integers(-99, 99, (100, 32)).astype(np.float32)
        [sums] = self.simulate(EXAMPLES / "sass/row_sums.plan", {"x": x}, ["sums"])
        np.testing.assert_array_equal(sums, x.sum(1))

    def test_heat(self):
        toolkit.home()
        x = self.random.random((60, 100), np.float32)
        [result] = self.simulate(EXAMPLES / "stencil/heat.plan", {"start": x}, ["result"])
        for _ in range(50):
            x[1:-1, 1:-1] = (x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1]) / 4
        np.testing.assert_array_equal(result, x)

    def test_decode_keeps_its_cache(self):
        toolkit.home()
        shapes = {"table": (256, 128), "w_qkv": (2, 384, 128), "w_out": (2, 128, 128),
                  "w_up": (2, 512, 128), "w_down": (2, 128, 512)}
        w = {name: self.random.normal(0, 0.08, shape).astype(np.float16)
             for name, shape in shapes.items()}
        self.doorbell("build", EXAMPLES / "llm/decode.plan", "-o", "decode")
        tokens, cache = [7, 255, 0], {}
        for pos, token in enumerate(tokens):
            logits, cache["keys"], cache["values"] = self.simulate(
                "decode", {**w, **cache, "token": np.int32([token])},
                ["logits", "keys", "values"], f"--set=pos={pos}")
            np.testing.assert_allclose(logits[0], decode(w, tokens[:pos + 1]), atol=0.01)


if __name__ == "__main__":
    unittest.main()
