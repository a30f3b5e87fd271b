"""The release's number, which MODULE.bazel repeats."""

VERSION = "0.1.0"
