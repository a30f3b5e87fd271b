load("@doorbell_cuda//:defs.bzl", "NEEDS_NVCC")
load("//rules:defs.bzl", "doorbell_cubin", "doorbell_plan", "doorbell_test")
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

doorbell_plan(
    name = "dense_stack_build",
    src = "dense_stack.plan",
)

doorbell_test(
    name = "deep_stack_test",
    src = "dense_stack.plan",
    defines = {"LAYERS": "48"},
)

doorbell_cubin(
    name = "bias_relu",
    src = "bias_relu.cu",
    flags = [
        "-O3",
        "-lineinfo",
    ],
    target_compatible_with = NEEDS_NVCC,
)

doorbell_plan(
    name = "mlp",
    src = "mlp.plan",
    deps = [":bias_relu"],
)

doorbell_test(
    name = "mlp_test",
    src = "mlp.plan",
    deps = [":bias_relu"],
)
