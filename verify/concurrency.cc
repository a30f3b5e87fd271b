#include "verify/concurrency.h"

#include <algorithm>

#include "verify/witness.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

// Another thread: some of the summary's variables, under new names.
class Other {
 public:
  // Renames `digits`, and whatever is unconstrained in `used`.
  Other(const Summary& summary, std::vector<Variable> digits, std::initializer_list<Expr> used) {
    for (const Expr& expr : used) {
      for (const Variable& variable : expr.Variables()) {
        if (summary.unconstrained.contains(variable)) digits.push_back(variable);
      }
    }
    for (const Variable& digit : digits) {
      renamed_[digit] = digits_.emplace_back("other " + digit.name(), digit.range());
    }
  }

  Expr operator()(const Expr& expr) const { return expr.Substitute(renamed_); }
  const std::vector<Variable>& digits() const { return digits_; }

  Expr Differs(const Extents& ids) const {
    std::vector<Expr> by_axis;
    for (const Expr& id : ids) by_axis.push_back(Not(Equal(id, (*this)(id))));
    return Any(by_axis);
  }

  // Its values, under the summary's own names.
  Assignment View(const Assignment& values) const {
    Assignment view = values;
    for (const auto& [variable, other] : renamed_) view[variable] = other.Evaluate(values);
    return view;
  }

 private:
  Substitution renamed_;
  std::vector<Variable> digits_;
};

std::vector<Variable> Joined(std::vector<Variable> first, const std::vector<Variable>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Proposes a function from each byte of the argument to one thread, and checks that threads touch
// only their own bytes. That takes a query for each access, not for each pair.
bool HasOneOwnerPerByte(const Summary& summary, size_t argument, Solver& solver) {
  std::vector<const Access*> accesses;
  for (const Access& access : summary.trace.accesses) {
    if (access.space == Space::kGlobal && access.argument == argument) accesses.push_back(&access);
  }
  const Access& lowest = **std::ranges::min_element(
      accesses, {}, [](const Access* a) { return a->offset.constant(); });
  // Otherwise the function would depend on more than the byte.
  if (!summary.IsExact(lowest)) return false;
  return std::ranges::all_of(accesses, [&](const Access* access) {
    const Expr byte = access->offset + Variable("byte", {0, access->width - 1});
    const Substitution owner =
        ThreadWitness(lowest.offset, lowest.guard, byte, summary.DigitsOf(lowest));
    return std::ranges::all_of(Joined(summary.block_digits, summary.thread_digits),
                               [&](const Variable& digit) {
                                 return solver.IsPlainlyImpossible(
                                     All({access->guard, Not(Equal(owner.at(digit), digit))}));
                               });
  });
}

// `gap` is how far b's slice starts after a's, and `premise` holds wherever they can overlap.
bool CheckPair(const SummarisedLaunch& launch, const Access& a, const Access& b, const Expr& gap,
               const Expr& premise, Prover& prover) {
  const Summary& summary = launch.summary;
  const std::vector<Variable> digits =
      a.space == Space::kGlobal ? summary.DigitsOf(b) : Joined(b.loops, summary.thread_digits);
  const Other other(summary, digits, {b.offset, b.guard});
  const Expr concurrent =
      Any({other.Differs(summary.ids.block),
           All({other.Differs(summary.ids.thread), Equal(a.phase, other(b.phase))})});
  if (concurrent.Is(0)) return true;
  const Expr overlap = Between(1 - b.width, gap + other(b.offset) - a.offset, a.width - 1);
  const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
    const Assignment others = other.View(values);
    if (!launch.ReplayUpTo(a, values) || !launch.ReplayUpTo(b, others)) return std::nullopt;
    return fmt::format("{}, while {}; they overlap, and no barrier lies between them",
                       launch.Describe(a, values), launch.Describe(b, others));
  };
  return prover.Decide(kRace, launch.instance.place,
                       All({premise, a.guard, other(b.guard), concurrent, overlap}), explain,
                       Joined(summary.DigitsOf(a), other.digits()));
}

