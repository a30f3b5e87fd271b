load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "instruction",
    header_only = True,
)

doorbell_library(
    name = "effects",
    deps = [":instruction"],
)

doorbell_library(
    name = "semantics",
    header_only = True,
    deps = [
        ":effects",
        ":instruction",
    ],
)

doorbell_library(
    name = "codec",
    deps = [
        ":effects",
        ":instruction",
        ":operands",
        ":table",
        "//base:bytes",
        "//base:diagnostic",
        "//program/target",
    ],
)

doorbell_library(
    name = "dependence",
    deps = [
        ":effects",
        ":flow",
        ":instruction",
        ":operands",
        "//program/target",
    ],
)

doorbell_library(
    name = "flight",
    deps = [
        ":dependence",
        ":instruction",
        ":operands",
    ],
)

doorbell_library(
    name = "flow",
    deps = [
        ":effects",
        ":instruction",
        ":operands",
    ],
)

doorbell_library(
    name = "guesses",
    deps = [
        ":effects",
        ":flow",
        ":instruction",
        ":operands",
    ],
)

doorbell_library(
    name = "operands",
    deps = [
        ":effects",
        ":instruction",
    ],
)

doorbell_library(
    name = "parser",
    deps = [
        ":codec",
        ":instruction",
        ":printer",
        ":table",
        "//base:diagnostic",
        "//base:element_type",
        "//base:floats",
        "//program/target",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "printer",
    deps = [
        ":codec",
        ":instruction",
        ":opcode_names",
        ":table",
        "//base:bytes",
        "//base:element_type",
        "//base:floats",
        "//program/target",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "scheduler",
    visibility = ["//:writer_users"],
    deps = [
        ":dependence",
        ":effects",
        ":flow",
        ":instruction",
        ":operands",
        "//base:bytes",
        "//base:diagnostic",
        "//program/target",
    ],
)

doorbell_library(
    name = "table",
    copts = ["-O0"],
    parts = [
        "rows.cc",
        "rows.h",
        "rows_control.cc",
        "rows_float.cc",
        "rows_integer.cc",
        "rows_memory.cc",
        "rows_warp.cc",
    ],
    deps = [
        ":instruction",
        "//base:bytes",
        "//program/target",
    ],
)

doorbell_library(
    name = "meeting",
    deps = [
        ":effects",
        ":flow",
        ":instruction",
    ],
)

doorbell_library(
    name = "spare_words",
    deps = [
        ":effects",
        ":flow",
        ":instruction",
        ":operands",
        ":semantics",
    ],
)

doorbell_cc_test(
    name = "nvdisasm_test",
    deps = [
        ":codec",
        ":instruction",
        ":parser",
        ":printer",
        ":table",
        "//base:bytes",
        "//fixtures:tools",
        "//program/target",
        "//tools:life_ranges",
        "//tools:nvdisasm",
    ],
)

doorbell_cc_test(
    name = "codec_test",
    deps = [
        ":codec",
        ":instruction",
        ":printer",
        ":table",
        "//fixtures:custom_kernel",
        "//fixtures:errors",
    ],
)

doorbell_cc_test(
    name = "scheduler_test",
    deps = [
        ":instruction",
        ":scheduler",
        "//program/target",
    ],
)

doorbell_cc_test(
    name = "dependence_test",
    deps = [
        ":dependence",
        ":parser",
        "//program/target",
    ],
)

doorbell_cc_test(
    name = "flow_test",
    deps = [
        ":flow",
        ":instruction",
    ],
)

doorbell_cc_test(
    name = "guesses_test",
    deps = [
        ":guesses",
        ":instruction",
    ],
)

doorbell_cc_test(
    name = "effects_test",
    deps = [
        ":effects",
        ":instruction",
        ":parser",
        ":table",
        "//program/target",
    ],
)

doorbell_library(
    name = "mask_union",
    deps = [
        ":effects",
        ":flow",
        ":instruction",
    ],
)

doorbell_library(
    name = "opcode_names",
    deps = [
        ":table",
        "//program/target",
    ],
)
