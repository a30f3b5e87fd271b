load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

package(default_visibility = ["//:drivers"])

exports_files(
    ["api.h"],
    visibility = [
        "//cli:__pkg__",
        "//sim/libcuda:__pkg__",
        "//tools:__pkg__",
    ],
)

doorbell_library(
    name = "api",
    header_only = True,
    visibility = [
        "//host/codegen:__pkg__",
        "//sim/libcuda:__pkg__",
    ],
)

doorbell_python_test(
    name = "api_test",
    data = [
        "api.h",
        "api_check.cpp",
        "//testdata:toolkit.py",
    ],
)

doorbell_library(
    name = "context",
    deps = [
        ":driver",
        "//program:target",
    ],
)

doorbell_library(
    name = "driver",
    deps = [
        ":api",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "device",
    deps = [
        ":driver",
        ":graph",
        ":kernels",
        "//program:device",
    ],
)

doorbell_library(
    name = "device_variables",
    visibility = [
        "//:drivers",
        "//host/codegen:__pkg__",
    ],
    deps = [
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
        "//program:device",
    ],
)

doorbell_library(
    name = "edges",
    deps = [
        "//program:launch_graph",
        "//program:launch_list",
        "//program:manifest",
        "//program:reach",
    ],
)

doorbell_library(
    name = "graph",
    deps = [
        ":context",
        ":edges",
        "//program:launch_list",
    ],
)

doorbell_library(
    name = "kernels",
    deps = [
        ":context",
        ":proved_modules",
        "//encoder/cubin:format",
        "//program:manifest",
        "//third_party:elf",
    ],
)

doorbell_library(
    name = "proved_modules",
    visibility = [
        "//:drivers",
        "//host/codegen:__pkg__",
    ],
    deps = [
        "//base:digest",
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
        "//program:manifest",
    ],
)

# It opens the simulated driver as it would a real one.
doorbell_cc_test(
    name = "device_test",
    data = [
        "//sim/libcuda:libcuda.so.1",
        "//testdata/cubins",
    ],
    env = {"LD_LIBRARY_PATH": "sim/libcuda"},
    deps = [
        ":context",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)
