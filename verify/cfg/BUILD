load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# A kernel's decoded code and its control flow.
package(default_visibility = [
    "//verify/exec:__pkg__",
    "//verify/launch:__pkg__",
])

doorbell_library(
    name = "control",
    visibility = [
        "//:drivers",
        "//verify:__subpackages__",
    ],
    deps = [
        ":kernel",
        ":operand_reuse",
        ":timed_code",
        "//encoder/sass:dependence",
        "//encoder/sass:flight",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//program/target",
    ],
)

doorbell_library(
    name = "operand_reuse",
    deps = [
        ":timed_code",
        "//encoder/sass:codec",
        "//encoder/sass:dependence",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "timed_code",
    deps = [
        "//encoder/sass:dependence",
        "//encoder/sass:flight",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//program/target",
    ],
)

doorbell_cc_test(
    name = "control_test",
    deps = [
        ":control",
        ":kernel",
        "//base:bytes",
        "//encoder/sass:codec",
        "//encoder/sass:instruction",
        "//encoder/sass:parser",
        "//program/target",
        "//program/target:image",
    ],
)

doorbell_library(
    name = "graph",
    deps = [
        ":kernel",
        ":opening_stores",
        ":print_arguments",
        ":saved_words",
        "//base:diagnostic",
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//encoder/sass:spare_words",
        "//verify/ledger:obstacle",
    ],
)

doorbell_library(
    name = "kernel",
    deps = [
        "//base:bytes",
        "//encoder/cubin:symbols",
        "//encoder/sass:codec",
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
        "//encoder/sass:printer",
        "//encoder/sass:spare_words",
        "//program/target",
        "//program/target:image",
    ],
)

doorbell_library(
    name = "padding",
    deps = [
        ":graph",
        ":kernel",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "kernel_code",
    deps = [
        ":control",
        ":first_guesses",
        ":graph",
        ":kernel",
        ":signals",
        "//program/target",
        "//program/target:image",
    ],
)

doorbell_library(
    name = "print_arguments",
    deps = [
        ":kernel",
        "//base:bytes",
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//program/target:image",
        "//program/target:print_format",
        "//program/target:system_function",
    ],
)

doorbell_library(
    name = "opening_stores",
    deps = [
        ":kernel",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "saved_words",
    deps = [
        ":kernel",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "signals",
    deps = [
        ":graph",
        ":kernel",
        "//encoder/sass:effects",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "first_guesses",
    deps = [
        ":graph",
        ":kernel",
        "//encoder/sass:effects",
        "//encoder/sass:guesses",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
    ],
)
