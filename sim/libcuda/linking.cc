// cuLink*: gathers pieces of device code, and has them linked into one cubin.
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/device_code.h"
#include "sim/libcuda/compilation.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

struct Link {
  CompilerLogs logs;  // The program keeps its arrays for as long as the link lives.
  std::vector<Bytes> inputs;
  Bytes cubin;  // Empty until it is complete.
};

// Never destroyed, as the driver is not.
Table<CUlinkState, Link>& TheLinks() {
  static auto& links = *new Table<CUlinkState, Link>;
  return links;
}

// The bytes themselves say which type they are.
void AddLinkInput(CUlinkState handle, int type, Bytes bytes) {
  Link& link = TheLinks().At(handle);
  if (type == CU_JIT_INPUT_NVVM) Unsupported("linking NVVM's intermediate code");
  Expect(type >= CU_JIT_INPUT_CUBIN && type < CU_JIT_INPUT_NVVM && link.cubin.empty());
  link.inputs.push_back(std::move(bytes));
}

}  // namespace

extern "C" {

CUresult cuLinkCreate_v2(unsigned count, int* options, void** values, CUlinkState* link) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    const CompilerLogs logs = {count, options, values};
    logs.Write("");
    Expect(link != nullptr);
    *link = TheLinks().Add({logs});
  });
}

CUresult cuLinkAddData_v2(CUlinkState link, int type, void* data, size_t bytes,
                          const char* /*name*/, unsigned /*count*/, int* /*options*/,
                          void** /*values*/) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(data != nullptr && bytes != 0);
    const auto* first = static_cast<const uint8_t*>(data);
    AddLinkInput(link, type, Bytes(first, first + bytes));
  });
}

CUresult cuLinkAddFile_v2(CUlinkState link, int type, const char* path, unsigned /*count*/,
                          int* /*options*/, void** /*values*/) {
  return Call(__func__, Kind::kWork, [&] { AddLinkInput(link, type, ReadCodeFile(path)); });
}

CUresult cuLinkComplete(CUlinkState handle, void** cubin, size_t* bytes) {
  return Call(__func__, Kind::kWork, [&] {
    Link& link = TheLinks().At(handle);
    Expect(cubin != nullptr);
    if (link.cubin.empty()) {
      TranslateCodeErrors(link.logs, [&] {
        cubin::DeviceCode code =
            cubin::LinkDeviceCode({link.inputs.begin(), link.inputs.end()}, *TheDriver().target);
        if (code.compiled_ptx) RemarkOnCompiledPtx();
        link.cubin = std::move(code.cubin);
      });
    }
    *cubin = link.cubin.data();
    if (bytes != nullptr) *bytes = link.cubin.size();
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return Call(__func__, Kind::kRelease, [&] { TheLinks().Remove(link); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
