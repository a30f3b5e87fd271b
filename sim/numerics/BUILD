load("//tools:cc.bzl", "doorbell_library")

# Arithmetic as the hardware rounds it.
package(default_visibility = [
    "//:drivers",
    "//sim/exec:__subpackages__",
    "//sim/fast:__subpackages__",
    "//sim/machine:__subpackages__",
])

doorbell_library(
    name = "atomics",
    deps = [
        ":rounding",
        "//base:element_type",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "hmma",
    deps = [
        ":rounding",
        "//base:element_type",
        "//base:floats",
        "//encoder/sass:instruction",
        "//program/target",
        "//sim/core:lanes",
    ],
)

doorbell_library(
    name = "rounding",
    deps = [
        "//base:element_type",
        "//base:floats",
        "//encoder/sass:instruction",
    ],
)
