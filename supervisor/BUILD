load("//tools:cc.bzl", "doorbell_library")

# `doorbell exec`: runs a command on the simulator, and proves its launches.
package(default_visibility = ["//:drivers"])

doorbell_library(
    name = "command",
    deps = [],
)

doorbell_library(
    name = "launch_program",
    deps = [],
)

doorbell_library(
    name = "launch_proofs",
    deps = [],
)

doorbell_library(
    name = "render",
    deps = [],
)

doorbell_library(
    name = "run_report",
    deps = [],
)

doorbell_library(
    name = "server",
    deps = [],
)

doorbell_library(
    name = "supervise",
    deps = [],
)
