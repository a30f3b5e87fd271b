#include "sim/exec/memory_ops.h"

#include <atomic>
#include <utility>

#include "base/bytes.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/semantics.h"
#include "program/placement.h"
#include "sim/core/fault.h"
#include "sim/core/heap.h"
#include "sim/core/lanes.h"
#include "sim/core/wait_loops.h"
#include "sim/monitor/races.h"
#include "sim/numerics/atomics.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Space;
using sass::Touch;

// Finds each lane's bytes for one instruction.
class Resolver {
 public:
  Resolver(const Instruction& in, sass::MemoryUse use, WarpRegisters& registers, Spaces& spaces)
      : use(use),
        strength(use.strength),
        in_(in),
        block_(registers.block()),
        first_thread_(registers.first_thread()),
        spaces_(spaces) {
    sass::Semantics semantics(in, registers);
    const bool is_far = use.space == Space::kGlobal || use.space == Space::kGeneric;
    addresses = is_far ? semantics.FarAddress() : semantics.NearAddress();
    if (is_far && registers.Scalar(in.descriptor, 1) == kUndefinedWord) {
      throw Fault(FaultKind::kBadCode, "the memory descriptor has not been loaded");
    }
  }

  Space SpaceOf(int lane) const {
    if (use.space != Space::kGeneric) return use.space;
    const Region byte{addresses.of[lane], 1};
    return block_.regions.shared_window.Contains(byte)  ? Space::kShared
           : block_.regions.local_window.Contains(byte) ? Space::kLocal
                                                        : Space::kGlobal;
  }

  // A shared access has its offset from the block's first byte.
  Monitor::Access AccessOf(int lane) const {
    const Space space = SpaceOf(lane);
    uint64_t address = addresses.of[lane];
    if (use.space == Space::kGeneric && space != Space::kGlobal) {
      address -=
          (space == Space::kShared ? block_.regions.shared_window : block_.regions.local_window)
              .base;
    }
    if (space == Space::kShared) address -= block_.target.first_shared_byte;
    return {.bytes = {address, static_cast<uint64_t>(use.bytes)},
            .touch = use.touch,
            .thread = first_thread_ + lane,
            .used = used,
            .strength = strength,
            .observes = observes};
  }

  // `stored` is what a store is about to put there.
  uint8_t* Find(int lane, Monitor::Access access, bool is_watched = true,
                const uint8_t* stored = nullptr) const {
    const auto compare_with = [&](const uint8_t* held) {
      for (int i = 0; spaces_.checks_races() && stored != nullptr && i < use.bytes; ++i) {
        if (held[i] == stored[i]) access.unchanged |= 1U << i;
      }
    };
    const Region& bytes = access.bytes;
    const Space space = SpaceOf(lane);
    if ((bytes.base & (use.bytes - 1)) != 0) Fail(FaultKind::kMisaligned, lane, "misaligned");
    if (space == Space::kConstant) {
      return const_cast<uint8_t*>(block_.Constant(in_.b.bank, bytes.base, bytes.bytes));
    }
    if (space == Space::kLocal) {
      const Region stack{kStackTop - block_.qmd.local_bytes, block_.qmd.local_bytes};
      if (!stack.Contains(bytes)) Fail(FaultKind::kUnmapped, lane, "outside its stack");
      return &spaces_.local[access.thread * stack.bytes + bytes.base - stack.base];
    }
    Monitor* monitor = is_watched ? spaces_.monitor : nullptr;
    if (space == Space::kShared) {
      if (!Region{0, spaces_.shared.size()}.Contains(bytes)) {
        Fail(FaultKind::kUnmapped, lane, "unmapped");
      }
      compare_with(&spaces_.shared[bytes.base]);
      if (monitor != nullptr) monitor->Shared(access, spaces_.shared_written);
      return &spaces_.shared[bytes.base];
    }
    // The address of a __constant__ variable or a __grid_constant__ parameter lies in its bank.
    for (const size_t bank : {0, 3}) {
      const Region& bound = block_.qmd.banks[bank];
      if (!bound.Contains(bytes) || use.touch != Touch::kRead) continue;
      return const_cast<uint8_t*>(block_.Constant(bank, bytes.base - bound.base, bytes.bytes));
    }
    if (spaces_.global.heap && Heap::kAddresses.Contains(bytes)) {
      uint8_t* found = spaces_.global.heap->Find(bytes);
      if (found == nullptr) {
        Fail(FaultKind::kBounds, lane, "in no live allocation from a kernel's malloc (bounds)");
      }
      compare_with(found);
      WatchHeap(lane, access);
      return found;
    }
    try {
      uint8_t* found = spaces_.global.Find(bytes);
      if (found != nullptr) compare_with(found);
      if (monitor != nullptr) monitor->Global(access);
      if (found == nullptr) Fail(FaultKind::kUnmapped, lane, "unmapped");
      if (spaces_.conflicts != nullptr) spaces_.conflicts->Touch(bytes, use.touch != Touch::kRead);
      return found;
    } catch (Fault& fault) {
      fault.address = bytes.base;
      throw;
    }
  }
  uint8_t* Find(int lane) const { return Find(lane, AccessOf(lane)); }

