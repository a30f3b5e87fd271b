cmake_minimum_required(VERSION 3.20)
project(rows LANGUAGES CUDA)

add_executable(rows_test rows_test.cu)
# With line information, a finding points at the source.
target_compile_options(rows_test PRIVATE -lineinfo)

enable_testing()
add_test(NAME rows COMMAND rows_test)
