"""Rules that compile kernels, and prove and build plans. See docs/ci.md."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_NVCC_SOURCES = ["cu", "ptx"]

def _quoted(word):
    return "'" + word.replace("'", "'\"'\"'") + "'"

def _words(words):
    return " ".join([_quoted(word) for word in words])

def _cuda(ctx, files, path_of):
    """The toolkit's files, and a line of shell that points doorbell at them, if `files` need nvcc."""
    if not [file for file in files if file.extension in _NVCC_SOURCES]:
        return [], ""
    programs = [path_of(file) for file in ctx.files._cuda if file.path.endswith("/bin/nvcc")]
    if not programs:
        fail("it needs nvcc. Set CUDA_HOME, or --@doorbell//rules:cuda to a toolkit's files.")
    home = min(programs, key = len).removesuffix("/bin/nvcc")
    return ctx.files._cuda, 'export CUDA_HOME="$PWD"/{}\n'.format(_quoted(home))

def _run_staged(ctx, files, outputs, arguments, mnemonic, message, suffix = ""):
    """Runs doorbell in a tree of links to `files`, laid out as runfiles are.

    A plan names files by paths relative to itself, but Bazel keeps what it generates in another
    tree. This one also holds nothing undeclared, and its paths are the same in every checkout.
    `-o` gets the first output's path, less `suffix`.
    """
    root = "{}.inputs/{}".format(ctx.label.name, ctx.workspace_name)
    links = []
    for file in depset(files).to_list():
        path = file.short_path
        links.append(ctx.actions.declare_file(
            ctx.label.name + ".inputs" + path[2:] if path.startswith("../") else root + "/" + path,
        ))
        ctx.actions.symlink(output = links[-1], target_file = file)
    toolkit, use_toolkit = _cuda(ctx, files, lambda file: file.path)
    ctx.actions.run_shell(
        command = use_toolkit + 'top=$PWD && mkdir -p {root} && cd {root} && "$top"/{doorbell} {arguments} -o "$top"/{output} >/dev/null'.format(
            root = _quoted("/".join([ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package, root])),
            doorbell = _quoted(ctx.file._compiler.path),
            arguments = _words(arguments),
            output = _quoted(outputs[0].path.removesuffix(suffix)),
        ),
        inputs = links + toolkit + [ctx.file._compiler],
        outputs = outputs,
        # Without HOME, doorbell keeps no cache of its own.
        env = {"PATH": "/usr/local/bin:/usr/bin:/bin"},
        mnemonic = mnemonic,
        progress_message = message + " %{label}",
    )
    return [DefaultInfo(files = depset(outputs), runfiles = ctx.runfiles(outputs))]

def _cubin_impl(ctx):
    source = ctx.file.src
    if source.extension in _NVCC_SOURCES:
        # nvcc runs in the source's directory.
        depth = source.short_path.count("/") - (2 if source.short_path.startswith("../") else 0)
        arguments = ["cubin", "--flags=" + _words(ctx.attr.flags + ["-I./" + "../" * depth])]
    else:
        arguments = ["asm"]
    return _run_staged(
        ctx,
        [source] + ctx.files.hdrs,
        [ctx.outputs.cubin],
        arguments + ["--target", ctx.attr.target, source.short_path],
        "DoorbellCubin",
        "Compiling",
    )

def _plan_arguments(ctx):
    # Bazel has a cache of its own, and an action must depend on its inputs alone.
    arguments = [ctx.file.src.short_path, "--no-proof-cache"]
    for name, value in ctx.attr.defines.items():
        arguments += ["-D", name + "=" + value]
    return arguments + (["--target", ctx.attr.target] if ctx.attr.target else [])

def _plan_impl(ctx):
    return _run_staged(
        ctx,
        [ctx.file.src] + ctx.files.deps,
        [ctx.actions.declare_directory(ctx.label.name)],
        ["build"] + _plan_arguments(ctx),
        "DoorbellProve",
        "Proving and building",
    )

def _host_impl(ctx):
    _run_staged(
        ctx,
        [ctx.file.src] + ctx.files.deps,
        ctx.outputs.outs,
        ["host", "--library", "--prefix", ctx.attr.prefix] + _plan_arguments(ctx),
        "DoorbellHost",
        "Proving and generating",
        suffix = ".c",
    )

_TEST_SCRIPT = """#!/bin/sh
unset DOORBELL_CACHE
{use_toolkit}report=$TEST_UNDECLARED_OUTPUTS_DIR/report
exec ./{doorbell} check {arguments} --junit "$XML_OUTPUT_FILE" \\
  --json "$report.json" --sarif "$report.sarif" --html "$report.html" "$@"
"""

