// Which uniform registers and uniform predicates each instruction writes, and which may yet be
// read.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sim {

// The registers by their numbers, then the predicates.
inline constexpr int kUniformCount = sass::kZeroUniform + sass::kTruePredicate;
using UniformSet = std::bitset<kUniformCount>;

class UniformLiveness {
 public:
  explicit UniformLiveness(const sass::Code& code);

  UniformSet WrittenAt(int64_t at) const { return written_[at]; }
  // Those that some path from `at` reads before it writes them. Empty outside the code.
  UniformSet LiveAt(int64_t at) const {
    return at >= 0 && at < std::ssize(live_) ? live_[at] : UniformSet();
  }

 private:
  std::vector<UniformSet> written_;
  std::vector<UniformSet> live_;
};

}  // namespace doorbell::sim
