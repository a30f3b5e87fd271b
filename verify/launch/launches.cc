#include "verify/launch/launches.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "verify/launch/checkers/accesses.h"
#include "verify/launch/checkers/barriers.h"
#include "verify/launch/checkers/coverage.h"
#include "verify/launch/checkers/footprint.h"
#include "verify/launch/checkers/races.h"
#include "verify/launch/launch_limits.h"
#include "verify/solve/byte_runs.h"
#include "verify/solve/cases.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;
using Pieces = std::vector<Effect::Piece>;

// More than this are not worth telling apart.
constexpr size_t kPieceLimit = 512;
// Up to this many cases take less time, one by one, than one query with products in it may.
constexpr int kQuickCases = 32;

std::optional<Pieces> PiecesOf(const std::optional<ByteRuns>& runs, Int size) {
  if (!runs) return std::nullopt;
  Pieces pieces;
  for (const auto& [least, most] : runs->Meeting({0, size - 1})) {
    pieces.push_back({std::max<Int>(least, 0), std::min(most + 1, size) - std::max<Int>(least, 0)});
  }
  return pieces.size() <= kPieceLimit ? std::optional(pieces) : std::nullopt;
}

// The product of the variables' ranges may not even be an Int.
bool AreFew(const std::vector<Variable>& variables) {
  Int cases = 1;
  return std::ranges::all_of(variables, [&](const Variable& variable) {
    return (cases *= CountCases({variable})) <= kCaseLimit;
  });
}

// An Error from within the analysis of a kernel, such as an overflow, is no fault of the plan's.
template <typename Step>
decltype(auto) Analysing(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Obstacle(fmt::format("within the analysis, {}", error.what()));
  }
}

}  // namespace

bool LaunchChecker::KeyOrder::operator()(const std::vector<Expr>& a,
                                         const std::vector<Expr>& b) const {
  return std::ranges::lexicographical_compare(a, b, ExprOrder());
}

void LaunchChecker::CheckAccesses(const Instance& launch) {
  const DecodedKernel& decoded = KernelOf(launch);
  prover_.Proved(kControl, launch.place);
  if (decoded.control && decoded.control->refutes) {
    prover_.Refuted(kControl, launch.place, decoded.control->message);
  } else if (decoded.control) {
    prover_.Unknown(kControl, launch.place, decoded.control->message);
  }
  opaque_.insert(&launch);
  if (!CheckLaunchLimits(decoded.kernel, launch, prover_)) return;
  try {
    Prove(launch, [&](const SummarisedLaunch& one) {
      Known& known = KnownOf(one.instance);
      known.in_bounds = known.in_bounds || CheckAccessBounds(one, prover_);
      CheckAlignment(one, prover_);
      CheckStores(one, prover_);
    });
    opaque_.erase(&launch);
  } catch (const Obstacle& obstacle) {
    prover_.CannotFollow(launch.place,
                         fmt::format("cannot tell what this launch touches: {}", obstacle.what()));
  }
}

void LaunchChecker::CheckThreads(const Instance& launch) {
  if (opaque_.contains(&launch)) return;
  for (const ObligationKind kind : {kRace, kBarrier, kInitialized}) {
    prover_.Proved(kind, launch.place);
  }
  try {
    Prove(launch, [&](const SummarisedLaunch& one) {
      if (Known& known = KnownOf(one.instance); !known.threads_safe) {
        const std::array proved = {CheckCollectives(one, prover_), CheckOwnRaces(one, prover_),
                                   CheckSharedInitialized(one, prover_)};
        known.threads_safe = std::ranges::all_of(proved, std::identity());
      }
      CheckAliasRaces(one, prover_);
    });
  } catch (const Obstacle& obstacle) {
    for (const ObligationKind kind : {kRace, kBarrier, kInitialized}) {
      prover_.Unknown(kind, launch.place, obstacle.what());
    }
  }
}

