load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "lifetimes",
    visibility = ["//compiler/reports:__pkg__"],
    deps = [
        "//program",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "place",
    visibility = ["//:drivers"],
    deps = [
        ":lifetimes",
        "//program",
        "//program:placement",
    ],
)

doorbell_cc_test(
    name = "place_test",
    deps = [
        ":place",
        "//testdata:pipeline",
    ],
)
