#include "verify/launch/checkers/advice.h"
#include "base/element_type.h"
#include "program/argument.h"
#include "program/verdict.h"
#include "verify/ledger/phrase.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

#include <optional>
#include <utility>

namespace doorbell::verify {
namespace {

// Nothing if the plan can say no more of that buffer than it does.
std::optional<Phrase> AdviceOnLoad(size_t argument, ObligationKind kind,
                                   const LaunchInputs& inputs) {
  const Bound& bound = *inputs.arguments[argument].bound;
  const Storage& storage = inputs.StorageOf(argument);
  const Phrase buffer = Phrase::BufferName(argument);
  if (IsFloat(bound.type)) return std::nullopt;
  if (!storage.elements) return Say("give {} a range, or clamp what is loaded from it", buffer);
  if (kind != ObligationKind::kRace || !storage.IsFree() || storage.facts.any()) {
    return std::nullopt;
  }
  return Say("declare {} `distinct` or `sorted`, if it is", buffer);
}

}  // namespace

Result WithAdvice(Result result, ObligationKind kind, const TracedLaunch& launch) {
  if (result.verdict != Verdict::kUnknown || !result.values) return result;
  std::optional<Phrase> advice;
  bool rests_on_data = false;
  for (const auto& [variable, value] : *result.values) {
    const auto found = launch.trace.opaque.find(variable);
    if (found == launch.trace.opaque.end()) continue;
    rests_on_data = true;
    const std::optional<OpaqueValue::Cell>& cell = found->second.cell;
    if (!cell) continue;
    result.elements.push_back(
        {cell->argument, cell->offset.Evaluate(*result.values), cell->bytes, value});
    if (!advice) advice = AdviceOnLoad(cell->argument, kind, launch.inputs);
  }
  if (!advice && rests_on_data && kind == ObligationKind::kBounds) {
    advice = Say("it rests on a value that is not worked out, so clamp the index");
  }
  result.why.message = Say("{}; {}add `assume {}`", result.why.message,
                           advice ? Say("{}, or ", *advice) : Phrase(), NameOf(kind));
  return result;
}

}  // namespace doorbell::verify
