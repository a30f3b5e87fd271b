#include "sim/libcuda/launch_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>

#include "base/bytes.h"
#include "encoder/cubin/lines.h"
#include "program/target/image.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/supervisor_link.h"

namespace doorbell::libcuda {
namespace {

using supervision::Doubt;
using supervision::Outcome;
using supervision::Severity;

// Nothing where a GPU might well have gone on.
std::optional<std::string> KindOf(sim::FaultKind kind) {
  using enum sim::FaultKind;
  switch (kind) {
    case kBounds:
    case kUnmapped:
      return "bounds";
    case kReadonly:
      return "readonly";
    case kRace:
      return "race";
    case kBarrier:
    case kDeadlock:
      return "barrier";
    case kInitialized:
      return "initialized";
    case kControl:
      return "control";
    case kAssert:
      return "assert";
    case kMisaligned:
      return "alignment";
    case kTrap:
    case kBadCode:
      return "trap";
    case kEndless:
    case kBadSubmission:
    case kUnknownInstruction:
    case kLimit:
      break;
  }
  return std::nullopt;
}

const Image& KernelOf(const KernelLaunch& launch) {
  return *TheDriver().functions.At(launch.function).image;
}

// An image names a source file by its last name alone, and its cubin by its whole path.
std::string PathOfSource(const KernelLaunch& launch, const std::string& name) {
  if (name.empty()) return name;
  Driver& driver = TheDriver();
  const Bytes& cubin = *driver.modules.At(driver.functions.At(launch.function).module).cubin;
  std::set<std::string> paths;
  for (const std::string& path : cubin::FilesInLineTable(cubin)) {
    if (path.ends_with('/' + name)) paths.insert(path);
  }
  return paths.size() == 1 ? *paths.begin() : name;
}

Culprit CulpritAt(const KernelLaunch& launch, std::optional<uint32_t> code_offset) {
  const Image& image = KernelOf(launch);
  const SourceLine* source = code_offset ? image.LineAt(*code_offset) : nullptr;
  if (source == nullptr) return {launch.number, image.name};
  return {launch.number, image.name, PathOfSource(launch, source->file), source->line};
}

// The monitor knows only the live allocations, and blames the nearest.
Finding StrayAccess(const sim::Fault& fault, const Allocation* meant) {
  const std::string_view text = fault.WithoutLaunch();
  const std::string_view access = text.substr(0, text.rfind(" bytes ", text.rfind("..")));
  const std::string_view actor = access.substr(0, access.find(" bytes "));
  if (meant == nullptr) {
    return {"bounds",
            fmt::format("{} address {:#x}, which is in no allocation{}", actor, *fault.address,
                        *fault.address < 4096 ? " (a null pointer)" : "")};
  }
  if (!meant->is_freed) return {"bounds", std::string(text), Describe(*meant)};
  return {"freed",
          fmt::format("{} byte {} of {}, after {} has freed it", actor,
                      static_cast<int64_t>(*fault.address - meant->region.base), Describe(*meant),
                      meant->freed_by),
          Describe(*meant)};
}

}  // namespace

Outcome ReportFault(const KernelLaunch& launch, const sim::Fault& fault) {
  const Culprit culprit = CulpritAt(launch, fault.code_offset);
  const std::string text(fault.WithoutLaunch());
  const std::optional<std::string> kind = KindOf(fault.kind());
  if (!kind) {
    Lack("this launch: " + text, culprit);
    return Outcome::kUnsupported;
  }
  const Allocation* meant = fault.address ? AllocationNear(*fault.address) : nullptr;
  Finding finding = fault.kind() == sim::FaultKind::kBounds && fault.address
                        ? StrayAccess(fault, meant)
                        : Finding{*kind, text, meant == nullptr ? "" : Describe(*meant)};
  // The monitor's messages end with their kind, which a report gives anyway.
  if (const std::string end = fmt::format(" ({})", finding.kind);
      IsSupervised() && finding.message.ends_with(end)) {
    finding.message.resize(finding.message.size() - end.size());
  }
  finding.launch = culprit;
  Refute(finding);
  return Outcome::kRefuted;
}

void RemarkOnFault(const KernelLaunch& launch, const sim::Fault& fault) {
  Remark({KindOf(fault.kind()).value(), std::string(fault.WithoutLaunch()), "",
          CulpritAt(launch, fault.code_offset)});
}

Outcome ReportProof(const KernelLaunch& launch, const LaunchProof& proof) {
  Outcome outcome = proof.answer.is_proved ? Outcome::kProved : Outcome::kChecked;
  for (const Doubt& doubt : proof.answer.doubts) {
    supervision::Finding finding{
        Severity::kNote,
        doubt.kind,
        doubt.message,
        doubt.allocation ? Describe(*proof.asked_about.at(*doubt.allocation)) : "",
        launch.number,
        KernelOf(launch).name,
        PathOfSource(launch, doubt.file),
        doubt.line};
    switch (doubt.strength) {
      case Doubt::Strength::kUnknown:
        finding.severity = Severity::kUnproved;
        finding.message = "not proved, so only this run was checked: " + doubt.message;
        break;
      case Doubt::Strength::kFailsForSomeData:
        finding.message = "this run met no fault, but with other data it may: " + doubt.message;
        break;
      case Doubt::Strength::kFailsForAnyData:
        finding.severity = Severity::kRefuted;
        outcome = Outcome::kRefuted;
        break;
    }
    Tell(finding);
  }
  return outcome;
}

CUresult ResultOf(sim::FaultKind kind) {
  using enum sim::FaultKind;
  switch (kind) {
    case kMisaligned:
      return CUDA_ERROR_MISALIGNED_ADDRESS;
    case kBounds:
    case kUnmapped:
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    case kAssert:
      return CUDA_ERROR_ASSERT;
    case kUnknownInstruction:
      return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case kDeadlock:
    case kEndless:
      return CUDA_ERROR_LAUNCH_TIMEOUT;
    default:
      return CUDA_ERROR_LAUNCH_FAILED;
  }
}

}  // namespace doorbell::libcuda
