#include "verify/memory_steps.h"

#include <algorithm>

#include "encoder/sass/semantics.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using Scope = Unknown::Scope;

constexpr size_t kPlaceLimit = 64;

}  // namespace

MemorySteps::MemorySteps(Thread& thread)
    : thread_(thread), paddings_(FindPaddings(thread.setting().graph, thread.setting().kernel)) {
  for (const auto& [copy, padding] : paddings_) zero_counts_.try_emplace(padding.counter);
}

void MemorySteps::NoteResult(int node) {
  if (const auto count = zero_counts_.find(node); count != zero_counts_.end()) {
    count->second = Wrapped(thread_.Read(thread_.instruction().d), 32);
  }
}

bool MemorySteps::Step(int node) {
  const Instruction& in = thread_.instruction();
  if (in.op == Op::kLdgsts) {
    Copy(node);
  } else if (const std::optional<sass::MemoryUse> use = sass::MemoryUseOf(in)) {
    Move(*use, thread_.setting().graph.nodes[node]);
  } else if (in.op == Op::kLdgdepbar) {
    if (in.control.write_barrier != 0) thread_.Stop("copies that are not counted on scoreboard 0");
    thread_.SetClock(kGroups, thread_.state().clock().groups + 1);
  } else if (in.op == Op::kDepbar) {
    if (in.number == 0) thread_.SetClock(kLanded, thread_.state().clock().groups - in.number2);
  } else if (in.op == Op::kQspc && !thread_.recorder().is_trial) {
    const Space asked =
        std::array{Space::kGlobal, Space::kLocal, Space::kShared, Space::kShared}[in.function];
    Expr is_there;
    for (const Place& place : PlacesOf(sass::Space::kGeneric)) {
      if ((place.space == Space::kDeviceData ? Space::kGlobal : place.space) == asked) {
        is_there = Any({is_there, place.condition});
      }
      // It reads nothing, but `bounds` must show that the address has not strayed from its origin.
      Access asked_about = AccessAt(place, Touch::kRead, 1);
      asked_about.used = {0, -1};
      thread_.recorder().Add(std::move(asked_about), thread_.state(),
                             All({thread_.guard(), place.condition}));
    }
    thread_.WriteUnknowns();
    thread_.Write(in.predicate_out, 0, is_there);
  } else {
    return in.op == Op::kMembar || in.op == Op::kErrbar || in.op == Op::kCctl;
  }
  return true;
}

void MemorySteps::CheckConstants() {
  const Instruction& in = thread_.instruction();
  for (const auto member : thread_.setting().kernel.StrayConstants(thread_.index())) {
    const sass::Operand& operand = in.*member;
    const int width = 4 * sass::WordsOf(in, member);
    thread_.recorder().Add(
        AccessAt({Space::kConstant, operand.bank, operand.value}, Touch::kRead, width),
        thread_.state(), thread_.guard());
  }
}

std::vector<MemorySteps::Place> MemorySteps::PlacesOf(sass::Space space) {
  const Instruction& in = thread_.instruction();
  const Kernel& kernel = thread_.setting().kernel;
  sass::Semantics semantics(in, thread_);
  std::vector<Place> places;
  if (space == sass::Space::kConstant) {
    return {{Space::kConstant, in.b.bank, semantics.NearAddress()}};
  }
  if (space == sass::Space::kShared || space == sass::Space::kLocal) {
    places = {{space == sass::Space::kShared ? Space::kShared : Space::kLocal, 0,
               semantics.NearAddress()}};
  } else if (!thread_.recorder().is_trial) {
    Resolve(semantics.FarAddress(), 1, places);
    for (int word = 0; word < 2 && in.descriptor.kind != sass::Operand::Kind::kNone; ++word) {
      if (thread_.Read(in.descriptor, word) !=
          thread_.banks().Word(0, kernel.target.bank.descriptor + 4 * word)) {
        thread_.Stop("a memory descriptor that is not the launch's");
      }
    }
  }
  for (Place& place : places) {
    const bool is_near = place.space == Space::kShared || place.space == Space::kLocal;
    if (is_near && space == sass::Space::kGlobal) {
      thread_.Stop("a global access to shared or local memory");
    }
    if (place.space == Space::kShared) {
      place.offset = place.offset - kernel.target.first_shared_byte;
    }
    if (place.space == Space::kLocal) {
      place.offset = place.offset - (kStackTop - kernel.image.local_bytes);
    }
  }
  return places;
}

