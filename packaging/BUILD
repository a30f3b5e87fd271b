load("//tools:python.bzl", "doorbell_python_test")
load(":package.bzl", "doorbell_package")

[doorbell_package(
    name = name,
    out = out,
    documents = [
        "//:CHANGELOG.md",
        "//:README.md",
        "//docs",
        "//examples:sources",
    ],
    files = {
        "doorbell.bash": "share/bash-completion/completions/doorbell",
        "//:LICENSE": "share/doc/doorbell/copyright",
        "//cli:doorbell": "bin/",
        # Off the loader's path, where they would hide the real ones.
        "//sim/libcuda": "lib/doorbell/",
        "//sim/libcudart": "lib/doorbell/",
        "//sim/libcudart:static_stand_in": "lib/doorbell/link/",
    },
    header = "compiler/doorbell.h",
    library = "//compiler:doorbell",
) for name, out in [
    ("deb", "doorbell.deb"),
    ("tar", "doorbell.tar.gz"),
]]

doorbell_python_test(
    name = "install_test",
    data = [
        "public_names.cc",
        ":deb",
        ":tar",
        "//:MODULE.bazel",
    ],
    tags = ["unsanitized"],
)
