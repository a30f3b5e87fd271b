load("//tools:cc.bzl", "doorbell_binary", "doorbell_library")

# fuzz/run builds it, since only clang has libFuzzer.
doorbell_binary(
    name = "fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [
        ":parsers",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "parsers",
    deps = [
        "//base:bytes",
        "//base:npy",
        "//base:safetensors",
        "//compiler:build_directory",
        "//encoder/cubin:assemble",
        "//encoder/cubin:listing",
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
        "//encoder/submit:channel_reader",
        "//encoder/submit:qmd",
        "//plan:load",
        "//program",
        "//program/build:manifest",
    ],
)
