load("//tools:cc.bzl", "doorbell_library")

# Proves single launches.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "launch_limits",
    deps = [
        "//base:element_type",
        "//base:int",
        "//encoder/submit:local_memory",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/expr",
        "//program/target",
        "//program/target:image",
        "//verify/cfg:kernel",
        "//verify/ledger:instance",
        "//verify/ledger:prover",
    ],
)

doorbell_library(
    name = "launches",
    deps = [
        ":launch_limits",
        ":replay",
        "//base:diagnostic",
        "//base:element_type",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/cfg:control",
        "//verify/cfg:graph",
        "//verify/cfg:kernel",
        "//verify/launch/checkers:accesses",
        "//verify/launch/checkers:barriers",
        "//verify/launch/checkers:coverage",
        "//verify/launch/checkers:footprint",
        "//verify/launch/checkers:races",
        "//verify/ledger:instance",
        "//verify/ledger:obstacle",
        "//verify/ledger:prover",
        "//verify/solve:byte_runs",
        "//verify/solve:cases",
        "//verify/trace",
        "//verify/trace:summary",
    ],
)

doorbell_library(
    name = "replay",
    deps = [
        "//base:element_type",
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:printer",
        "//program:argument",
        "//program:buffer",
        "//program/expr",
        "//program/target:image",
        "//verify/cfg:graph",
        "//verify/cfg:kernel",
        "//verify/exec:banks",
        "//verify/exec:executor",
        "//verify/exec:setting",
        "//verify/ledger:evidence",
        "//verify/ledger:instance",
        "//verify/trace",
        "//verify/trace:summary",
    ],
)
