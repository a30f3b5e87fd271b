#include "cli/out_of_memory.h"

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>
#include <typeinfo>

namespace doorbell::cli {
namespace {

int exit_status = 0;
std::terminate_handler usual_handler = nullptr;

[[noreturn]] void OnTerminate() {
  // No header of Z3's declares its exception, so it can be told only by name.
  const std::type_info* thrown = abi::__cxa_current_exception_type();
  if (thrown != nullptr && (*thrown == typeid(std::bad_alloc) ||
                            std::string_view(thrown->name()).ends_with("out_of_memory_error"))) {
    std::fputs("doorbell: error: out of memory [LIMIT]\n", stderr);
    std::_Exit(exit_status);
  }
  usual_handler();
  std::abort();
}

}  // namespace

void ExitOnUncaughtLackOfMemory(int status) {
  exit_status = status;
  usual_handler = std::set_terminate(OnTerminate);
}

}  // namespace doorbell::cli
