// What C++ says about a kernel, in its mangled name and in its source. Nothing here parses C++ in
// full: it only gives names and types to bytes whose layout the cubin has fixed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/element_type.h"

namespace doorbell::recorder {

// `const float4*` is {.is_pointer = true, .is_const = true, .element = kF32, .lanes = 4}.
struct CppType {
  bool is_pointer = false;
  bool is_const = false;               // Of what it points to.
  std::optional<ElementType> element;  // Nothing for a struct, an enum, void or a typedef.
  int lanes = 1;
};

CppType ParseCppType(std::string_view text);

// The comments give the parts of "_ZN2ns5scaleIfEEvPT_i".
struct CppName {
  std::string whole;               // "ns::scale<float>(float*, int)"
  std::string last;                // "scale"
  std::string template_arguments;  // "<float>"
  // {"float*", "int"}. Nothing unless the symbol is a mangled function's.
  std::optional<std::vector<std::string>> parameters;
};

CppName ParseSymbol(const std::string& symbol);

// One parameter, as a source declares it.
struct CppParameter {
  std::string name;  // It may be empty.
  CppType type;
};

// The CUDA and PTX files that some kernels were compiled from.
class Sources {
 public:
  // A file that cannot be read is left out, since sources only improve a plan's wording.
  void AddFile(const std::string& path);
  // Adds the files that -lineinfo or -G has named in the cubin, of those with these last names.
  void AddFilesOf(ByteView cubin, const std::vector<std::string>& last_names);
  void AddText(std::string_view text);

  // The parameters of the kernel called `name` that has `count` of them. Of several, that whose
  // declaration is nearest to `line`. Empty if there is none.
  std::vector<CppParameter> ParametersOf(const std::string& name, size_t count, int line) const;
  // The element type of a __device__ or __constant__ variable.
  std::optional<ElementType> TypeOfVariable(const std::string& name) const;

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> texts_;  // Without their comments.
};

}  // namespace doorbell::recorder
