// The pushbuffer's methods and the GPFIFO's entries, after NVIDIA's clc56f.h and clc7c0.h.
// Hopper's classes have the same.
#pragma once

#include <cstdint>

namespace doorbell::submit {

// Byte offsets. Those below kFirstEngineMethod go to the host, whatever the subchannel.
enum Method : uint32_t {
  kSetObject = 0x0000,
  kSemaphoreAddressLow = 0x005C,
  kSemaphoreAddressHigh = 0x0060,
  kSemaphorePayloadLow = 0x0064,
  kSemaphorePayloadHigh = 0x0068,
  kSemaphoreExecute = 0x006C,
  kWaitForIdle = 0x0110,
  kInvalidateShaderCaches = 0x021C,
  kInvalidateSkedCaches = 0x0298,
  kSharedWindowHigh = 0x02A0,
  kSharedWindowLow = 0x02A4,
  kSendPcasA = 0x02B4,
  kSendSignalingPcas2B = 0x02C0,
  kLocalPerTpcHigh = 0x02E4,
  kLocalPerTpcLow = 0x02E8,
  kLocalMaxSms = 0x02EC,
  kLocalMemoryHigh = 0x0790,
  kLocalMemoryLow = 0x0794,
  kLocalWindowHigh = 0x07B0,
  kLocalWindowLow = 0x07B4,
  kInvalidateShaderCachesNoWfi = 0x1698,
};
inline constexpr uint32_t kFirstEngineMethod = 0x100;
inline constexpr uint32_t kComputeSubchannel = 1;

// A header: opcode in bits 31:29, count or immediate in 28:16, subchannel in 15:13, and the
// method's offset / 4 in 11:0.
enum HeaderOpcode : uint32_t {
  kIncrementing = 1,
  kNonIncrementing = 3,
  kImmediate = 4,
  kIncrementOnce = 5
};
inline constexpr int kOpcodeShift = 29;
inline constexpr int kCountShift = 16;
inline constexpr int kSubchannelShift = 13;
inline constexpr uint32_t kMaxCount = 0x1FFF;

enum CacheBit : uint32_t {
  kInstructionCache = 1 << 0,
  kFlushData = 1 << 2,
  kDataCache = 1 << 4,
  kConstantCache = 1 << 12
};

enum SemaphoreBit : uint32_t {
  kRelease = 1 << 0,  // Without it, an acquire of an equal value.
  kWaitFirst = 1 << 20,
  kPayload64 = 1 << 24,
  kTimestamp = 1 << 25,
};

inline constexpr uint32_t kInvalidateCopySchedule = 3;

// An entry: the segment's address in bits 39:2, and its length in words in bits 62:42.
inline constexpr uint64_t kEntryBytes = 8;
inline constexpr uint64_t kEntryAddressMask = 0xFF'FFFF'FFFC;
inline constexpr int kEntryLengthShift = 42;
inline constexpr uint64_t kMaxSegmentWords = (1 << 21) - 1;

}  // namespace doorbell::submit
