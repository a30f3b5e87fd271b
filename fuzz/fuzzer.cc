// libFuzzer's entry, for the parser that DOORBELL_FUZZ names.
#include <cstdlib>

#include "base/diagnostic.h"
#include "fuzz/parsers.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto kParser = doorbell::fuzz::Parsers().at(std::getenv("DOORBELL_FUZZ"));
  try {
    kParser({data, size});
  } catch (const doorbell::Error& error) {
    error.Render();
  }
  return 0;
}
