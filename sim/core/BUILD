load("//tools:cc.bzl", "doorbell_library")

# What every part of the simulator shares.
package(default_visibility = [
    "//:drivers",
    "//sim:__subpackages__",
])

doorbell_library(
    name = "fault",
    header_only = True,
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "memory",
    deps = [
        "//base:diagnostic",
        "//base:int",
        "//program:buffer",
        "//program:placement",
        "//program/build:manifest",
    ],
)

doorbell_library(
    name = "code",
    deps = [
        ":wait_loops",
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:guesses",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//encoder/sass:printer",
        "//encoder/sass:spare_words",
        "//program/build:manifest",
    ],
)

doorbell_library(
    name = "lanes",
    header_only = True,
    deps = ["//program/target"],
)

doorbell_library(
    name = "options",
    header_only = True,
)

doorbell_library(
    name = "written",
    header_only = True,
)

doorbell_library(
    name = "chance",
    header_only = True,
    deps = ["//program/target"],
)

doorbell_library(
    name = "heap",
    deps = [
        ":fault",
        ":memory",
        "//base:bytes",
        "//program:placement",
    ],
)

doorbell_library(
    name = "wait_loops",
    deps = [
        "//encoder/sass:effects",
        "//encoder/sass:flow",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
    ],
)