  void Stored(int lane, const uint8_t* data) const {
    if (spaces_.monitor != nullptr && SpaceOf(lane) == Space::kGlobal) {
      spaces_.monitor->Stored(AccessOf(lane).bytes, data);
    }
  }

  // In order, unless the run has an order seed.
  template <typename Visit>
  void ForEachLaneInTurn(uint32_t lanes, Visit visit) const {
    if (!spaces_.chance) return ForEachLane(lanes, visit);
    for (const int lane : spaces_.chance->Permutation(kWarpSize)) {
      if (HasLane(lanes, lane)) visit(lane);
    }
  }

  sass::MemoryUse use;
  Lanes addresses;
  uint32_t used = 0xffff;
  sass::Strength strength;
  Observes observes = Observes::kIfStrong;

 private:
  // The monitor has no grants for what kernels allocate, so its checks are made here.
  void WatchHeap(int lane, const Monitor::Access& access) const {
    Heap& heap = *spaces_.global.heap;
    if (use.touch == Touch::kWrite) heap.MarkWritten(access.bytes);
    if (spaces_.monitor != nullptr && !heap.HasWrittenByte(access.bytes)) {
      Fail(FaultKind::kInitialized, lane, "from malloc, and has not been written (initialized)");
    }
    if (!spaces_.checks_races()) return;
    if (const auto other = spaces_.monitor->races()->Access(/*is_shared=*/false, access)) {
      Fail(FaultKind::kRace, lane,
           fmt::format("from malloc, and which {} with no barrier between (race)", *other));
    }
  }

  [[noreturn]] void Fail(FaultKind kind, int lane, std::string_view problem) const {
    constexpr std::array kNames = {"global", "shared", "local", "constant", "generic"};
    throw Fault(kind,
                fmt::format("lane {} {} {} bytes at {} address {:#x}, which is {}", lane,
                            use.touch == Touch::kRead ? "reads" : "writes", use.bytes,
                            kNames[static_cast<size_t>(use.space)], addresses.of[lane], problem));
  }

  const Instruction& in_;
  const BlockView& block_;
  uint32_t first_thread_;
  Spaces& spaces_;
};

uint32_t LoadWord(const uint8_t* from, uint8_t size) {
  switch (size) {
    case sass::kU8:
      return *from;
    case sass::kS8:
      return static_cast<uint32_t>(int32_t{Load<int8_t>(from)});
    case sass::kU16:
      return Load<uint16_t>(from);
    case sass::kS16:
      return Load<int16_t>(from);
    default:
      return Load<uint32_t>(from);
  }
}

void ExecuteLoad(const Instruction& in, const Resolver& memory, WarpRegisters& registers) {
  std::array<const uint8_t*, kWarpSize> from;
  ForEachLane(registers.enabled(), [&](int lane) { from[lane] = memory.Find(lane); });
  for (int word = 0; 4 * word < memory.use.bytes; ++word) {
    Register loaded{};
    ForEachLane(registers.enabled(),
                [&](int lane) { loaded[lane] = LoadWord(from[lane] + size_t{4} * word, in.size); });
    registers.Set(in.d, word, loaded);
  }
}

void ExecuteStore(const Instruction& in, const Resolver& memory, WarpRegisters& registers) {
  std::array<std::array<uint32_t, 4>, kWarpSize> values;
  for (int word = 0; 4 * word < memory.use.bytes; ++word) {
    const Register part = registers.Get(in.b, word);
    for (int lane = 0; lane < kWarpSize; ++lane) values[lane][word] = part[lane];
  }
  // Each lane stores before the next is checked, so that the monitor can tell equal stores.
  std::array<uint8_t*, kWarpSize> to;
  ForEachLane(registers.enabled(), [&](int lane) {
    const auto* stored = reinterpret_cast<const uint8_t*>(values[lane].data());
    to[lane] = memory.Find(lane, memory.AccessOf(lane), /*is_watched=*/true, stored);
    std::memcpy(to[lane], stored, memory.use.bytes);
  });
  ForEachLane(registers.enabled(), [&](int lane) { memory.Stored(lane, to[lane]); });
}

