#include "verify/exec/banks.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/element_type.h"
#include "encoder/sass/instruction.h"
#include "program/argument.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/exec/tables.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// Of the image's own constants, a table of more bytes than this is not spelled out,
constexpr int kImageTableBytes = 256;
// and one of more than this is not even given a range.
constexpr int kRangedTableBytes = 16384;

constexpr Interval kAnyAddress = {0, UINT64_MAX};
constexpr Interval kMappedAddress = {kLowestAddress, kHighestAddress};

Variable StartOfSlice(size_t argument) {
  return {fmt::format("pointer {}", argument), kMappedAddress};
}

// A value that spans this much is not just the low bits of an address.
constexpr int kLowBitsSpan = 256;

using Origins = std::map<Variable, Banks::Origin>;

// The outermost choice among pointers in `value`, or null.
AtomPtr ChoiceOfPointer(const Expr& value, const Origins& origins) {
  std::set<AtomPtr> pointers;  // With the choices among them.
  const auto has_pointer = [&](const Expr& expr) {
    return std::ranges::any_of(
        expr.terms(), [&](const Term& term) { return pointers.contains(term.factors[0]); });
  };
  AtomPtr outermost;
  for (const AtomPtr& atom : value.Atoms()) {
    if (atom->kind == Atom::Kind::kVariable && origins.contains(Variable(atom))) {
      pointers.insert(atom);
    } else if (atom->kind == Atom::Kind::kSelect &&
               (has_pointer(atom->operands[1]) || has_pointer(atom->operands[2]))) {
      pointers.insert(outermost = atom);
    }
  }
  return outermost;
}

// `value` without its pointers, if their buffers' alignment settles all that it takes from them.
std::optional<Expr> ByAlignment(const Expr& value, const Origins& origins,
                                const LaunchInputs& launch, int& choices_left) {
  if (const AtomPtr choice = ChoiceOfPointer(value, origins)) {
    if (--choices_left < 0) return std::nullopt;
    const Expr& condition = choice->operands[0];
    const auto yes = ByAlignment(value.Choosing(condition, true), origins, launch, choices_left);
    if (!yes) return std::nullopt;
    const auto no = ByAlignment(value.Choosing(condition, false), origins, launch, choices_left);
    return no ? std::optional(Select(condition, *yes, *no)) : std::nullopt;
  }
  Substitution starts;
  std::set<Variable> aligned_parts;
  for (const Variable& variable : value.Variables()) {
    const auto origin = origins.find(variable);
    if (origin == origins.end() || origin->second.space != Space::kGlobal) continue;
    const size_t pointer = origin->second.source;
    const int alignment = launch.StorageOf(pointer).alignment;
    const Variable units("aligned part of " + variable.name(),
                         {kLowestAddress / alignment, kHighestAddress / alignment});
    aligned_parts.insert(units);
    starts[variable] = Expr(units) * alignment + launch.arguments[pointer].value % alignment;
  }
  if (starts.empty()) return value;
  const Expr rest = value.Substitute(starts);
  const auto remains = [&](const Variable& variable) { return aligned_parts.contains(variable); };
  return std::ranges::any_of(rest.Variables(), remains) ? std::nullopt : std::optional(rest);
}

}  // namespace

