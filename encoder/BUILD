load("//tools:cc.bzl", "doorbell_library")

doorbell_library(
    name = "encode",
    visibility = ["//:drivers"],
    deps = [
        ":listing",
        ":patch_table",
        "//base:digest",
        "//encoder/kernels:telemetry",
        "//encoder/submit:pushbuffer_writer",
        "//encoder/submit:qmd_writer",
        "//program",
        "//schedule:expand",
    ],
)

doorbell_library(
    name = "listing",
    deps = [
        "//program:manifest",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "patch_table",
    deps = [
        "//encoder/submit:method_reader",
        "//encoder/submit:qmd_writer",
        "//program:launch_list",
    ],
)
