#include "encoder/submit/qmd_writer.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell::submit {
namespace {

constexpr uint64_t kSharedGranule = 256;
constexpr uint64_t kLocalGranule = 32;

// Where bank 0 has the grid in clusters: after the cluster's three sizes and their reciprocals.
constexpr uint32_t kClusterGridOffset = 2 * sizeof(Dim3);

// The smallest size of an SM's shared memory that holds `bytes`, or else the largest.
uint32_t SharedConfigFor(const QmdLayout& layout, uint64_t bytes) {
  return *std::find_if(layout.shared_configs.begin(), layout.shared_configs.end() - 1,
                       [&](uint32_t config) { return SharedConfigBytes(config) >= bytes; });
}

void WriteField(std::span<uint8_t> bytes, const QmdField& field, uint64_t value) {
  if (value > field.mask()) {
    throw Error(fmt::format("{} does not fit in {}", value, field.name), "ENCODING");
  }
  uint8_t* word = &bytes[size_t{4} * (field.low / 32)];
  const int shift = field.low % 32;
  Store<uint32_t>(word, (Load<uint32_t>(word) & ~(field.mask() << shift)) | value << shift);
}

void WriteAddress(std::span<uint8_t> bytes, const QmdLayout::Address& fields, uint64_t address) {
  if (address >> fields.shift << fields.shift != address) {
    throw Error(fmt::format("{:#x} is misaligned for {}", address, fields.lower.name), "ENCODING");
  }
  WriteField(bytes, fields.upper, address >> fields.shift >> 32);
  WriteField(bytes, fields.lower, address >> fields.shift & 0xffffffff);
}

// Copies the parameters into bank 0, and says there where they begin and end, for
// __grid_constant__ and __isGridConstant.
void WriteParameters(const Target& target, uint64_t bank0, ByteView parameters,
                     std::span<uint8_t> bytes) {
  const Target::Bank& bank = target.bank;
  const uint32_t first = target.ParametersAt(parameters.size());
  const auto last = static_cast<uint32_t>(first + parameters.size() - 1);
  Store(&bytes[bank.own_address], bank0 + bank.own_origin);
  if (target.last_parameter_is_address) {
    Store(&bytes[bank.last_parameter], bank0 + last);
  } else {
    Store(&bytes[bank.last_parameter], last);
  }
  std::ranges::copy(parameters, bytes.subspan(first).begin());
}

}  // namespace

Qmd QmdFor(const Target& target, const Image& image, const Geometry& geometry,
           uint32_t dynamic_shared_bytes) {
  const uint64_t shared =
      uint64_t{image.shared_bytes} + dynamic_shared_bytes + target.reserved_shared_bytes;
  return {.geometry = geometry,
          .registers = image.registers,
          .barriers = image.barriers,
          .shared_bytes = Int(AlignUp(shared, kSharedGranule)).As<uint32_t>(),
          .local_bytes = Int(AlignUp(image.local_bytes, kLocalGranule)).As<uint32_t>()};
}

void WriteQmd(const Target& target, const Qmd& qmd, std::span<uint8_t> bytes) {
  const QmdLayout& layout = QmdLayoutOf(target);
  const auto write = [&](const QmdField& field, uint64_t value) {
    WriteField(bytes, field, value);
  };
  for (const auto& [fixed, value] : layout.fixed) write(fixed, value);
  uint64_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    write(layout.grid[axis], qmd.geometry.grid[axis]);
    write(layout.block[axis], qmd.geometry.block[axis]);
    threads *= qmd.geometry.block[axis];
  }
  write(layout.registers, qmd.registers);
  write(layout.barriers, qmd.barriers);
  write(layout.shared_bytes, qmd.shared_bytes);
  const uint64_t warps = std::max<uint64_t>(AlignUp(threads, kWarpSize) / kWarpSize, 1);
  const uint64_t resident =
      std::clamp<uint64_t>(target.max_resident_warps / warps, 1, target.max_resident_blocks);
  write(layout.min_shared_config, SharedConfigFor(layout, qmd.shared_bytes));
  write(layout.target_shared_config, SharedConfigFor(layout, qmd.shared_bytes * resident));
  write(layout.max_shared_config, layout.shared_configs.back());
  if (qmd.local_bytes != 0) write(layout.local_bytes, uint64_t{qmd.local_bytes} + kStackReserve);
  WriteAddress(bytes, layout.program, qmd.program_address);
  for (size_t i = 0; i < kBankCount; ++i) {
    if (qmd.banks[i].bytes == 0) continue;
    const QmdLayout::Bank& fields = layout.banks[i];
    write(fields.valid, 1);
    write(fields.invalidate, 1);
    WriteAddress(bytes, fields.address, qmd.banks[i].base);
    write(fields.size, AlignUp(qmd.banks[i].bytes, kBankGranule) / kBankGranule);
  }
  write(layout.site, qmd.site);
  write(layout.releases, qmd.end_report != 0);
  WriteAddress(bytes, layout.release_address, qmd.end_report);
}

