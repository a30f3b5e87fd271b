#include "sim/libcuda/findings.h"

#include <fmt/core.h>

#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

void Refute(const Finding& finding) {
  Explain(fmt::format("{} [{}]", finding.message, finding.kind));
}

void Remark(const Finding& finding) { Explain(finding.message); }

void Lack(const std::string& what, const std::optional<Culprit>&) {
  Explain("unsupported: " + what);
}

bool IsSupervised() { return false; }

}  // namespace doorbell::libcuda
