#include "encoder/submit/qmd_writer.h"

#include <algorithm>

namespace doorbell::submit {
namespace {

// Where tinygrad puts it. No built-in kernel has a stack frame.
constexpr uint32_t kStackTop = 0xFFFDC0;
constexpr uint32_t kMaxResidentWarps = 48;
constexpr uint32_t kMaxResidentBlocks = 16;

// The smallest that holds `bytes`, or else the largest.
uint32_t SharedConfigFor(uint64_t bytes) {
  return *std::find_if(kSharedConfigs.begin(), kSharedConfigs.end() - 1,
                       [&](uint32_t config) { return SharedConfigBytes(config) >= bytes; });
}

}  // namespace

void WriteQmd(const Qmd& qmd, std::span<uint8_t> bytes) {
  const auto write = [&](const QmdField& f, uint64_t value) {
    if (value > f.mask()) {
      throw Error(fmt::format("{} does not fit in {}", value, f.name), "ENCODING");
    }
    uint8_t* word = &bytes[size_t{4} * (f.low / 32)];
    Store<uint32_t>(word, Load<uint32_t>(word) | value << f.low % 32);
  };
  const auto write_address = [&](const QmdField& upper, const QmdField& lower, uint64_t address) {
    write(upper, address >> 32);
    write(lower, address & 0xffffffff);
  };
  for (const auto& [fixed, value] : field::kFixed) write(fixed, value);
  uint64_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    write(field::kGrid[axis], qmd.geometry.grid[axis]);
    write(field::kBlock[axis], qmd.geometry.block[axis]);
    threads *= qmd.geometry.block[axis];
  }
  write(field::kRegisters, qmd.registers);
  write(field::kBarriers, qmd.barriers);
  write(field::kSharedBytes, qmd.shared_bytes);
  const uint64_t warps = std::max<uint64_t>(AlignUp(threads, kWarpSize) / kWarpSize, 1);
  const uint64_t resident = std::clamp<uint64_t>(kMaxResidentWarps / warps, 1, kMaxResidentBlocks);
  write(field::kMinSharedConfig, SharedConfigFor(qmd.shared_bytes));
  write(field::kTargetSharedConfig, SharedConfigFor(qmd.shared_bytes * resident));
  write(field::kMaxSharedConfig, kSharedConfigs.back());
  write_address(field::kProgramUpper, field::kProgramLower, qmd.program_address);
  write_address(field::kBankUpper, field::kBankLower, qmd.bank0.base);
  write(field::kBankSize, AlignUp(qmd.bank0.bytes, 16) / 16);
  write(field::kSite, qmd.site);
}

void WriteBank0(const Target& target, const Regions& regions, const Geometry& geometry,
                ByteView parameters, std::span<uint8_t> bytes) {
  const Target::Bank& bank = target.bank;
  Store(&bytes[bank.block_dim], geometry.block);
  Store(&bytes[bank.grid_dim], geometry.grid);
  Store(&bytes[bank.shared_window], regions.shared_window.base);
  Store(&bytes[bank.local_window], regions.local_window.base);
  Store(&bytes[bank.stack_pointer], kStackTop);
  std::ranges::copy(parameters, bytes.subspan(bank.parameters).begin());
}

}  // namespace doorbell::submit
