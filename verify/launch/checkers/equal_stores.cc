#include "verify/launch/checkers/equal_stores.h"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "program/argument.h"
#include "program/target/target.h"
#include "verify/launch/checkers/alike_threads.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// No more pairs of opaque values than this are related to each other.
constexpr size_t kPairLimit = 256;

// What is known of the opaque values of two threads. Each fact is of the form "if their inputs are
// equal, so are they", and is true of any two threads.
class Congruence {
 public:
  Congruence(const TracedLaunch& launch, const AccessPair& pair, SecondThread& other)
      : launch_(launch), trace_(launch.trace), other_(other) {
    const auto common = std::ranges::mismatch(pair.a.loops, pair.b.loops).in1;
    same_trips_ = AgreeOn({pair.a.loops.begin(), common});
  }

  // Equal(ours, theirs) in `bits` bits, where `theirs` is the other thread's.
  Expr AreEqual(const Expr& ours, const Expr& theirs, int bits = 32) {
    for (const Variable& one : ours.Variables()) {
      for (const Variable& another : theirs.Variables()) Consider(one, another);
    }
    return Equal(Wrapped(ours, bits), Wrapped(other_(theirs), bits));
  }

  // Whether both threads are sure to get the same from `word`.
  Expr AgreeByPlace(const Expr& word) {
    return All({same_trips_, AgreeOn(DigitsThatDecide(launch_, word))});
  }

  // About the values that AreEqual has met, and those that they come from.
  Expr Facts() {
    std::vector<Expr> facts;
    for (; !open_.empty(); open_.pop_front()) {
      const auto [ours, theirs] = open_.front();
      facts.push_back(Any({Not(HaveEqualInputs(ours, theirs)), Equal(ours, other_(theirs))}));
    }
    return All(facts);
  }

 private:
  Expr AgreeOn(const std::vector<Variable>& variables) {
    std::vector<Expr> parts;
    parts.reserve(variables.size());
    for (const Variable& variable : variables) parts.push_back(Equal(variable, other_(variable)));
    return All(parts);
  }

  const Derivation* FunctionOf(const Variable& variable) const {
    const auto found = trace_.derivations.find(variable);
    if (found == trace_.derivations.end()) return nullptr;
    const Derivation::Kind kind = found->second.kind;
    return kind == Derivation::Kind::kFunction || kind == Derivation::Kind::kCommutative
               ? &found->second
               : nullptr;
  }

  bool AreOneFunction(const Variable& ours, const Variable& theirs) const {
    const Derivation* one = FunctionOf(ours);
    const Derivation* another = FunctionOf(theirs);
    return one != nullptr && another != nullptr && one->operation == another->operation;
  }

  bool AreOfOneTable(const Variable& ours, const Variable& theirs) const {
    const auto& one = trace_.opaque.at(ours).cell;
    const auto& another = trace_.opaque.at(theirs).cell;
    return one && another && one->bytes == another->bytes &&
           &launch_.inputs.StorageOf(one->argument) == &launch_.inputs.StorageOf(another->argument);
  }

  void Consider(const Variable& ours, const Variable& theirs) {
    if (!trace_.opaque.contains(ours) || !trace_.opaque.contains(theirs) ||
        ours.range() != theirs.range() || considered_.size() == kPairLimit) {
      return;
    }
    const bool are_related =
        ours == theirs || AreOneFunction(ours, theirs) || AreOfOneTable(ours, theirs);
    if (are_related && considered_.emplace(ours, theirs).second) open_.emplace_back(ours, theirs);
  }

  Expr HaveEqualInputs(const Variable& ours, const Variable& theirs) {
    if (AreOneFunction(ours, theirs)) {
      const std::vector<Expr>& inputs = FunctionOf(ours)->inputs;
      std::vector<Expr> parts;
      for (size_t i = 0; i < inputs.size(); ++i) {
        parts.push_back(AreEqual(inputs[i], FunctionOf(theirs)->inputs[i]));
      }
      return All(parts);
    }
    if (AreOfOneTable(ours, theirs)) return AreEqual(AddressOf(ours), AddressOf(theirs), 64);
    const OpaqueValue& value = trace_.opaque.at(ours);
    for (const Variable& input : value.depends_on) Consider(input, input);
    return All(
        {AreWithin(value.scope), AgreeOn({value.depends_on.begin(), value.depends_on.end()})});
  }

  Expr AddressOf(const Variable& loaded) const {
    const OpaqueValue::Cell& cell = *trace_.opaque.at(loaded).cell;
    return launch_.inputs.arguments[cell.argument].value + cell.offset;
  }

  // Whether the two threads are among those that `scope` lets agree.
  Expr AreWithin(SharedBy scope) {
    if (scope == SharedBy::kAll || scope == SharedBy::kThread) return scope == SharedBy::kAll;
    const ThreadIds& ids = trace_.threads.ids;
    const Expr warp = ids.Linear(launch_.inputs.block) / kWarpSize;
    return All({same_trips_, Not(other_.Differs(ids.block)),
                scope == SharedBy::kWarp ? Equal(warp, other_(warp)) : 1});
  }

  const TracedLaunch& launch_;
  const Trace& trace_;
  SecondThread& other_;
  Expr same_trips_;
  std::set<std::pair<Variable, Variable>> considered_;
  std::deque<std::pair<Variable, Variable>> open_;
};

// For stores of other widths, one of which is part of a word: whether every byte of both is one
// constant, as when two loops clear one array.
bool FillAlike(const Access& a, const Access& b) {
  std::set<uint64_t> bytes;
  for (const Access* store : {&a, &b}) {
    if (!std::ranges::all_of(store->stored, &Expr::IsConstant)) return false;
    for (int byte = 0; byte < store->width; ++byte) {
      bytes.insert(store->stored[byte / 4].constant().LowBits() >> byte % 4 * 8 & 0xff);
    }
  }
  return bytes.size() == 1;
}

}  // namespace

bool AreBothStores(const AccessPair& pair) {
  const auto is_store = [](const Access& access) {
    return access.touch == Touch::kWrite && access.part == Access::Part::kWhole;
  };
  return is_store(pair.a) && is_store(pair.b);
}

Expr MayStoreOtherBytes(const TracedLaunch& launch, const AccessPair& pair, SecondThread& other) {
  const Access& a = pair.a;
  const Access& b = pair.b;
  if (a.stored.empty() || b.stored.empty()) return 1;
  if (a.width != b.width && std::min(a.width, b.width) < 4) return !FillAlike(a, b);
  // Both are aligned, so where they overlap, their words lie one upon another.
  Congruence congruence(launch, pair, other);
  std::vector<Expr> ways;
  for (int i = 0; i < std::ssize(a.stored); ++i) {
    for (int j = 0; j < std::ssize(b.stored); ++j) {
      if (a.width == b.width && i != j) continue;
      const Expr meet = a.width == b.width ? 1 : Equal(pair.Distance(other), 4 * (i - j));
      const Expr& word = a.stored[i];
      ways.push_back(All({meet, word == b.stored[j] ? Not(congruence.AgreeByPlace(word)) : 1,
                          Not(congruence.AreEqual(word, b.stored[j], 8 * std::min(a.width, 4)))}));
    }
  }
  const Expr differ = Any(ways);
  return differ.Is(0) ? 0 : All({differ, congruence.Facts()});
}

}  // namespace doorbell::verify
