#include "recorder/record.h"

#include "base/diagnostic.h"

namespace doorbell::recorder {

void RequireRecordable(const std::filesystem::path&) {}

std::vector<std::filesystem::path> Record(const std::filesystem::path&,
                                          const std::filesystem::path&) {
  throw std::runtime_error("recording is not implemented");
}

}  // namespace doorbell::recorder
