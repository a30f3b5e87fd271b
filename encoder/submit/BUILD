load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "channel_reader",
    deps = [
        ":method_reader",
        ":qmd_reader",
    ],
)

doorbell_library(
    name = "method_reader",
    deps = [
        ":methods",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "methods",
    header_only = True,
)

doorbell_library(
    name = "pushbuffer_writer",
    visibility = ["//:writer_users"],
    deps = [
        ":methods",
        ":qmd",
    ],
)

doorbell_library(
    name = "qmd",
    header_only = True,
    deps = ["//program:manifest"],
)

doorbell_library(
    name = "qmd_reader",
    deps = [":qmd"],
)

doorbell_library(
    name = "qmd_writer",
    visibility = ["//:writer_users"],
    deps = [":qmd"],
)

doorbell_cc_test(
    name = "submit_test",
    deps = [
        ":method_reader",
        ":pushbuffer_writer",
        ":qmd_reader",
        ":qmd_writer",
        "//testdata:errors",
    ],
)