def _test_impl(ctx):
    files = [ctx.file.src] + ctx.files.deps
    toolkit, use_toolkit = _cuda(ctx, files, lambda file: file.short_path)
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, is_executable = True, content = _TEST_SCRIPT.format(
        use_toolkit = use_toolkit,
        doorbell = _quoted(ctx.file._compiler.short_path),
        arguments = _words(_plan_arguments(ctx)),
    ))
    return [DefaultInfo(
        executable = script,
        runfiles = ctx.runfiles(files + toolkit + [ctx.file._compiler]),
    )]

_EXEC_SCRIPT = """#!/bin/sh
report=$TEST_UNDECLARED_OUTPUTS_DIR/report
exec ./{doorbell} exec {flags} --junit "$XML_OUTPUT_FILE" \\
  --json "$report.json" --sarif "$report.sarif" --html "$report.html" -- ./{program} "$@"
"""

def _exec_test_impl(ctx):
    flags = ["--no-proof-cache", "--target", ctx.attr.target] + (["--strict"] if ctx.attr.strict else [])
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, is_executable = True, content = _EXEC_SCRIPT.format(
        doorbell = _quoted(ctx.file._compiler.short_path),
        flags = _words(flags),
        program = _quoted(ctx.executable.program.short_path),
    ))
    runfiles = ctx.runfiles(ctx.files.data + [ctx.file._compiler, ctx.executable.program])
    for needed in [ctx.attr._compiler, ctx.attr.program]:
        runfiles = runfiles.merge(needed[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

# In the target configuration, or a workspace that also tests doorbell would compile it twice.
_TOOLS = {
    "_compiler": attr.label(default = "//rules:compiler", allow_single_file = True),
    "_cuda": attr.label(default = "//rules:cuda", allow_files = True),
}

_PLAN_ATTRIBUTES = _TOOLS | {
    "defines": attr.string_dict(doc = "As -D: constants to override and tunables to choose."),
    "deps": attr.label_list(allow_files = True, doc = "Every other file that the plan reads."),
    "src": attr.label(allow_single_file = True, mandatory = True, doc = "The plan."),
    "target": attr.string(doc = "Overrides the plan's target."),
}

doorbell_cubin = rule(
    doc = "Makes NAME.cubin from CUDA, PTX or SASS text.",
    implementation = _cubin_impl,
    attrs = _TOOLS | {
        "flags": attr.string_list(default = ["-O3"], doc = "For nvcc."),
        "hdrs": attr.label_list(allow_files = True, doc = "Every file that the source includes."),
        "src": attr.label(allow_single_file = [".cu", ".ptx", ".sass"], mandatory = True),
        "target": attr.string(default = "sm_86"),
    },
    outputs = {"cubin": "%{name}.cubin"},
)

doorbell_plan = rule(
    doc = "Makes the build directory NAME, if the plan is proved or assumed.",
    implementation = _plan_impl,
    attrs = _PLAN_ATTRIBUTES,
)

doorbell_test = rule(
    doc = "Proves a plan, with a test case for each obligation and the reports as test outputs.",
    implementation = _test_impl,
    attrs = _PLAN_ATTRIBUTES,
    test = True,
)

doorbell_exec_test = rule(
    doc = "Runs a CUDA program under `doorbell exec`, with the reports as test outputs.",
    implementation = _exec_test_impl,
    attrs = {
        "_compiler": _TOOLS["_compiler"],
        "data": attr.label_list(allow_files = True, doc = "Files that the program reads."),
        "program": attr.label(allow_files = True, executable = True, cfg = "target", mandatory = True),
        "strict": attr.bool(doc = "Whether every launch must be proved."),
        "target": attr.string(default = "sm_86"),
    },
    test = True,
)

_doorbell_host = rule(
    implementation = _host_impl,
    attrs = _PLAN_ATTRIBUTES | {"outs": attr.output_list(), "prefix": attr.string()},
)

def doorbell_cc_library(name, src, deps = [], defines = {}, target = "", prefix = "futhark", **common):
    """Makes NAME.c, NAME.h and NAME.json, if the plan is proved or assumed, and a cc_library of them.

    Args:
      name: Of the library and its files.
      src: The plan.
      deps: Every other file that the plan reads.
      defines: As -D: constants to override, and the tunables' defaults.
      target: Overrides the plan's target.
      prefix: What the library's names start with.
      **common: Attributes that every rule has, such as `visibility`.
    """
    _doorbell_host(
        name = name + "_sources",
        src = src,
        deps = deps,
        defines = defines,
        target = target,
        prefix = prefix,
        outs = [name + extension for extension in [".c", ".h", ".json"]],
        **common
    )
    cc_library(
        name = name,
        srcs = [name + ".c"],
        hdrs = [name + ".h"],
        linkopts = ["-ldl", "-lm", "-lpthread"],
        **common
    )
