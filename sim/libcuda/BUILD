load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:cc.bzl", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

exports_files(
    ["api.h"],
    visibility = ["//sim/libcudart:__pkg__"],
)

doorbell_library(
    name = "api",
    header_only = True,
    visibility = ["//sim/libcudart:__pkg__"],
    deps = ["//host/cuda:api"],
)

doorbell_library(
    name = "bridge",
    header_only = True,
    visibility = ["//sim/libcudart:__pkg__"],
    deps = [":api"],
)

doorbell_library(
    name = "forward",
    header_only = True,
    visibility = ["//sim/libcudart:__pkg__"],
)

doorbell_library(
    name = "driver",
    parts = [
        "allocations.h",
        "attributes.cc",
        "call.cc",
        "compilation.cc",
        "compilation.h",
        "context_options.cc",
        "context_options.h",
        "devices.h",
        "functions.cc",
        "functions.h",
        "libraries.cc",
        "libraries.h",
        "linking.cc",
        "occupancy.cc",
        "occupancy.h",
        "call.h",
        "devices.cc",
        "execution.cc",
        "execution.h",
        "kernel_build.cc",
        "kernel_build.h",
        "launch_findings.cc",
        "launch_findings.h",
        "launch_proof.cc",
        "launch_proof.h",
        "pointers.cc",
        "pointers.h",
        "repeats.cc",
        "repeats.h",
        "supervisor_link.cc",
        "supervisor_link.h",
        "snapshot.cc",
        "snapshot.h",
        "findings.cc",
        "findings.h",
        "graphs.cc",
        "launch.cc",
        "launch.h",
        "memory.cc",
        "modules.cc",
        "modules.h",
        "unsupported.cc",
        "names.cc",
        "streams.cc",
    ],
    deps = [
        ":api",
        ":bridge",
        ":forward",
        "//base:bytes",
        "//base:diagnostic",
        "//base:digest",
        "//base:files",
        "//encoder/cubin:device_code",
        "//encoder/cubin:format",
        "//encoder/cubin:module",
        "//encoder/cubin:reader",
        "//encoder/cubin:symbols",
        "//encoder/submit:local_memory",
        "//encoder/submit:methods",
        "//encoder/submit:pushbuffer_writer",
        "//encoder/submit:qmd",
        "//encoder/submit:qmd_layout",
        "//encoder/submit:qmd_writer",
        "//host/cuda:api",
        "//program:placement",
        "//program/build:manifest",
        "//program/supervision:messages",
        "//program/supervision:socket",
        "//program/target",
        "//program/target:image",
        "//program/target:system_function",
        "//sim/core:fault",
        "//sim/core:memory",
        "//sim/core:options",
        "//sim/core:written",
        "//sim/machine:gpu",
        "//sim/monitor",
        "//sim/monitor:touches",
        "//third_party:absl_strings",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libcuda.so.1",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-Wl,-soname,libcuda.so.1",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":driver"],
)

alias(
    name = "libcuda",
    actual = ":libcuda.so.1",
    visibility = ["//visibility:public"],
)

doorbell_python_test(
    name = "libcuda_test",
    data = [
        "client.cpp",
        "client.cu",
        ":libcuda.so.1",
        "//host/cuda:api.h",
        "//testdata:toolkit.py",
    ],
    tags = ["unsanitized"],
)
