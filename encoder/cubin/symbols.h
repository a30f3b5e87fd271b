#pragma once

#include <set>
#include <string>

#include "encoder/cubin/module.h"
#include "program/target/image.h"

namespace doorbell::cubin {

// As C++ spells it, without a return type. A name that is not mangled stays as it is.
std::string Demangled(const std::string& name);

// The same without its parameters, for messages: "ns::sum<float>".
std::string BriefName(const std::string& name);
// Nor its namespaces and template arguments: "sum".
std::string UnqualifiedName(const std::string& name);

// `symbol` is a mangled name, or a C++ name. That may leave out its parameter list, its template
// arguments and its outer namespaces, as long as one kernel fits best. Throws Error, with the
// candidates.
std::string ChooseKernel(const std::set<std::string>& names, const std::string& symbol);
// Likewise among variables.
std::string ChooseVariable(const std::set<std::string>& names, const std::string& symbol);

// The unsupported ones too.
std::set<std::string> KernelNames(const Module& module);

// The kernel that ChooseKernel names. Throws Error also with the reason that it is not supported.
const Image& FindKernel(const Module& module, const std::string& symbol);

}  // namespace doorbell::cubin
