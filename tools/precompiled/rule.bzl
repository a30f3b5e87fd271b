"""Precompiles the system headers that nearly every file includes. That saves a quarter of a build."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_headers(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": "c++-compile", "feature_configuration": features}
    flags = cc_common.get_memory_inefficient_command_line(
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = ctx.attr.copts + ctx.fragments.cpp.copts,
            use_pic = True,
        ),
        **action
    )
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    ctx.actions.write(header, "".join(["#include <{}>\n".format(h) for h in ctx.attr.headers]))

    # GCC and clang both look for this name. clang is given standard input, since it would record
    # the header's path in a sandbox that is then gone.
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    source = "- < " + header.path if toolchain.compiler == "clang" else header.path
    ctx.actions.run_shell(
        command = '"$@" -o {} -x c++-header {}'.format(compiled.path, source),
        arguments = [cc_common.get_tool_for_action(**action)] + flags,
        inputs = depset([header], transitive = [toolchain.all_files]),
        outputs = [compiled],
        use_default_shell_env = True,
    )
    context = cc_common.create_compilation_context(headers = depset([header, compiled]))
    return [DefaultInfo(files = depset([header])), CcInfo(compilation_context = context)]

precompiled_headers = rule(
    implementation = _precompiled_headers,
    attrs = {
        "copts": attr.string_list(),
        "headers": attr.string_list(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
