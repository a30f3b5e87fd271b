load("//tools:cc.bzl", "doorbell_library")

doorbell_library(
    name = "doorbell",
    header_only = True,
    visibility = ["//visibility:public"],
    deps = [
        ":build_directory",
        ":compile",
        ":disassemble",
        ":report",
        ":simulator",
        "//base:compare",
        "//base:files",
        "//base:floats",
        "//base:tensor_files",
        "//plan:builder",
        "//plan:load",
    ],
)

doorbell_library(
    name = "build_directory",
    deps = [
        "//base:digest",
        "//base:files",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "compile",
    deps = [
        "//encoder:encode",
        "//host/placement:place",
        "//schedule:roll",
        "//verify",
        "//verify:emission",
    ],
)

doorbell_library(
    name = "disassemble",
    deps = [
        "//encoder/sass:printer",
        "//encoder/submit:method_reader",
        "//encoder/submit:qmd_reader",
    ],
)

doorbell_library(
    name = "report",
    deps = [
        ":compile",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "simulator",
    deps = [
        "//base:floats",
        "//sim:fault",
        "//sim:gpu",
        "//sim:memory",
    ],
)
