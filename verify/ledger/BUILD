load("//tools:cc.bzl", "doorbell_library")

# Obligations, and the results that have been recorded for them.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "instance",
    deps = [
        ":prover",
        "//base:int",
        "//program",
        "//program:argument",
        "//program:obligation_kind",
        "//program/expr",
    ],
)

doorbell_library(
    name = "evidence",
    header_only = True,
    visibility = [
        "//:drivers",
        "//verify:__subpackages__",
    ],
    deps = ["//base:int"],
)

doorbell_library(
    name = "obligation",
    header_only = True,
    visibility = [
        "//:drivers",
        "//verify:__subpackages__",
    ],
    deps = [
        ":evidence",
        "//base:diagnostic",
        "//base:int",
        "//program:obligation_kind",
        "//program:verdict",
    ],
)

doorbell_library(
    name = "prover",
    deps = [
        ":evidence",
        ":obligation",
        "//base:diagnostic",
        "//base:int",
        "//base:scoped",
        "//program",
        "//program:entry",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/expr",
        "//verify/solve:bisect",
        "//verify/solve:solver",
    ],
)

doorbell_library(
    name = "obstacle",
    header_only = True,
)
