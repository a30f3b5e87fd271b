load("//tools:cc.bzl", "doorbell_binary")

exports_files(["dense_stack.plan"])

doorbell_binary(
    name = "dense_stack",
    data = ["dense_stack.plan"],
    deps = [
        "//compiler:doorbell",
    ],
)

sh_test(
    name = "dense_stack_test",
    srcs = [":dense_stack"],
    data = ["dense_stack.plan"],
)
