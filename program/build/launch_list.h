// The launches of a run, for whatever does not read them from the QMDs: a monitor, or a driver.
//
//   VisitLaunches(build, Invoke(build, entry, {{"pos", 7}}), [](const SentLaunch& launch) {...});
#pragma once

#include <functional>
#include <vector>

#include "base/bytes.h"
#include "program/argument.h"
#include "program/build/invocation.h"
#include "program/build/manifest.h"

namespace doorbell {

struct PointerArgument {
  uint32_t position;  // Bytes from the first parameter.
  uint64_t offset;    // Of the slice in its buffer, in bytes.
  uint64_t bytes;
  const Bound* bound;  // The buffer's index in the manifest, constness, element range and text.
};

struct SentLaunch {
  uint64_t index = 0;  // Among all that the build holds, whether or not they are sent in this run.
  size_t site = 0;     // In Manifest::sites, which has what is assumed.
  size_t kernel = 0;   // In Manifest::kernels and Build::images.
  Geometry geometry;
  uint32_t dynamic_shared_bytes = 0;
  Bytes parameters;  // All that the kernel takes. Pointers hold the manifest's addresses.
  std::vector<PointerArgument> pointers;
  // Whether it waits for all that were sent before it, as the first does. If not, it may run at
  // once with those since the last that waited. It takes over the barriers of launches not sent.
  bool after_barrier = true;
};

// Steps through every iteration of every template.
class ListCursor {
 public:
  explicit ListCursor(const std::vector<ListedLaunch>& list) : list_(list) { Enter(); }

  bool done() const { return ordinal_ == list_.size(); }
  size_t ordinal() const { return ordinal_; }
  uint64_t index() const { return index_; }
  // One for each repeat around the template.
  const std::vector<uint64_t>& counters() const { return counters_; }
  // Which bit of ListedLaunch::barriers is for this iteration.
  size_t barrier_bit() const;
  bool after_barrier() const { return (list_[ordinal_].barriers >> barrier_bit() & 1) != 0; }
  void Advance();
  // Past the template and all that repeats with it. It must be in its first iteration.
  void Skip();

 private:
  void Enter();

  const std::vector<ListedLaunch>& list_;
  size_t ordinal_ = 0;
  uint64_t index_ = 0;
  std::vector<uint64_t> counters_;
};

// All that the entry holds, sent or not.
uint64_t CountLaunches(const Build& build, size_t entry);

// The buffers that a run of the entry needs, in the manifest's order: all, if it is the only entry;
// otherwise its own and those that its launches are given.
std::vector<size_t> NeededBuffers(const Build& build, size_t entry);

// The launches that a run sends, in order. The build must outlive it.
class LaunchStream {
 public:
  LaunchStream(const Build& build, Invocation run);

  // Null after the last. It lasts until the next call.
  const SentLaunch* Next();

 private:
  void Fill(const ListedLaunch& listed);

  const Build& build_;
  Invocation run_;
  ListCursor cursor_;
  SentLaunch launch_;
  bool owes_barrier_ = true;
};

void VisitLaunches(const Build& build, const Invocation& run,
                   const std::function<void(const SentLaunch&)>& visit);

}  // namespace doorbell