// Lane 8j + r names row r of matrix j.
void MoveMatrices(const Instruction& in, const Resolver& memory, WarpRegisters& registers) {
  registers.NeedWholeWarp();
  for (int matrix = 0; matrix < 1 << in.log2_matrices; ++matrix) {
    Register words = registers.Get(in.b, matrix);
    auto* fragment = reinterpret_cast<uint8_t*>(words.data());
    const auto move = [&](uint8_t* held, uint8_t* shared, size_t bytes) {
      in.op == Op::kLdsm ? std::memcpy(held, shared, bytes) : std::memcpy(shared, held, bytes);
    };
    for (int row = 0; row < 8; ++row) {
      uint8_t* shared = memory.Find(8 * matrix + row);
      if (in.transposed == 0) move(fragment + 16 * row, shared, 16);
      for (int column = 0; column < 8 && in.transposed != 0; ++column) {
        move(fragment + 16 * column + 2 * row, shared + 2 * column, 2);
      }
    }
    registers.Set(in.d, matrix, words);
  }
}

template <typename Word>
bool CompareAndSwap(uint8_t* cell, Word old, Word after) {
  return std::atomic_ref(*reinterpret_cast<Word*>(cell)).compare_exchange_strong(old, after);
}

// Stores an atomic's result. Under the simulated driver, the program's own threads may meet a
// system-wide atomic with theirs, so that one fails if the cell no longer holds `old`.
bool Replace(const Instruction& in, uint8_t* cell, int bytes, Cell old, Cell after) {
  if (in.ordering == sass::Ordering::kStrongSys) {
    if (bytes == 4) return CompareAndSwap<uint32_t>(cell, old, after);
    if (bytes == 8) return CompareAndSwap<uint64_t>(cell, old, after);
  }
  std::memcpy(cell, &after, bytes);
  return true;
}

// Returns whether it changed memory.
bool ExecuteAtomic(const Instruction& in, Resolver memory, WarpRegisters& registers) {
  const int words = memory.use.bytes / 4;
  const auto cells_of = [&](const sass::Operand& operand) {
    std::array<Cell, kWarpSize> cells{};
    for (int word = 0; word < words; ++word) {
      const Register part = registers.Get(operand, word);
      for (int lane = 0; lane < kWarpSize; ++lane) cells[lane] |= Cell{part[lane]} << 32 * word;
    }
    return cells;
  };
  const auto b = cells_of(in.b);
  const auto c = cells_of(in.c);
  const bool tests = in.atomic == sass::kAtomicCasTest;
  if (in.op == Op::kRed || (in.d.IsHardwired() && !tests)) memory.observes = Observes::kNothing;
  std::array<Cell, kWarpSize> results{};
  uint32_t done = 0;
  bool has_changed = false;
  memory.ForEachLaneInTurn(registers.enabled(), [&](int lane) {
    // A generic atomic declines these, and the code then takes another way.
    const Space space = memory.SpaceOf(lane);
    if (space == Space::kLocal || (space == Space::kShared && IsFloatAtomic(in))) return;
    uint8_t* cell = memory.Find(lane);
    Cell old = 0;
    Cell after = 0;
    do {
      std::memcpy(&old, cell, memory.use.bytes);
      after = AfterAtomic(in, old, b[lane], c[lane]);
    } while (!Replace(in, cell, memory.use.bytes, old, after));
    has_changed |= std::memcmp(&old, &after, memory.use.bytes) != 0;
    memory.Stored(lane, cell);
    results[lane] = tests ? static_cast<Cell>(old == b[lane]) : old;
    // SYNCS.PHASECHK asks whether the phase of the token in operand b has ended.
    const bool is_same_phase = (old >> 63 & 1) == (b[lane] >> 31 & 1);
    if (in.atomic != sass::kAtomicTestPhase || !is_same_phase) done |= 1U << lane;
  });
  for (int word = 0; word < words; ++word) {
    registers.Write(in.d, word, Lanes::Each([&](int lane) { return results[lane] >> 32 * word; }));
  }
  registers.SetMask(in.predicate_out, done);
  return has_changed;
}

