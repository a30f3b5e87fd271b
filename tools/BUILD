load("//tools:cc.bzl", "doorbell_binary", "doorbell_cc_test", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

doorbell_python_test(
    name = "bazelw_test",
    data = [
        "install.sh",
        "//:.bazelversion",
        "//:bazelw",
    ],
)

doorbell_library(
    name = "nvdisasm",
    visibility = ["//encoder/sass:__pkg__"],
    deps = [
        "//base:files",
        "//program:target",
    ],
)

doorbell_library(
    name = "control_survey",
    deps = [
        "//encoder/sass:printer",
        "//verify:control",
    ],
)

doorbell_library(
    name = "form_survey",
    deps = [
        ":nvdisasm",
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:printer",
    ],
)

doorbell_library(
    name = "life_ranges",
    visibility = ["//encoder/sass:__pkg__"],
    deps = [
        ":nvdisasm",
        "//encoder/cubin:writer",
        "//encoder/sass:codec",
        "//encoder/sass:flow",
        "//encoder/sass:printer",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "sass_survey",
    deps = [
        ":control_survey",
        ":form_survey",
        ":life_ranges",
        "//base:digest",
        "//encoder/cubin:elf_file",
        "//encoder/cubin:reader",
    ],
)

doorbell_binary(
    name = "check_sass",
    deps = [
        ":cubin_finder",
        ":sass_survey",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "cubin_finder",
    deps = [
        "//base:files",
        "//encoder/cubin:process",
        "//program:target",
    ],
)

doorbell_cc_test(
    name = "libraries_test",
    timeout = "long",
    tags = ["unsanitized"],
    deps = [
        ":cubin_finder",
        ":sass_survey",
        "//testdata:tools",
    ],
)

doorbell_cc_test(
    name = "corpus_test",
    timeout = "long",
    data = ["//testdata:kernels"],
    deps = [
        ":sass_survey",
        "//encoder/cubin:assemble",
        "//encoder/cubin:listing",
        "//encoder/cubin:nvcc",
        "//encoder/cubin:reader",
        "//encoder/cubin:writer",
        "//testdata:tools",
    ],
)

doorbell_library(
    name = "cublas",
    deps = ["//host/cuda:driver"],
)

doorbell_library(
    name = "gpu_rig",
    deps = [
        "//compiler:random_fill",
        "//host/cuda:kernels",
        "//program:launch_list",
    ],
)

doorbell_library(
    name = "gpu_bench",
    visibility = ["//bench:__pkg__"],
    deps = [
        ":cublas",
        ":gpu_rig",
        "//base:compare",
        "//bench:figure",
        "//compiler:cuda_gpu",
    ],
)

doorbell_library(
    name = "gpu_check_hosts",
    deps = [
        "//base:files",
        "//encoder/cubin:process",
        "//host/codegen:interface",
        "//program:device",
    ],
)

doorbell_python_test(
    name = "gpu_bench_test",
    data = [
        "cublas.h",
        "cublas_check.cpp",
        "cublas_stand_in.cpp",
        "gpu_check_bundle.py",
        "gpu_check_hosts.py",
        "gpu_check_plans/benchmarks.plan",
        "gpu_check_run.sh",
        ":gpu_check_run",
        "//cli:doorbell",
        "//host/cuda:api.h",
        "//sim/libcuda:libcuda.so.1",
        "//testdata:toolkit.py",
        "//testdata/references",
    ],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "gpu_check_hosts_test",
    data = glob(["gpu_check_plans/*"]) + [
        "gpu_check_bundle.py",
        "gpu_check_hosts.py",
        "gpu_check_run.sh",
        ":gpu_check_run",
        "//host/codegen:harness",
        "//testdata/references",
    ],
    tags = ["unsanitized"],
)

doorbell_binary(
    name = "gpu_check_run",
    # It proves nothing, so the bundle can do without Z3.
    linkopts = ["-Wl,--as-needed"],
    deps = [
        ":gpu_bench",
        ":gpu_check_hosts",
        "//compiler:doorbell",
        "//host/cuda:context",
        "//third_party:json",
    ],
)

doorbell_python_test(
    name = "gpu_check_test",
    data = glob(["gpu_check_plans/*"]) + [
        "gpu_check_bundle.py",
        "gpu_check_hosts.py",
        "gpu_check_run.sh",
        ":gpu_check_run",
        "//cli:doorbell",
        "//sim/libcuda:libcuda.so.1",
        "//testdata:kernels",
        "//testdata:toolkit.py",
        "//testdata/references",
    ],
    tags = ["unsanitized"],
)
