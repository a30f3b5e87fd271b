// What a thread may do, in terms of its ids, its loops' counters and values that are not known.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

enum class Space { kGlobal, kShared, kLocal, kConstant, kDeviceData };
using sass::Touch;

// How far a thread has got.
struct Clock {
  Expr phase;           // Barriers of the block that it has passed.
  Expr warp_phase;      // Likewise of its warp.
  Expr groups;          // Of asynchronous copies, that it has closed.
  Expr landed;          // So many of those are known to be complete.
  Expr published;       // So many were complete at the block's last barrier.
  Expr warp_published;  // Likewise at its warp's, or at the block's if that came later.

  friend bool operator==(const Clock&, const Clock&) = default;
};

struct Access {
  size_t instruction;
  Space space;
  // The pointer argument, the constant bank, or the offset of the __device__ variable.
  size_t source;
  Touch touch;
  int width;
  Expr offset;
  Expr guard;
  Clock clock;
  std::vector<Variable> loops;  // The counters of the kernel's loops around it, outermost first.

  Expr length;               // Its width, less any zeros that a copy pads with.
  Interval used;             // The bytes that a load does not throw away.
  bool is_async = false;     // A copy's store, which happens at any time until its group lands.
  std::vector<Expr> stored;  // Each word, if the buffer has a range.
  Expr sure_guard;  // For a store: where these bytes are written by now, whatever has been loaded.

  // A relaxed or volatile access, or an atomic. Two of these do not race, if their scopes suffice.
  sass::Strength strength = sass::Strength::kWeak;
  bool is_spare = false;  // It is one spare word of a load, and `guard` says where that is used.
  // For a padded copy whose count of zeros was not found: where its address may be misaligned.
  Expr odd_padding;
  // Where its thread goes on to exit with no barrier of the block; and with none of its warp
  // either.
  Expr ends_phase;
  Expr ends_warp_phase;

  bool IsStrong() const { return strength != sass::Strength::kWeak; }
  bool Writes() const { return touch != Touch::kRead; }
  bool Reads() const { return touch != Touch::kWrite && used.least <= used.most; }
};

// An instruction that needs other threads.
struct Collective {
  enum class Needs { kBlock, kWholeWarp, kNamedLanes, kOneLane };

  size_t instruction;
  Needs needs;
  Expr lanes;  // The mask, or the one lane.
  Expr guard;
  Expr phase;
  std::vector<Variable> loops;
  Expr excused;             // Threads that it does not wait for.
  std::vector<Expr> apart;  // Lanes that differ in one of these may not have met again.
};

// One way in which a thread ends, other than by a trap.
struct Exit {
  Expr guard;
  Clock clock;
};

// The threads that are sure to agree on a value.
enum class SharedBy { kThread, kWarp, kBlock, kAll };

// A value that was loaded, or that is not worked out. Threads within its `scope` that are at one
// instruction in one trip share it, if they agree on `depends_on`.
struct OpaqueValue {
  // An element that the user is free to choose.
  struct Cell {
    size_t argument;
    Expr offset;
    int bytes;
  };

  SharedBy scope = SharedBy::kThread;
  std::set<Variable> depends_on;
  std::optional<Cell> cell;
  size_t ordinal = 0;
};

struct Trace {
  std::vector<Access> accesses;  // In program order.
  std::vector<Collective> collectives;
  std::vector<Exit> exits;
  std::map<Variable, OpaqueValue> opaque;
  // For the result of a ballot: that the bit of a thread's own lane is what it voted.
  std::map<Variable, Expr> ballots;
  bool has_partial_syncs = false;  // Some lanes may meet in ways that no Clock counts.

  bool IsKnown(const Expr& expr) const {
    for (const Variable& variable : expr.Variables()) {
      if (opaque.contains(variable)) return false;
    }
    return true;
  }
};

}  // namespace doorbell::verify
