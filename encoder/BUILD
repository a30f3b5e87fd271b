load("//tools:cc.bzl", "doorbell_library")

doorbell_library(
    name = "encode",
    visibility = ["//:drivers"],
    deps = [
        "//base:digest",
        "//encoder/kernels:telemetry",
        "//encoder/submit:pushbuffer_writer",
        "//encoder/submit:qmd_writer",
        "//program",
        "//schedule:expand",
    ],
)
