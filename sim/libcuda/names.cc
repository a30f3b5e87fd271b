// The driver's version, and its calls and errors by name.
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

CUresult Describe(CUresult result, const char** text, bool by_name) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = result != CUDA_SUCCESS ? nullptr : by_name ? "CUDA_SUCCESS" : "no error";
#define DOORBELL_DESCRIBE(name, value, meaning) \
  if (result == (value)) *text = by_name ? "CUDA_ERROR_" #name : (meaning);
  DOORBELL_CUDA_ERRORS(DOORBELL_DESCRIBE)
#undef DOORBELL_DESCRIBE
  return *text == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

struct Export {
  std::string_view name;
  int version;
  void* address;
};

// The newest form of the call that is no newer than `version`. Returns how the search went.
int Find(const char* name, void** address, int version, uint64_t flags) {
#define DOORBELL_EXPORT(name, suffix, version, parameters) \
  {#name, version, reinterpret_cast<void*>(&name##suffix)},
  static const Export kExports[] = {DOORBELL_CUDA_CALLS(DOORBELL_EXPORT)};
#undef DOORBELL_EXPORT
  Expect(name != nullptr && version <= DriverVersion() && flags <= 2);
  Pointee(address) = nullptr;
  int status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  int newest = 0;
  for (const Export& call : kExports) {
    if (call.name != name) continue;
    status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (call.version > version || call.version < newest) continue;
    newest = call.version;
    *address = call.address;
  }
  return *address != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : status;
}

}  // namespace

extern "C" {

CUresult cuDriverGetVersion(int* version) {
  return Call(__func__, Kind::kEarly, [&] { Pointee(version) = DriverVersion(); });
}

// These two are not counted and cannot be made to fail, since they report other calls' failures.
CUresult cuGetErrorName(CUresult result, const char** text) { return Describe(result, text, true); }

CUresult cuGetErrorString(CUresult result, const char** text) {
  return Describe(result, text, false);
}

// The way to the driver's private interfaces. NVRTC asks any driver that it finds for one, and can
// do without it, but crashes if it cannot ask.
CUresult cuGetExportTable(const void** table, const void* /*id*/) {
  if (table != nullptr) *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetProcAddress(const char* name, void** address, int version, uint64_t flags) {
  return Call(__func__, Kind::kEarly, [&] {
    Expect(Find(name, address, version, flags) == CU_GET_PROC_ADDRESS_SUCCESS,
           CUDA_ERROR_NOT_FOUND);
  });
}

CUresult cuGetProcAddress_v2(const char* name, void** address, int version, uint64_t flags,
                             int* status) {
  return Call(__func__, Kind::kEarly, [&] {
    const int found = Find(name, address, version, flags);
    if (status != nullptr) *status = found;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
