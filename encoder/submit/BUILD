load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "channel_reader",
    deps = [
        ":local_memory",
        ":method_reader",
        ":methods",
        ":qmd",
        ":qmd_reader",
    ],
)

doorbell_library(
    name = "local_memory",
    header_only = True,
    deps = [
        "//base:bytes",
        "//program:target",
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
        ":local_memory",
        ":methods",
        ":qmd",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "qmd",
    header_only = True,
    deps = ["//program:manifest"],
)

doorbell_library(
    name = "qmd_layout",
    deps = [":qmd"],
)

doorbell_library(
    name = "qmd_reader",
    deps = [":qmd_layout"],
)

doorbell_library(
    name = "qmd_writer",
    visibility = ["//:writer_users"],
    deps = [":qmd_layout"],
)

doorbell_cc_test(
    name = "submit_test",
    deps = [
        ":channel_reader",
        ":local_memory",
        ":method_reader",
        ":pushbuffer_writer",
        ":qmd_reader",
        ":qmd_writer",
        "//testdata:errors",
    ],
)
