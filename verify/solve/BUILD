load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# Decides conditions on bounded integers. Nothing else uses Z3.
package(default_visibility = ["//verify:__subpackages__"])

doorbell_library(
    name = "bisect",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)

doorbell_library(
    name = "byte_runs",
    deps = ["//base:int"],
)

doorbell_library(
    name = "cases",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)

doorbell_library(
    name = "smt",
    visibility = [
        "//compiler:__pkg__",
        "//verify:__subpackages__",
    ],
    deps = [
        ":bisect",
        ":watchdog",
        "//base:int",
        "//program/expr",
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
        ":bisect",
        ":digits",
        ":smt",
        "//base:int",
        "//program/expr",
    ],
)

doorbell_library(
    name = "digits",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)

doorbell_library(
    name = "witness",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)

doorbell_library(
    name = "enumerator",
    deps = [
        "//base:int",
        "//program/expr",
    ],
)

doorbell_cc_test(
    name = "solver_test",
    deps = [
        ":bisect",
        ":digits",
        ":smt",
        ":solver",
        ":watchdog",
        "//base:int",
        "//fixtures:property",
        "//program/expr",
    ],
)
