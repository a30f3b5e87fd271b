#include "verify/summary.h"

#include <algorithm>
#include <utility>

#include "verify/induction.h"

namespace doorbell::verify {
namespace {

using sass::Op;

// Each level of loops runs its body several times.
constexpr size_t kLoopDepthLimit = 4;

Expr ThreadIndex(char axis, Int size, std::vector<Variable>& digits) {
  Expr index;
  for (Int weight = 1; weight < size;) {
    const Int extent = size / weight % 2 == 0 ? 2 : size / weight;
    const Variable digit(fmt::format("thread.{} / {}", axis, weight), {0, extent - 1});
    digits.insert(digits.begin(), digit);
    index = index + Expr(digit) * weight;
    weight *= extent;
  }
  return index;
}

class Summariser {
 public:
  Summariser(const Kernel& kernel, const Instance& launch, const Summary& threads, Solver& solver)
      : kernel_(kernel), threads_(threads), solver_(solver), thread_(kernel, launch, threads.ids) {
    for (int64_t i = 0; i < std::ssize(kernel.code); ++i) {
      if (!kernel.code[i] || kernel.code[i]->op != Op::kBra) continue;
      if (kernel.code[i]->function != 0 || kernel.code[i]->predicate_in != sass::kPt) continue;
      const int64_t target = sass::TargetOf(*kernel.code[i], i);
      if (target >= 0 && target <= i) latches_[target].insert(i);
    }
  }

  Thread Run() && {
    RunRange(0, SIZE_MAX);
    return std::move(thread_);
  }

 private:
  void RunRange(size_t at, size_t end) {
    for (; at < end && !thread_.state.alive.Is(0); ++at) {
      const std::set<size_t>& latches = latches_[at];
      if (const auto beyond = latches.lower_bound(end); beyond != latches.begin()) {
        const size_t latch = *std::prev(beyond);
        RunLoop(at, latch);
        at = latch;
      } else if (thread_.Fetch(at).op == Op::kBra) {
        Stop("only a branch that closes a loop is followed, unlike", at);
      } else {
        thread_.Step(at);
      }
    }
  }

  // Guesses closed forms and a trip count from two trial runs, then checks the guesses.
  void RunLoop(size_t head, size_t latch) {
    if (heads_.size() >= kLoopDepthLimit) Stop("loops nest too deeply at", latch);
    heads_.push_back(head);
    const Thread::State entry = thread_.state;
    const Trace before = thread_.trace;
    const auto run_from = [&](Thread::State state) {
      thread_.state = std::move(state);
      thread_.trace = before;
      RunRange(head, latch);
      if (thread_.state.alive != entry.alive) Stop("an exit inside the loop that ends at", latch);
      return thread_.Read(thread_.Fetch(latch).guard, 0);
    };
    run_from(entry);
    Induction induction(entry, thread_.state, Written(head, latch));

    const Variable trial(fmt::format("trial {}", head), {0, 1});
    run_from(induction.StateAt(trial, thread_));
    for (const Expr& last :
         LastTripGuesses(thread_.LastCompared(thread_.Fetch(latch).guard.value), trial)) {
      const Variable trip(fmt::format("trip {} {}", head, latch), {0, last.Range().most});
      Expr repeats;
      do {
        Thread::State state = induction.StateAt(trip, thread_);
        state.looping = All({state.looping, LessEqual(trip, last)});
        state.loops.push_back(trip);
        repeats = run_from(std::move(state));
      } while (induction.GiveUpWrongGuesses(trip, thread_.state));
      Thread::State& state = thread_.state;
      const Expr wrong_exit =
          All({state.alive, state.looping, Not(Equal(repeats, Less(trip, last)))});
      if (!induction.KeepsPhase(trip, state) || !solver_.IsImpossible(wrong_exit)) continue;

      RefuseCollectivesIfDivergent(last);
      for (auto& [id, value] : state.registers) value = value.Substitute({{trip, last}});
      state = {std::move(state.registers), entry.alive, entry.looping,
               state.phase.Substitute({{trip, last}}), entry.loops};
      heads_.pop_back();
      return;
    }
    Stop("no trip count was found for the loop that ends at", latch);
  }

  std::set<Thread::RegisterId> Written(size_t head, size_t latch) const {
    std::set<Thread::RegisterId> written;
    for (size_t at = head; at < latch; ++at) {
      for (const sass::RegisterUse& use : sass::UsesOf(thread_.Fetch(at))) {
        if (use.IsWrite()) written.insert(use.id);
      }
    }
    return written;
  }

  // Once lanes leave a loop at different times, nothing says that they run together again.
  void RefuseCollectivesIfDivergent(const Expr& last_trip) const {
    const auto differs_by_lane = [&](const Variable& v) {
      return thread_.unconstrained().contains(v) ||
             std::ranges::count(threads_.thread_digits, v) > 0;
    };
    if (std::ranges::none_of(last_trip.Variables(), differs_by_lane)) return;
    for (size_t at = heads_.front(); at < kernel_.code.size(); ++at) {
      const Op op = kernel_.code[at] ? kernel_.code[at]->op : Op::kNop;
      if (op == Op::kBar || op == Op::kHmma || op == Op::kLdsm ||
          (kernel_.code[at] && kernel_.code[at]->uniform)) {
        Stop("lanes may have diverged in a loop before", at);
      }
    }
  }

  [[noreturn]] void Stop(std::string_view problem, size_t at) const {
    throw Obstacle(fmt::format("{} {}", problem, kernel_.Describe(at)));
  }

  const Kernel& kernel_;
  const Summary& threads_;
  Solver& solver_;
  Thread thread_;
  std::map<size_t, std::set<size_t>> latches_;  // Backward branches, by their target.
  std::vector<size_t> heads_;                   // Of the loops in hand.
};

}  // namespace

std::vector<Variable> Summary::DigitsOf(const Access& access) const {
  std::vector<Variable> digits = access.loops;
  digits.insert(digits.end(), block_digits.begin(), block_digits.end());
  digits.insert(digits.end(), thread_digits.begin(), thread_digits.end());
  return digits;
}

bool Summary::IsExact(const Access& access) const {
  const auto is_unconstrained = [&](const Variable& variable) {
    return unconstrained.contains(variable);
  };
  return std::ranges::none_of(access.offset.Variables(), is_unconstrained) &&
         std::ranges::none_of(access.guard.Variables(), is_unconstrained);
}

bool Summary::IsLinear() const {
  return std::ranges::all_of(trace.accesses, [](const Access& access) {
    return std::ranges::all_of(access.offset.terms(),
                               [](const Term& term) { return term.factors.size() == 1; });
  });
}

Summary Summarise(const Kernel& kernel, const Instance& launch, Solver& solver) {
  Summary summary;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!launch.grid[axis].IsConstant()) throw Obstacle("its grid depends on a param");
    const Variable block(fmt::format("block.{}", "xyz"[axis]),
                         {0, launch.grid[axis].constant() - 1});
    summary.block_digits.insert(summary.block_digits.begin(), block);
    summary.ids.block[axis] = block;
    summary.ids.thread[axis] = ThreadIndex("xyz"[axis], launch.block[axis], summary.thread_digits);
  }
  Thread thread = Summariser(kernel, launch, summary, solver).Run();
  summary.trace = std::move(thread.trace);
  summary.unconstrained = thread.unconstrained();
  return summary;
}

}  // namespace doorbell::verify
