#include "verify/exec/relays.h"

#include <algorithm>
#include <utility>

#include "verify/exec/recorder.h"
#include "verify/exec/stored_value.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// A range that has grown this often belongs to something like a sum, and will not settle.
constexpr int kWideningLimit = 3;

// The variables that `expr` is computed from, leaving out those that only choose among values.
void AddOperands(const Expr& expr, std::set<AtomPtr>& seen, std::set<Variable>& operands) {
  for (const Term& term : expr.terms()) {
    for (const AtomPtr& atom : term.factors) {
      if (!seen.insert(atom).second) continue;
      if (atom->kind == Atom::Kind::kVariable) operands.emplace(atom);
      const bool divides =
          atom->kind == Atom::Kind::kQuotient || atom->kind == Atom::Kind::kRemainder;
      if (!divides && atom->kind != Atom::Kind::kSelect) continue;
      for (size_t i = divides ? 0 : 1; i < atom->operands.size(); ++i) {
        AddOperands(atom->operands[i], seen, operands);
      }
    }
  }
}

std::set<Variable> OperandsOf(const Expr& expr) {
  std::set<AtomPtr> seen;
  std::set<Variable> operands;
  AddOperands(expr, seen, operands);
  return operands;
}

// What an address or an element that has a range is computed from, and what a guard compares with a
// thread's id or a trip. Values that are only compared with each other, as in a sort, are data.
std::set<Variable> IndicesAndCounts(const Trace& trace, const LaunchInputs& launch) {
  std::set<Variable> found;
  std::set<Expr, ExprOrder> guards;
  for (const Access& access : trace.accesses()) {
    found.merge(OperandsOf(access.offset));
    guards.insert(access.guard);
    if (access.space != Space::kGlobal || !launch.StorageOf(access.source).elements) continue;
    for (const Expr& word : access.stored) found.merge(OperandsOf(word));
  }
  std::set<AtomPtr> tests;
  for (const Expr& guard : guards) {
    for (const AtomPtr& atom : guard.Atoms()) {
      const bool is_test =
          atom->kind == Atom::Kind::kIsNegative || atom->kind == Atom::Kind::kIsZero;
      if (!is_test || !tests.insert(atom).second) continue;
      std::set<Variable> operands = OperandsOf(atom->operands[0]);
      if (std::ranges::any_of(operands, [&](const Variable& v) { return trace.IsKnown(v); })) {
        found.merge(operands);
      }
    }
  }
  return found;
}

// A value that a loop carries round does not show where it came from. If an address may be anything
// for its sake, it may be what the block reads from one word of shared memory in that loop, as it
// would the winner of a reduction. These are the values of such loads.
std::set<Variable> CarriedBroadcasts(const Trace& trace) {
  std::set<Variable> trips;
  for (const Access& access : trace.accesses()) {
    const auto [least, most] = access.offset.Range();
    if (access.loops.empty() || most - least < UINT32_MAX) continue;
    for (const Variable& operand : OperandsOf(access.offset)) {
      const auto value = trace.opaque.find(operand);
      if (value == trace.opaque.end() || value->second.scope != SharedBy::kBlock) continue;
      trips.insert(value->second.depends_on.begin(), value->second.depends_on.end());
    }
  }
  std::set<Variable> found;
  for (const Access& load : trace.accesses()) {
    if (load.space != Space::kShared || !load.offset.IsConstant() || load.loops.empty() ||
        !trips.contains(load.loops.back())) {
      continue;
    }
    for (const Expr& word : load.loaded) found.merge(word.Variables());
  }
  return found;
}

Interval AllValues(int bytes, bool is_signed) {
  const Int least = is_signed ? -Int::Pow2(8 * bytes - 1) : 0;
  return {least, least + Int::Pow2(8 * bytes) - 1};
}

}  // namespace

void Relays::Begin() {
  unguessed_.clear();
  for (auto& [key, guess] : guesses_) {
    guess.was_exact = false;
    guess.in_trials.clear();
  }
}

Expr Relays::Load(Thread& thread, const Word& word, const Expr& unknown) {
  const Key key{thread.index(), word.index};
  const auto guess = guesses_.find(key);
  const std::optional<Expr> guessed =
      guess != guesses_.end() ? Guessed(thread, word, guess->second) : std::nullopt;
  const Atom* atom = unknown.AsAtom();
  if (!guessed && atom != nullptr && atom->kind == Atom::Kind::kVariable) {
    unguessed_.emplace(*unknown.Variables().begin(), key);
  }
  return guessed.value_or(unknown);
}

