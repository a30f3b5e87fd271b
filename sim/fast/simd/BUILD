load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:cc.bzl", "COPTS")

# The same steps for each kind of CPU.
[
    cc_library(
        name = name,
        srcs = [
            "float_steps.cc",
            "integer_steps.cc",
            "memory_steps.cc",
            "tensor_steps.cc",
            "vectors.h",
        ],
        copts = COPTS + [
            "-O3",
            "-fno-stack-protector",
        ],
        local_defines = defines,
        visibility = ["//sim/fast:__pkg__"],
        deps = ["//sim/fast:step"],
    )
    for name, defines in [
        (
            "avx2",
            ["DOORBELL_AVX2"],
        ),
        ("portable", []),
    ]
]
