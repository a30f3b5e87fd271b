load("//tools:cc.bzl", "doorbell_library")
load("//tools:python.bzl", "doorbell_python_test")

package(default_visibility = ["//:drivers"])

filegroup(
    name = "runtime",
    srcs = glob(["runtime/*"]),
)

genrule(
    name = "embed_runtime",
    srcs = [":runtime"],
    outs = ["runtime_files.cc"],
    cmd = """{
      echo '#include "host/codegen/runtime_files.h"'
      echo 'using Files = std::map<std::string_view, std::string_view>;'
      echo 'const Files& doorbell::codegen::RuntimeFiles() { static const Files files = {'
      for file in $(SRCS); do
        printf '{"%s", R"runtime(' "$${file##*/}"
        cat "$$file"
        echo ')runtime"},'
      done
      echo '}; return files; }'
    } > $@""",
)

doorbell_library(name = "runtime_files")

doorbell_library(
    name = "api_json",
    deps = [
        ":bindings",
        ":interface",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "bindings",
    deps = [
        ":c_text",
        ":interface",
    ],
)

doorbell_library(
    name = "body",
    deps = [
        ":interface",
        ":steps",
        "//program:launch_list",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "c_text",
    deps = [
        "//base:int",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "generate",
    deps = [
        ":api_json",
        ":bindings",
        ":modules",
        ":runtime_files",
        ":tables",
        "//third_party:absl_strings",
    ],
)

doorbell_library(
    name = "interface",
    deps = [
        "//host/cuda:device_variables",
        "//program:launch_list",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "modules",
    deps = [
        ":c_text",
        "//host/cuda:api",
        "//host/cuda:device_variables",
        "//host/cuda:proved_modules",
        "//program:device",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "steps",
    deps = [
        ":c_text",
        "//program:manifest",
    ],
)

doorbell_library(
    name = "tables",
    deps = [
        ":body",
        ":interface",
        ":modules",
        "//base:tensor_files",
        "//third_party:absl_strings",
    ],
)

filegroup(
    name = "harness",
    testonly = True,
    srcs = glob(["testdata/*"]) + [
        "//cli:doorbell",
        "//sim/libcuda:libcuda.so.1",
        "//testdata:programs.py",
        "//testdata:toolkit.py",
    ],
    visibility = [
        "//examples:__pkg__",
        "//tools:__pkg__",
    ],
)

doorbell_python_test(
    name = "checkpoints_test",
    data = [":harness"],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "executable_test",
    data = [":harness"],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "experiments_test",
    data = [":harness"],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "library_test",
    timeout = "long",
    data = [
        ":harness",
        ":runtime",
    ],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "server_test",
    data = [":harness"],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "numbers_test",
    data = [":harness"],
    tags = ["unsanitized"],
)

doorbell_python_test(
    name = "workloads_test",
    timeout = "long",
    data = [
        ":harness",
        "//testdata:kernels",
        "//testdata/references",
    ],
    tags = ["unsanitized"],
)
