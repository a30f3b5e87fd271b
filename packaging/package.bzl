"""An installable archive: files at given places, and a C++ library with its headers."""

load("//tools:version.bzl", "VERSION")

def _package_impl(ctx):
    files = {
        place + file.basename if place.endswith("/") else place: file
        for target, place in ctx.attr.files.items()
        for file in target[DefaultInfo].files.to_list()
    }
    files |= {"share/doc/doorbell/" + file.short_path: file for file in ctx.files.documents}
    library = ctx.attr.library[CcInfo]
    for header in library.compilation_context.headers.to_list():
        files["include/doorbell/" + header.short_path] = header
    linked = library.linking_context.linker_inputs.to_list()
    archives = [one.pic_static_library or one.static_library for part in linked for one in part.libraries]
    contents = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(contents, json.encode({
        "archives": [archive.path for archive in archives],
        "files": {place: file.path for place, file in files.items()},
        "link_flags": [flag for part in linked for flag in part.user_link_flags],
        "version": VERSION,
    }))
    ctx.actions.run(
        executable = "/usr/bin/python3",
        arguments = ["-B", ctx.file._script.path, contents.path, ctx.outputs.out.path],
        inputs = [ctx.file._script, contents] + archives + files.values(),
        outputs = [ctx.outputs.out],
        env = {"PATH": "/usr/bin:/bin"},
        mnemonic = "DoorbellPackage",
    )

doorbell_package = rule(
    implementation = _package_impl,
    attrs = {
        "documents": attr.label_list(allow_files = True, doc = "They keep their paths."),
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "A place under the prefix for each."),
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(doc = "A .deb or a .tar.gz."),
        "_script": attr.label(default = ":package.py", allow_single_file = True),
    },
)