// Where paths with different pointers have met, the address is taken apart path by path.
void MemorySteps::Resolve(const Expr& address, const Expr& condition, std::vector<Place>& places) {
  Recorder& recorder = thread_.recorder();
  if (recorder.Reach(thread_.state(), All({thread_.guard(), condition})) == Paths::kNever) return;
  const Expr reduced = Reduced(address, 64);
  const auto& origins = thread_.banks().origins();
  const auto has_pointer = [&](const Expr& expr) {
    return std::ranges::any_of(expr.Variables(), [&](auto& v) { return origins.contains(v); });
  };
  for (const auto& [pointer, origin] : origins) {
    if (reduced.CoefficientOf(pointer) != origin.scale) continue;
    const Expr offset = reduced - Expr(pointer) * origin.scale;
    if (!has_pointer(offset)) {
      return places.push_back({origin.space, origin.source, WrappedSigned(offset, 64), condition});
    }
  }
  const std::vector<AtomPtr> atoms = reduced.Atoms();
  // The outermost choice goes first. One among offsets may be all that keeps a carry from
  // rejoining.
  for (const bool needs_pointer : {true, false}) {
    for (auto atom = atoms.rbegin();
         atom != atoms.rend() && places.size() < kPlaceLimit && has_pointer(reduced); ++atom) {
      if ((*atom)->kind != Atom::Kind::kSelect) continue;
      const std::vector<Expr>& parts = (*atom)->operands;
      if (needs_pointer && !has_pointer(parts[1]) && !has_pointer(parts[2])) continue;
      Resolve(reduced.Choosing(parts[0], true), All({condition, parts[0]}), places);
      return Resolve(reduced.Choosing(parts[0], false), All({condition, Not(parts[0])}), places);
    }
  }
  if (thread_.CannotHappen(condition)) return;
  thread_.Stop("an address that is not one pointer argument plus an offset");
}

Access MemorySteps::AccessAt(const Place& place, Touch touch, int width) {
  return {.instruction = thread_.index(),
          .space = place.space,
          .source = place.source,
          .touch = touch,
          .width = width,
          .offset = place.offset,
          .length = width,
          .used = {0, width - 1},
          .strength = sass::StrengthOf(thread_.instruction())};
}

bool MemorySteps::StartsAtomicLoop() {
  const size_t load = thread_.index();
  const auto& code = thread_.setting().kernel.code;
  const std::optional<size_t> atomic = sass::AtomicAfterLoad(code, load);
  if (!atomic) return false;
  const auto address = [&](size_t at) {
    sass::Semantics semantics(*code[at], thread_);
    return code[load]->op == Op::kLds ? semantics.NearAddress() : semantics.FarAddress();
  };
  const Expr loaded_from = address(load);
  // The atomic's address may be set after the load, so the steps between run on a copy.
  State& state = thread_.state();
  State ahead = state;
  thread_.Begin(ahead, load);
  thread_.WriteUnknowns();
  for (size_t at = load + 1; at < *atomic; ++at) {
    if (!thread_.Begin(ahead, at).Is(0)) thread_.Compute();
  }
  thread_.Begin(ahead, *atomic);
  const bool is_same = address(*atomic) == loaded_from;
  thread_.Begin(state, load);
  return is_same;
}

