workspace(name = "doorbell")

# Debian ships these three, so a build fetches nothing. ./bazelw installs them.
local_repository(
    name = "rules_cc",
    path = "/usr/share/bazel/rules/cc",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

local_repository(
    name = "platforms",
    path = "/usr/share/bazel/tools/platforms",
)

local_repository(
    name = "rules_python",
    path = "third_party/rules_python",
)
