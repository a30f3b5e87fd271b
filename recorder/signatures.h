// A kernel's signature for a plan. The cubin fixes each parameter's position and size. Its type
// comes from the mangled name, or else from the source, or else from the values that were passed:
//
//   __global__ void scale(float4* x, Range r, float by)     with r = {n, pointer}
//   kernel scale(x: f32*, r: {i32, i32, u8*}, by: f32) from "scale.cubin"
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/element_type.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "recorder/cpp_text.h"

namespace doorbell::recorder {

// A number or a pointer.
struct Field {
  uint32_t position = 0;  // In bytes, among the kernel's parameters.
  ElementType type = ElementType::kU8;
  bool is_pointer = false;
  bool is_const = false;
  bool is_guess = false;  // No declaration gives its type.
};

struct Parameter {
  std::string name;  // "arg0" and so on, unless `is_named`.
  bool is_named = false;
  std::vector<Field> fields;  // It is a struct if there are several.
};

// One entry for each of the image's parameters.
std::vector<CppParameter> DeclaredParameters(const Image& image, const Sources& sources);

// Adds the file that declares each of the kernels, if their cubin names it.
void AddSourcesOf(ByteView cubin, const std::vector<const Image*>& kernels, Sources& sources);

// The fields at the positions in `pointers` are the pointers, whatever is declared. `samples` holds
// the parameters of launches, from which undeclared numbers are told to be floats or integers.
std::vector<Parameter> MakeSignature(const Image& image, const std::vector<CppParameter>& declared,
                                     const std::set<uint32_t>& pointers,
                                     const std::vector<ByteView>& samples);

// Joins one text for each field into a value of the parameter: "3", "{3, x}" or "{[1, 2, 3, 4],
// x}".
std::string ArgumentText(const Parameter& parameter, const std::vector<std::string>& fields);

// Those that are not supported too, since a name that fits one of them as well is ambiguous.
std::vector<CppName> KernelNamesOf(const Module& module);

// What to call the kernel: "scale", or "scale_float" if the file has other instances of it.
std::string KernelStem(const std::string& symbol, const std::vector<CppName>& file_symbols);

// The `kernel` statement, after a comment with the C++ name if the statement does not show that.
// `file_symbols` lists all the kernels of `file`.
std::string KernelDeclaration(const std::string& name, const std::vector<Parameter>& signature,
                              const std::string& file, const std::string& symbol,
                              const std::vector<CppName>& file_symbols);

}  // namespace doorbell::recorder
