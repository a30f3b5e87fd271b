load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# Between the simulated driver and `doorbell exec`.
package(default_visibility = [
    "//:drivers",
    "//sim/libcuda:__pkg__",
])

doorbell_library(
    name = "messages",
    deps = [
        "//base:bytes",
        "//base:diagnostic",
    ],
)

doorbell_library(
    name = "socket",
    deps = [
        ":messages",
        "//base:bytes",
        "//base:diagnostic",
    ],
)

doorbell_cc_test(
    name = "messages_test",
    deps = [
        ":messages",
        "//base:bytes",
        "//base:diagnostic",
    ],
)
