load("//tools:cc.bzl", "doorbell_binary", "doorbell_library")

doorbell_library(
    name = "figure",
    header_only = True,
    deps = ["//third_party:fmt"],
)

doorbell_binary(
    name = "check_scaling",
    deps = [
        "//compiler:doorbell",
        "//third_party:benchmark",
    ],
)

doorbell_binary(
    name = "kernel_proofs",
    deps = [
        "//base:files",
        "//compiler:doorbell",
    ],
)
