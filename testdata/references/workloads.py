"""The plans of many kernels."""
import numpy as np

from cases import Case, Draw, reference
from expectations import Near
from formats import F16, F32, Array, U, wide
from layers import adam, gelu, rms_normalize, rotate, softmax
from matrices import product
from signals import diffuse, luma


@reference
def heat_diffusion(draw: Draw) -> Case:
    plane = start = draw.floats(37, 45, low=0, high=100)
    for _ in range(25):
        plane = diffuse(plane)
    # Nothing is negative, so the relative errors of the steps just add up: 6 roundings each, then
    # 8 levels of the tree and 7 atomics.
    return Case({"start": start}, {"result": Near(F32, plane, 150 * U * plane),
                                   "heat": Near(F32, [plane.sum()], 165 * U * plane.sum())})


@reference
def image_pipeline(draw: Draw) -> Case:
    rgb = draw.integers(np.uint8, 50, 256)
    gray = luma(rgb, 75)
    bands = [gray[top:top + 16] for top in range(0, 50, 16)]
    by_level = [[(band <= level).sum() for band in bands] for level in range(256)]
    return Case({"rgb": rgb}, {"gray": gray, "by_level": np.array(by_level, np.int32),
                               "pixels": np.array([band.size for band in bands], np.int32)})


@reference
def mlp_adam(draw: Draw) -> Case:
    x, layers = draw.floats(20, 40, low=-2, high=2), draw.floats(3, 41, 40, low=-0.3, high=0.3)
    theta = layers.ravel()
    (grad, m), v = draw.floats(2, theta.size), draw.floats(theta.size, low=0, high=0.01)

    act, error = wide(x), np.zeros(x.shape)
    for layer in layers:
        weights, bias = layer[:40], layer[40]
        z = product(act, weights)
        activated = gelu(z.value + bias)
        # GELU's slope is below 1.13.
        act, error = activated.value, activated.error + 1.13 * (z.error + error @ abs(weights))
    probs = softmax(act)
    probs = Near(F32, probs.value, probs.error + 2 * error.max(1, keepdims=True) * probs.value)

    new_theta, new_m, new_v = adam(theta, m, v, grad, 2.5, 200.25)
    return Case({"x": x, "grad": grad, "theta": theta, "m": m, "v": v},
                {"probs": probs, "theta": new_theta, "m": new_m, "v": new_v},
                {"unbias1": 2.5, "unbias2": 200.25})


@reference
def llm_decode(draw: Draw) -> Case:
    layers, heads, head_dim, width, hidden, vocab, pos, token = 2, 2, 32, 64, 128, 96, 17, 41

    def matrix(*shape: int) -> Array:
        return draw.floats(*shape, low=-0.2, high=0.2, format=F16)

    def gains(*shape: int) -> Array:
        return draw.floats(*shape, low=0.5, high=1.5, format=F16)

    def normalize(x: Array, gain: Array) -> Array:
        return F16.round(rms_normalize(F16.round(x), gain))

    given = {
        "token": np.array([token], np.int32), "embedding": draw.floats(vocab, width),
        "attn_norm": gains(layers, width), "w_qkv": matrix(layers, 3 * width, width),
        "w_out": matrix(layers, width, width), "mlp_norm": gains(layers, width),
        "w_up": matrix(layers, hidden, width), "b_up": draw.floats(layers, hidden),
        "w_down": matrix(layers, width, hidden), "final_norm": gains(width),
        "w_head": matrix(vocab, width),
        "k_cache": draw.floats(layers, heads, 24, head_dim, format=F16),
        "v_cache": draw.floats(layers, heads, 24, head_dim, format=F16)}
    given["w_qkv"][:, :width] /= 2  # keeps attention from settling on one key
    keys, values = wide(given["k_cache"]), wide(given["v_cache"])

    # Rounds to half wherever the plan keeps a half.
    x = wide(given["embedding"][token])
    for i in range(layers):
        qkv = given["w_qkv"][i] @ normalize(x, given["attn_norm"][i])
        q, k, v = qkv.reshape(3, heads, head_dim)
        keys[i, :, pos], values[i, :, pos] = F16.round(rotate(k, pos).value), F16.round(v)
        scores = np.einsum("htd,hd->ht", keys[i, :, :pos + 1], rotate(q, pos).value)
        context = np.einsum("ht,htd->hd", softmax(scores).value, values[i, :, :pos + 1])
        x = x + given["w_out"][i] @ F16.round(context.ravel())
        up = given["w_up"][i] @ normalize(x, given["mlp_norm"][i]) + given["b_up"][i]
        x = x + given["w_down"][i] @ F16.round(gelu(up).value)
    probs = softmax(given["w_head"] @ normalize(x, given["final_norm"])).value

    # An f32 error can tip a rounding to half the other way, and that tips later ones. Keys, values
    # and logits are near 1 and sum many such steps, so they move by a few ulps of a half. The rest
    # of the caches must not move at all.
    slack = 4 * F16.ulp
    appended = slack * (np.arange(24) == pos)[:, None]
    return Case(given, {"next": Near(F32, probs, slack * probs),
                        "k_cache": Near(F16, keys, appended),
                        "v_cache": Near(F16, values, appended)}, {"pos": pos})