Effect LaunchChecker::EffectOf(const Instance& launch, size_t argument, bool finely) {
  const Bound& bound = *launch.arguments[argument].bound;
  const Pieces whole = {{0, bound.bytes}};
  if (opaque_.contains(&launch)) return {.may_write = bound.is_const ? Pieces() : whole};
  const std::vector<Variable> variables = CaseVariables(launch, true);
  Effect effect{whole, whole};
  try {
    const SummarisedLaunch at_once = Summarised(launch);
    if (variables.empty() || at_once.summary.IsLinear()) {
      effect = Analysing([&] { return EffectOf(at_once, argument, finely && variables.empty()); });
      if (variables.empty() || !finely || effect.may_write.empty() || !effect.must_write.empty()) {
        return effect;
      }
    }
  } catch (const Obstacle&) {
    // Its cases may each be summarised.
  }
  if (!AreFew(variables)) return effect;
  Effect joined{.must_write = whole};
  try {
    ForEachCase(launch, variables, [&](const SummarisedLaunch& one) {
      const Effect part = Analysing([&] { return EffectOf(one, argument, finely); });
      const Expr& size = one.instance.arguments[argument].bound->bytes;
      if (!part.may_read.empty()) joined.may_read = whole;
      if (!part.may_write.empty()) joined.may_write = whole;
      if (!size.Is(0) && (part.must_write.size() != 1 || part.must_write[0].bytes != size)) {
        joined.must_write.clear();
      }
    });
  } catch (const Obstacle&) {
    return effect;
  }
  return joined;
}

const Effect& LaunchChecker::EffectOf(const SummarisedLaunch& launch, size_t argument,
                                      bool finely) {
  auto& effects = KnownOf(launch.instance).effects;
  if (const auto found = effects.find({argument, finely}); found != effects.end()) {
    return found->second;
  }
  const Expr& size = launch.instance.arguments[argument].bound->bytes;
  const Pieces whole = {{0, size}};
  const std::vector<const Access*> reads = ReadsFromBefore(launch, argument, prover_.solver());
  std::vector<const Access*> writes;
  for (const Access& access : launch.summary.trace.accesses) {
    if (access.space == Space::kGlobal && access.source == argument &&
        access.touch == Touch::kWrite) {
      writes.push_back(&access);
    }
  }
  Effect effect{reads.empty() ? Pieces() : whole, writes.empty() ? Pieces() : whole};
  if (!writes.empty() && WritesWholeSlice(launch, argument, prover_.solver())) {
    effect.must_write = whole;
  }
  if (finely && size.IsConstant()) {
    const Int bytes = size.constant();
    effect.may_read = PiecesOf(MayTouch(launch, reads, bytes), bytes).value_or(whole);
    if (effect.must_write.empty()) {
      effect.may_write = PiecesOf(MayTouch(launch, writes, bytes), bytes).value_or(whole);
      effect.must_write = PiecesOf(SureWrites(launch, argument), bytes).value_or(Pieces());
    }
  }
  return effects[{argument, finely}] = std::move(effect);
}

SummarisedLaunch LaunchChecker::Summarised(const Instance& launch) {
  DecodedKernel& decoded = KernelOf(launch);
  const bool stores_matter = std::ranges::any_of(launch.arguments, [&](const Argument& argument) {
    return argument.bound && program_.buffers[argument.bound->buffer].elements &&
           !IsReadOnly(program_.buffers[argument.bound->buffer].role);
  });
  const FlowGraph& graph =
      decoded.graphs.try_emplace(stores_matter, decoded.kernel, stores_matter).first->second;
  const auto [entry, is_new] = summaries_.try_emplace(KeyOf(launch, false));
  try {
    if (is_new) {
      entry->second = Analysing([&] {
        return Summarise(decoded.kernel, graph, program_.buffers, launch, prover_.solver());
      });
    }
  } catch (const Obstacle& obstacle) {
    entry->second = obstacle;
  }
  if (const auto* obstacle = std::get_if<Obstacle>(&entry->second)) throw *obstacle;
  return {decoded.kernel, graph, program_.buffers, launch, std::get<Summary>(entry->second)};
}

