load("//tools:cc.bzl", "doorbell_binary", "doorbell_library")

BENCHMARKS = [
    "check_scaling",
    "kernel_proofs",
    "placement",
]

# buildifier: disable=native-sh-binary
sh_binary(
    name = "all",
    srcs = ["//tools:python.sh"],
    args = ["$(location {})".format(part) for part in ["all.py"] + BENCHMARKS],
    data = ["all.py"] + BENCHMARKS,
)

doorbell_library(
    name = "figure",
    header_only = True,
    deps = ["//third_party:fmt"],
)

doorbell_binary(
    name = "check_scaling",
    deps = [
        ":figure",
        "//compiler:doorbell",
        "//third_party:benchmark",
    ],
)

doorbell_binary(
    name = "kernel_proofs",
    deps = [
        ":figure",
        "//base:files",
        "//compiler:doorbell",
    ],
)

doorbell_binary(
    name = "placement",
    deps = [
        ":figure",
        "//compiler:doorbell",
        "//host/placement:pack",
    ],
)