void MemorySteps::Move(const sass::MemoryUse& use, const Graph::Node& node) {
  const Instruction& in = thread_.instruction();
  const Setting& setting = thread_.setting();
  const bool is_matrix = in.op == Op::kLdsm || in.op == Op::kStsm;
  const Expr gives_address =
      is_matrix ? Less(thread_.Special(sass::kLaneId), 8 << in.log2_matrices) : 1;
  const std::vector<Place> places = PlacesOf(use.space);
  const bool starts_atomic = StartsAtomicLoop();
  const unsigned spare = setting.kernel.spare_roles[thread_.index()].loads;
  for (const Place& place : places) {
    Access access = AccessAt(place, starts_atomic ? Touch::kAtomic : use.touch, use.bytes);
    if (starts_atomic) access.strength = sass::Strength::kDevice;
    if (access.touch == Touch::kRead && !is_matrix && !in.uniform) {
      const unsigned live =
          (setting.kernel.live_words[thread_.index()] & ~spare) % (1U << (use.bytes + 3) / 4);
      access.used = {4 * std::countr_zero(live),
                     std::min<int>(4 * std::bit_width(live), use.bytes) - 1};
    }
    if (use.touch == Touch::kWrite && place.space == Space::kGlobal &&
        setting.buffers[setting.launch.arguments[place.source].bound->buffer].elements) {
      for (int word = 0; 4 * word < use.bytes; ++word) {
        access.stored.push_back(thread_.Read(in.b, word));
      }
    }
    const bool is_plain_constant =
        place.space == Space::kConstant && place.offset.IsConstant() &&
        place.offset.constant() + use.bytes <= setting.kernel.BankSize(place.source) &&
        place.offset.constant() % use.bytes == 0;
    if (is_plain_constant) continue;
    const Expr happens = All({thread_.guard(), place.condition, gives_address});
    thread_.recorder().Add(access, thread_.state(), happens);
    for (int word = 0; spare >> word != 0; ++word) {
      if ((spare >> word & 1) == 0) continue;
      access.used = {4 * word, std::min(4 * word + 4, use.bytes) - 1};
      thread_.recorder().AddSpare(access, {in.d.kind, in.d.value + word}, thread_.state(), happens);
    }
  }
  if (!node.result_is_needed) return;
  // Other threads' atomics may come between those that load one address, so they need not agree.
  if (use.touch == Touch::kRead && !is_matrix && !starts_atomic && !places.empty()) {
    return Load(places, use.bytes);
  }
  thread_.WriteUnknowns();
  // A generic atomic acts on global memory, and may decline anything else.
  const auto is_global = [](const Place& place) { return place.space == Space::kGlobal; };
  if (in.op == Op::kAtom && !places.empty() && std::ranges::all_of(places, is_global)) {
    thread_.Write(in.predicate_out, 0, 1);
  }
}

void MemorySteps::Copy(int node) {
  const Instruction& in = thread_.instruction();
  const int bytes = sass::BytesOf(in.size);
  Recorder& recorder = thread_.recorder();
  for (const Place& place : PlacesOf(sass::Space::kGlobal)) {
    Access read = AccessAt(place, Touch::kRead, bytes);
    if (in.function != 0) LeaveOutZeros(read, paddings_.at(node));
    recorder.Add(std::move(read), thread_.state(),
                 All({thread_.guard(), place.condition, thread_.Read(in.predicate_in)}));
  }
  Access write = AccessAt(PlacesOf(sass::Space::kShared).front(), Touch::kWrite, bytes);
  write.is_async = true;
  recorder.Add(std::move(write), thread_.state(), thread_.guard());
}

void MemorySteps::LeaveOutZeros(Access& read, const Padding& padding) {
  if (read.space != Space::kGlobal) thread_.Stop("a padded copy of __device__ data");
  // `alignment` then holds what is left of the address to the copy's width.
  const std::optional<Expr>& count = zero_counts_.at(padding.counter);
  const Expr low_bits =
      (thread_.setting().launch.arguments[read.source].value + read.offset) % read.width;
  const Expr zeros = count.value_or(low_bits);
  if (!count) read.odd_padding = Not(Equal(low_bits, padding.constant));
  read.offset = read.offset - zeros;
  read.length = read.width - zeros;
}

