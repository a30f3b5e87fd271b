#include "sim/libcuda/call.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cstdio>
#include <mutex>

#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/queue.h"

namespace doorbell::libcuda {
namespace {

// DOORBELL_LIBCUDA_FAIL is N, NAME or NAME:N, and then perhaps =RESULT.
class Injection {
 public:
  Injection() {
    const std::string setting = Setting("FAIL");
    if (setting.empty()) return;
    const std::pair<std::string, std::string> sides = absl::StrSplit(setting, '=');
    std::pair<std::string, std::string> which = absl::StrSplit(sides.first, ':');
    if (!which.first.starts_with("cu")) which = {"", sides.first};
    name_ = which.first;
    nth_ = 1;
    valid_ = (which.second.empty() || absl::SimpleAtoi(which.second, &nth_)) && nth_ > 0 &&
             (sides.second.empty() || absl::SimpleAtoi(sides.second, &result_)) && result_ >= 0;
#define DOORBELL_MATCHES(name, suffix, version, parameters) || Matches(#name #suffix)
    valid_ = valid_ && (name_.empty() DOORBELL_CUDA_ALL_CALLS(DOORBELL_MATCHES));
#undef DOORBELL_MATCHES
    if (!valid_) {
      Explain("DOORBELL_LIBCUDA_FAIL is not N, CALL or CALL:N, with an optional =RESULT");
    }
  }

  bool valid() const { return valid_; }

  std::optional<CUresult> Next(std::string_view symbol) {
    if (!Matches(symbol) || ++seen_ != nth_) return std::nullopt;
    return static_cast<CUresult>(result_);
  }

 private:
  bool Matches(std::string_view symbol) const {
    return name_.empty() || symbol == name_ || symbol.substr(0, symbol.find('_')) == name_;
  }

  std::string name_;
  uint64_t nth_ = 0;
  int result_ = CUDA_ERROR_UNKNOWN;
  bool valid_ = true;
  uint64_t seen_ = 0;
};

// Empty while the thread is outside the driver.
thread_local std::string_view symbol_in_progress;

struct InProgress {
  explicit InProgress(std::string_view symbol) { symbol_in_progress = symbol; }
  ~InProgress() { symbol_in_progress = {}; }
};

}  // namespace

std::recursive_mutex& DriverLock() {
  static std::recursive_mutex mutex;
  return mutex;
}

Caller& TheCaller() {
  thread_local Caller caller;
  return caller;
}

std::string CallName() {
  if (TheCaller().name != nullptr) return TheCaller().name;
  return std::string(symbol_in_progress.substr(0, symbol_in_progress.find('_')));
}

CUstream ExplicitStream(CUstream stream) {
  if (stream != nullptr) return stream;
  const uintptr_t handle = TheCaller().has_per_thread_stream ? kPerThreadStream : kLegacyStream;
  return reinterpret_cast<CUstream>(handle);  // NOLINT(performance-no-int-to-ptr): never followed.
}

void Unsupported(const std::string& what) {
  Lack(what);
  throw Failure{CUDA_ERROR_NOT_SUPPORTED};
}

void Explain(std::string_view message) {
  std::fputs(fmt::format("simulated libcuda: {}\n", message).c_str(), stderr);
}

CUresult Call(std::string_view symbol, Kind kind, const std::function<void()>& body) {
  if (!symbol_in_progress.empty() || IsInHostFunction()) return CUDA_ERROR_NOT_PERMITTED;
  const std::lock_guard lock(DriverLock());
  const InProgress in_progress(symbol);
  // Never destroyed: programs call the driver from the destructors of their own statics.
  static Injection& injection = *new Injection;
  Driver& driver = TheDriver();
  ++driver.calls;
  try {
    Expect(injection.valid());
    const std::optional<CUresult> injected = injection.Next(symbol);
    if (injected && kind < Kind::kRelease) return *injected;
    Expect(kind == Kind::kEarly || driver.target != nullptr, CUDA_ERROR_NOT_INITIALIZED);
    Expect(kind != Kind::kWork || driver.sticky == CUDA_SUCCESS, driver.sticky);
    body();
    if (injected) return *injected;
    return kind == Kind::kWork || kind == Kind::kRelease ? driver.sticky : CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.result;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    Explain(fmt::format("{}: {}", symbol, error.what()));
    return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace doorbell::libcuda
