load("//tools:cc.bzl", "doorbell_library")

# Runs a kernel's machine code on expressions, to make a trace.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "banks",
    deps = [
        ":opaque_values",
        ":setting",
        ":words",
        "//base:bytes",
        "//base:element_type",
        "//base:int",
        "//encoder/sass:operands",
        "//program:argument",
        "//program/expr",
        "//program/target",
        "//verify/ledger:instance",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "division",
    deps = [
        ":opaque_values",
        ":words",
        "//base:int",
        "//encoder/sass:instruction",
        "//program/expr",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "executor",
    deps = [
        ":recorder",
        ":setting",
        ":walker",
        "//base:diagnostic",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/ledger:obstacle",
        "//verify/solve:solver",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "induction",
    deps = [
        ":opaque_values",
        ":state",
        ":words",
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "memory_steps",
    deps = [
        ":opaque_values",
        ":path_conditions",
        ":recorder",
        ":setting",
        ":state",
        ":thread",
        ":words",
        "//base:bytes",
        "//base:element_type",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//encoder/sass:semantics",
        "//program:argument",
        "//program:buffer",
        "//program/expr",
        "//program/target",
        "//verify/cfg:graph",
        "//verify/cfg:kernel",
        "//verify/cfg:padding",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "path_conditions",
    deps = [
        "//base:diagnostic",
        "//program/expr",
    ],
)

doorbell_library(
    name = "recorder",
    deps = [
        ":opaque_values",
        ":path_conditions",
        ":state",
        "//encoder/sass:effects",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "setting",
    header_only = True,
    deps = [
        "//base:int",
        "//program:argument",
        "//program:buffer",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/cfg:kernel",
        "//verify/ledger:instance",
    ],
)

doorbell_library(
    name = "state",
    deps = [
        ":opaque_values",
        ":path_conditions",
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//encoder/sass:spare_words",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "sync_steps",
    deps = [
        ":opaque_values",
        ":path_conditions",
        ":recorder",
        ":state",
        ":thread",
        ":words",
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//program/expr",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "thread",
    deps = [
        ":banks",
        ":division",
        ":recorder",
        ":setting",
        ":state",
        ":words",
        "//base:diagnostic",
        "//base:int",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//encoder/sass:semantics",
        "//program/expr",
        "//program/target",
        "//verify/ledger:obstacle",
        "//verify/solve:solver",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "uniforms",
    deps = [
        ":opaque_values",
        ":path_conditions",
        ":recorder",
        ":setting",
        ":state",
        ":thread",
        ":words",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/ledger:evidence",
    ],
)

doorbell_library(
    name = "opaque_values",
    deps = [
        "//base:int",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "walker",
    parts = ["loops.cc"],
    deps = [
        ":induction",
        ":memory_steps",
        ":opaque_values",
        ":path_conditions",
        ":recorder",
        ":setting",
        ":state",
        ":sync_steps",
        ":thread",
        ":uniforms",
        ":words",
        "//base:diagnostic",
        "//base:int",
        "//base:scoped",
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//program/expr",
        "//verify/cfg:graph",
        "//verify/ledger:obstacle",
        "//verify/solve:solver",
        "//verify/trace",
    ],
)

doorbell_library(
    name = "words",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)
