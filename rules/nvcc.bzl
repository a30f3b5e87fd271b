"""NEEDS_NVCC, as a target's `target_compatible_with`, skips it where there is no CUDA toolkit."""

load("@doorbell_cuda//:defs.bzl", _NEEDS_NVCC = "NEEDS_NVCC")

NEEDS_NVCC = _NEEDS_NVCC
