load("//tools:cc.bzl", "doorbell_binary")
load("//tools:python.bzl", "doorbell_python_test")

exports_files(["python.sh"])

doorbell_binary(
    name = "check_hmma",
    deps = [
        "//base:tensor_files",
        "//sim:hmma",
    ],
)

doorbell_python_test(
    name = "bazelw_test",
    data = [
        "install.sh",
        "//:.bazelversion",
        "//:bazelw",
    ],
)
