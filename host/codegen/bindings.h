#pragma once

#include <string>
#include <vector>

#include "host/codegen/interface.h"
#include "program/build/manifest.h"

namespace doorbell::codegen {

// A library's typed functions. Each is one call of the runtime.
struct Bindings {
  std::string declarations;
  std::string definitions;
};

// `first` is the default variant, whose sizes the comments give.
Bindings BindingsOf(const Interface& interface, const Build& first, const std::string& prefix);

// How C spells a value of the type: "float", or "struct futhark_f32_2d *".
std::string CTypeOf(const ValueType& type, const std::string& prefix);

}  // namespace doorbell::codegen
