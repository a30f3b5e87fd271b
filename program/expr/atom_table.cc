#include "program/expr/atom_table.h"

#include <algorithm>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell {
namespace {

constexpr int kMaxDepth = 512;

struct Interned {
  const Atom* atom;
  std::weak_ptr<const Atom> owner;
};

struct Table {
  // Recursive, since an atom is forgotten at once if there is no memory to list it.
  std::recursive_mutex mutex;
  std::unordered_multimap<uint64_t, Interned> atoms;
};

// Never destroyed, because static expressions may outlive it.
Table& TheTable() {
  static auto* const table = new Table;
  return *table;
}

// The hash orders terms, and so solver queries. It must not depend on addresses or on the run.
void Mix(uint64_t& hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  hash ^= hash >> 29;
}

void Mix(uint64_t& hash, Int value) {
  Mix(hash, value.LowBits());
  Mix(hash, std::hash<double>()(value.ToDouble()));
}

void Measure(Atom& atom) {
  atom.hash = std::hash<std::string>()(atom.name);
  Mix(atom.hash, static_cast<uint64_t>(atom.kind));
  Mix(atom.hash, atom.range.least);
  Mix(atom.hash, atom.range.most);
  for (const Expr& operand : atom.operands) {
    Mix(atom.hash, operand.constant());
    for (const Term& term : operand.terms()) {
      Mix(atom.hash, term.coefficient);
      for (const AtomPtr& factor : term.factors) {
        Mix(atom.hash, factor->hash);
        atom.depth = std::max(atom.depth, factor->depth + 1);
      }
    }
  }
}

void Forget(const Atom* atom) {
  Table& table = TheTable();
  {
    const std::lock_guard lock(table.mutex);
    const auto [begin, end] = table.atoms.equal_range(atom->hash);
    const auto listed =
        std::find_if(begin, end, [&](auto& entry) { return entry.second.atom == atom; });
    if (listed != end) table.atoms.erase(listed);
  }
  delete atom;  // Outside the lock, since its operands may go with it.
}

}  // namespace

AtomPtr InternAtom(Atom atom) {
  Measure(atom);
  if (atom.depth > kMaxDepth) {
    throw LimitError(fmt::format("an expression nests more than {} deep", kMaxDepth));
  }
  const auto identity = [](const Atom& a) {
    return std::tie(a.kind, a.name, a.range, a.repeat_depth, a.operands);
  };
  Table& table = TheTable();
  const std::lock_guard lock(table.mutex);
  for (auto [entry, end] = table.atoms.equal_range(atom.hash); entry != end; ++entry) {
    if (identity(*entry->second.atom) != identity(atom)) continue;
    if (AtomPtr live = entry->second.owner.lock()) return live;
  }
  AtomPtr fresh(new Atom(std::move(atom)), Forget);
  table.atoms.emplace(fresh->hash, Interned{fresh.get(), fresh});
  return fresh;
}

bool AtomPrecedes(const AtomPtr& a, const AtomPtr& b) {
  return std::tie(a->depth, a->hash, a) < std::tie(b->depth, b->hash, b);
}

}  // namespace doorbell
