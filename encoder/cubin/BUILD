load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "cache",
    deps = ["//base:digest"],
)

doorbell_library(
    name = "elf_file",
    deps = [
        ":format",
        "//base:bytes",
        "//base:diagnostic",
        "//third_party:elf",
    ],
)

doorbell_library(
    name = "format",
    header_only = True,
)

doorbell_library(
    name = "lines",
    deps = [
        ":elf_file",
        "//program:image",
        "//third_party:dw",
    ],
)

doorbell_library(
    name = "load",
    visibility = [
        "//:writer_users",
        "//plan:__pkg__",
    ],
    deps = [
        ":assemble",
        ":nvcc",
        ":reader",
        ":symbols",
        ":writer",
    ],
)

doorbell_library(
    name = "module",
    header_only = True,
    deps = [
        "//program:image",
        "//program:target",
    ],
)

doorbell_library(
    name = "module_data",
    deps = [
        ":elf_file",
        ":module",
    ],
)

doorbell_library(
    name = "nvcc",
    visibility = ["//:writer_users"],
    deps = [
        ":cache",
        ":process",
        "//base:files",
        "//program:target",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "process",
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "reader",
    deps = [
        ":lines",
        ":module_data",
        "//base:digest",
    ],
)

doorbell_library(
    name = "symbols",
    deps = [":module"],
)

doorbell_library(
    name = "assemble",
    visibility = ["//:writer_users"],
    deps = [
        ":module",
        ":sass_lines",
        "//base:digest",
        "//base:files",
        "//encoder/sass:parser",
        "//encoder/sass:scheduler",
    ],
)

doorbell_library(
    name = "listing",
    deps = [
        ":module",
        "//encoder/sass:parser",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "sass_lines",
    deps = [
        "//base:diagnostic",
        "//third_party:absl_strings",
    ],
)

doorbell_cc_test(
    name = "load_test",
    data = ["//testdata/cubins"],
    deps = [
        ":load",
        ":process",
        "//testdata:errors",
        "//testdata:tools",
    ],
)

doorbell_cc_test(
    name = "reader_test",
    data = ["//testdata/cubins"],
    deps = [
        ":reader",
        ":symbols",
        "//base:files",
        "//testdata:errors",
    ],
)

doorbell_library(
    name = "attribute_writer",
    visibility = ["//visibility:private"],
    deps = [
        ":dialect",
        "//program:image",
    ],
)

doorbell_library(
    name = "dialect",
    deps = [
        ":format",
        "//base:bytes",
        "//program:target",
    ],
)

doorbell_library(
    name = "elf_builder",
    visibility = ["//visibility:private"],
    deps = [
        "//base:bytes",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "writer",
    visibility = ["//:writer_users"],
    deps = [
        ":attribute_writer",
        ":elf_builder",
        ":module",
    ],
)

doorbell_cc_test(
    name = "writer_test",
    data = ["//testdata/cubins"],
    deps = [
        ":process",
        ":reader",
        ":symbols",
        ":writer",
        "//base:files",
        "//testdata:errors",
        "//testdata:tools",
    ],
)