// A load, with what the code around it says about it.
void LoadInContext(const Code::Slot& slot, Resolver memory, WarpRegisters& registers) {
  for (int word = 0; word < 4; ++word) {
    if ((slot.live_words >> word & 1) == 0) memory.used &= ~(0xfU << 4 * word);
  }
  if (slot.starts_atomic) memory.use.touch = Touch::kAtomic;
  if (slot.starts_atomic || slot.guesses_for_swap) memory.strength = sass::Strength::kDevice;
  if (slot.wait == WaitRole::kSharedPoll) memory.observes = Observes::kAnyWrite;
  ExecuteLoad(*slot.instruction, memory, registers);
}

void QuerySpace(const Instruction& in, const Resolver& memory, WarpRegisters& registers) {
  const Space asked =
      std::array{Space::kGlobal, Space::kLocal, Space::kShared, Space::kShared}[in.queried_space];
  const uint32_t inside =
      LanesWhere(kAllLanes, [&](int lane) { return memory.SpaceOf(lane) == asked; });
  registers.SetMask(in.predicate_out, inside);
  // What it puts there is not known.
  registers.Write(in.d, 0, WarpRegisters::Constant(kUndefinedWord));
}

}  // namespace

void MemoryUnit::Access(const Code::Slot& slot, WarpRegisters& registers) {
  using sass::MemoryOp;
  const Instruction& in = *slot.instruction;
  const auto resolver = [&] {
    return Resolver(in, sass::MemoryUseOf(in).value(), registers, *spaces_);
  };
  switch (sass::As<MemoryOp>(in.op)) {
    case MemoryOp::kLdc:
    case MemoryOp::kLdg:
    case MemoryOp::kLds:
    case MemoryOp::kLdl:
    case MemoryOp::kLd:
      return LoadInContext(slot, resolver(), registers);
    case MemoryOp::kStg:
    case MemoryOp::kSts:
    case MemoryOp::kStl:
    case MemoryOp::kSt:
      return ExecuteStore(in, resolver(), registers);
    case MemoryOp::kAtoms:
      // One of the uniform datapath is done once for the warp. With no result it is mbarrier.init.
      if (in.uniform) registers.Enable(1U << std::countr_zero(registers.enabled()));
      if (in.uniform && in.d.IsHardwired()) {
        return ExecuteStore(in, {in, {Space::kShared, Touch::kWrite, 8}, registers, *spaces_},
                            registers);
      }
      // It releases what the warp has done. On sm_86 a MEMBAR before it does that.
      if (in.atomic == sass::kAtomicArriveWithBytes) {
        Fence({.op = Op::kMembar}, registers.first_thread() / kWarpSize);
      }
      [[fallthrough]];
    case MemoryOp::kAtomg:
    case MemoryOp::kAtom:
    case MemoryOp::kRed:
      has_changed_memory_ |= ExecuteAtomic(in, resolver(), registers);
      return;
    case MemoryOp::kLdsm:
    case MemoryOp::kStsm:
      return MoveMatrices(in, resolver(), registers);
    case MemoryOp::kLdgsts:
      return StartCopy(in, registers);
    case MemoryOp::kQspc:
      return QuerySpace(in, {in, {Space::kGeneric, Touch::kRead, 1}, registers, *spaces_},
                        registers);
  }
  sass::ThrowUnhandled(in.op);
}

uint64_t MemoryUnit::Read(WarpRegisters& registers, int lane, uint64_t address, int bytes) {
  const Instruction load{.op = Op::kLd};
  Resolver memory(load, {Space::kGeneric, Touch::kRead, bytes}, registers, *spaces_);
  memory.addresses.of[lane] = address;
  return LoadUnsigned(memory.Find(lane), bytes);
}

void MemoryUnit::Fence(const Instruction& in, uint32_t warp) {
  using sass::FenceOp;
  // Simulated memory has no caches, and keeps one order, so only the monitor cares about fences.
  RaceDetector* races = spaces_->checks_races() ? spaces_->monitor->races() : nullptr;
  switch (sass::As<FenceOp>(in.op)) {
    case FenceOp::kLdgdepbar:
      group_scoreboard_ = in.control.write_barrier;
      ++open_group_;
      return;
    case FenceOp::kDepbar:
      if (in.scoreboard == group_scoreboard_) Land(in.most_pending);
      return Await(in.drained_scoreboards);
    case FenceOp::kMembar:
      if (races != nullptr) races->Fence(warp, in.fence_scope >= sass::FenceScope::kGpu);
      return;
    case FenceOp::kCctl:
      // This is all that marks an acquire, after its strong read.
      if (races != nullptr && in.cache_op == sass::CacheOp::kInvalidateAll) races->Acquire(warp);
      return;
    case FenceOp::kErrbar:
      return;
  }
  sass::ThrowUnhandled(in.op);
}

