load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# Proves single launches.
package(default_visibility = ["//verify/plan:__pkg__"])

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
        "//verify/ledger:place",
        "//verify/ledger:proof",
        "//verify/ledger:result",
        "//verify/solve:solver",
        "//verify/trace:launch_inputs",
    ],
)

doorbell_library(
    name = "problem",
    deps = [
        "//base:int",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:grid",
        "//program:obligation_kind",
        "//program/expr",
        "//verify/cfg:kernel_code",
        "//verify/launch/checkers:slice_use",
        "//verify/ledger",
        "//verify/ledger:instance",
        "//verify/ledger:result",
        "//verify/solve:smt",
        "//verify/trace:launch_inputs",
    ],
)

doorbell_library(
    name = "launch_traces",
    deps = [
        ":problem",
        "//base:diagnostic",
        "//base:int",
        "//program:argument",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/exec:executor",
        "//verify/launch/checkers:traced_launch",
        "//verify/ledger:instance",
        "//verify/ledger:obstacle",
        "//verify/solve:cases",
        "//verify/solve:solver",
        "//verify/trace",
        "//verify/trace:launch_inputs",
        "//verify/trace:threads",
    ],
)

doorbell_library(
    name = "answer",
    deps = [
        ":launch_limits",
        ":launch_traces",
        ":problem",
        "//base:stopwatch",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/expr",
        "//verify/cfg:control",
        "//verify/launch/checkers:accesses",
        "//verify/launch/checkers:asserts",
        "//verify/launch/checkers:barriers",
        "//verify/launch/checkers:coverage",
        "//verify/launch/checkers:races",
        "//verify/launch/checkers:slice_use",
        "//verify/launch/checkers:traced_launch",
        "//verify/ledger:obstacle",
        "//verify/ledger:proof",
        "//verify/ledger:result",
        "//verify/solve:cases",
        "//verify/solve:solver",
        "//verify/trace:loaded_facts",
    ],
)

doorbell_library(
    name = "stored_form",
    deps = [
        ":problem",
        "//base:bytes",
        "//base:digest",
        "//base:frozen_bytes",
        "//base:int",
        "//program:argument",
        "//program:buffer",
        "//program/expr",
        "//program/target",
        "//program/target:image",
        "//verify/launch/checkers:slice_use",
        "//verify/ledger",
        "//verify/ledger:evidence",
        "//verify/ledger:phrase",
        "//verify/ledger:proof",
        "//verify/ledger:result",
        "//verify/trace:launch_inputs",
    ],
)

doorbell_library(
    name = "launch_prover",
    deps = [
        ":answer",
        ":launch_traces",
        ":problem",
        ":stored_form",
        "//base:build_id",
        "//base:bytes",
        "//base:file_cache",
        "//base:parallel",
        "//program/expr:work_limit",
        "//program/target",
        "//program/target:image",
        "//verify/cfg:kernel_code",
        "//verify/ledger:proof_options",
        "//verify/solve:out_of_budget",
        "//verify/solve:query_listener",
        "//verify/solve:smt",
        "//verify/solve:solver",
        "//verify/trace",
        "//verify/trace:launch_inputs",
        "//verify/trace:trace_text",
    ],
)

doorbell_cc_test(
    name = "stored_form_test",
    deps = [
        ":problem",
        ":stored_form",
        "//base:bytes",
        "//program:argument",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/expr",
        "//verify/launch/checkers:slice_use",
        "//verify/ledger:evidence",
        "//verify/ledger:instance",
        "//verify/ledger:phrase",
        "//verify/ledger:result",
    ],
)
