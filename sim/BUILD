load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:drivers"])

doorbell_library(
    name = "conflicts",
    deps = [
        ":fault",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "execute",
    copts = ["-O3"],
    deps = [
        ":conflicts",
        ":lanes",
        ":memory",
        "//base:floats",
        "//encoder/sass:semantics",
    ],
)

doorbell_library(
    name = "fault",
    header_only = True,
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "gpu",
    deps = [
        ":grid",
        "//encoder/submit:channel_reader",
    ],
)

doorbell_library(
    name = "grid",
    deps = [
        ":execute",
        "//encoder/sass:dependence",
        "//encoder/sass:printer",
    ],
)

doorbell_library(
    name = "hmma",
    copts = ["-O3"],
    deps = ["//base:floats"],
)

doorbell_library(
    name = "lanes",
    header_only = True,
    deps = [
        ":fault",
        ":hmma",
        "//encoder/sass:instruction",
        "//encoder/submit:qmd",
    ],
)

doorbell_library(
    name = "memory",
    deps = ["//program:manifest"],
)

doorbell_cc_test(
    name = "hmma_test",
    deps = [
        ":hmma",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "gpu_test",
    deps = [
        ":gpu",
        "//testdata:custom_kernel",
        "//testdata:pipeline",
    ],
)
