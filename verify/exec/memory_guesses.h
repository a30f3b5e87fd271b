// What one try at a trace takes memory to hold. The finished trace is checked against it, and is
// made again with weaker guesses if it does not bear them out.
//
// A state or a temp is at first taken not to change during the launch, so that its elements are as
// steady as an input's. If the trace then has no store to that Storage, the guess was right: until
// the first such store of a real run the trace describes that run, so it would have had the store.
// Pointers whose slices may meet share a Storage, and `bounds` keeps every store to its slice.
#pragma once

#include <cstddef>
#include <set>

#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class Relays;

class MemoryGuesses {
 public:
  explicit MemoryGuesses(Relays& relays) : relays(relays) {}

  bool MayChange(size_t storage) const { return written_.contains(storage); }

  // Takes note of what `trace` writes. Returns whether it has relied on any of that not to change.
  bool NoteWrites(const Trace& trace, const LaunchInputs& launch);

  Relays& relays;  // The guesses about shared memory and the stack.

 private:
  std::set<size_t> written_;
};

}  // namespace doorbell::verify
