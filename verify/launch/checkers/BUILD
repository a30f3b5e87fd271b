load("//tools:cc.bzl", "doorbell_library")

# One checker for each kind of obligation. They see only the trace.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "accesses",
    deps = [
        "//base:element_type",
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/expr",
        "//program/target",
        "//verify/exec:banks",
        "//verify/exec:words",
        "//verify/launch:replay",
        "//verify/ledger:evidence",
        "//verify/ledger:instance",
        "//verify/ledger:prover",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "barriers",
    deps = [
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//program:obligation_kind",
        "//program/expr",
        "//program/target",
        "//verify/exec:setting",
        "//verify/launch:replay",
        "//verify/ledger:prover",
        "//verify/trace",
        "//verify/trace:second_thread",
        "//verify/trace:summary",
    ],
)

doorbell_library(
    name = "coverage",
    deps = [
        ":footprint",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:guesses",
        "//encoder/sass:operands",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/launch:replay",
        "//verify/ledger:evidence",
        "//verify/ledger:prover",
        "//verify/solve:cases",
        "//verify/solve:solver",
        "//verify/solve:witness",
        "//verify/trace",
        "//verify/trace:second_thread",
        "//verify/trace:summary",
    ],
)

doorbell_library(
    name = "footprint",
    deps = [
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/launch:replay",
        "//verify/solve:byte_runs",
        "//verify/solve:cases",
        "//verify/solve:enumerator",
        "//verify/trace",
        "//verify/trace:summary",
    ],
)

doorbell_library(
    name = "happens_before",
    deps = [
        "//program/expr",
        "//program/target",
        "//verify/exec:setting",
        "//verify/launch:replay",
        "//verify/ledger:prover",
        "//verify/trace",
        "//verify/trace:second_thread",
        "//verify/trace:summary",
    ],
)

doorbell_library(
    name = "races",
    deps = [
        ":happens_before",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:guesses",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//program:argument",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/exec:setting",
        "//verify/launch:replay",
        "//verify/ledger:evidence",
        "//verify/ledger:prover",
        "//verify/solve:solver",
        "//verify/solve:witness",
        "//verify/trace",
        "//verify/trace:second_thread",
        "//verify/trace:summary",
    ],
)
