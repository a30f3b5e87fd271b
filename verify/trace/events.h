// The things that a thread does which other threads, or an obligation, can tell. Each event stands
// for every thread and every trip of the loops around it, wherever its guard is true.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

// kNull is for an address that comes from no pointer but from a number, as null[i] does. Its offset
// is the address, and it has no bytes.
enum class Space { kGlobal, kShared, kLocal, kConstant, kDeviceData, kNull };
enum class Touch { kRead, kWrite, kAtomic };

// The threads with which an access is "morally strong", in the PTX manual's words: it does not race
// with their strong accesses of the same bytes. Atomics, and relaxed or volatile accesses, are
// strong.
enum class Strength { kWeak, kBlock, kDevice };

// What an atomic on a 32-bit integer puts in the place of the old value.
struct Update {
  enum class Kind {
    kAdd,        // The old value plus `operand`.
    kIncrement,  // The old value plus 1, or 0 if it had reached `operand`.
    kExchange,   // `operand`.
    kSwap,       // `operand`, if the old value was `compared`.
  };

  Kind kind;
  Expr operand;
  Expr compared;
};

struct Access {
  enum class Part {
    kWhole,
    kCopySource,       // The read of an asynchronous copy, which may go on until its group lands.
    kCopyDestination,  // Its write, which happens at any time until then.
    // One word of a wider load that matters only if it is used. `guard` says where it is, and the
    // load has an event of its own.
    kSpareWord,
    kSpaceQuery,  // It touches nothing, but asks which space its address lies in.
  };

  size_t instruction = 0;
  Space space = Space::kGlobal;
  // The pointer argument, the constant bank, or the offset of the __device__ variable.
  size_t source = 0;
  Touch touch = Touch::kRead;
  Strength strength = Strength::kWeak;
  Part part = Part::kWhole;

  int width = 0;
  int packed_width = 0;  // For an atomic on several floats at once: the bytes of each.
  Expr offset;
  Expr length;    // Its width, less any zeros that a copy pads with.
  Interval used;  // The bytes that a load does not throw away, counted from `offset`.

  Expr guard;
  Clock clock;
  std::vector<Variable> loops;  // The counters of the kernel's loops around it, outermost first.

  // Each word that a store writes, if its buffer has a range or the trace has all values.
  std::vector<Expr> stored;
  std::vector<Expr> loaded;      // Each word that a load or an atomic gives, if it is needed.
  std::optional<Update> update;  // Only if the trace has all values.

  // For a store: where its bytes are sure to be written by now, whatever has been loaded.
  Expr sure_guard;
  // For a padded copy whose count of zeros was not found: where its address may be misaligned.
  Expr odd_padding;
  // Where its thread goes on to exit without passing a barrier of the block.
  Expr ends_phase;
  // Where it does so without a meeting of its warp either.
  Expr ends_warp_phase;

  bool uses_read_only_cache = false;  // Such a load need not see the stores of its own launch.
  bool swaps = false;                 // It is a compare-and-swap.
  // A load that seems only to make the first guess for one. This may excuse a refutation, but no
  // proof may rest on it.
  bool guesses_for_swap = false;
  // A strong read may come before it and a fence after it, with no barrier on the way. So a lock
  // may order it with the accesses of its own block, and in either order.
  bool is_between_signals = false;

  bool IsStrong() const { return strength != Strength::kWeak; }
  bool IsAsync() const { return part == Part::kCopyDestination; }
  bool Writes() const { return touch != Touch::kRead; }
  bool Reads() const { return touch != Touch::kWrite && used.least <= used.most; }
};

// An instruction that needs other threads.
struct Collective {
  enum class Needs {
    kBlock,       // A barrier.
    kSomeWarps,   // A barrier for so many `threads`.
    kWholeWarp,   // A matrix operation: all 32 lanes must be there together.
    kNamedLanes,  // `lanes` is a mask, and it waits for them.
    kOneLane,     // A shuffle: lane `lanes` must be there with it.
    kNothing,     // It orders the accesses of whichever lanes run it together.
  };

  size_t instruction = 0;
  Needs needs = Needs::kBlock;
  Expr lanes;

  Expr guard;
  Clock clock;
  std::vector<Variable> loops;

  Expr excused;                    // True of the threads that it does not wait for, as they exit.
  std::vector<Expr> apart;         // Lanes that differ in one of these may not have met again.
  bool needs_equal_masks = false;  // It meets only the lanes that give the same mask.
  // A run may have no lane outside this mask with it, since a WARPSYNC has set them apart.
  Expr company = UINT32_MAX;

  Expr barrier;               // Its number.
  bool is_unaligned = false;  // PTX lets warps come to that barrier by different instructions.
  int64_t threads = 0;
  bool waits = true;  // False if it only arrives.

  Expr aborted;  // True of the threads that have failed an assert before it.

  bool IsBarrier() const { return needs == Needs::kBlock || needs == Needs::kSomeWarps; }
  bool OrdersAccesses() const { return IsBarrier() || needs == Needs::kNothing; }
};

// A thread fails an assert, which aborts the launch. The trace follows it on as if the assert had
// held, so that barriers and sure stores are those of a launch that is not aborted. But the guard
// of each later access is false where the assert fails.
struct FailedAssert {
  size_t instruction = 0;
  std::string text;  // Such as "assert(i < n) at copy.cu:7".

  Expr guard;
  Clock clock;
  std::vector<Variable> loops;

  Expr sure_guard;  // Where it or an earlier one fails, whatever has been loaded.
};

// Half of what PTX calls a fence: ptxas writes the release as MEMBAR and the acquire as CCTL.IVALL.
// Within a block, a MEMBAR does both. By itself a fence orders nothing: see checkers/handoffs.h.
struct Fence {
  size_t instruction = 0;
  Strength releases = Strength::kWeak;  // To which threads; kWeak is to none.
  Strength acquires = Strength::kWeak;
  bool is_sequential = false;  // It belongs to a fence.sc, as __threadfence is.

  Expr guard;
  Clock clock;
  std::vector<Variable> loops;
};

// Follows the events of a loop, in a trace that has all values.
struct LoopEnd {
  Variable trip;
  Expr repeats;  // Whether that trip is followed by another. So it is false in the last.

  Expr guard;  // Where the loop is entered.
};

// One way in which a thread ends, other than by a trap.
struct Exit {
  Expr guard;
  Clock clock;
};

// How a value that is not worked out came from others. It is no event, as no thread can tell it.
struct Derivation {
  enum class Kind {
    kFunction,     // Of `inputs`. Two that have one `operation` are the same function.
    kCommutative,  // Likewise, and its first two inputs may change places.
    kButterfly,    // Its one input, in the lane whose number differs by the bits of `operation`.
    kAnyInBlock,   // Whether its one input is true in any thread that comes to a barrier.
  };

  Kind kind;
  size_t operation = 0;
  std::vector<Expr> inputs;
};

using Event = std::variant<Access, Collective, Exit, FailedAssert, Fence, LoopEnd>;

}  // namespace doorbell::verify
