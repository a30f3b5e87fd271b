load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "doorbell",
    header_only = True,
    visibility = ["//visibility:public"],
    deps = [
        ":build_directory",
        ":compile",
        ":cubins",
        ":cuda_gpu",
        ":disassemble",
        ":query_dump",
        ":report",
        ":simulator",
        "//base:compare",
        "//base:files",
        "//base:floats",
        "//base:paths",
        "//base:tensor_files",
        "//compiler/reports:html",
        "//compiler/reports:junit",
        "//compiler/reports:sarif",
        "//plan:builder",
        "//plan:load",
    ],
)

doorbell_library(
    name = "build_directory",
    visibility = ["//fuzz:__pkg__"],
    deps = [
        ":directory_guard",
        "//base:digest",
        "//base:files",
        "//base:interrupts",
        "//encoder/submit:methods",
        "//program:manifest",
        "//program:manifest_json",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "compile",
    deps = [
        "//base:digest",
        "//encoder:encode",
        "//host/cuda:edges",
        "//host/placement:place",
        "//program:launch_list",
        "//program:manifest",
        "//schedule:roll",
        "//verify",
        "//verify:emission",
    ],
)

doorbell_library(
    name = "cuda_gpu",
    header_only = True,
    visibility = ["//tools:__pkg__"],
    deps = [
        ":runner",
        "//host/cuda:device",
    ],
)

doorbell_library(
    name = "directory_guard",
    deps = [
        "//base:diagnostic",
        "//base:files",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "disassemble",
    deps = [
        "//encoder/cubin:listing",
        "//encoder/submit:method_reader",
        "//encoder/submit:qmd_reader",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "host_program",
    visibility = ["//cli:__pkg__"],
    deps = [
        ":compile",
        ":directory_guard",
        "//base:files",
        "//encoder/cubin:flags",
        "//encoder/cubin:load",
        "//encoder/cubin:reader",
        "//host/codegen:generate",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "query_dump",
    deps = [
        "//base:files",
        "//base:paths",
        "//verify:smt",
    ],
)

doorbell_library(
    name = "random_fill",
    visibility = ["//tools:__pkg__"],
    deps = [
        "//base:floats",
        "//program:invocation",
    ],
)

doorbell_library(
    name = "report",
    visibility = ["//compiler/reports:__pkg__"],
    deps = [
        ":compile",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "runner",
    deps = [
        ":random_fill",
        ":snapshots",
        "//base:floats",
        "//base:spelling",
        "//base:tensor_files",
        "//program:device",
        "//program:launch_list",
    ],
)

doorbell_library(
    name = "simulator",
    deps = [
        ":runner",
        "//encoder/submit:methods",
        "//program:launch_list",
        "//sim:fault",
        "//sim:gpu",
        "//sim:profiler",
    ],
)

doorbell_library(
    name = "snapshots",
    deps = [
        "//host/cuda:device_variables",
        "//program:device",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "trace",
    visibility = ["//cli:__pkg__"],
    deps = [
        "//program:device",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "cubins",
    deps = [
        "//base:bytes",
        "//base:diagnostic",
        "//base:files",
        "//encoder/cubin:assemble",
        "//encoder/cubin:listing",
        "//encoder/cubin:nvcc",
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
    ],
)

doorbell_cc_test(
    name = "build_directory_test",
    deps = [
        ":build_directory",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "ordering_test",
    deps = [
        "//encoder:encode",
        "//encoder/submit:method_reader",
        "//host/cuda:edges",
        "//program:launch_list",
        "//testdata:errors",
        "//testdata:pipeline",
        "//testdata:property",
        "//testdata:random_plan",
        "//verify:emission",
        "//verify:order_audit",
    ],
)

doorbell_cc_test(
    name = "runner_test",
    data = ["//testdata/cubins"],
    deps = [
        "//program:launch_list",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)
