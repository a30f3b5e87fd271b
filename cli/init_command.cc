#include "cli/init_command.h"

#include <filesystem>
#include <iostream>
#include <string>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "program/target/target.h"
#include "recorder/init.h"

namespace doorbell::cli {
namespace {

// With no target given, a file that is compiled for sm_90 alone is still of use.
std::string PlanForAnyTarget(const Arguments& arguments) {
  const auto plan_for = [&](const Target& target) {
    return recorder::StartingPlan(arguments.paths.front(), target, arguments.nvcc_flags,
                                  std::filesystem::path(arguments.new_plan).parent_path());
  };
  if (!arguments.target.empty()) return plan_for(TargetNamed(arguments.target));
  try {
    return plan_for(kSm86);
  } catch (const Error& error) {
    if (error.code() != "TARGET") throw;
    return plan_for(kSm90);
  }
}

}  // namespace

ExitStatus InitCommand(const Arguments& arguments) {
  const std::string& path = arguments.new_plan;
  if (path.empty() || path == kStandardOutput) {
    std::cout << PlanForAnyTarget(arguments);
    return kSuccess;
  }
  if (HoldsData(path)) {
    throw Error(fmt::format("'{}' exists already, and `init` writes over nothing", path), "USAGE");
  }
  ExpectWritable(path);
  WriteFiles({{path, AsBytes(PlanForAnyTarget(arguments))}});
  return kSuccess;
}

}  // namespace doorbell::cli