// With no race, threads that load one address between the same barriers get one value. A strong
// load may meet a strong store without a race.
Unknown::Scope MemorySteps::ScopeOfLoad() const {
  const bool is_strong = sass::StrengthOf(thread_.instruction()) != sass::Strength::kWeak;
  return is_strong && thread_.setting().kernel.has_strong_writes ? Scope::kThread : Scope::kBlock;
}

void MemorySteps::Load(const std::vector<Place>& places, int bytes) {
  const Instruction& in = thread_.instruction();
  for (int offset = 0; offset < bytes; offset += 4) {
    Expr value = Loaded(places[0], offset, std::min(bytes, 4));
    for (const Place& place : std::span(places).subspan(1)) {
      value = Select(place.condition, Loaded(place, offset, std::min(bytes, 4)), value);
    }
    if (bytes < 4) value = (in.size % 2 != 0 ? WrappedSigned : Wrapped)(value, 8 * bytes);
    thread_.Write(in.d, offset / 4, value);
  }
}

Expr MemorySteps::Loaded(const Place& place, int offset, int bytes) {
  const Expr at = place.offset + offset;
  const Interval any{0, Int::Pow2(8 * bytes) - 1};
  if (place.space == Space::kConstant) {
    const Expr within = bytes == 4 ? 0 : at % 4;
    return Thread::ShiftRight(thread_.banks().Word(place.source, at - within), within * 8);
  }
  Unknowns& unknowns = thread_.recorder().unknowns;
  if (place.space != Space::kGlobal) {
    return unknowns.Make(any, place.space == Space::kLocal ? Scope::kThread : ScopeOfLoad(), {at});
  }
  const Bound& bound = *thread_.setting().launch.arguments[place.source].bound;
  const int size = SizeOf(bound.type);
  // In its own type's range, it need not be wrapped when it is compared.
  const bool is_plain_integer = size == bytes && !IsFloat(bound.type);
  if (!bound.elements) {
    return Element(place, at, bytes, is_plain_integer ? RangeOf(bound.type) : any);
  }
  // An access is aligned to its width, or is refuted for that.
  if (size > bytes) {
    const bool is_whole = sass::BytesOf(thread_.instruction().size) >= size;
    const Expr within = is_whole ? offset % size : at % size;
    if (!within.IsConstant()) return Element(place, at, bytes, any);
    return Element(place, at - within, size, *bound.elements) /
           Int::Pow2(8 * within.constant().As<int>());
  }
  if (size == bytes) return Element(place, at, size, *bound.elements);
  Expr value;
  for (int low = 0; low < bytes; low += size) {
    value = value +
            Wrapped(Element(place, at + low, size, *bound.elements), 8 * size) * Int::Pow2(8 * low);
  }
  return value;
}

Expr MemorySteps::Element(const Place& place, const Expr& offset, int bytes, Interval range) {
  const Setting& setting = thread_.setting();
  const Argument& pointer = setting.launch.arguments[place.source];
  const Role role = setting.buffers[pointer.bound->buffer].role;
  Unknowns& unknowns = thread_.recorder().unknowns;
  if (!IsReadOnly(role)) return unknowns.Make(range, ScopeOfLoad(), {offset});
  if (const Expr first = pointer.value + offset; first.IsConstant() && !setting.chosen.empty()) {
    Int value = 0;
    int found = 0;
    for (; found < bytes; ++found) {
      const auto byte = setting.chosen.find({pointer.bound->buffer, first.constant() + found});
      if (byte == setting.chosen.end()) break;
      value += Int::Pow2(8 * found) * byte->second;
    }
    if (found == bytes) return range.least < 0 ? WrapSigned(value, 8 * bytes) : value;
  }
  auto& known = constants_[{place.source, bytes}];
  if (const auto found = known.find(offset);
      found != known.end() && found->second.range() == range) {
    return found->second;
  }
  const auto cell = role == Role::kStatic
                        ? std::nullopt
                        : std::optional(Unknown::Cell{place.source, offset, bytes});
  return known.insert_or_assign(offset, unknowns.Make(range, Scope::kAlways, {offset}, cell))
      .first->second;
}

}  // namespace doorbell::verify
