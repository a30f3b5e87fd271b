load("//tools:cc.bzl", "doorbell_library")

# Proves what holds across launches, and gives the verdict.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "buffer_uses",
    deps = [
        ":cursor",
        "//base:int",
        "//program/expr",
        "//verify/ledger:instance",
        "//verify/solve:byte_runs",
    ],
)

doorbell_library(
    name = "cursor",
    deps = [
        "//base:int",
        "//program/expr",
        "//verify/ledger:instance",
        "//verify/solve:cases",
    ],
)

doorbell_library(
    name = "initialized",
    deps = [
        ":buffer_uses",
        ":cursor",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:operands",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/launch:launches",
        "//verify/launch:replay",
        "//verify/ledger:evidence",
        "//verify/ledger:instance",
        "//verify/ledger:obstacle",
        "//verify/ledger:prover",
        "//verify/solve:bisect",
        "//verify/solve:byte_runs",
        "//verify/solve:solver",
        "//verify/solve:witness",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "placement_check",
    deps = [
        "//base:diagnostic",
        "//base:int",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:placement",
        "//program/expr",
        "//program/target",
        "//verify/ledger:instance",
        "//verify/ledger:prover",
    ],
)

doorbell_library(
    name = "float_checks",
    deps = [
        "//base:int",
        "//program",
        "//program:entry",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/ledger:prover",
        "//verify/solve:bisect",
        "//verify/solve:cases",
    ],
)

doorbell_library(
    name = "source_checks",
    deps = [
        "//base:diagnostic",
        "//base:int",
        "//program",
        "//program:argument",
        "//program:entry",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/ledger:evidence",
        "//verify/ledger:prover",
    ],
)

doorbell_library(
    name = "tree_match",
    deps = [
        "//base:element_type",
        "//base:int",
        "//program",
        "//program:argument",
        "//program:obligation_kind",
        "//program/expr",
        "//schedule:tree",
        "//verify/ledger:instance",
        "//verify/ledger:prover",
    ],
)

doorbell_library(
    name = "unfold",
    deps = [
        "//base:diagnostic",
        "//base:int",
        "//program",
        "//program:argument",
        "//program:obligation_kind",
        "//program/expr",
        "//schedule:tree",
        "//verify/ledger:instance",
        "//verify/ledger:prover",
    ],
)

doorbell_library(
    name = "verify",
    visibility = [
        "//:drivers",
        "//verify:__subpackages__",
    ],
    deps = [
        ":float_checks",
        ":initialized",
        ":placement_check",
        ":source_checks",
        ":tree_match",
        ":unfold",
        "//base:diagnostic",
        "//program",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:placement",
        "//program:verdict",
        "//schedule:tree",
        "//verify/launch:launches",
        "//verify/launch/checkers:accesses",
        "//verify/ledger:instance",
        "//verify/ledger:obligation",
        "//verify/ledger:prover",
        "//verify/solve:smt",
    ],
)
