#include "encoder/cubin/attribute_writer.h"

#include "base/diagnostic.h"
#include "encoder/cubin/dialect.h"
#include "encoder/cubin/format.h"

namespace doorbell::cubin {
namespace {

using Words = std::vector<uint32_t>;

// Past this many bytes of parameters, ptxas describes them in the second form.
constexpr uint32_t kFirstFormLimit = 4352;

class Attributes {
 public:
  void Value(AttributeFormat format, AttributeId id, uint32_t value) {
    if (value > UINT16_MAX) {
      throw LimitError(fmt::format("{} does not fit in cubin attribute {:#04x}", value, +id));
    }
    AppendBytes<uint32_t>(bytes, format | id << 8 | value << 16);
  }
  void Payload(AttributeId id, const Words& words) {
    if (words.empty()) return;
    Value(kPayload, id, 4 * words.size());
    for (const uint32_t word : words) AppendBytes(bytes, word);
  }

  Bytes bytes;
};

constexpr uint16_t kExitOpcode = 0x94d;
constexpr uint16_t kCallOfPointerOpcode = 0x343;
constexpr uint16_t kCallOfAddressOpcode = 0x943;

Words OffsetsOfOpcode(ByteView code, uint16_t opcode) {
  constexpr uint16_t kOpcodeMask = 0xfff;
  Words offsets;
  for (size_t at = 0; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
    if ((Load<uint16_t>(&code[at]) & kOpcodeMask) == opcode) offsets.push_back(at);
  }
  return offsets;
}

void WriteParameters(const Image& image, Attributes& out) {
  constexpr uint32_t kInBank0 = 0x1f000;
  std::vector<ParameterSlot> slots = image.parameters;
  if (slots.empty() && image.parameter_bytes != 0) slots = {{0, image.parameter_bytes}};
  for (uint32_t ordinal = slots.size(); ordinal-- > 0;) {
    const auto& [position, size, is_restricted] = slots[ordinal];
    const bool first_form = image.parameter_bytes <= kFirstFormLimit;
    out.Payload(
        first_form ? kKparamInfo : kKparamInfoV2,
        {0, position << 16 | ordinal, first_form ? size << kKparamSizeShift | kInBank0 : size});
  }
}

Words BranchTargets(const Image& image) {
  Words words;
  for (const auto& [branch, targets] : image.branch_targets) {
    words.insert(words.end(), {branch, 0, static_cast<uint32_t>(targets.size())});
    words.insert(words.end(), targets.begin(), targets.end());
  }
  return words;
}

void Write(AttributeId id, const Image& image, const Target& target, uint32_t bank0_symbol,
           Attributes& out) {
  switch (id) {
    case kCudaApiVersion:
      return out.Payload(id, {kToolkitVersion});
    case kSw2861232War:
      return out.Value(kNoValue, id, 0);
    case kSwWar:
      return out.Payload(id, {8});
    case kSparseMmaMask:
      return out.Value(kHalfValue, id, 0);
    case kMaxregCount:
      return out.Value(kHalfValue, id, target.max_registers_per_thread);
    case kMercuryIsaVersion:
      return out.Value(kHalfValue, id, DialectOf(target).mercury_version);
    case kKparamInfo:
      return WriteParameters(image, out);
    case kExitInstrOffsets:
      return out.Payload(id, OffsetsOfOpcode(image.code, kExitOpcode));
    case kIndirectBranchTargets:
      return out.Payload(id, BranchTargets(image));
    case kParamCbank:
      if (image.parameter_bytes == 0) return;
      return out.Payload(id, {bank0_symbol, image.parameter_bytes << 16 |
                                                target.ParametersAt(image.parameter_bytes)});
    case kCbankParamSize:
      if (image.parameter_bytes != 0) out.Value(kHalfValue, id, image.parameter_bytes);
      return;
    case kNumBarriers:
      if (image.barriers != 0) out.Value(kByteValue, id, image.barriers);
      return;
    case kMaxThreads:
      if (const auto& block = image.required_block) {
        out.Payload(kReqntid, {block->begin(), block->end()});
      } else if (image.max_threads) {
        out.Payload(id, {*image.max_threads, 1, 1});
      }
      return;
    default:
      return;
  }
}

}  // namespace

Bytes ModuleAttributes(const Image& image, uint32_t kernel_symbol) {
  Attributes out;
  out.Payload(kRegcount, {kernel_symbol, image.registers});
  out.Payload(kFrameSize, {kernel_symbol, image.local_bytes});
  out.Payload(kMinStackSize, {kernel_symbol, image.local_bytes});
  return out.bytes;
}

Bytes KernelAttributes(const Image& image, const Target& target, uint32_t bank0_symbol) {
  Attributes out;
  for (const AttributeId id : DialectOf(target).attribute_order) {
    Write(id, image, target, bank0_symbol, out);
  }
  return out.bytes;
}

Bytes SystemCallAttributes(const Image& image, const std::vector<uint32_t>& externs) {
  if (externs.empty()) return {};
  if (!OffsetsOfOpcode(image.code, kCallOfAddressOpcode).empty()) {
    throw Error(fmt::format("{} calls a fixed address, which no driver would fill in", image.name),
                "CUBIN");
  }
  Attributes out;
  out.Payload(kExterns, externs);
  out.Payload(kSyscallOffsets, OffsetsOfOpcode(image.code, kCallOfPointerOpcode));
  return out.bytes;
}

}  // namespace doorbell::cubin
