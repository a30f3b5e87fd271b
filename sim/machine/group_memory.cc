#include "sim/machine/group_memory.h"

#include <array>

#include "program/target/target.h"
#include "sim/core/fault.h"

namespace doorbell::sim {
namespace {

// The toolkit's cooperative_groups/details/memory.h counts on so many.
constexpr uint32_t kTileScratchBytes = 288;
// Its driver_abi.h has the workspace: a word for its size, and one for the barrier.
constexpr uint32_t kWorkspaceBytes = 8;

}  // namespace

GroupMemory::GroupMemory(const GridRun& run) : run_(run) {
  if (run.code.uses_reserve) AddReserve();
  if (run.options.is_cooperative) AddWorkspace();
}

GroupMemory::~GroupMemory() {
  if (workspace_) run_.memory.Unmap(workspace_->base);
}

// The scratch lies at the reserve's far end, so that an overrun of the block's own bytes still
// faults.
void GroupMemory::AddReserve() {
  const Target& target = *run_.code.build.manifest.target;
  const Region scratch{(run_.qmd.shared_bytes - kTileScratchBytes) / 16 * 16, kTileScratchBytes};
  SetWords(target.bank.reserved_shared_place, target.first_shared_byte + scratch.end(),
           target.first_shared_byte + scratch.base);
  if (run_.monitor != nullptr) run_.monitor->GrantShared(scratch);
}

// It lies just past the addresses that a GPU has, where no buffer can be.
void GroupMemory::AddWorkspace() {
  const Target& target = *run_.code.build.manifest.target;
  const Region workspace{uint64_t{1} << target.address_bits, kWorkspaceBytes};
  SetWords(target.bank.grid_workspace, workspace.base >> 32, static_cast<uint32_t>(workspace.base));
  if (run_.monitor != nullptr) run_.monitor->AddGrant({workspace, false, "the grid's workspace"});
  Store(run_.memory.Map(workspace).data(), kWorkspaceBytes);
  workspace_ = workspace;
}

void GroupMemory::SetWords(uint32_t offset, uint32_t first, uint32_t second) {
  if (bank_.empty()) bank_.assign(run_.banks[0].begin(), run_.banks[0].end());
  const std::array words = {first, second};
  if (offset + sizeof words > bank_.size()) {
    throw Fault(FaultKind::kBadSubmission, "its bank 0 is too small for the driver's words");
  }
  Store(&bank_[offset], words);
  run_.banks[0] = bank_;
}

}  // namespace doorbell::sim
