#include "verify/trace/trace.h"

#include <algorithm>

#include "verify/trace/clock.h"

namespace doorbell::verify {
namespace {

template <typename T>
Trace::Events<T> EventsOfType(const std::vector<Event>& events) {
  Trace::Events<T> found;
  for (const Event& event : events) {
    if (const T* one = std::get_if<T>(&event)) found.emplace_back(*one);
  }
  return found;
}

}  // namespace

Trace::Events<Access> Trace::accesses() const { return EventsOfType<Access>(events); }
Trace::Events<Collective> Trace::collectives() const { return EventsOfType<Collective>(events); }
Trace::Events<Exit> Trace::exits() const { return EventsOfType<Exit>(events); }
Trace::Events<FailedAssert> Trace::failed_asserts() const {
  return EventsOfType<FailedAssert>(events);
}

bool Trace::IsKnown(const Expr& expr) const {
  return std::ranges::none_of(expr.Variables(),
                              [&](const Variable& v) { return opaque.contains(v); });
}

Expr Trace::FactsAbout(const Expr& expr) const {
  std::vector<Expr> facts;
  for (const Variable& variable : expr.Variables()) {
    if (const auto found = opaque.find(variable); found != opaque.end()) {
      facts.push_back(found->second.fact);
    }
  }
  return All(facts);
}

bool Trace::IsLinear() const {
  return std::ranges::all_of(accesses(), [](const Access& access) {
    return std::ranges::all_of(access.offset.terms(),
                               [](const Term& term) { return term.factors.size() == 1; });
  });
}

std::vector<Variable> Trace::DigitsOf(const Access& access) const {
  return Joined(Joined(access.loops, threads.block_digits), threads.thread_digits);
}

Expr Trace::SurePhaseOf(const Access& store) const {
  Expr phase = store.clock[kPhase];
  if (store.sure_guard == store.guard) return phase;
  for (const Access& earlier : accesses()) {
    if (&earlier == &store) break;
    if (earlier.touch == Touch::kWrite && earlier.space == store.space &&
        earlier.source == store.source && earlier.offset == store.offset &&
        earlier.loops == store.loops) {
      phase = Max(phase, earlier.clock[kPhase]);
    }
  }
  return phase;
}

}  // namespace doorbell::verify
