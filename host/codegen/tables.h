#pragma once

#include <string>
#include <vector>

#include "host/codegen/interface.h"
#include "host/codegen/modules.h"
#include "program/build/manifest.h"

namespace doorbell::codegen {

// The definition of rt_program, as runtime/program.h declares it. It adds the variants' kernels to
// `modules`. In the output, the result must follow modules.Definitions().
std::string ProgramTables(const std::vector<Build>& variants, const Interface& interface,
                          const std::string& plan_name, Modules& modules);

}  // namespace doorbell::codegen
