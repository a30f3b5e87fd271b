load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:cc.bzl", "COPTS", "doorbell_cc_test", "doorbell_library")

doorbell_library(
    name = "evidence_view",
    deps = [
        ":markup",
        ":scale",
        "//third_party:fmt",
        "//verify:evidence",
    ],
)

doorbell_library(
    name = "html",
    visibility = ["//compiler:__pkg__"],
    deps = [
        ":evidence_view",
        ":markup",
        ":meanings",
        ":memory_view",
        ":schedule_view",
        ":style",
        "//compiler:report",
    ],
)

doorbell_library(
    name = "junit",
    visibility = ["//compiler:__pkg__"],
    deps = [
        ":markup",
        "//compiler:report",
    ],
)

doorbell_library(
    name = "markup",
    deps = [
        "//base:int",
        "//third_party:absl_strings",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "meanings",
    header_only = True,
    deps = ["//program:obligation_kind"],
)

doorbell_library(
    name = "memory_view",
    deps = [
        ":markup",
        ":scale",
        "//host/placement:lifetimes",
        "//verify",
    ],
)

doorbell_library(
    name = "sarif",
    visibility = ["//compiler:__pkg__"],
    deps = [
        ":markup",
        ":meanings",
        "//compiler:report",
        "//third_party:absl_strings",
        "//third_party:json",
    ],
)

doorbell_library(
    name = "scale",
    header_only = True,
    deps = ["//base:int"],
)

doorbell_library(
    name = "schedule_view",
    deps = [
        ":markup",
        "//third_party:fmt",
        "//verify",
    ],
)

cc_library(
    name = "style",
    srcs = ["style.cc"],
    hdrs = ["style.h"],
    copts = COPTS,
)

genrule(
    name = "embed_style",
    srcs = ["style.css"],
    outs = ["style.cc"],
    cmd = """{
      echo '#include "compiler/reports/style.h"'
      echo 'const char* const doorbell::reports::kStyle = R"css('
      cat $<
      echo ')css";'
    } > $@""",
)

doorbell_cc_test(
    name = "evidence_view_test",
    deps = [":evidence_view"],
)
