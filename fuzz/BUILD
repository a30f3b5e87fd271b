load("//tools:cc.bzl", "doorbell_binary", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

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
        ":containers",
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

doorbell_binary(
    name = "replay",
    deps = [
        ":parsers",
        "//base:bytes",
        "//base:diagnostic",
        "//base:files",
        "//third_party:fmt",
    ],
)

doorbell_python_test(
    name = "parsers_test",
    data = [
        "seeds.py",
        ":replay",
        "//cli:doorbell",
        "//examples:dense_stack.plan",
        "//testdata:core_plans",
        "//testdata/cubins",
    ],
)

# It builds the server with the sanitizers itself.
doorbell_python_test(
    name = "served_test",
    data = [
        "seeds.py",
        "served.c",
        "//host/codegen:harness",
    ],
    tags = ["unsanitized"],
)

doorbell_library(
    name = "containers",
    deps = [
        "//base:bytes",
        "//encoder/cubin:fatbin",
        "//encoder/cubin:host_file",
        "//program/target",
    ],
)
