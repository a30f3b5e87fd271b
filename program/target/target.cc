#include "program/target/target.h"

#include "base/diagnostic.h"

namespace doorbell {

std::string TargetNames() {
  std::string names;
  for (const Target* target : kTargets) {
    names.append(names.empty() ? "" : ", ").append(target->name);
  }
  return names;
}

const Target& TargetNamed(std::string_view name) {
  for (const Target* target : kTargets) {
    if (name == target->name) return *target;
  }
  throw Error(fmt::format("target '{}' is not supported; the targets are {}", name, TargetNames()),
              "TARGET");
}

void RefuseTarget(const Target& target, std::string_view table) {
  throw Error(fmt::format("target '{}' has no {}", target.name, table), "TARGET");
}

}  // namespace doorbell
