load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# The architectures, and the machine code that they run.
package(default_visibility = ["//:manifest_users"])

doorbell_library(
    name = "image",
    deps = [
        ":system_function",
        "//base:bytes",
        "//base:frozen_bytes",
    ],
)

doorbell_library(
    name = "target",
    deps = ["//base:diagnostic"],
)

doorbell_library(
    name = "system_function",
    header_only = True,
)

doorbell_library(
    name = "print_format",
    deps = ["//base:bytes"],
)

doorbell_cc_test(
    name = "print_format_test",
    deps = [":print_format"],
)

doorbell_library(
    name = "kernel_text",
    header_only = True,
    deps = [":image"],
)
