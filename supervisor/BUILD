load("//tools:cc.bzl", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

# `doorbell exec`: runs a command on the simulator, and proves its launches.
package(default_visibility = ["//:drivers"])

doorbell_library(
    name = "command",
    deps = [
        "//base:diagnostic",
        "//base:spawning",
        "//program/supervision:messages",
        "//program/target",
    ],
)

doorbell_library(
    name = "launch_program",
    deps = [
        "//base:bytes",
        "//base:diagnostic",
        "//base:element_type",
        "//base:int",
        "//base:tensor",
        "//encoder/cubin:module",
        "//encoder/cubin:symbols",
        "//program",
        "//program:argument",
        "//program:buffer",
        "//program:entry",
        "//program/expr",
        "//program/supervision:messages",
        "//program/target",
        "//program/target:image",
    ],
)

doorbell_library(
    name = "launch_proofs",
    deps = [
        ":launch_program",
        "//base:build_id",
        "//base:bytes",
        "//base:diagnostic",
        "//base:digest",
        "//base:file_cache",
        "//compiler:compile",
        "//encoder/cubin:module",
        "//encoder/cubin:reader",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/supervision:messages",
        "//program/target",
        "//verify/ledger:obligation",
        "//verify/ledger:proof_options",
        "//verify/solve:out_of_budget",
    ],
)

doorbell_library(
    name = "render",
    deps = [
        ":run_report",
        "//base:bytes",
        "//base:diagnostic",
        "//base:files",
        "//compiler/reports:html_page",
        "//compiler/reports:junit_suite",
        "//compiler/reports:markup",
        "//compiler/reports:sarif_log",
        "//encoder/cubin:symbols",
        "//program/supervision:messages",
    ],
)

doorbell_library(
    name = "run_report",
    deps = ["//program/supervision:messages"],
)

doorbell_library(
    name = "server",
    deps = [
        ":launch_proofs",
        ":run_report",
        "//program/supervision:messages",
        "//program/supervision:socket",
    ],
)

doorbell_library(
    name = "supervise",
    deps = [
        ":command",
        ":launch_proofs",
        ":run_report",
        ":server",
        "//base:diagnostic",
        "//base:interrupts",
        "//base:scratch_directory",
        "//base:spawning",
        "//encoder/cubin:host_file",
        "//program/supervision:messages",
        "//program/target",
        "//recorder:record",
    ],
)

doorbell_python_test(
    name = "exec_test",
    data = [
        "testdata/launches.cu",
        "//cli:doorbell",
        "//cli:harness.py",
        "//testdata:toolkit.py",
    ],
    tags = ["unsanitized"],
)
