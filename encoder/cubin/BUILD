load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "cache",
    deps = [
        "//base:bytes",
        "//base:digest",
    ],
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
    name = "flags",
    visibility = ["//:writer_users"],
    deps = [
        "//base:diagnostic",
        "//base:files",
        "//third_party:absl_strings",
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
        "//base:diagnostic",
        "//base:files",
        "//program:image",
        "//program:target",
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
        ":format",
        ":module",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "nvcc",
    visibility = ["//:writer_users"],
    deps = [
        ":cache",
        ":flags",
        ":process",
        ":reader",
        ":toolkit",
        "//base:bytes",
        "//base:diagnostic",
        "//base:digest",
        "//base:files",
        "//base:interrupts",
        "//program:target",
        "//third_party:absl_strings",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "process",
    deps = [
        "//base:diagnostic",
        "//base:interrupts",
    ],
)

doorbell_library(
    name = "reader",
    deps = [
        ":format",
        ":lines",
        ":module",
        ":module_data",
        "//base:diagnostic",
        "//base:digest",
    ],
)

doorbell_library(
    name = "symbols",
    deps = [
        ":module",
        "//base:diagnostic",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "toolkit",
    visibility = ["//visibility:private"],
    deps = [
        "//base:diagnostic",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "assemble",
    visibility = ["//:writer_users"],
    deps = [
        ":format",
        ":module",
        ":sass_lines",
        "//base:digest",
        "//base:files",
        "//encoder/sass:codec",
        "//encoder/sass:operands",
        "//encoder/sass:parser",
        "//encoder/sass:scheduler",
    ],
)

doorbell_library(
    name = "listing",
    deps = [
        ":module",
        "//base:diagnostic",
        "//encoder/sass:codec",
        "//encoder/sass:parser",
        "//encoder/sass:printer",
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
        "//base:files",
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
        "//base:digest",
        "//base:files",
        "//testdata:errors",
    ],
)

doorbell_library(
    name = "attribute_writer",
    visibility = ["//visibility:private"],
    deps = [
        ":dialect",
        "//base:diagnostic",
        "//program:image",
        "//program:target",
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
        ":dialect",
        ":elf_builder",
        ":module",
        "//base:diagnostic",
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
