load("//tools:cc.bzl", "doorbell_library")

doorbell_library(
    name = "barriers",
    deps = [
        "//program:launch_list",
        "//program:manifest",
        "//program:reach",
        "//third_party:absl_btree",
    ],
)

doorbell_library(
    name = "encode",
    visibility = ["//:drivers"],
    deps = [
        ":barriers",
        ":listing",
        ":patch_table",
        "//encoder/kernels:telemetry",
        "//encoder/submit:local_memory",
        "//encoder/submit:methods",
        "//encoder/submit:pushbuffer_writer",
        "//encoder/submit:qmd_writer",
        "//program",
        "//program:launch_list",
        "//program:manifest",
        "//schedule:expand",
        "//schedule:tree",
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
        "//program:manifest",
    ],
)
