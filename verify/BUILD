load("//tools:cc.bzl", "doorbell_cc_test")

doorbell_cc_test(
    name = "soundness_test",
    deps = [
        "//fixtures:pipeline",
        "//fixtures:property",
        "//fixtures:random_arithmetic",
        "//fixtures:random_coverage",
        "//fixtures:random_cubins",
        "//fixtures:random_divergence",
        "//fixtures:random_kernel",
        "//fixtures:random_loads",
        "//fixtures:random_loops",
        "//fixtures:random_ordering",
        "//fixtures:random_owners",
        "//fixtures:random_sass",
        "//fixtures:random_strides",
        "//fixtures:random_warps",
        "//fixtures:tools",
    ],
)

doorbell_cc_test(
    name = "plans_test",
    deps = [
        "//fixtures:pipeline",
        "//fixtures:property",
        "//fixtures:random_plan",
    ],
)

doorbell_cc_test(
    name = "machine_code_test",
    deps = [
        "//fixtures:custom_kernel",
        "//fixtures:pipeline",
        "//fixtures:property",
    ],
)

doorbell_cc_test(
    name = "divergence_test",
    deps = ["//fixtures:pipeline"],
)

doorbell_cc_test(
    name = "params_test",
    deps = [
        "//fixtures:errors",
        "//fixtures:pipeline",
    ],
)
