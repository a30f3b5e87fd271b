load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:program_users"])

doorbell_library(
    name = "buffer",
    header_only = True,
    deps = ["//base:tensor"],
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
    header_only = True,
    deps = ["//base:bytes"],
)

doorbell_library(
    name = "manifest",
    visibility = ["//:manifest_users"],
    deps = [
        ":buffer",
        ":image",
        ":placement",
        ":target",
        ":verdict",
        "//third_party:absl_strings",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "placement",
    header_only = True,
)

doorbell_library(
    name = "program",
    header_only = True,
    deps = [
        ":buffer",
        ":expr",
        ":image",
        ":target",
    ],
)

doorbell_library(
    name = "target",
    deps = ["//base:diagnostic"],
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
