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
    name = "fault",
    header_only = True,
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "gpu",
    visibility = [
        "//:drivers",
        "//sim/libcuda:__pkg__",
    ],
    deps = [
        ":grid",
        ":watch",
        "//encoder/submit:channel_reader",
    ],
)

doorbell_library(
    name = "memory",
    deps = ["//program:manifest"],
)

doorbell_library(
    name = "atomics",
    deps = [":rounding"],
)

doorbell_library(
    name = "code",
    deps = [
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:printer",
        "//encoder/sass:sure_words",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "collectives",
    deps = [
        ":float_source",
        ":hmma",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "conversions",
    deps = [
        ":float_source",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "float_ops",
    deps = [":float_source"],
)

doorbell_library(
    name = "float_source",
    header_only = True,
    deps = [
        ":registers",
        ":rounding",
    ],
)

doorbell_library(
    name = "grid",
    parts = [
        "block.cc",
        "block.h",
    ],
    deps = [
        ":options",
        ":warp",
    ],
)

doorbell_library(
    name = "hazards",
    deps = [
        ":code",
        ":fault",
        "//encoder/sass:dependence",
    ],
)

doorbell_library(
    name = "hmma",
    deps = [
        ":lanes",
        ":rounding",
    ],
)

doorbell_library(
    name = "lanes",
    header_only = True,
    deps = ["//program:target"],
)

doorbell_library(
    name = "memory_ops",
    copts = ["-O3"],
    deps = [
        ":atomics",
        ":registers",
        ":spaces",
        "//encoder/sass:semantics",
    ],
)

doorbell_library(
    name = "monitor",
    deps = [
        ":fault",
        ":races",
        ":written",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "options",
    header_only = True,
)

doorbell_library(
    name = "profiler",
    deps = [
        ":code",
        ":registers",
        "//encoder/sass:semantics",
        "//program:device",
    ],
)

doorbell_library(
    name = "paths",
    deps = [
        ":lanes",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "races",
    deps = [
        ":fault",
        ":lanes",
        "//encoder/sass:operands",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "registers",
    copts = ["-O3"],
    deps = [
        ":fault",
        ":places",
        "//encoder/submit:qmd",
    ],
)

doorbell_library(
    name = "rounding",
    deps = [
        "//base:floats",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "places",
    header_only = True,
    deps = [
        ":lanes",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "routine",
    deps = [
        ":code",
        ":options",
        ":step",
        "//sim/simd:avx2",
        "//sim/simd:portable",
    ],
)

doorbell_library(
    name = "spaces",
    deps = [
        ":conflicts",
        ":memory",
        ":monitor",
    ],
)

doorbell_library(
    name = "step",
    header_only = True,
    visibility = ["//sim/simd:__pkg__"],
    deps = [
        ":float_ops",
        ":memory_ops",
    ],
)

doorbell_library(
    name = "written",
    header_only = True,
)

doorbell_library(
    name = "warp",
    copts = ["-O3"],
    deps = [
        ":code",
        ":collectives",
        ":conversions",
        ":float_ops",
        ":hazards",
        ":memory_ops",
        ":paths",
        ":profiler",
        ":routine",
    ],
)

doorbell_library(
    name = "watch",
    deps = [
        ":monitor",
        "//program:launch_list",
    ],
)

doorbell_cc_test(
    name = "hmma_test",
    deps = [
        ":hmma",
        ":routine",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "gpu_test",
    deps = [
        ":conflicts",
        ":gpu",
        "//testdata:custom_kernel",
        "//testdata:errors",
        "//testdata:pipeline",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "profiler_test",
    deps = [
        ":gpu",
        "//testdata:custom_kernel",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "monitor_test",
    deps = [
        ":monitor",
        "//testdata:custom_kernel",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "grid_test",
    deps = [
        ":grid",
        "//testdata:custom_kernel",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "step_test",
    deps = [
        ":warp",
        "//testdata:property",
    ],
)
