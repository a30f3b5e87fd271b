load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:base_users"])

doorbell_library(
    name = "bytes",
    header_only = True,
)

doorbell_library(
    name = "compare",
    deps = [
        ":floats",
        ":tensor",
    ],
)

doorbell_library(
    name = "diagnostic",
    deps = [
        ":bytes",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "digest",
    deps = [
        ":bytes",
        "//third_party:absl_strings",
        "//third_party:crypto",
    ],
)

doorbell_library(
    name = "element_type",
    deps = [":int"],
)

doorbell_library(
    name = "files",
    deps = [
        ":bytes",
        ":diagnostic",
        ":interrupts",
        ":paths",
    ],
)

doorbell_library(
    name = "floats",
    deps = [":element_type"],
)

doorbell_library(
    name = "int",
    deps = [":diagnostic"],
)

doorbell_library(
    name = "interrupts",
    deps = [":diagnostic"],
)

doorbell_library(
    name = "npy",
    deps = [":tensor"],
)

doorbell_library(
    name = "paths",
    deps = ["//third_party:absl_strings"],
)

doorbell_library(
    name = "safetensors",
    deps = [
        ":tensor",
        "//third_party:absl_strings",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "tensor_files",
    deps = [
        ":files",
        ":npy",
        ":safetensors",
        ":tensor",
    ],
)

doorbell_library(
    name = "spelling",
    deps = [
        "//third_party:absl_strings",
        "//third_party:fmt",
    ],
)

doorbell_library(
    name = "tensor",
    deps = [
        ":bytes",
        ":element_type",
        "//third_party:fmt",
    ],
)

doorbell_cc_test(
    name = "digest_test",
    deps = [":digest"],
)

doorbell_cc_test(
    name = "files_test",
    deps = [
        ":files",
        "//testdata:errors",
    ],
)

doorbell_cc_test(
    name = "numbers_test",
    deps = [
        ":floats",
        ":int",
        "//testdata:property",
    ],
)

doorbell_cc_test(
    name = "npy_test",
    deps = [
        ":npy",
        "//testdata:errors",
    ],
)
