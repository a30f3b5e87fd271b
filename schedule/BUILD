load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:drivers"])

doorbell_library(
    name = "expand",
    visibility = ["//:schedule_tree_users"],
    deps = [
        ":tree",
        "//base:bytes",
    ],
)

doorbell_library(
    name = "periods",
    deps = ["//program"],
)

doorbell_library(
    name = "roll",
    deps = [
        ":periods",
        ":tree",
        "//program",
    ],
)

doorbell_library(
    name = "tree",
    visibility = ["//:schedule_tree_users"],
    deps = ["//program:argument"],
)

doorbell_cc_test(
    name = "roll_test",
    deps = [
        ":expand",
        ":roll",
        "//testdata:pipeline",
        "//testdata:property",
        "//testdata:random_plan",
    ],
)
