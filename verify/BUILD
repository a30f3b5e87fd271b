load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "bisect",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "buffer_uses",
    deps = [
        ":byte_runs",
        ":cursor",
        ":instance",
    ],
)

doorbell_library(
    name = "byte_runs",
    deps = ["//base:int"],
)

doorbell_library(
    name = "cases",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "cursor",
    deps = [
        ":cases",
        ":instance",
    ],
)

doorbell_library(
    name = "control",
    visibility = ["//:drivers"],
    deps = [
        ":kernel",
        ":operand_reuse",
        ":timed_code",
    ],
)

doorbell_library(
    name = "operand_reuse",
    deps = [
        ":timed_code",
        "//encoder/sass:codec",
    ],
)

doorbell_library(
    name = "timed_code",
    deps = [
        "//encoder/sass:flight",
        "//encoder/sass:flow",
    ],
)

doorbell_cc_test(
    name = "control_test",
    deps = [
        ":control",
        "//encoder/sass:codec",
        "//encoder/sass:parser",
    ],
)

doorbell_library(
    name = "emission",
    visibility = ["//:drivers"],
    deps = [
        ":cursor",
        ":order_audit",
        ":patch_audit",
        ":verify",
        "//encoder/submit:channel_reader",
        "//encoder/submit:method_reader",
        "//program:launch_graph",
        "//program:launch_list",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "initialized",
    deps = [
        ":buffer_uses",
        ":byte_runs",
        ":cursor",
        ":launches",
        ":witness",
    ],
)

doorbell_library(
    name = "instance",
    deps = [":prover"],
)

doorbell_library(
    name = "launch_limits",
    deps = [
        ":instance",
        ":kernel",
        "//encoder/submit:local_memory",
    ],
)

doorbell_library(
    name = "evidence",
    header_only = True,
    visibility = ["//:drivers"],
    deps = ["//base:int"],
)

doorbell_library(
    name = "obligation",
    header_only = True,
    deps = [
        ":evidence",
        "//base:int",
        "//program:obligation_kind",
        "//program:verdict",
    ],
)

doorbell_library(
    name = "order_audit",
    visibility = ["//:drivers"],
    deps = [
        ":instance",
        ":solver",
        ":touches",
        ":verify",
        "//program:launch_graph",
        "//program:launch_list",
        "//program:manifest",
        "//third_party:absl_btree",
    ],
)

doorbell_library(
    name = "patch_audit",
    deps = [
        ":cursor",
        ":verify",
        "//encoder/submit:method_reader",
        "//encoder/submit:qmd_reader",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "placement_check",
    deps = [
        ":instance",
        "//program:placement",
    ],
)

doorbell_library(
    name = "prover",
    deps = [
        ":obligation",
        ":scoped",
        ":solver",
        "//program",
    ],
)

doorbell_library(
    name = "smt",
    visibility = ["//compiler:__pkg__"],
    deps = [
        ":bisect",
        ":watchdog",
        "//third_party:z3",
    ],
)

doorbell_library(
    name = "watchdog",
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "solver",
    deps = [
        ":digits",
        ":smt",
    ],
)

doorbell_library(
    name = "digits",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "float_checks",
    deps = [
        ":cases",
        ":prover",
    ],
)

doorbell_library(
    name = "source_checks",
    deps = [":prover"],
)

doorbell_library(
    name = "touches",
    deps = [
        ":instance",
        ":verify",
        "//program:iteration_range",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "tree_match",
    deps = [
        ":instance",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "unfold",
    deps = [
        ":instance",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "verify",
    visibility = ["//:drivers"],
    deps = [
        ":accesses",
        ":float_checks",
        ":initialized",
        ":obligation",
        ":placement_check",
        ":source_checks",
        ":tree_match",
        ":unfold",
        "//program",
        "//program:placement",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "witness",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "accesses",
    deps = [
        ":banks",
        ":replay",
        ":words",
    ],
)

doorbell_library(
    name = "banks",
    deps = [
        ":setting",
        ":unknowns",
        ":words",
    ],
)

doorbell_library(
    name = "barriers",
    deps = [
        ":other",
        ":replay",
    ],
)

doorbell_library(
    name = "coverage",
    deps = [
        ":cases",
        ":footprint",
        ":other",
        ":replay",
        ":witness",
        "//encoder/sass:guesses",
    ],
)

doorbell_library(
    name = "division",
    deps = [
        ":unknowns",
        ":words",
    ],
)

doorbell_library(
    name = "enumerator",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "executor",
    deps = [
        ":setting",
        ":solver",
        ":trace",
        ":walker",
    ],
)

doorbell_library(
    name = "footprint",
    deps = [
        ":byte_runs",
        ":cases",
        ":enumerator",
        ":replay",
    ],
)

doorbell_library(
    name = "graph",
    deps = [
        ":kernel",
        ":trace",
        "//base:diagnostic",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "happens_before",
    deps = [
        ":other",
        ":replay",
    ],
)

doorbell_library(
    name = "induction",
    deps = [
        ":state",
        ":words",
    ],
)

doorbell_library(
    name = "kernel",
    deps = [
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//encoder/sass:printer",
        "//encoder/sass:spare_words",
        "//program:image",
        "//program:target",
    ],
)

doorbell_library(
    name = "launches",
    deps = [
        ":accesses",
        ":barriers",
        ":cases",
        ":control",
        ":coverage",
        ":footprint",
        ":launch_limits",
        ":races",
        ":replay",
    ],
)

doorbell_library(
    name = "memory_steps",
    deps = [
        ":padding",
        ":thread",
        "//encoder/sass:semantics",
    ],
)

doorbell_library(
    name = "other",
    deps = [":summary"],
)

doorbell_library(
    name = "padding",
    deps = [":graph"],
)

doorbell_library(
    name = "paths",
    deps = ["//program:expr"],
)

doorbell_library(
    name = "races",
    deps = [
        ":happens_before",
        ":other",
        ":replay",
        ":witness",
        "//encoder/sass:guesses",
    ],
)

doorbell_library(
    name = "recorder",
    deps = [":state"],
)

doorbell_library(
    name = "replay",
    deps = [
        ":banks",
        ":evidence",
        ":executor",
        ":summary",
        "//encoder/sass:printer",
    ],
)

doorbell_library(
    name = "scoped",
    header_only = True,
)

doorbell_library(
    name = "setting",
    header_only = True,
    deps = [
        ":graph",
        ":instance",
    ],
)

doorbell_library(
    name = "state",
    deps = [
        ":graph",
        ":paths",
        ":unknowns",
    ],
)

doorbell_library(
    name = "summary",
    deps = [
        ":executor",
        ":setting",
        ":solver",
        ":trace",
    ],
)

doorbell_library(
    name = "sync_steps",
    deps = [":thread"],
)

doorbell_library(
    name = "thread",
    deps = [
        ":banks",
        ":division",
        ":recorder",
        ":words",
        "//encoder/sass:semantics",
    ],
)

doorbell_library(
    name = "trace",
    header_only = True,
    deps = [
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//program:expr",
    ],
)

doorbell_library(
    name = "uniforms",
    deps = [":thread"],
)

doorbell_library(
    name = "unknowns",
    deps = [":trace"],
)

doorbell_library(
    name = "walker",
    parts = ["loops.cc"],
    deps = [
        ":induction",
        ":memory_steps",
        ":scoped",
        ":sync_steps",
        ":uniforms",
    ],
)

doorbell_library(
    name = "words",
    deps = ["//program:expr"],
)

doorbell_cc_test(
    name = "soundness_test",
    deps = [
        "//testdata:pipeline",
        "//testdata:property",
        "//testdata:random_cubins",
        "//testdata:tools",
    ],
)

doorbell_cc_test(
    name = "solver_test",
    deps = [
        ":digits",
        ":solver",
        ":watchdog",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "plans_test",
    deps = [
        ":verify",
        "//testdata:pipeline",
        "//testdata:property",
        "//testdata:random_plan",
    ],
)

doorbell_cc_test(
    name = "forgery_test",
    deps = [
        ":emission",
        "//encoder/sass:codec",
        "//program:launch_list",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "machine_code_test",
    deps = [
        "//testdata:custom_kernel",
        "//testdata:pipeline",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "divergence_test",
    deps = ["//testdata:pipeline"],
)

doorbell_cc_test(
    name = "params_test",
    deps = [
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)
