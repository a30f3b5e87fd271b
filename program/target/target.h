#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace doorbell {

using Dim3 = std::array<uint32_t, 3>;

inline constexpr int kWarpSize = 32;
// The only thing that proofs assume about a buffer's address.
inline constexpr uint64_t kBufferAlignment = 256;

// A thread's stack grows down from here, in its local window. tinygrad leaves as much above it.
inline constexpr uint32_t kStackReserve = 0x240;
inline constexpr uint32_t kStackTop = (16 << 20) - kStackReserve;
inline constexpr uint32_t kMaxLocalBytes = 512 << 10;

// The facts of one GPU architecture that more than one step needs.
struct Target {
  std::string_view name;
  int sm;
  uint32_t compute_class;
  uint32_t spa_version;

  Dim3 max_grid;
  Dim3 max_block;
  uint32_t max_threads;
  uint32_t max_registers_per_thread;
  uint32_t max_registers_per_block;
  uint32_t max_barriers;
  uint32_t max_shared_bytes;
  uint32_t reserved_shared_bytes;  // Added to each block's own.
  uint32_t first_shared_byte;      // The address of a block's own, which may follow the reserve.
  uint32_t max_parameter_bytes;
  uint32_t max_resident_warps;  // On one SM, as the blocks are.
  uint32_t max_resident_blocks;
  uint32_t max_sms;  // On the largest chip.

  // A tensor core sums this many products at a time, each cut to this many fraction bits.
  int tensor_block;
  int tensor_kept_bits;
  // Whether ptxas lets arithmetic read constant memory. If not, doorbell's own kernels do not.
  bool constant_operands;

  int address_bits;
  int submission_address_bits;  // For QMDs, pushbuffers, the GPFIFO and semaphores.
  uint64_t window_bytes;        // Of the shared and local windows, which hide global memory.
  uint64_t prefetch_bytes;      // Must be mapped after the last instruction.

  // Byte offsets into constant bank 0.
  struct Bank {
    uint32_t block_dim;
    uint32_t grid_dim;
    uint32_t shared_window;
    uint32_t local_window;
    uint32_t stack_pointer;
    uint32_t dynamic_shared_bytes;
    uint32_t descriptor;
    uint32_t parameters;
    uint32_t own_address;  // Holds the address of byte `own_origin`, for __grid_constant__.
    uint32_t own_origin;
    uint32_t bank3_address;
    uint32_t sm_count;
    uint32_t reserved_shared_bytes;
    // Three sizes, their reciprocals, then the grid in clusters. Zero where there are no clusters.
    uint32_t cluster_dim;
    uint32_t blocks_per_cluster;
  } bank;
};

inline constexpr Target kSm86 = {
    .name = "sm_86",
    .sm = 86,
    .compute_class = 0xC7C0,
    .spa_version = 0x806,
    .max_grid = {0x7fffffff, 65535, 65535},
    .max_block = {1024, 1024, 64},
    .max_threads = 1024,
    .max_registers_per_thread = 255,
    .max_registers_per_block = 65536,
    .max_barriers = 16,
    .max_shared_bytes = 99 * 1024,
    .reserved_shared_bytes = 1024,
    .first_shared_byte = 0,
    .max_parameter_bytes = 4352,
    .max_resident_warps = 48,
    .max_resident_blocks = 16,
    .max_sms = 84,
    .tensor_block = 8,
    .tensor_kept_bits = 24,
    .constant_operands = true,
    .address_bits = 49,
    .submission_address_bits = 40,
    .window_bytes = 16 << 20,
    .prefetch_bytes = 4096,
    .bank = {0x0, 0xC, 0x18, 0x20, 0x28, 0x2C, 0x118, 0x160, 0x40, 0, 0x50, 0x10C, 0x114, 0, 0},
};

inline constexpr Target kSm90 = {
    .name = "sm_90",
    .sm = 90,
    .compute_class = 0xCBC0,
    .spa_version = 0x900,
    .max_grid = kSm86.max_grid,
    .max_block = kSm86.max_block,
    .max_threads = 1024,
    .max_registers_per_thread = 255,
    .max_registers_per_block = 65536,
    .max_barriers = 16,
    .max_shared_bytes = 227 * 1024,
    .reserved_shared_bytes = 1024,
    .first_shared_byte = 1024,
    .max_parameter_bytes = 32764,
    .max_resident_warps = 64,
    .max_resident_blocks = 32,
    .max_sms = 144,
    .tensor_block = 16,
    .tensor_kept_bits = 25,
    .constant_operands = false,
    .address_bits = 57,
    .submission_address_bits = 40,
    .window_bytes = uint64_t{4} << 30,
    .prefetch_bytes = 4096,
    .bank = {0x0, 0xC, 0x18, 0x20, 0x28, 0x2C, 0x208, 0x210, 0x198, 0x210, 0xD0, 0x10C, 0x114,
             0x144, 0x188},
};

inline constexpr std::array<const Target*, 2> kTargets = {&kSm86, &kSm90};

// For messages.
std::string TargetNames();

// Throws Error for a name that is not supported.
const Target& TargetNamed(std::string_view name);

}  // namespace doorbell
