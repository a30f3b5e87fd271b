load("//tools:cc.bzl", "doorbell_library")

package(
    default_testonly = True,
    default_visibility = ["//:everything"],
)

exports_files(["saxpy.cu"])

exports_files([
    "programs.py",
    "toolkit.py",
])

filegroup(
    name = "stored_builds",
    srcs = glob(["builds/**"]),
)

filegroup(
    name = "core_plans",
    srcs = glob(["core/*.plan"]),
)

filegroup(
    name = "kernels",
    srcs = glob(["kernels/*"]),
)

# These name files in :kernels, and plans/faults has some kernels of its own.
filegroup(
    name = "kernel_plans",
    srcs = glob(["plans/**"]),
)

doorbell_library(
    name = "custom_kernel",
    data = glob(["*.words"]),
    deps = [
        ":pipeline",
        "//encoder/kernels:assembler",
        "//encoder/kernels:image_builder",
        "//encoder/sass:codec",
    ],
)

doorbell_library(
    name = "errors",
    header_only = True,
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "pipeline",
    deps = [
        "//compiler:doorbell",
        "//encoder:encode",
        "//host/placement:place",
        "//schedule:roll",
    ],
)

doorbell_library(
    name = "property",
    header_only = True,
    deps = ["//third_party:testing"],
)

doorbell_library(
    name = "random_plan",
    deps = ["//third_party:fmt"],
)

doorbell_library(
    name = "tools",
    header_only = True,
    deps = ["//third_party:testing"],
)

doorbell_library(
    name = "random_kernel",
    deps = [":random_plan"],
)

doorbell_library(
    name = "random_cubins",
    deps = [
        ":random_kernel",
        "//base:files",
        "//encoder/cubin:nvcc",
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
    ],
)
