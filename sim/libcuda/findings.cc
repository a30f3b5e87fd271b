#include "sim/libcuda/findings.h"

#include <fmt/core.h>

#include <cstdlib>

#include "program/supervision/messages.h"
#include "sim/libcuda/call.h"
#include "sim/libcuda/journal.h"
#include "sim/libcuda/supervisor_link.h"

namespace doorbell::libcuda {
namespace {

using supervision::Severity;

void Say(Severity severity, const Finding& finding) {
  const auto& [kind, message, allocation, launch] = finding;
  if (severity == Severity::kRefuted) JournalRefusal("its run was refuted");
  if (severity == Severity::kUnsupported) JournalRefusal("not all of its run could be simulated");
  if (!IsSupervised()) {
    return Explain(
        launch ? fmt::format("launch {}, kernel {}: {}", launch->number, launch->kernel, message)
               : message);
  }
  supervision::Finding sent{severity, kind, message, allocation};
  if (launch) {
    sent.launch = launch->number;
    sent.symbol = launch->kernel;
    sent.file = launch->file;
    sent.line = launch->line;
  }
  Tell(sent);
}

}  // namespace

void Refute(const Finding& finding) { Say(Severity::kRefuted, finding); }

void Remark(const Finding& finding) {
  if (IsSupervised()) Say(Severity::kNote, finding);
}

void Lack(const std::string& what, const std::optional<Culprit>& launch) {
  Say(Severity::kUnsupported, {"unsupported", "cannot simulate " + what, "", launch});
}

bool IsSupervised() {
  static const bool kIsSupervised = std::getenv(supervision::kDirectoryVariable) != nullptr;
  return kIsSupervised;
}

}  // namespace doorbell::libcuda
