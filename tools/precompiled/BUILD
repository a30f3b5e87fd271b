load("//tools:cc.bzl", "COPTS")
load(":rule.bzl", "precompiled_headers")

package(default_visibility = ["//:everything"])

# Set in .bazelrc, so a workspace that depends on this one compiles as it likes.
config_setting(
    name = "is_on",
    define_values = {"precompiled": "true"},
)

COMMON = [
    "algorithm",
    "array",
    "bitset",
    "cmath",
    "filesystem",
    "fmt/format.h",
    "functional",
    "map",
    "memory",
    "mutex",
    "numeric",
    "optional",
    "set",
    "span",
    "string",
    "unordered_map",
    "variant",
    "vector",
]

precompiled_headers(
    name = "common",
    copts = COPTS,
    headers = COMMON,
)

precompiled_headers(
    name = "testing",
    copts = COPTS + ["-O0"],
    headers = COMMON + ["gmock/gmock.h"],
)
