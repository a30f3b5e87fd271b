#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/fault.h"
#include "sim/memory.h"

namespace doorbell {

using sim::Fault;

// One statement's share of a profiled run. The simulator's clock counts warp instructions.
struct SiteProfile {
  SiteLabel site;
  uint64_t launches = 0;
  uint64_t warp_instructions = 0;
};

// Runs a build's bytes. Weights and state last from one run to the next.
class Simulator {
 public:
  explicit Simulator(Build build);

  // Sets an input, a weight or a state. Throws Error for another name, type or shape. A u16 tensor
  // may stand for bf16.
  void Write(const std::string& name, const Tensor& tensor);
  // Fills each input and weight that has not been written: floats from -1 to 1, integers from their
  // whole range.
  void FillRandomly(uint64_t seed);

  // Throws Error if an input or weight is missing, and Fault if the bytes go wrong. Returns nothing
  // unless the build is profiled.
  std::vector<SiteProfile> Run();

  // Any buffer but a temp.
  Tensor Read(const std::string& name);

  // These throw what Read and Write would, and change nothing.
  void ExpectReadable(const std::string& name) const;
  void ExpectToFit(const std::string& name, const Tensor& tensor) const;

 private:
  const PlacedBuffer& Named(const std::string& name) const;
  bool IsMissing(const Buffer& buffer) const;

  Build build_;
  sim::Memory memory_;
  std::set<std::string> written_;
};

}  // namespace doorbell
