#include "encoder/cubin/dialect.h"

namespace doorbell::cubin {
namespace {

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

Dialect AmpereDialect() {
  return {.attribute_order = {kCudaApiVersion, kSw2861232War, kParamCbank, kCbankParamSize,
                              kKparamInfo, kMaxregCount, kNumBarriers, kMercuryIsaVersion,
                              kExitInstrOffsets, kIndirectBranchTargets, kMaxThreads},
          .mercury_version = 0,
          .registers_in_section_header = true,
          .always_rela = false,
          .separate_segments = false,
          .compatibility = {},
          .relocation_actions = {0x73, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x11, 0x25, 0, 5, 0x36}};
}

Dialect HopperDialect() {
  return {
      .attribute_order = {kCudaApiVersion, kKparamInfo, kSparseMmaMask, kMaxregCount, kNumBarriers,
                          kMercuryIsaVersion, kExitInstrOffsets, kIndirectBranchTargets,
                          kMaxThreads, kCbankParamSize, kParamCbank, kSwWar},
      .mercury_version = 0x101,
      .registers_in_section_header = false,
      .always_rela = true,
      .separate_segments = true,
      .compatibility = {2, 9, 0, 0, 2, 2, 1, 0,  2, 5, 5, 0, 3, 7, 1, 1, 2, 3,
                        0, 0, 2, 6, 1, 0, 4, 11, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0},
      .relocation_actions = {}};
}

#pragma GCC diagnostic pop

}  // namespace

const Dialect& DialectOf(const Target& target) {
  static const Dialect kAmpere = AmpereDialect();
  static const Dialect kHopper = HopperDialect();
  switch (target.cubin_dialect) {
    case CubinDialect::kAmpere:
      return kAmpere;
    case CubinDialect::kHopper:
      return kHopper;
  }
  RefuseTarget(target, "cubin dialect");
}

}  // namespace doorbell::cubin
