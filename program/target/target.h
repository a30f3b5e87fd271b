// One record for each GPU architecture, with everything that differs between them.
//
// No code asks which architecture it has; it reads the fact that it needs. `target.sm` only names
// the target to the outside, in a cubin's header or to a driver. Tables too large for the record
// are chosen by an enum in it, with a switch that has no `default`:
//
//   target.timing.after_exit   5 on sm_86 and 1 on sm_90
//   target.qmd.version         QmdVersion::kV3 or kV4, for which QmdLayoutOf has the fields
//
// To add a target, write its record and list it in kTargets. No field has a default, and the build
// fails until each is given.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

// None of these enums has a 0, so a record that was never filled in is refused, not taken for the
// first architecture.
enum class SassDialect : uint8_t { kAmpere = 1, kHopper };   // See encoder/sass/table.cc.
enum class LatencyTable : uint8_t { kAmpere = 1 };           // See encoder/sass/dependence.cc.
enum class CubinDialect : uint8_t { kAmpere = 1, kHopper };  // See encoder/cubin/dialect.cc.
enum class QmdVersion : uint8_t { kV3 = 3, kV4 };            // See encoder/submit/qmd_layout.cc.

struct Target {
  std::string_view name;
  int sm;
  uint32_t compute_class;
  uint32_t spa_version;

  SassDialect sass_dialect;
  CubinDialect cubin_dialect;
  struct Qmd {
    QmdVersion version;
    uint32_t sass_version;  // What the field of that name holds.
  } qmd;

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
  uint32_t max_small_parameter_bytes;  // Any more lie at `bank.large_parameters`.
  uint32_t max_resident_warps;         // On one SM, as the blocks are.
  uint32_t max_resident_blocks;
  uint32_t max_sms;           // On the largest chip.
  uint64_t max_memory_bytes;  // On the card that has most.

  // A tensor core sums this many products at a time, each cut to this many fraction bits.
  int tensor_block;
  int tensor_kept_bits;
  // Whether ptxas lets arithmetic read constant memory. If not, doorbell's own kernels do not.
  bool constant_operands;

  int address_bits;
  int submission_address_bits;  // For QMDs, pushbuffers, the GPFIFO and semaphores.
  uint64_t window_bytes;        // Of the shared and local windows, which hide global memory.
  uint64_t prefetch_bytes;      // Must be mapped after the last instruction.

  // Cycles are the least that ptxas keeps.
  struct Timing {
    LatencyTable table;
    bool is_published;  // The table's figures were published for this very architecture.
    // Whether these take a fixed number of cycles. If not, a scoreboard guards their results.
    bool doubles_are_fixed;
    bool r2ur_is_fixed;
    // Whether ptxas counts on a BAR to hold a warp until its accesses have read their registers.
    bool barriers_hold;
    int after_exit;
    int after_return;
    int between_mmas;
    // From a DMMA's reading its sources to its result, where ptxas waits only for the former.
    std::optional<int> dmma_latency;
  } timing;

  // Whether `bank.last_parameter` holds the address of the parameters' last byte, or its offset.
  bool last_parameter_is_address;

  // Byte offsets into constant bank 0.
  struct Bank {
    uint32_t block_dim;
    uint32_t grid_dim;
    uint32_t shared_window;
    uint32_t local_window;
    uint32_t stack_pointer;
    uint32_t dynamic_shared_bytes;
    uint32_t descriptor;
    uint32_t parameters;  // See ParametersAt.
    uint32_t large_parameters;
    uint32_t last_parameter;  // For __isGridConstant.
    uint32_t own_address;     // Holds the address of byte `own_origin`, for __grid_constant__.
    uint32_t own_origin;
    uint32_t bank3_address;
    uint32_t sm_count;
    uint32_t grid_workspace;  // A cooperative launch's: its address's high word, then its low.
    uint32_t reserved_shared_bytes;
    uint32_t reserved_shared_place;  // Two words that say where the driver's reserve lies.
    // Three sizes, their reciprocals, then the grid in clusters. Zero where there are no clusters.
    uint32_t cluster_dim;
    uint32_t blocks_per_cluster;
  } bank;

  // Where a kernel's parameters start in bank 0, if they take `bytes` in all.
  constexpr uint32_t ParametersAt(uint64_t bytes) const {
    return bytes <= max_small_parameter_bytes ? bank.parameters : bank.large_parameters;
  }
  // Whether it runs a cubin for `other_sm`: one of its major version that is not newer than itself.
  constexpr bool RunsCodeFor(int other_sm) const {
    return other_sm / 10 == sm / 10 && other_sm <= sm;
  }
};

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

