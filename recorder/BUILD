load("//tools:cc.bzl", "doorbell_library")

package(default_visibility = ["//:drivers"])

doorbell_library(
    name = "record",
    deps = ["//base:diagnostic"],
)
