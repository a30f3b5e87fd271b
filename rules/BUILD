# The program that the rules run. Point it at a prebuilt one to build nothing from source.
label_flag(
    name = "compiler",
    build_setting_default = "//cli:doorbell",
    visibility = ["//visibility:public"],
)

# The files of a CUDA toolkit, with bin/nvcc among them.
label_flag(
    name = "cuda",
    build_setting_default = "@doorbell_cuda//:toolkit",
    visibility = ["//visibility:public"],
)

constraint_setting(name = "nvcc")

# No platform has it, so a target that asks for it is skipped.
constraint_value(
    name = "nvcc_is_missing",
    constraint_setting = ":nvcc",
    visibility = ["//visibility:public"],
)
