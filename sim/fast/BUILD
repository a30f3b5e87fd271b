load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# The fast path, for the commonest forms of instructions.
package(default_visibility = [
    "//:drivers",
    "//sim/fast:__subpackages__",
    "//sim/machine:__subpackages__",
])

doorbell_library(
    name = "routine",
    deps = [
        ":step",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//encoder/submit:qmd",
        "//program:placement",
        "//program/build:manifest",
        "//sim/core:code",
        "//sim/core:lanes",
        "//sim/core:options",
        "//sim/core:wait_loops",
        "//sim/exec:places",
        "//sim/exec:registers",
        "//sim/fast/simd:avx2",
        "//sim/fast/simd:portable",
    ],
)

doorbell_library(
    name = "step",
    header_only = True,
    deps = [
        "//encoder/sass:instruction",
        "//program:entry",
        "//sim/core:code",
        "//sim/exec:float_ops",
        "//sim/exec:memory_ops",
        "//sim/exec:places",
        "//sim/exec:registers",
    ],
)

doorbell_cc_test(
    name = "hmma_test",
    deps = [
        ":routine",
        "//encoder/sass:instruction",
        "//encoder/submit:qmd",
        "//fixtures:property",
        "//program:placement",
        "//program/target",
        "//sim/core:code",
        "//sim/core:lanes",
        "//sim/core:memory",
        "//sim/core:options",
        "//sim/exec:memory_ops",
        "//sim/exec:registers",
        "//sim/exec:spaces",
        "//sim/numerics:hmma",
    ],
)
