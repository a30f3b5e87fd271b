// Chooses which lanes of a diverged warp run next, in a run that has an order seed.
//
// A group may be interrupted after any instruction. Groups that come to one address may merge or
// stay apart, and a BSYNC may open without lanes that have just run a YIELD. Two things that ptxas
// relies on are kept, and the verifier trusts them too:
//
//   VOTEU.ANY UR6, UPT, PT    The group has now seen which lanes it has. It does not merge by
//                             chance until the whole warp has been together again.
//   UFLO.U32 UR7, UR6         The warp has one UR6 and one UR7. While the group has yet to read
//   POPC R11, UR6             what it put there, it runs before any other group.
//
// A uniform register that was written before the warp split has no such protection.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "encoder/sass/instruction.h"
#include "sim/core/chance.h"
#include "sim/machine/lane_groups.h"
#include "sim/machine/uniform_liveness.h"

namespace doorbell::sim {

class SeededOrder {
 public:
  SeededOrder(Chance& chance, const UniformLiveness& uniforms)
      : chance_(&chance), uniforms_(&uniforms) {}

  // Takes out the group that runs the next instruction, if any can.
  std::optional<LaneGroups::Group> Take(LaneGroups& groups);
  // Before `group` runs `instruction`, whose guard holds in `enabled`.
  void Note(const LaneGroups::Group& group, const sass::Instruction& instruction, uint32_t enabled,
            LaneGroups& groups);

 private:
  struct UniformWrite {
    uint32_t lanes = 0;
    uint64_t time = 0;
  };

  // The time of the group's last write of a uniform register that it may yet read, or else 0.
  uint64_t ClaimOf(const LaneGroups::Group& group) const;
  bool MayMerge(const LaneGroups::Group& group) const;
  LaneGroups::Group Choose(const LaneGroups& groups);

  Chance* chance_;
  const UniformLiveness* uniforms_;
  uint64_t time_ = 0;      // Counts the warp's instructions.
  uint32_t running_ = 0;   // The lanes that ran last.
  uint64_t turn_end_ = 0;  // When another group gets its chance.

  // Since the whole warp was last together:
  std::array<UniformWrite, kUniformCount> writes_{};
  uint32_t self_aware_ = 0;  // Lanes that have voted, or the like, or written a uniform register.
};

}  // namespace doorbell::sim
