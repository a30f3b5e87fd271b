load("//tools:cc.bzl", "doorbell_binary", "doorbell_library")

doorbell_library(
    name = "commands",
    deps = [
        "//base:files",
        "//compiler:doorbell",
    ],
)

doorbell_binary(
    name = "doorbell",
    visibility = ["//visibility:public"],
    deps = [
        ":commands",
        "//third_party:cli11",
    ],
)