void MemoryUnit::StartCopy(const Instruction& in, WarpRegisters& registers) {
  if (!HasRoomForCopies()) {
    throw Fault(
        FaultKind::kLimit,
        fmt::format("the warp has started {} copies without waiting for them", kMostCopies));
  }
  const Resolver from(in, sass::MemoryUseOf(in).value(), registers, *spaces_);
  const Resolver to(in, sass::CopyDestinationOf(in).value(), registers, *spaces_);
  const int bytes = from.use.bytes;
  const uint32_t reading = registers.Mask(in.predicate_in);
  Copies& copies = NextCopies();
  copies.data = {};
  copies.watched_reads.clear();
  ForEachLane(registers.enabled(), [&](int lane) {
    const Monitor::Access write = to.AccessOf(lane);
    to.Find(lane, write, /*is_watched=*/false);
    copies.offsets[lane] = write.bytes.base;
    if (spaces_->monitor != nullptr) spaces_->monitor->BeginFill(write);
    if (!HasLane(reading, lane)) return;
    Monitor::Access read = from.AccessOf(lane);
    const uint64_t zeros = in.zero_fills ? read.bytes.base % bytes : 0;
    read.bytes = {read.bytes.base - zeros, bytes - zeros};
    std::memcpy(&copies.data[lane * bytes], from.Find(lane, read), read.bytes.bytes);
    if (spaces_->monitor != nullptr && spaces_->monitor->BeginCopy(read)) {
      copies.watched_reads.push_back(read);
    }
  });
  StartCopies(registers.first_thread(), registers.enabled(), bytes);
  if (!spaces_->chance || spaces_->chance->OneIn(2)) return;
  // The bytes arrive at once. They are written again at the wait, when the monitor counts them.
  ForEachLane(registers.enabled(), [&](int lane) {
    std::memcpy(&spaces_->shared[copies.offsets[lane]], &copies.data[lane * bytes], bytes);
  });
}

MemoryUnit::Copies& MemoryUnit::NextCopies() {
  if (started_ < copies_.size()) return copies_[started_];
  // Moving the rest down now costs less than a copy for each that has landed.
  if (landed_ > 2 * (started_ - landed_)) {
    std::move(copies_.begin() + landed_, copies_.end(), copies_.begin());
    started_ -= std::exchange(landed_, 0);
    return copies_[started_];
  }
  return copies_.emplace_back();
}

void MemoryUnit::StartCopies(uint32_t first_thread, uint32_t lanes, uint32_t bytes) {
  Copies& copies = copies_[started_++];
  copies.first_thread = first_thread;
  copies.lanes = lanes;
  copies.bytes = bytes;
  copies.group = open_group_;
}

void MemoryUnit::Land(size_t groups_left) {
  for (; landed_ < started_ && copies_[landed_].group + groups_left < open_group_; ++landed_) {
    const Copies& copies = copies_[landed_];
    for (const Monitor::Access& read : copies.watched_reads) spaces_->monitor->EndCopy(read);
    copies.bytes == 16 ? Land<16>(copies) : copies.bytes == 8 ? Land<8>(copies) : Land<4>(copies);
  }
}

template <int kBytes>
void MemoryUnit::Land(const Copies& copies) {
  const uint64_t plain_bytes = spaces_->shared_window().addresses.bytes;
  uint8_t* shared = spaces_->shared.data();
  ForEachLane(copies.lanes, [&](int lane) {
    const uint64_t offset = copies.offsets[lane];
    if (offset + kBytes <= plain_bytes) {
      spaces_->shared_written.MarkAlone(offset, (1 << kBytes) - 1);
    } else {
      spaces_->monitor->EndFill({{offset, kBytes}, Touch::kWrite, copies.first_thread + lane},
                                spaces_->shared_written);
    }
    std::memcpy(shared + offset, &copies.data[lane * kBytes], kBytes);
  });
}

}  // namespace doorbell::sim
