load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:program_users"])

doorbell_library(
    name = "argument",
    header_only = True,
    deps = [
        ":expr",
        "//base:element_type",
    ],
)

doorbell_library(
    name = "buffer",
    deps = ["//base:tensor"],
)

doorbell_library(
    name = "device",
    header_only = True,
    visibility = ["//:manifest_users"],
    deps = [":invocation"],
)

doorbell_library(
    name = "entry",
    deps = [
        ":real",
        "//base:floats",
    ],
)

doorbell_library(
    name = "expr",
    parts = [
        "atom_table.cc",
        "atom_table.h",
        "expr_ops.cc",
    ],
    deps = ["//base:int"],
)

doorbell_library(
    name = "image",
    deps = ["//base:bytes"],
)

doorbell_library(
    name = "invocation",
    visibility = ["//:manifest_users"],
    deps = [":manifest"],
)

doorbell_library(
    name = "iteration_range",
    deps = [":argument"],
)

doorbell_library(
    name = "launch_graph",
    header_only = True,
)

doorbell_library(
    name = "launch_list",
    visibility = ["//:manifest_users"],
    deps = [":invocation"],
)

doorbell_library(
    name = "manifest",
    header_only = True,
    visibility = ["//:manifest_users"],
    deps = [
        ":argument",
        ":buffer",
        ":entry",
        ":image",
        ":obligation_kind",
        ":placement",
        ":target",
        ":tunable",
        ":verdict",
    ],
)

doorbell_library(
    name = "manifest_json",
    parts = [
        "attachments.cc",
        "entries_json.cc",
        "entries_json.h",
        "expr_json.cc",
        "expr_json.h",
    ],
    deps = [
        ":expr",
        ":manifest",
        "//base:digest",
        "//third_party:absl_strings",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "obligation_kind",
    header_only = True,
)

doorbell_library(
    name = "placement",
    header_only = True,
)

doorbell_library(
    name = "program",
    header_only = True,
    deps = [
        ":argument",
        ":buffer",
        ":entry",
        ":image",
        ":obligation_kind",
        ":target",
        ":tunable",
    ],
)

doorbell_library(
    name = "reach",
    deps = [
        ":iteration_range",
        ":manifest",
    ],
)

doorbell_library(
    name = "real",
    deps = [
        ":expr",
        "//base:element_type",
        "//base:floats",
    ],
)

doorbell_library(
    name = "target",
    visibility = ["//:manifest_users"],
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "tunable",
    header_only = True,
    deps = ["//base:int"],
)

doorbell_library(
    name = "verdict",
    header_only = True,
)

doorbell_cc_test(
    name = "expr_test",
    deps = [
        ":expr",
        "//testdata:property",
    ],
)