inline constexpr Target kSm86 = {
    .name = "sm_86",
    .sm = 86,
    .compute_class = 0xC7C0,
    .spa_version = 0x806,
    .sass_dialect = SassDialect::kAmpere,
    .cubin_dialect = CubinDialect::kAmpere,
    .qmd = {.version = QmdVersion::kV3, .sass_version = 0x86},
    .max_grid = {0x7fffffff, 65535, 65535},
    .max_block = {1024, 1024, 64},
    .max_threads = 1024,
    .max_registers_per_thread = 255,
    .max_registers_per_block = 65536,
    .max_barriers = 16,
    .max_shared_bytes = 99 * 1024,
    .reserved_shared_bytes = 1024,
    .first_shared_byte = 0,
    .max_parameter_bytes = 32764,
    .max_small_parameter_bytes = 4352,
    .max_resident_warps = 48,
    .max_resident_blocks = 16,
    .max_sms = 84,
    .max_memory_bytes = uint64_t{48} << 30,  // An RTX A6000 or an A40.
    .tensor_block = 8,
    .tensor_kept_bits = 24,
    .constant_operands = true,
    .address_bits = 49,
    .submission_address_bits = 40,
    .window_bytes = 16 << 20,
    .prefetch_bytes = 4096,
    .timing = {.table = LatencyTable::kAmpere,
               .is_published = true,
               .doubles_are_fixed = false,
               .r2ur_is_fixed = false,
               .barriers_hold = true,
               .after_exit = 5,
               .after_return = 5,
               .between_mmas = 8,
               .dmma_latency = std::nullopt},
    .last_parameter_is_address = false,
    .bank = {.block_dim = 0x0,
             .grid_dim = 0xC,
             .shared_window = 0x18,
             .local_window = 0x20,
             .stack_pointer = 0x28,
             .dynamic_shared_bytes = 0x2C,
             .descriptor = 0x118,
             .parameters = 0x160,
             .large_parameters = 0x1A80,
             .last_parameter = 0x12C,
             .own_address = 0x40,
             .own_origin = 0,
             .bank3_address = 0x50,
             .sm_count = 0x10C,
             .grid_workspace = 0x8C,
             .reserved_shared_bytes = 0x114,
             .reserved_shared_place = 0x120,
             .cluster_dim = 0,
             .blocks_per_cluster = 0},
};

inline constexpr Target kSm90 = {
    .name = "sm_90",
    .sm = 90,
    .compute_class = 0xCBC0,
    .spa_version = 0x900,
    .sass_dialect = SassDialect::kHopper,
    .cubin_dialect = CubinDialect::kHopper,
    .qmd = {.version = QmdVersion::kV4, .sass_version = 0x90},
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
    .max_small_parameter_bytes = 32764,
    .max_resident_warps = 64,
    .max_resident_blocks = 32,
    .max_sms = 144,
    .max_memory_bytes = uint64_t{144} << 30,  // A GH200.
    .tensor_block = 16,
    .tensor_kept_bits = 25,
    .constant_operands = false,
    .address_bits = 57,
    .submission_address_bits = 40,
    .window_bytes = uint64_t{4} << 30,
    .prefetch_bytes = 4096,
    .timing = {.table = LatencyTable::kAmpere,
               .is_published = false,
               .doubles_are_fixed = true,
               .r2ur_is_fixed = true,
               .barriers_hold = false,
               .after_exit = 1,
               .after_return = 3,
               .between_mmas = 6,
               .dmma_latency = 238},
    .last_parameter_is_address = true,
    .bank = {.block_dim = 0x0,
             .grid_dim = 0xC,
             .shared_window = 0x18,
             .local_window = 0x20,
             .stack_pointer = 0x28,
             .dynamic_shared_bytes = 0x2C,
             .descriptor = 0x208,
             .parameters = 0x210,
             .large_parameters = 0x210,
             .last_parameter = 0x1A0,
             .own_address = 0x198,
             .own_origin = 0x210,
             .bank3_address = 0xD0,
             .sm_count = 0x10C,
             .grid_workspace = 0x44,
             .reserved_shared_bytes = 0x114,
             .reserved_shared_place = 0x68,
             .cluster_dim = 0x144,
             .blocks_per_cluster = 0x188},
};

#pragma GCC diagnostic pop

inline constexpr std::array kTargets = {&kSm86, &kSm90};

// For messages.
std::string TargetNames();

// Throws Error for a name that is not supported.
const Target& TargetNamed(std::string_view name);

// Throws Error, for a target whose record names no known `table`, such as "QMD version".
[[noreturn]] void RefuseTarget(const Target& target, std::string_view table);

}  // namespace doorbell
