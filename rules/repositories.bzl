"""What a WORKSPACE needs in order to use doorbell. Nothing is downloaded."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")

# What nvcc reads on the way to a cubin. NVIDIA and conda-forge each keep some of it under targets/.
_TOOLKIT_PARTS = [
    "bin/crt",
    "bin/cudafe++",
    "bin/fatbinary",
    "bin/nvcc",
    "bin/nvcc.profile",
    "bin/ptxas",
    "include",
    "nvvm/bin",
    "nvvm/libdevice",
]

def _find_toolkit(ctx):
    if ctx.os.environ.get("CUDA_HOME"):
        return ctx.path(ctx.os.environ["CUDA_HOME"])
    nvcc = ctx.which("nvcc") or ctx.path("/usr/local/cuda/bin/nvcc")
    return nvcc.realpath.dirname.dirname if nvcc.exists else None

def _link_parts(ctx, source, destination):
    for part in _TOOLKIT_PARTS:
        if source.get_child(part).exists:
            ctx.symlink(source.get_child(part), destination + "/" + part)

def _cuda_toolkit_impl(ctx):
    home = _find_toolkit(ctx)
    found = home != None and home.get_child("bin/nvcc").exists
    if found:
        _link_parts(ctx, home, "cuda")
        if home.get_child("targets").exists:
            for target in home.get_child("targets").readdir():
                _link_parts(ctx, target, "cuda/targets/" + target.basename)

        # nvcc preprocesses with the machine's gcc, so another version must miss the cache.
        ctx.file("cuda/gcc_version", ctx.execute(["gcc", "-dumpfullversion"]).stdout, executable = False)
    ctx.file("BUILD", """filegroup(
    name = "toolkit",
    srcs = glob(["cuda/**"], allow_empty = True),
    visibility = ["//visibility:public"],
)
""")
    missing = [] if found else [str(Label("//rules:nvcc_is_missing"))]
    ctx.file("defs.bzl", "NEEDS_NVCC = {}\n".format(missing))

cuda_toolkit = repository_rule(
    implementation = _cuda_toolkit_impl,
    environ = ["CUDA_HOME", "PATH"],
    local = True,
)

def _rules_python_impl(ctx):
    ctx.symlink(ctx.path(Label("//:WORKSPACE")).dirname.get_child("third_party/rules_python/python"), "python")

_rules_python = repository_rule(implementation = _rules_python_impl, local = True)

# buildifier: disable=unnamed-macro
def doorbell_repositories():
    """Declares each of these that the workspace has not declared already."""

    # Debian ships these three, and ./bazelw installs them.
    for name, path in [
        ("bazel_skylib", "tools/skylib"),
        ("platforms", "tools/platforms"),
        ("rules_cc", "rules/cc"),
    ]:
        maybe(native.local_repository, name = name, path = "/usr/share/bazel/" + path)
    maybe(_rules_python, name = "rules_python")
    maybe(cuda_toolkit, name = "doorbell_cuda")
