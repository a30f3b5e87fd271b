#include "sim/libcuda/compilation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/reader.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"

namespace doorbell::libcuda {
namespace {

// Null if the option is not given.
void** ValueOfOption(const CompilerLogs& logs, int option) {
  const int* found = std::find(logs.options, logs.options + logs.count, option);
  return found == logs.options + logs.count ? nullptr : &logs.values[found - logs.options];
}

// The size is a number in a pointer's place. It is left as it is, since a link writes many times.
void WriteLog(void** buffer, void** size, std::string_view text) {
  if (buffer == nullptr || *buffer == nullptr || size == nullptr) return;
  const auto capacity = static_cast<unsigned>(reinterpret_cast<uintptr_t>(*size));
  auto* log = static_cast<char*>(*buffer);
  if (capacity != 0) log[text.copy(log, capacity - 1)] = 0;
}

CUresult ResultOfCodeError(const Error& error) {
  if (error.code() == "TARGET") return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (error.code() == "NVCC") return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  if (error.code() == "PTXAS") return CUDA_ERROR_INVALID_PTX;
  return CUDA_ERROR_INVALID_IMAGE;
}

}  // namespace

void CompilerLogs::Write(std::string_view errors) const {
  Expect(count == 0 || (options != nullptr && values != nullptr));
  WriteLog(ValueOfOption(*this, CU_JIT_INFO_LOG_BUFFER),
           ValueOfOption(*this, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES), "");
  WriteLog(ValueOfOption(*this, CU_JIT_ERROR_LOG_BUFFER),
           ValueOfOption(*this, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES), errors);
}

void TranslateCodeErrors(const CompilerLogs& logs, const std::function<void()>& action) {
  logs.Write("");
  try {
    action();
  } catch (const Error& error) {
    logs.Write(error.what());
    Lack(fmt::format("a module that does not load: {}", error.what()));
    throw Failure{ResultOfCodeError(error)};
  }
}

void RemarkOnCompiledPtx() {
  Remark({"ptx", fmt::format("some code came as PTX with no cubin for {0}, so ptxas compiled it. A "
                             "GPU's driver may compile it differently; build with -arch={0} to "
                             "check the code that ships",
                             TheDriver().target->name)});
}

Bytes ReadCodeFile(const char* path) {
  try {
    return ReadFile(&Pointee(path), cubin::kCubinLimit);
  } catch (const Error&) {
    throw Failure{CUDA_ERROR_FILE_NOT_FOUND};
  }
}

}  // namespace doorbell::libcuda
