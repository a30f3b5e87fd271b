// QMD V03_00, the descriptor of one launch. Names and bit positions are those of NVIDIA's
// clc7c0qmd.h.
#pragma once

#include <array>
#include <string_view>

#include "program/manifest.h"

namespace doorbell::submit {

inline constexpr uint64_t kQmdBytes = 256;
inline constexpr uint64_t kQmdAlignment = 256;

struct Qmd {
  Geometry geometry;
  uint32_t registers = 0;
  uint32_t barriers = 0;
  uint32_t shared_bytes = 0;  // With the reserve that the hardware keeps.
  uint64_t program_address = 0;
  Region bank0;
  uint32_t site = 0;  // In DEBUG_ID_LOWER.
};

// No field crosses a 32-bit word.
struct QmdField {
  std::string_view name;
  int high;
  int low;

  constexpr uint64_t mask() const { return (uint64_t{2} << (high - low)) - 1; }
};

namespace field {

inline constexpr std::array<QmdField, 3> kGrid = {{
    {"CTA_RASTER_WIDTH", 415, 384},
    {"CTA_RASTER_HEIGHT", 431, 416},
    {"CTA_RASTER_DEPTH", 463, 448},
}};
inline constexpr std::array<QmdField, 3> kBlock = {{
    {"CTA_THREAD_DIMENSION0", 607, 592},
    {"CTA_THREAD_DIMENSION1", 623, 608},
    {"CTA_THREAD_DIMENSION2", 639, 624},
}};
inline constexpr QmdField kRegisters{"REGISTER_COUNT_V", 656, 648};
inline constexpr QmdField kBarriers{"BARRIER_COUNT", 767, 763};
inline constexpr QmdField kSharedBytes{"SHARED_MEMORY_SIZE", 561, 544};
inline constexpr QmdField kMinSharedConfig{"MIN_SM_CONFIG_SHARED_MEM_SIZE", 567, 562};
inline constexpr QmdField kMaxSharedConfig{"MAX_SM_CONFIG_SHARED_MEM_SIZE", 574, 569};
inline constexpr QmdField kTargetSharedConfig{"TARGET_SM_CONFIG_SHARED_MEM_SIZE", 662, 657};
inline constexpr QmdField kProgramLower{"PROGRAM_ADDRESS_LOWER", 1567, 1536};
inline constexpr QmdField kProgramUpper{"PROGRAM_ADDRESS_UPPER", 1584, 1568};
inline constexpr QmdField kBankLower{"CONSTANT_BUFFER_ADDR_LOWER(0)", 1055, 1024};
inline constexpr QmdField kBankUpper{"CONSTANT_BUFFER_ADDR_UPPER(0)", 1072, 1056};
inline constexpr QmdField kBankSize{"CONSTANT_BUFFER_SIZE_SHIFTED4(0)", 1087, 1075};
inline constexpr QmdField kSite{"DEBUG_ID_LOWER", 2047, 2016};

inline constexpr std::array kVarying = {kGrid[0],         kGrid[1],         kGrid[2],
                                        kBlock[0],        kBlock[1],        kBlock[2],
                                        kRegisters,       kBarriers,        kSharedBytes,
                                        kMinSharedConfig, kMaxSharedConfig, kTargetSharedConfig,
                                        kProgramLower,    kProgramUpper,    kBankLower,
                                        kBankUpper,       kBankSize,        kSite};

struct Fixed {
  QmdField field;
  uint32_t value;
};

inline constexpr std::array<Fixed, 7> kFixed = {{
    {{"QMD_MAJOR_VERSION", 583, 580}, 3},
    {{"QMD_VERSION", 579, 576}, 0},
    {{"SASS_VERSION", 1663, 1656}, 0x86},
    {{"SM_GLOBAL_CACHING_ENABLE", 134, 134}, 1},
    {{"API_VISIBLE_CALL_LIMIT", 378, 378}, 1},
    {{"CONSTANT_BUFFER_VALID(0)", 640, 640}, 1},
    {{"CONSTANT_BUFFER_INVALIDATE(0)", 1074, 1074}, 1},
}};

}  // namespace field

// The sizes to which an SM's shared memory can be set. A field holds KiB / 4 + 1.
inline constexpr std::array<uint32_t, 6> kSharedConfigs = {1, 3, 5, 9, 17, 26};
constexpr uint32_t SharedConfigBytes(uint32_t config) { return (config - 1) * 4096; }

}  // namespace doorbell::submit