std::optional<Expr> Relays::Guessed(Thread& thread, const Word& word, Guess& guess) {
  const Expr address = word.offset + 4 * word.index;
  if (guess.range) return thread.recorder().opaque.Make(*guess.range, word.scope, {address});
  // A trial's addresses are not the real ones, unless they are constants.
  const bool is_trial = thread.recorder().is_trial;
  if (!guess.may_be_exact || (is_trial && !(guess.is_exact_in_trials && address.IsConstant()))) {
    return std::nullopt;
  }
  std::optional<Expr> value = GuessStoredValue(thread, word.space, address, word.bytes);
  guess.was_exact |= value.has_value();
  if (value && is_trial) guess.in_trials.push_back(*value);
  return value;
}

bool Relays::TakeUp(const Trace& trace, const LaunchInputs& launch, bool is_cut_short) {
  if (unguessed_.empty() || trace.events.empty()) return false;
  if (!is_cut_short) {
    std::set<Variable> wanted = IndicesAndCounts(trace, launch);
    wanted.merge(CarriedBroadcasts(trace));
    return TakeUpSources(trace, wanted);
  }
  const size_t before = guesses_.size();
  for (const auto& [variable, key] : unguessed_) guesses_.try_emplace(key);
  return guesses_.size() > before;
}

bool Relays::TakeUpSources(const Trace& trace, const std::set<Variable>& variables) {
  const size_t before = guesses_.size();
  std::set<Variable> seen = variables;
  for (std::vector<Variable> open(seen.begin(), seen.end()); !open.empty();) {
    const Variable variable = open.back();
    open.pop_back();
    if (const auto load = unguessed_.find(variable); load != unguessed_.end()) {
      guesses_.try_emplace(load->second);
    }
    const auto value = trace.opaque.find(variable);
    if (value == trace.opaque.end()) continue;
    for (const Variable& input : value->second.depends_on) {
      if (seen.insert(input).second) open.push_back(input);
    }
  }
  return guesses_.size() > before;
}

Relays::Outcome Relays::Revise(const Trace& trace, Rationed& solver) {
  std::vector<Key> keys;
  for (const auto& [key, guess] : guesses_) keys.push_back(key);
  Outcome all;
  for (const Key& key : keys) {
    const Outcome one = ReviseOne(trace, key, solver);
    all = {all.holds && one.holds, all.has_changed || one.has_changed};
  }
  return all;
}

Relays::Outcome Relays::ReviseOne(const Trace& trace, const Key& key, Rationed& solver) {
  Guess& guess = guesses_.at(key);
  if (guess.widenings > kWideningLimit) return {};
  const bool was_guessed = guess.was_exact || guess.range;
  std::vector<Feeders> loads;
  int bytes = 4;
  bool trials_agree = true;
  bool has_more_sources = false;
  for (const Access& load : trace.accesses()) {
    if (load.instruction != key.first || std::ssize(load.loaded) <= key.second) continue;
    const Feeders& feeders = loads.emplace_back(trace, load, key.second, solver);
    if (!feeders.AreAll()) {
      guess = {.may_be_exact = false};
      return {!was_guessed, was_guessed};
    }
    has_more_sources |= TakeUpSources(trace, feeders.Sources());
    bytes = std::min(load.width, 4);
    trials_agree &= std::ranges::all_of(guess.in_trials, [&](const Expr& value) {
      return Wrapped(value - load.loaded[key.second], 8 * bytes).Is(0);
    });
  }
  if (guess.was_exact && std::ranges::all_of(loads, &Feeders::Agree)) {
    guess.is_exact_in_trials &= trials_agree;
    return {trials_agree, !trials_agree || has_more_sources};
  }
  // An exact value may yet be found once the loads that it is made from have theirs.
  if (has_more_sources && !was_guessed) return {true, true};
  guess.may_be_exact = false;
  const bool has_grown = ReviseRange(loads, bytes, guess);
  return {!was_guessed || (!guess.was_exact && !has_grown),
          has_grown || guess.was_exact || has_more_sources};
}

bool Relays::ReviseRange(const std::vector<Feeders>& loads, int bytes, Guess& guess) const {
  // A first guess leaves out what comes from loads that have none yet. Those may be copies of this
  // very word, as in a reduction that finds an index.
  std::set<Variable> ignored;
  for (const auto& [variable, key] : unguessed_) {
    if (!guess.range && guesses_.contains(key)) ignored.insert(variable);
  }
  const std::optional<Interval> old = std::exchange(guess.range, std::nullopt);
  for (const bool is_signed : {true, false}) {
    const Interval all = AllValues(bytes, is_signed);
    if (old && !(all.Contains(old->least) && all.Contains(old->most))) continue;
    std::optional<Interval> range = old;
    for (const Feeders& feeders : loads) {
      if (range != all) range = feeders.Widen(range, is_signed, ignored);
    }
    if (range == all) continue;
    if (range == old || ++guess.widenings <= kWideningLimit) guess.range = range;
    break;
  }
  return guess.range != old;
}

bool Relays::HasGuessed() const {
  return std::ranges::any_of(
      guesses_, [](const auto& entry) { return entry.second.was_exact || entry.second.range; });
}

}  // namespace doorbell::verify
