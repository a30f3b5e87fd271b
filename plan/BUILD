load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "builder",
    parts = [
        "builtins.cc",
        "entries.cc",
        "floats.cc",
        "launches.cc",
    ],
    visibility = ["//:drivers"],
    deps = [
        ":extrapolate",
        ":signature",
        ":tabulate",
        "//base:digest",
        "//base:floats",
        "//encoder/cubin:load",
        "//encoder/kernels:cast_pairs",
        "//encoder/kernels:elementwise",
        "//encoder/kernels:gemm",
        "//encoder/kernels:gemm_tile32",
    ],
)

doorbell_library(
    name = "elaborator",
    parts = ["calls.cc"],
    deps = [
        ":evaluator",
        ":expression_parser",
        ":includes",
        ":mistakes",
        "//base:spelling",
    ],
)

doorbell_library(
    name = "evaluator",
    deps = [
        ":builder",
        ":syntax",
        "//base:spelling",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "expression_parser",
    deps = [":syntax"],
)

doorbell_library(
    name = "extrapolate",
    deps = ["//program"],
)

doorbell_library(
    name = "includes",
    deps = [
        ":mistakes",
        ":parser",
        "//base:files",
    ],
)

doorbell_library(
    name = "lexer",
    deps = [
        "//base:diagnostic",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "load",
    visibility = ["//:drivers"],
    deps = [
        ":elaborator",
        ":includes",
        "//base:files",
        "//base:spelling",
    ],
)

doorbell_library(
    name = "mistakes",
    deps = [":syntax"],
)

doorbell_library(
    name = "recovery",
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "number",
    deps = [
        "//base:element_type",
        "//base:floats",
        "//program:real",
    ],
)

doorbell_library(
    name = "parser",
    deps = [
        ":expression_parser",
        ":mistakes",
        ":recovery",
        "//base:spelling",
        "//program:buffer",
    ],
)

doorbell_library(
    name = "signature",
    deps = [
        ":number",
        ":slice",
    ],
)

doorbell_library(
    name = "slice",
    deps = ["//program"],
)

doorbell_library(
    name = "syntax",
    header_only = True,
    deps = [":lexer"],
)

doorbell_library(
    name = "tabulate",
    deps = ["//program:expr"],
)

doorbell_cc_test(
    name = "load_test",
    deps = [
        ":load",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "builder_test",
    deps = [
        ":builder",
        "//testdata:errors",
        "//testdata:pipeline",
    ],
)

doorbell_cc_test(
    name = "floats_test",
    data = ["//testdata/cubins"],
    deps = [
        "//base:floats",
        "//testdata:errors",
        "//testdata:pipeline",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "kernels_test",
    data = [
        "//testdata:saxpy.cu",
        "//testdata/cubins",
    ],
    deps = [
        "//testdata:errors",
        "//testdata:pipeline",
        "//testdata:tools",
    ],
)