Banks::Banks(const ThreadContext& context, OpaqueValues& opaque, Contents& contents)
    : context_(context),
      opaque_(opaque),
      contents_(contents),
      shared_window_high_("shared window / 2^32", {0, UINT32_MAX}) {
  origins_.emplace(shared_window_high_, Origin{Space::kShared, 0, Int::Pow2(32)});
  const Target::Bank& layout = context.kernel.target.bank;
  const LaunchInputs& launch = context.launch;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    words_[{0, layout.block_dim + 4 * axis}] = launch.block[axis];
    words_[{0, layout.grid_dim + 4 * axis}] = launch.grid[axis];
  }
  words_[{0, layout.stack_pointer}] = kStackTop;
  words_[{0, layout.dynamic_shared_bytes}] = launch.dynamic_shared_bytes;
  AddPointer(0, layout.shared_window, {Space::kShared}, {"shared window", kAnyAddress});
  AddPointer(0, layout.local_window, {Space::kLocal}, {"local window", kAnyAddress});
  // -G reads every __constant__ variable through its generic address.
  if (context.kernel.image.banks.contains(3)) {
    AddPointer(0, layout.bank3_address, {Space::kConstant, 3}, {"constant bank 3", kAnyAddress});
  }
  AddArguments();
  AddRelocations();
  // A value that was first made inside a loop would seem to change from trip to trip. So the
  // variables that the code reads at fixed places are read now.
  for (size_t i = 0; i < context.kernel.code.size() && !named_.empty(); ++i) {
    const auto& in = context.kernel.code[i];
    if (!in) continue;
    for (const sass::Operand& operand : {in->b, in->c}) {
      if (operand.kind != sass::Operand::Kind::kConstant || operand.bank == 0) continue;
      for (const int64_t word : {operand.value / 4, operand.value / 4 + 1}) {
        if (word >= 0 && Int(4 * word) < context.kernel.BankSize(operand.bank)) {
          WordAt(operand.bank, 4 * word);
        }
      }
    }
  }
}

void Banks::AddArguments() {
  const std::vector<Argument>& arguments = context_.launch.arguments;
  const uint32_t parameters =
      context_.kernel.target.ParametersAt(context_.kernel.image.parameter_bytes);
  std::map<size_t, size_t> first_of_storage;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const int64_t word = parameters + argument.position / 4 * 4;
    if (!argument.bound) {
      const int bits = 8 * SizeOf(argument.type);
      if (bits == 64) words_[{0, word + 4}] = Reduced(argument.value / Int::Pow2(32), 32);
      const Expr value = bits < 32 ? Wrapped(argument.value, bits) : Reduced(argument.value, 32);
      words_[{0, word}] =
          words_[{0, word}] + value * Int::Pow2(static_cast<int>(argument.position % 4 * 8));
      continue;
    }
    const Bound& bound = *argument.bound;
    if (bound.named) {
      const Int start = bound.named->offset;
      named_.push_back({i, bound.named->bank, {start, start + bound.bytes.constant() - 1}});
    } else {
      AddPointer(0, word, {Space::kGlobal, i}, StartOfSlice(i), bound.at.value_or(0));
    }
    const size_t first = first_of_storage.emplace(bound.buffer, i).first->second;
    if (first != i) {
      relations_[StartOfSlice(i)] =
          Expr(StartOfSlice(first)) + argument.value - arguments[first].value;
    }
    origins_.emplace(StartOfSlice(i), Origin{Space::kGlobal, i});
  }
}

void Banks::AddRelocations() {
  for (const auto& [bank, position, offset] : context_.kernel.image.relocations) {
    if (const Named* named = NamedAround(std::nullopt, {offset, offset})) {
      AddPointer(bank, position, {Space::kGlobal, named->argument}, StartOfSlice(named->argument),
                 Int(offset) - named->bytes.least);
    } else {
      AddPointer(bank, position, {Space::kDeviceData, offset},
                 {fmt::format("device data {}", offset), kMappedAddress});
    }
  }
  // Only a loader knows where functions and constants lie, so such a pointer may be anything.
  const auto hide = [&](size_t bank, int64_t position) {
    for (const int64_t word : {position, position + 4}) {
      words_[{bank, word}] = opaque_.Make({0, UINT32_MAX}, SharedBy::kAll);
    }
  };
  const Image& image = context_.kernel.image;
  for (const auto& [bank, position] : image.stand_ins.function_pointers) hide(bank, position);
  for (const auto& [bank, position, offset] : image.constant_pointers) {
    if (bank) hide(*bank, static_cast<int64_t>(position));
  }
}

void Banks::AddPointer(size_t bank, int64_t offset, const Origin& origin, const Variable& start,
                       const Expr& at) {
  origins_.emplace(start, origin);
  const Expr pointer = Expr(start) + at;
  words_[{bank, offset}] = Reduced(pointer, 32);
  words_[{bank, offset + 4}] = Reduced(pointer / Int::Pow2(32), 32);
}

