load("//tools:cc.bzl", "doorbell_library")

# What a thread may do. It cannot see the instruction set.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "second_thread",
    deps = [
        ":summary",
        ":trace",
        "//program:argument",
        "//program/expr",
    ],
)

doorbell_library(
    name = "summary",
    deps = [
        ":trace",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:operands",
        "//program:buffer",
        "//program/expr",
        "//program/target",
        "//verify/cfg:graph",
        "//verify/cfg:kernel",
        "//verify/exec:executor",
        "//verify/exec:setting",
        "//verify/ledger:instance",
        "//verify/solve:solver",
    ],
)

doorbell_library(
    name = "trace",
    header_only = True,
    deps = [
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//program/expr",
    ],
)