void WriteBank0(const Target& target, const Regions& regions, const Qmd& qmd,
                uint32_t dynamic_shared_bytes, ByteView parameters, std::span<uint8_t> bytes) {
  const Target::Bank& bank = target.bank;
  Store(&bytes[bank.block_dim], qmd.geometry.block);
  Store(&bytes[bank.grid_dim], qmd.geometry.grid);
  Store(&bytes[bank.shared_window], regions.shared_window.base);
  Store(&bytes[bank.local_window], regions.local_window.base);
  Store(&bytes[bank.stack_pointer], kStackTop);
  Store(&bytes[bank.dynamic_shared_bytes], dynamic_shared_bytes);
  Store(&bytes[bank.bank3_address], qmd.banks[3].base);
  // %nsmid may be more than the board has.
  Store(&bytes[bank.sm_count], target.max_sms);
  Store(&bytes[bank.reserved_shared_bytes], target.reserved_shared_bytes);
  if (bank.cluster_dim != 0) {
    // Each block is a cluster of its own.
    Store(&bytes[bank.cluster_dim], Dim3{1, 1, 1});
    Store(&bytes[bank.cluster_dim + sizeof(Dim3)], std::array{1.0F, 1.0F, 1.0F});
    Store(&bytes[bank.cluster_dim + kClusterGridOffset], qmd.geometry.grid);
    Store<uint32_t>(&bytes[bank.blocks_per_cluster], 1);
  }
  WriteParameters(target, qmd.banks[0].base, parameters, bytes);
}

void Retarget(const Target& target, uint64_t bank0, uint64_t end_report, ByteView parameters,
              std::span<uint8_t> qmd, std::span<uint8_t> bank) {
  const QmdLayout& layout = QmdLayoutOf(target);
  WriteAddress(qmd, layout.banks[0].address, bank0);
  WriteAddress(qmd, layout.release_address, end_report);
  WriteParameters(target, bank0, parameters, bank);
}

void WriteGrid(const Target& target, const Dim3& grid, std::span<uint8_t> qmd,
               std::span<uint8_t> bank) {
  const QmdLayout& layout = QmdLayoutOf(target);
  for (size_t axis = 0; axis < 3; ++axis) WriteField(qmd, layout.grid[axis], grid[axis]);
  Store(&bank[target.bank.grid_dim], grid);
  if (target.bank.cluster_dim != 0) {
    Store(&bank[target.bank.cluster_dim + kClusterGridOffset], grid);
  }
}

std::vector<GridPlace> GridPlaces(const Target& target, size_t axis) {
  const QmdField& field = QmdLayoutOf(target).grid[axis];
  const auto word = static_cast<uint32_t>(4 * axis);
  std::vector<GridPlace> places = {{false, static_cast<uint32_t>(field.low / 8),
                                    static_cast<uint32_t>((field.high + 1 - field.low) / 8)},
                                   {true, target.bank.grid_dim + word, 4}};
  if (target.bank.cluster_dim != 0) {
    places.push_back({true, target.bank.cluster_dim + kClusterGridOffset + word, 4});
  }
  return places;
}

}  // namespace doorbell::submit
