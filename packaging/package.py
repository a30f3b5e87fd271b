"""Writes a .deb or a .tar.gz of what package.bzl lists: package.py CONTENTS.json OUTPUT"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SUMMARY = "Compiler that proves whole GPU programs safe"
# The paths are relative to doorbell.pc, so the installed tree can be moved.
PKG_CONFIG = """prefix=${{pcfiledir}}/../..

Name: doorbell
Description: {summary}
Version: {version}
Cflags: -I${{prefix}}/include/doorbell
Libs: -L${{prefix}}/lib -ldoorbell {flags}
"""
CONTROL = """Package: doorbell
Version: {version}
Architecture: {architecture}
Maintainer: The doorbell developers
Section: devel
Priority: optional
Depends: {depends}
Suggests: g++, pkgconf, libabsl-dev, libdw-dev, libfmt-dev, liblz4-dev, libssl-dev, libz3-dev,
 libzstd-dev
Description: {summary}
 doorbell proves, from machine code, that every thread of every launch in a plan
 keeps to its buffers and races with no other. It then emits the bytes that an
 NVIDIA GPU reads. A simulator runs them, so no step needs a GPU.
"""
# Every distribution has these, and they must be the machine's own.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|stdc\+\+|gcc_s)\.so")


def run(*command: str | Path, directory: Path | None = None, script: str = "") -> str:
    return subprocess.run(command, cwd=directory, input=script, text=True, check=True,
                          stdout=subprocess.PIPE).stdout.strip()


def programs_in(prefix: Path) -> list[Path]:
    return [prefix / "bin/doorbell", prefix / "lib/doorbell/libcuda.so.1"]


def headers_reached_by(header: str) -> list[str]:
    """The header and all that it includes, but for the system's, as the compiler finds them."""
    make_rule = run("g++", "-std=c++20", "-I.", "-MM", "-xc++", header)
    return [word for word in make_rule.split() if word.endswith(".h")]


def lay_out(contents: dict[str, Any], prefix: Path) -> None:
    headers = {f"include/doorbell/{path}": path for path in headers_reached_by(contents["header"])}
    for place, source in (contents["files"] | headers).items():
        (prefix / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, prefix / place)
    (prefix / "bin/doorbell").chmod(0o755)
    additions = "".join(f"addlib {archive}\n" for archive in contents["archives"])
    run("ar", "-MD", script=f"create {prefix}/lib/libdoorbell.a\n{additions}save\nend\n")
    run("strip", "--strip-unneeded", *programs_in(prefix))
    runtime = prefix / "lib/doorbell/libcudart.so.13"
    run("strip", "--strip-unneeded", runtime)
    # It needs only the system's libraries, and the driver beside it. Bazel's own path must go.
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", runtime)
    runtime.with_name("libcudart.so").symlink_to(runtime.name)
    (prefix / "lib/pkgconfig").mkdir()
    (prefix / "lib/pkgconfig/doorbell.pc").write_text(PKG_CONFIG.format(
        summary=SUMMARY, version=contents["version"],
        flags=" ".join(dict.fromkeys(contents["link_flags"]))))


def write_deb(contents: dict[str, Any], scratch: Path, output: Path) -> None:
    root = scratch / "debian/doorbell"
    lay_out(contents, root / "usr")
    (root / "DEBIAN").mkdir()
    (scratch / "debian/control").touch()  # dpkg-shlibdeps wants one.
    depends = run("dpkg-shlibdeps", "-O", "--warnings=0", *programs_in(root / "usr"),
                  directory=scratch)
    (root / "DEBIAN/control").write_text(CONTROL.format(
        summary=SUMMARY, version=contents["version"], depends=depends.partition("=")[2],
        architecture=run("dpkg", "--print-architecture")))
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, output)


def bundle_libraries(prefix: Path) -> None:
    """Copies in what the programs link, each with its licence, and points them at the copies."""
    bundle = prefix / "lib/doorbell/bundled"
    programs = programs_in(prefix)
    bundle.mkdir()
    for library in map(Path, set(re.findall(r"=> (\S+)", run("ldd", *programs)))):
        if SYSTEM_LIBRARY.match(library.name):
            continue
        package = run("dpkg-query", "-S", f"*/{library.parent.name}/{library.name}").split(":")[0]
        shutil.copyfile(f"/usr/share/doc/{package}/copyright", bundle / f"{package}.copyright")
        shutil.copyfile(library, bundle / library.name)
    for program in programs:
        # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
        run("patchelf", "--force-rpath", "--set-rpath",
            f"$ORIGIN/{os.path.relpath(bundle, program.parent)}", program)


def write_tar(contents: dict[str, Any], scratch: Path, output: Path) -> None:
    lay_out(contents, scratch / "doorbell")
    bundle_libraries(scratch / "doorbell")
    run("tar", "--sort=name", "--mtime=@0", "--owner=root:0", "--group=root:0", "-C", scratch,
        "-czf", output, "doorbell")


if __name__ == "__main__":
    os.umask(0o022)
    os.environ["SOURCE_DATE_EPOCH"] = "1700000000"  # Any fixed time makes the .deb reproducible.
    with tempfile.TemporaryDirectory() as temporary:
        write = write_deb if sys.argv[2].endswith(".deb") else write_tar
        write(json.loads(Path(sys.argv[1]).read_text()), Path(temporary), Path(sys.argv[2]))
