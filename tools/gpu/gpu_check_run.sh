#!/bin/sh
# `run` in the bundle. It uses the bundle's own C library and loader, so that this machine's need
# not match; only libcuda.so.1 comes from outside.
here=$(cd "$(dirname "$0")" && pwd)
exec "$here/lib/ld.so" --library-path "$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
  "$here/lib/gpu_check_run" "$here" "$@"
