load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "lifetimes",
    visibility = ["//compiler/reports:__pkg__"],
    deps = [
        ":packing",
        "//program",
        "//schedule:tree",
    ],
)

doorbell_library(
    name = "pack",
    visibility = ["//bench:__pkg__"],
    deps = [
        ":packing",
        ":skyline",
    ],
)

doorbell_cc_test(
    name = "pack_test",
    deps = [
        ":pack",
        ":skyline",
        "//testdata:property",
    ],
)

doorbell_library(name = "packing")

doorbell_library(
    name = "skyline",
    deps = [":packing"],
)

doorbell_library(
    name = "place",
    visibility = ["//:drivers"],
    deps = [
        ":lifetimes",
        ":pack",
        "//program",
        "//program:placement",
        "//schedule:tree",
    ],
)

doorbell_cc_test(
    name = "place_test",
    deps = [
        ":place",
        "//testdata:pipeline",
    ],
)
