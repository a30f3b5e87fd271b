// What the driver has to say about the program. Under `doorbell exec` it goes into the report, and
// otherwise to standard error. Call these with the driver's lock held.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace doorbell::libcuda {

// The launch that a finding is about.
struct Culprit {
  uint64_t number = 0;
  std::string kernel;  // Mangled.
  std::string file;    // Of the CUDA source, if the cubin says.
  int line = 0;
};

struct Finding {
  // An obligation's name, or "freed" for a use after free, or "order" for a conflict between
  // streams or with the host.
  std::string kind;
  std::string message;
  std::string allocation;  // As Describe gives it. Empty if the finding is about none.
  std::optional<Culprit> launch;
};

// The program is at fault. A finding that is repeated is reported once.
void Refute(const Finding& finding);
// Worth knowing, but no reason to fail: a leak, or PTX that had to be compiled.
void Remark(const Finding& finding);
// The program asked for something that cannot be simulated, such as "cudaCreateTextureObject".
void Lack(const std::string& what, const std::optional<Culprit>& launch = std::nullopt);

// Whether the process runs under `doorbell exec`.
bool IsSupervised();

}  // namespace doorbell::libcuda
