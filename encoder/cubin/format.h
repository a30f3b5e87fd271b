// What NVIDIA adds to ELF, as seen in the output of nvcc 12 and 13. The names are cuobjdump's.
#pragma once

#include <array>
#include <cstdint>

namespace doorbell::cubin {

// Values of EI_ABIVERSION.
inline constexpr uint8_t kAbiOfCuda12 = 7;
inline constexpr uint8_t kAbiOfCuda13 = 8;

inline constexpr uint32_t kToolkitVersion = 130;  // Whose files doorbell imitates.

inline constexpr uint32_t kFatbinMagic = 0xba55ed50;

// __fatBinC_Wrapper_t, of the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  uint32_t magic;
  uint32_t version;
  const void* container;
  const void* const* link_inputs;  // In kLinkedWrapper alone. A null pointer ends them.
};
inline constexpr uint32_t kWrapperMagic = 0x466243b1;
inline constexpr uint32_t kLinkedWrapper = 2;

inline constexpr uint32_t kInfoSection = 0x70000000;  // A section type.
inline constexpr uint8_t kEntrySymbol = 0x10;         // In st_other.
inline constexpr uint8_t kManagedSymbol = 0x04;       // Likewise.

inline constexpr uint32_t kAddressRelocation = 2;         // R_CUDA_64
inline constexpr uint32_t kGenericAddressRelocation = 4;  // R_CUDA_G64
inline constexpr uint32_t kLowHalfRelocation = 56;        // R_CUDA_ABS32_LO_32, in a MOV
inline constexpr uint32_t kHighHalfRelocation = 57;       // R_CUDA_ABS32_HI_32

// R_CUDA_ABS47_34 on sm_86, and R_CUDA_ABS55_16_34 on sm_90.
constexpr bool IsCallRelocation(uint32_t type) { return type == 58 || type == 75; }

// The low 9 bits of the opcodes of TEX, TLD4, TLD, TMML, TXD and TXQ, then of SUATOM, SULD, SUST
// and SURED. The other 3 give an instruction's form.
inline constexpr std::array kTextureOpcodes = {
    0x160, 0x161, 0x163, 0x164, 0x166, 0x167, 0x169, 0x16a, 0x16c, 0x16d, 0x16f, 0x170, 0x193,
    0x194, 0x195, 0x196, 0x197, 0x198, 0x199, 0x19a, 0x19b, 0x19c, 0x19d, 0x19e, 0x19f, 0x1a0};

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
  kSyscallOffsets = 0x46,
  kNumBarriers = 0x4c,
  kSparseMmaMask = 0x50,
  kMercuryIsaVersion = 0x5f,
};

inline constexpr int kKparamSizeShift = 18;

}  // namespace doorbell::cubin
