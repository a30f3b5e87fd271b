# Who may use what: the table in docs/architecture.md.

package_group(
    name = "everything",
    packages = ["//..."],
)

package_group(
    name = "base_users",
    includes = [":manifest_users"],
    packages = ["//program/..."],
)

# These may use any step.
package_group(
    name = "drivers",
    packages = [
        "//bench",
        "//cli",
        "//compiler/...",
        "//fixtures",
        "//fuzz",
        "//recorder",
        "//supervisor",
        "//tools/...",
    ],
)

package_group(
    name = "manifest_users",
    includes = [":program_users"],
    packages = [
        "//program/...",
        "//sim/...",
    ],
)

package_group(
    name = "program_users",
    includes = [":schedule_tree_users"],
    packages = [
        "//plan",
        "//schedule",
    ],
)

package_group(
    name = "schedule_tree_users",
    includes = [":drivers"],
    packages = [
        "//encoder/...",
        "//host/...",
        "//verify/...",
    ],
)

# Those that may see the instruction set. The trace and its checkers may not.
package_group(
    name = "reader_users",
    includes = [":drivers"],
    packages = [
        "//encoder/...",
        "//host/cuda",
        "//sim/...",
        "//verify",
        "//verify/audit",
        "//verify/cfg",
        "//verify/exec",
        "//verify/launch",
    ],
)

package_group(
    name = "writer_users",
    includes = [":drivers"],
    packages = [
        "//encoder/...",
        "//host/cuda",
        "//sim/libcuda",
    ],
)

exports_files(
    [
        ".bazelversion",
        "bazelw",
    ],
    visibility = ["//tools:__pkg__"],
)

exports_files(
    [
        "CHANGELOG.md",
        "LICENSE",
        "MODULE.bazel",
        "README.md",
    ],
    visibility = [
        "//docs:__pkg__",
        "//packaging:__pkg__",
    ],
)