// How often a thread runs an instruction that needs the whole warp.
std::optional<ptrdiff_t> Visits(const SummarisedLaunch& launch, const Collective& collective,
                                const Assignment& values) {
  const std::optional<Trace> trace = launch.Replay(values, [](const Access&) { return false; });
  if (!trace || !std::ranges::all_of(trace->collectives, &Expr::IsConstant, &Collective::guard)) {
    return std::nullopt;
  }
  return std::ranges::count_if(trace->collectives, [&](const Collective& made) {
    return made.instruction == collective.instruction && made.guard.Is(1);
  });
}

bool CheckCollective(const SummarisedLaunch& launch, const Collective& collective, Prover& prover) {
  const Summary& summary = launch.summary;
  const Other other(summary, summary.thread_digits, {collective.guard});
  const std::array<Int, 3>& block = launch.instance.block;
  const Expr warp = summary.ids.Linear(block) / kWarpSize;
  const Expr is_partial = Equal(warp, block[0] * block[1] * block[2] / kWarpSize);
  const Expr other_misses = other(collective.guard) == collective.guard
                                ? 0
                                : All({Equal(warp, other(warp)), Not(other(collective.guard))});
  const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
    const std::optional<ptrdiff_t> visits = Visits(launch, collective, values);
    if (visits.value_or(0) == 0) return std::nullopt;
    const std::string reaches = fmt::format("{} reaches {}", launch.DescribeThread(values),
                                            launch.kernel.Describe(collective.instruction));
    if (is_partial.Evaluate(values) != 0) {
      return reaches + ", but its warp has fewer than 32 threads";
    }
    if (Visits(launch, collective, other.View(values)).value_or(*visits) == *visits) {
      return std::nullopt;
    }
    return fmt::format("{} without {} of the same warp", reaches,
                       launch.DescribeThread(other.View(values)));
  };
  return prover.Decide(kBarrier, launch.instance.place,
                       All({collective.guard, Any({is_partial, other_misses})}), explain,
                       Joined(Joined(summary.block_digits, summary.thread_digits), other.digits()));
}

}  // namespace

bool CheckOwnRaces(const SummarisedLaunch& launch, Prover& prover) {
  const std::vector<Access>& accesses = launch.summary.trace.accesses;
  std::map<size_t, bool> is_owned;
  for (const Access& access : accesses) {
    if (access.space != Space::kGlobal || !access.writes || is_owned.contains(access.argument)) {
      continue;
    }
    is_owned[access.argument] =
        HasOneOwnerPerByte(launch.summary, access.argument, prover.solver());
  }
  bool proved = true;
  for (size_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].space == Space::kGlobal && is_owned[accesses[i].argument]) continue;
    for (size_t j = i; j < accesses.size(); ++j) {
      const Access& a = accesses[i];
      const Access& b = accesses[j];
      const bool across_barrier = a.space == Space::kShared && a.phase.IsConstant() &&
                                  b.phase.IsConstant() && a.phase != b.phase;
      if (a.space == b.space && a.argument == b.argument && (a.writes || b.writes) &&
          !across_barrier) {
        proved &= CheckPair(launch, a, b, 0, 1, prover);
      }
    }
  }
  return proved;
}

void CheckAliasRaces(const SummarisedLaunch& launch, Prover& prover) {
  const std::vector<Access>& accesses = launch.summary.trace.accesses;
  for (const Access& a : accesses) {
    if (a.space != Space::kGlobal || !a.writes) continue;
    const Argument& written = launch.instance.arguments[a.argument];
    for (const Access& b : accesses) {
      if (b.space != Space::kGlobal || b.argument == a.argument) continue;
      const Argument& touched = launch.instance.arguments[b.argument];
      if (written.bound->buffer != touched.bound->buffer) continue;
      const Expr gap = touched.value - written.value;
      const Expr slices_overlap = Between(1 - touched.bound->bytes, gap, written.bound->bytes - 1);
      if (!prover.solver().IsImpossible(slices_overlap)) {
        CheckPair(launch, a, b, gap, slices_overlap, prover);
      }
    }
  }
}

bool CheckCollectives(const SummarisedLaunch& launch, Prover& prover) {
  bool proved = true;
  for (const Collective& collective : launch.summary.trace.collectives) {
    proved &= CheckCollective(launch, collective, prover);
  }
  return proved;
}

}  // namespace doorbell::verify
