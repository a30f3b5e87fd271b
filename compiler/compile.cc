#include "compiler/compile.h"

#include "encoder/encode.h"
#include "host/placement/place.h"
#include "schedule/roll.h"
#include "verify/emission.h"

namespace doorbell {

Report Check(Program program) {
  schedule::Schedule schedule = schedule::Roll(program);
  Placement placement = placement::Place(program, schedule.tree);
  const Int launches = schedule::CountLaunches(schedule.tree);
  const uint64_t arena_bytes = placement.regions.arena.bytes;
  std::vector<schedule::Note> notes = schedule.notes;
  return {verify::Verify({std::move(program), std::move(schedule), std::move(placement)}), launches,
          arena_bytes, std::move(notes)};
}

Build Emit(const VerifiedProgram& proved, bool profile) {
  const verify::Claims& claims = proved.claims();
  Build build = encoder::EncodeBuild(claims.program, claims.schedule.tree, claims.placement,
                                     {.profile = profile});
  const Obligation audit = verify::AuditEmission(proved, build);
  if (audit.verdict != Verdict::kProved) {
    throw std::logic_error("the emitted bytes are not what was proved: " + audit.message);
  }
  return build;
}

}  // namespace doorbell
