load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = [
    "//:drivers",
    "//sim/libcuda:__pkg__",
])

doorbell_library(
    name = "events",
    header_only = True,
    deps = ["//base:bytes"],
)

doorbell_library(
    name = "file",
    deps = [
        ":events",
        "//base:bytes",
        "//base:diagnostic",
        "//base:digest",
    ],
)

doorbell_cc_test(
    name = "file_test",
    deps = [
        ":events",
        ":file",
        "//base:bytes",
        "//fixtures:errors",
    ],
)
