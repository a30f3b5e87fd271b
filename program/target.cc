#include "program/target.h"

#include "base/diagnostic.h"

namespace doorbell {

const Target& TargetNamed(std::string_view name) {
  if (name == kSm86.name) return kSm86;
  throw Error(fmt::format("target '{}' is not supported; the only target is sm_86", name),
              "TARGET");
}

}  // namespace doorbell
