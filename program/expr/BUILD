load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# Expressions over loop variables and params.
package(default_visibility = ["//:manifest_users"])

doorbell_library(
    name = "expr",
    parts = [
        "atom_table.cc",
        "atom_table.h",
        "expr_ops.cc",
        "polynomials.cc",
        "polynomials.h",
    ],
    deps = [
        ":work_limit",
        "//base:diagnostic",
        "//base:int",
    ],
)

doorbell_library(
    name = "real",
    deps = [
        ":expr",
        "//base:diagnostic",
        "//base:element_type",
        "//base:floats",
        "//base:int",
    ],
)

doorbell_cc_test(
    name = "expr_test",
    deps = [
        ":expr",
        ":work_limit",
        "//base:diagnostic",
        "//base:int",
        "//fixtures:property",
    ],
)

doorbell_library(
    name = "work_limit",
    deps = ["//base:diagnostic"],
)
