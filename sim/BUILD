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
        ":fault",
        ":grid",
        ":memory",
        ":options",
        ":watch",
        "//encoder/submit:channel_reader",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "memory",
    visibility = [
        "//:drivers",
        "//sim/libcuda:__pkg__",
    ],
    deps = ["//program:manifest"],
)

doorbell_library(
    name = "atomics",
    deps = [
        ":rounding",
        "//encoder/sass:instruction",
    ],
)

doorbell_library(
    name = "code",
    deps = [
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:guesses",
        "//encoder/sass:instruction",
        "//encoder/sass:operands",
        "//encoder/sass:printer",
        "//encoder/sass:spare_words",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "collectives",
    deps = [
        ":fault",
        ":float_source",
        ":hmma",
        ":registers",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "conversions",
    deps = [
        ":float_source",
        ":registers",
        "//encoder/sass:operands",
    ],
)

doorbell_library(
    name = "float_ops",
    deps = [
        ":float_source",
        ":registers",
    ],
)

doorbell_library(
    name = "float_source",
    header_only = True,
    deps = [
        ":registers",
        ":rounding",
        "//base:floats",
    ],
)

doorbell_library(
    name = "grid",
    parts = [
        "block.cc",
        "block.h",
    ],
    deps = [
        ":code",
        ":conflicts",
        ":fault",
        ":memory",
        ":monitor",
        ":options",
        ":routine",
        ":warp",
        "//encoder/submit:qmd",
    ],
)

doorbell_library(
    name = "hazards",
    deps = [
        ":code",
        ":fault",
        "//encoder/sass:flight",
    ],
)

doorbell_library(
    name = "hmma",
    deps = [
        ":lanes",
        ":rounding",
        "//base:floats",
        "//encoder/sass:instruction",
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
        ":code",
        ":fault",
        ":registers",
        ":spaces",
        "//encoder/sass:meeting",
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
        "//encoder/sass:flow",
        "//encoder/sass:operands",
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
        "//encoder/sass:instruction",
        "//encoder/submit:qmd",
    ],
)

doorbell_library(
    name = "rounding",
    deps = [
        "//base:element_type",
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
        "//encoder/sass:flow",
        "//encoder/sass:meeting",
        "//encoder/sass:operands",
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
    name = "spare_reads",
    deps = [
        ":code",
        ":fault",
        ":registers",
        ":spaces",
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
        ":fault",
        ":float_ops",
        ":hazards",
        ":memory_ops",
        ":paths",
        ":profiler",
        ":routine",
        ":spare_reads",
        "//encoder/sass:flow",
        "//encoder/sass:meeting",
        "//encoder/sass:semantics",
    ],
)

doorbell_library(
    name = "watch",
    deps = [
        ":fault",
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
        ":registers",
        "//encoder/sass:printer",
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
        ":profiler",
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
        ":fault",
        ":step",
        ":warp",
        "//encoder/sass:codec",
        "//encoder/sass:printer",
        "//testdata:property",
    ],
)
