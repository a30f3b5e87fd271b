#include "supervisor/launch_proofs.h"

#include <algorithm>
#include <new>
#include <utility>
#include <variant>

#include "base/build_id.h"
#include "base/diagnostic.h"
#include "base/digest.h"
#include "compiler/compile.h"
#include "encoder/cubin/reader.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "supervisor/launch_program.h"
#include "verify/ledger/obligation.h"
#include "verify/ledger/proof_options.h"
#include "verify/solve/out_of_budget.h"

namespace doorbell::supervisor {
namespace {

using supervision::Doubt;
using supervision::LaunchAnswer;

// A message may end by saying how to change the plan, and there is none here.
std::string WithoutAdvice(const std::string& message) {
  const size_t advice = message.rfind("`assume ");
  return advice == std::string::npos ? message : message.substr(0, message.rfind("; ", advice));
}

Doubt DoubtOf(const Obligation& obligation, const std::vector<Buffer>& buffers) {
  Doubt doubt{std::string(NameOf(obligation.kind)),
              obligation.verdict != Verdict::kRefuted ? Doubt::Strength::kUnknown
              : obligation.fails_for_any_data         ? Doubt::Strength::kFailsForAnyData
                                                      : Doubt::Strength::kFailsForSomeData,
              WithoutAdvice(obligation.message)};
  if (!obligation.evidence) return doubt;
  doubt.file = obligation.evidence->touch.source_file;
  doubt.line = obligation.evidence->touch.source_line;
  const auto buffer = std::ranges::find(buffers, obligation.evidence->space, &Buffer::name);
  if (buffer != buffers.end() && !buffer->variable) doubt.allocation = buffer - buffers.begin();
  return doubt;
}

LaunchAnswer AnswerOf(const Report& report) {
  LaunchAnswer answer{.is_proved = report.verdict == Verdict::kProved};
  for (const Obligation& obligation : report.obligations) {
    if (obligation.kind == ObligationKind::kBounds) {
      answer.knows_pointers = obligation.verdict == Verdict::kProved;
    }
    if (obligation.verdict == Verdict::kProved || obligation.is_consequence) continue;
    answer.spent_budget |= verify::SpeaksOfBudget(obligation.message);
    answer.doubts.push_back(DoubtOf(obligation, report.claims->program.buffers));
  }
  return answer;
}

}  // namespace

// Without a build id, this build's answers could not be told from another's.
LaunchProofs::LaunchProofs(const Target& target, const std::string& cache_directory)
    : target_(target), cache_(OwnBuildId().empty() ? "" : cache_directory) {}

void LaunchProofs::Keep(supervision::Cubin cubin) {
  const std::lock_guard lock(mutex_);
  const auto [kept, is_new] = cubins_.try_emplace(cubin.sha256);
  if (is_new) kept->second.contents = std::move(cubin.contents);
}

const LaunchProofs::KeptCubin& LaunchProofs::Read(const std::string& sha256) {
  const std::lock_guard lock(mutex_);
  KeptCubin& kept = cubins_.at(sha256);
  if (!kept.module) kept.module = cubin::ReadCubin(kept.contents);
  return kept;
}

LaunchAnswer LaunchProofs::Answer(const supervision::LaunchQuestion& question) {
  const std::string key =
      fmt::format("{} {} {}", Sha256(supervision::Encode(question)), target_.name, OwnBuildId());
  if (const std::optional<Bytes> stored = cache_.Find(key)) {
    return std::get<LaunchAnswer>(supervision::Decode(*stored));
  }
  LaunchAnswer answer;
  try {
    const KeptCubin& cubin = Read(question.cubin_sha256);
    answer = AnswerOf(Check(ProgramOf(question, cubin.module.value(), cubin.contents, target_),
                            WithSmallBudgets({.threads = 1})));
  } catch (const Error& error) {
    answer.doubts.push_back({"launch", Doubt::Strength::kUnknown, error.what()});
  } catch (const std::bad_alloc&) {
    return {.spent_budget = true,
            .doubts = {{"launch", Doubt::Strength::kUnknown, "the proof ran out of memory"}}};
  }
  cache_.Keep(key, supervision::Encode(answer));
  return answer;
}

}  // namespace doorbell::supervisor
