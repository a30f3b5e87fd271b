load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "instruction",
    header_only = True,
)

doorbell_library(
    name = "semantics",
    header_only = True,
    deps = [":instruction"],
)

doorbell_library(
    name = "codec",
    deps = [
        ":operands",
        ":table",
        "//base:bytes",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "dependence",
    deps = [
        ":flow",
        ":operands",
        "//program:target",
    ],
)

doorbell_library(
    name = "flight",
    deps = [":dependence"],
)

doorbell_library(
    name = "flow",
    deps = [
        ":instruction",
        ":operands",
    ],
)

doorbell_library(
    name = "guesses",
    deps = [
        ":flow",
        ":operands",
    ],
)

doorbell_library(
    name = "operands",
    deps = [":instruction"],
)

doorbell_library(
    name = "parser",
    deps = [
        ":codec",
        ":printer",
        ":table",
        "//base:diagnostic",
        "//base:floats",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "printer",
    deps = [
        ":codec",
        ":table",
        "//base:floats",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "scheduler",
    visibility = ["//:writer_users"],
    deps = [
        ":dependence",
        ":flow",
        "//base:bytes",
        "//base:diagnostic",
        "//program:target",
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
        "//program:target",
    ],
)

doorbell_library(
    name = "meeting",
    deps = [
        ":flow",
        ":operands",
    ],
)

doorbell_library(
    name = "spare_words",
    deps = [
        ":flow",
        ":operands",
        ":semantics",
    ],
)

doorbell_cc_test(
    name = "nvdisasm_test",
    deps = [
        ":codec",
        ":parser",
        ":printer",
        "//testdata:tools",
        "//tools:life_ranges",
        "//tools:nvdisasm",
    ],
)

doorbell_cc_test(
    name = "codec_test",
    deps = [
        ":codec",
        ":printer",
        "//testdata:custom_kernel",
        "//testdata:errors",
    ],
)

doorbell_cc_test(
    name = "scheduler_test",
    deps = [":scheduler"],
)

doorbell_cc_test(
    name = "dependence_test",
    deps = [
        ":dependence",
        ":parser",
    ],
)

doorbell_cc_test(
    name = "flow_test",
    deps = [":flow"],
)

doorbell_cc_test(
    name = "guesses_test",
    deps = [":guesses"],
)
