// What NVIDIA adds to ELF, as seen in the output of nvcc 12 and 13. The names are cuobjdump's.
#pragma once

#include <cstdint>

namespace doorbell::cubin {

// Values of EI_ABIVERSION.
inline constexpr uint8_t kAbiOfCuda12 = 7;
inline constexpr uint8_t kAbiOfCuda13 = 8;

inline constexpr uint32_t kToolkitVersion = 130;  // Whose files doorbell imitates.

inline constexpr uint32_t kFatbinMagic = 0xba55ed50;

inline constexpr uint32_t kInfoSection = 0x70000000;  // A section type.
inline constexpr uint8_t kEntrySymbol = 0x10;         // In st_other.

inline constexpr uint32_t kAddressRelocation = 2;         // R_CUDA_64
inline constexpr uint32_t kGenericAddressRelocation = 4;  // R_CUDA_G64

inline constexpr uint64_t kInstructionBytes = 16;
inline constexpr uint64_t kMaxBankBytes = 64 << 10;

// An attribute is a format byte, an identifier byte and a u16.
enum AttributeFormat : uint8_t {
  kNoValue = 1,
  kByteValue = 2,
  kHalfValue = 3,
  kPayload = 4,  // The u16 is the length of what follows.
};

// EIATTR_*.
enum AttributeId : uint8_t {
  kMaxThreads = 0x05,
  kParamCbank = 0x0a,
  kExterns = 0x0f,
  kReqntid = 0x10,
  kFrameSize = 0x11,
  kMinStackSize = 0x12,
  kKparamInfo = 0x17,
  kCbankParamSize = 0x19,
  kMaxregCount = 0x1b,
  kExitInstrOffsets = 0x1c,
  kRegcount = 0x2f,
  kIndirectBranchTargets = 0x34,
  kSw2861232War = 0x35,
  kSwWar = 0x36,
  kCudaApiVersion = 0x37,
  kCtaPerCluster = 0x3d,
  kExplicitCluster = 0x3e,
  kKparamInfoV2 = 0x45,
  kNumBarriers = 0x4c,
  kSparseMmaMask = 0x50,
  kMercuryIsaVersion = 0x5f,
};

inline constexpr int kKparamSizeShift = 18;

}  // namespace doorbell::cubin