std::vector<Expr> LaunchChecker::KeyOf(const Instance& launch, bool with_sizes) const {
  std::vector<Expr> key = {launch.image, launch.dynamic_shared_bytes};
  if (with_sizes) key.push_back(launch.place.context.reached);
  key.insert(key.end(), launch.grid.begin(), launch.grid.end());
  key.insert(key.end(), launch.block.begin(), launch.block.end());
  const bool pads = std::ranges::any_of(kernels_.at(launch.image).kernel.code, [](const auto& in) {
    return in && in->op == sass::Op::kLdgsts && in->zero_fills;
  });
  for (const Argument& argument : launch.arguments) {
    key.insert(key.end(), {argument.position, SizeOf(argument.type), argument.bound.has_value()});
    if (!argument.bound) {
      key.push_back(argument.value);
      continue;
    }
    const Bound& bound = *argument.bound;
    const Buffer& buffer = program_.buffers[bound.buffer];
    const Interval elements = bound.elements.value_or(Interval{1, 0});
    key.insert(key.end(),
               {with_sizes ? bound.bytes : 0, pads ? argument.value % 16 : 0,
                IsReadOnly(buffer.role), buffer.role == Role::kStatic, buffer.elements.has_value(),
                SizeOf(bound.type), elements.least, elements.most});
  }
  return key;
}

LaunchChecker::DecodedKernel& LaunchChecker::KernelOf(const Instance& launch) {
  if (const auto found = kernels_.find(launch.image); found != kernels_.end()) return found->second;
  const Kernel kernel(program_.images[launch.image], *program_.target);
  return kernels_.emplace(launch.image, DecodedKernel{kernel, CheckControl(kernel)}).first->second;
}

std::vector<Variable> LaunchChecker::CaseVariables(const Instance& launch, bool with_sizes) const {
  std::set<Variable> mentioned;
  for (const Expr& part : KeyOf(launch, with_sizes)) mentioned.merge(part.Variables());
  // One that cannot be taken apart, such as a float's bits, stays a variable in every case.
  std::erase_if(mentioned, [](const Variable& variable) {
    return !IsRepeatCounter(variable) && !AreFew({variable});
  });
  return {mentioned.begin(), mentioned.end()};
}

void LaunchChecker::Prove(const Instance& launch, const Visit& check) {
  const Visit visit = [&](const SummarisedLaunch& one) { Analysing([&] { check(one); }); };
  const std::vector<Variable> variables = CaseVariables(launch, false);
  if (variables.empty()) return visit(Summarised(launch));
  if (!AreFew(variables)) {
    const SummarisedLaunch at_once = Summarised(launch);
    if (at_once.summary.IsLinear()) return visit(at_once);
    if (prover_.Tentatively([&] { visit(at_once); })) return;
    throw Obstacle(
        fmt::format("a stride changes with a loop variable or param, over more than {} iterations; "
                    "keep the row length constant",
                    kCaseLimit));
  }
  try {
    const SummarisedLaunch at_once = Summarised(launch);
    const bool is_worth_trying = at_once.summary.IsLinear() || CountCases(variables) > kQuickCases;
    if (is_worth_trying && prover_.Tentatively([&] { visit(at_once); })) return;
  } catch (const Obstacle&) {
    // Its cases may each be summarised.
  }
  ForEachCase(launch, variables, visit);
}

void LaunchChecker::ForEachCase(const Instance& launch, const std::vector<Variable>& variables,
                                const Visit& visit) {
  prover_.NoteMethod(fmt::format("the launch on line {} was proved one iteration at a time",
                                 launch.place.location.line));
  for (Int index = 0; index < CountCases(variables); index += 1) {
    const Assignment fixed = NthCase(variables, index);
    const Instance one = launch.Substituted({fixed.begin(), fixed.end()});
    if (!one.place.context.reached.Is(0)) visit(Summarised(one));
  }
}

}  // namespace doorbell::verify
