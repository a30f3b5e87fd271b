// What doorbell reads from preprocessed CUDA. It is no parser of C++: it only chooses the kernels
// that deserve a second look, and misses what a typedef hides.
#pragma once

#include <set>
#include <string_view>

namespace doorbell::cubin {

// Whether it declares a shared scalar, or a shared array or struct that `ptx` lacks. A scalar
// counts even if it is there, since it may be gone from some instances of a template.
bool MayFoldShared(std::string_view cuda, std::string_view ptx);

// The parameters that every definition of a kernel with this unqualified name, and so many
// parameters, declares __restrict__.
std::set<size_t> RestrictedParameters(std::string_view cuda, std::string_view name, size_t count);

}  // namespace doorbell::cubin
