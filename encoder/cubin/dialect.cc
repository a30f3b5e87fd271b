#include "encoder/cubin/dialect.h"

#include <map>

namespace doorbell::cubin {

const Dialect& DialectOf(const Target& target) {
  static const std::map<int, Dialect> dialects = {
      {kSm86.sm,
       {.attribute_order = {kCudaApiVersion, kSw2861232War, kParamCbank, kCbankParamSize,
                            kKparamInfo, kMaxregCount, kNumBarriers, kMercuryIsaVersion,
                            kExitInstrOffsets, kIndirectBranchTargets, kMaxThreads},
        .mercury_version = 0,
        .registers_in_section_header = true,
        .always_rela = false,
        .separate_segments = false,
        .relocation_actions = {0x73, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x11, 0x25, 0, 5, 0x36}}},
      {kSm90.sm,
       {.attribute_order = {kCudaApiVersion, kKparamInfo, kSparseMmaMask, kMaxregCount,
                            kNumBarriers, kMercuryIsaVersion, kExitInstrOffsets,
                            kIndirectBranchTargets, kMaxThreads, kCbankParamSize, kParamCbank,
                            kSwWar},
        .mercury_version = 0x101,
        .registers_in_section_header = false,
        .always_rela = true,
        .separate_segments = true,
        .compatibility = {2, 9, 0, 0, 2, 2, 1, 0,  2, 5, 5, 0, 3, 7, 1, 1, 2, 3,
                          0, 0, 2, 6, 1, 0, 4, 11, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0}}},
  };
  return dialects.at(target.sm);
}

}  // namespace doorbell::cubin
