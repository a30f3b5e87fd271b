load("//tools:cc.bzl", "doorbell_cc_test", "doorbell_library")

# Between the simulated driver and `doorbell exec`.
package(default_visibility = [
    "//:drivers",
    "//sim/libcuda:__pkg__",
])

doorbell_library(
    name = "messages",
    deps = [],
)

doorbell_library(
    name = "socket",
    deps = [],
)
