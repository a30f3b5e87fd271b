// The calls that say what a pointer points to.
#include <cstring>

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

// `allocation` is null for a pointer that the driver does not know, whose attributes are zero.
void WriteAttribute(void* data, int attribute, const Allocation* allocation, uint64_t address) {
  Expect(data != nullptr);
  const auto give = [&](auto value) {
    if (allocation == nullptr) value = {};
    std::memcpy(data, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression): also handles.
  };
  static const auto& none = *new Allocation;
  const Allocation& known = allocation != nullptr ? *allocation : none;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(known.IsStreamOrdered() ? nullptr : known.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(known.IsOnHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(known.IsHostVisible() ? address : 0);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return give(known.has_synchronous_copies ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return give(known.number != 0 ? known.number : known.region.base);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(known.IsManaged() ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *static_cast<int*>(data) = allocation != nullptr ? 0 : -2;  // CU_DEVICE_INVALID
      return;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give(known.region.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give(known.region.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return give(1);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return give(CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return give(known.pool);
    default:
      Unsupported(fmt::format("attribute {} of {}", attribute, CallName()));
  }
}

}  // namespace

extern "C" {

CUresult cuPointerGetAttribute(void* data, int attribute, CUdeviceptr address) {
  return Call(__func__, Kind::kQuery, [&] {
    const Allocation* allocation = AllocationHolding({address, 1});
    Expect(allocation != nullptr);
    Expect(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->IsHostVisible());
    WriteAttribute(data, attribute, allocation, address);
  });
}

// Unlike the call above, it takes any pointer.
CUresult cuPointerGetAttributes(unsigned count, int* attributes, void** data, CUdeviceptr address) {
  return Call(__func__, Kind::kQuery, [&] {
    Expect(attributes != nullptr && data != nullptr);
    for (unsigned i = 0; i < count; ++i) {
      WriteAttribute(data[i], attributes[i], AllocationHolding({address, 1}), address);
    }
  });
}

CUresult cuPointerSetAttribute(const void* value, int attribute, CUdeviceptr address) {
  return Call(__func__, Kind::kWork, [&] {
    Allocation* allocation = AllocationHolding({address, 1});
    Expect(allocation != nullptr && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    allocation->has_synchronous_copies = Pointee(static_cast<const int*>(value)) != 0;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
