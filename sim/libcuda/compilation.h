// The driver's use of the PTX compiler and the linker: its logs, errors and findings.
#pragma once

#include <functional>
#include <string_view>

#include "base/bytes.h"
#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

// The options that a program gives with code. Only those for logs have an effect.
struct CompilerLogs {
  // Empties the information log, and puts as much of the text as fits in the error log.
  void Write(std::string_view errors) const;

  unsigned count = 0;
  int* options = nullptr;
  void** values = nullptr;
};

// Runs `action`, which reads, compiles or links code. An Error from it is reported as a lack, is
// written to the log, and ends the call with the result that CUDA has for it.
void TranslateCodeErrors(const CompilerLogs& logs, const std::function<void()>& action);

// The code that runs, and is proved, is then not quite what a real driver would have made.
void RemarkOnCompiledPtx();

// Ends the call if the file cannot be read.
Bytes ReadCodeFile(const char* path);

}  // namespace doorbell::libcuda
