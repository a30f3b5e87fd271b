load("//tools:cc.bzl", "doorbell_cc_test")

doorbell_cc_test(
    name = "soundness_test",
    deps = [
        "//base:element_type",
        "//compiler:simulator",
        "//fixtures:pipeline",
        "//fixtures:property",
        "//fixtures:random_cubins",
        "//fixtures:random_kernel",
        "//fixtures:tools",
        "//plan:load",
        "//program",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//program/build:manifest",
        "//sim/core:fault",
        "//verify/ledger:obligation",
        "//verify/plan:verify",
    ],
)

doorbell_cc_test(
    name = "plans_test",
    deps = [
        "//base:element_type",
        "//compiler:compile",
        "//compiler:simulator",
        "//fixtures:pipeline",
        "//fixtures:property",
        "//fixtures:random_plan",
        "//plan:load",
        "//program",
        "//program:buffer",
        "//program:obligation_kind",
        "//program:verdict",
        "//verify/ledger:obligation",
        "//verify/plan:verify",
    ],
)

doorbell_cc_test(
    name = "machine_code_test",
    deps = [
        "//base:element_type",
        "//base:int",
        "//compiler:compile",
        "//compiler:simulator",
        "//encoder/kernels:assembler",
        "//encoder/sass:instruction",
        "//fixtures:custom_kernel",
        "//fixtures:pipeline",
        "//fixtures:property",
        "//plan:load",
        "//program",
        "//program:buffer",
        "//program/expr",
        "//verify/plan:verify",
    ],
)

doorbell_cc_test(
    name = "divergence_test",
    deps = [
        "//compiler:compile",
        "//fixtures:pipeline",
        "//plan:load",
    ],
)

doorbell_cc_test(
    name = "params_test",
    deps = [
        "//compiler:compile",
        "//fixtures:errors",
        "//fixtures:pipeline",
        "//plan:load",
        "//program/expr",
        "//schedule:tree",
        "//verify/plan:verify",
    ],
)