Expr Banks::Cancelled(const Expr& value) const {
  Expr related = Related(value);
  // A kernel may test an address's low bits, to choose between vectors and single elements.
  if (const Interval range = related.Range(); range.most - range.least < kLowBitsSpan) {
    int choices_left = 2 * static_cast<int>(origins_.size());
    related = ByAlignment(related, origins_, context_.launch, choices_left).value_or(related);
  }
  if (related == value) return related;
  const auto is_pointer = [&](const Variable& variable) { return origins_.contains(variable); };
  return std::ranges::any_of(related.Variables(), is_pointer) ? value : related;
}

const Banks::Named* Banks::NamedAround(std::optional<uint32_t> bank, Interval bytes) const {
  const auto found = std::ranges::find_if(named_, [&](const Named& named) {
    return named.bank == bank && named.bytes.Contains(bytes.least) &&
           named.bytes.Contains(bytes.most);
  });
  return found == named_.end() ? nullptr : &*found;
}

Expr Banks::LoadNamed(const Named& named, const Expr& offset, int bytes) {
  const Expr within = offset - named.bytes.least;
  if (named.bytes.least % bytes == 0) return contents_.WordOf({named.argument, within, bytes});
  // Within the variable the load is not aligned, and so it may start inside an element.
  Expr value;
  for (int byte = 0; byte < bytes; ++byte) {
    value = value +
            Wrapped(contents_.WordOf({named.argument, within + byte, 1}), 8) * Int::Pow2(8 * byte);
  }
  return value;
}

Expr Banks::Load(size_t bank, const Expr& offset, int bytes) {
  const auto [least, most] = offset.Range();
  const Int size = context_.kernel.BankSize(bank);
  if (least == most && least >= 0 && least < size) return BytesAt(bank, least.As<int64_t>(), bytes);
  if (const Named* named = NamedAround(bank, {least, most + bytes - 1})) {
    return LoadNamed(*named, offset, bytes);
  }
  const Interval any{0, Int::Pow2(8 * bytes) - 1};
  Expr value = opaque_.Make(any, SharedBy::kAll, {offset});
  if (least == most) return value;
  if (bank == 0 || std::min(most, size) - least <= kRangedTableBytes) {
    const auto entry = [&](int64_t at) {
      return NamedAround(bank, {at, at + bytes - 1}) != nullptr ? 0 : BytesAt(bank, at, bytes);
    };
    // `bounds` refutes a load past the end. Were its value unknown, an index past an array of
    // pointers would give an address that cannot be followed, and that would hide the refutation.
    Table table{size, bytes, entry, bank == 0 ? 0 : value};
    if (bank != 0) table.limit = kImageTableBytes / bytes + 1;
    value = LookUp(table, offset, any, opaque_);
  }
  for (const Named& named : named_) {
    if (named.bank != bank) continue;
    const Expr is_inside = All(
        {LessEqual(named.bytes.least, offset), LessEqual(offset + bytes - 1, named.bytes.most)});
    if (!is_inside.Is(0)) value = Select(is_inside, LoadNamed(named, offset, bytes), value);
  }
  return value;
}

Expr Banks::BytesAt(size_t bank, int64_t offset, int bytes) {
  if (bytes == 4) return WordAt(bank, offset);
  const int within = static_cast<int>(offset % 4);
  return Wrapped(ShiftedRight(WordAt(bank, offset - within), 8 * within), 8 * bytes);
}

Expr Banks::WordAt(size_t bank, int64_t offset) {
  const auto [entry, is_new] = words_.try_emplace({bank, offset});
  Expr& word = entry->second;
  if (!is_new) return word;
  if (bank == 0) return word = Variable(fmt::format("c[0][{}]", offset), {0, UINT32_MAX});
  if (const Named* named = NamedAround(bank, {offset, offset + 3}); named && offset % 4 == 0) {
    return word = LoadNamed(*named, offset, 4);
  }
  const Bytes& data = context_.kernel.image.banks.at(bank);
  for (int64_t at = offset; at < std::min<int64_t>(offset + 4, std::ssize(data)); ++at) {
    const Named* named = NamedAround(bank, {at, at});
    const Expr byte = named != nullptr ? Wrapped(LoadNamed(*named, at, 1), 8) : data[at];
    word = word + byte * Int::Pow2(static_cast<int>(8 * (at - offset)));
  }
  return word = Reduced(word, 32);
}

}  // namespace doorbell::verify
