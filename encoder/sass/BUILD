load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

package(default_visibility = ["//:reader_users"])

doorbell_library(
    name = "codec",
    deps = [
        ":table",
        "//base:bytes",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "dependence",
    deps = [":table"],
)

doorbell_library(
    name = "instruction",
    header_only = True,
)

doorbell_library(
    name = "printer",
    deps = [":codec"],
)

doorbell_library(
    name = "scheduler",
    visibility = ["//:writer_users"],
    deps = [":dependence"],
)

doorbell_library(
    name = "semantics",
    header_only = True,
    deps = [":instruction"],
)

doorbell_library(
    name = "table",
    deps = [":instruction"],
)

doorbell_cc_test(
    name = "nvdisasm_test",
    deps = [
        ":printer",
        "//base:files",
    ],
)

doorbell_cc_test(
    name = "codec_test",
    deps = [
        ":codec",
        ":printer",
        "//testdata:custom_kernel",
        "//testdata:errors",
    ],
)

doorbell_cc_test(
    name = "scheduler_test",
    deps = [":scheduler"],
)
