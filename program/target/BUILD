load("//tools:cc.bzl", "doorbell_library")

# The architectures, and the machine code that they run.
package(default_visibility = ["//:manifest_users"])

doorbell_library(
    name = "image",
    deps = [
        "//base:bytes",
        "//base:shared_bytes",
    ],
)

doorbell_library(
    name = "target",
    deps = ["//base:diagnostic"],
)
