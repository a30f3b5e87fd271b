#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/cuda/api.h"
#include "host/cuda/driver.h"
#include "program/target/target.h"

namespace doorbell::cuda {

struct Gpu {
  CUdevice device = 0;
  std::string name;
  int sm = 0;
};

// Every GPU that the driver shows. Throws DriverError, as everything here does.
std::vector<Gpu> ListGpus();

// The primary context of the first GPU of an architecture, and what has been made in it.
class Context {
 public:
  explicit Context(const Target& target);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  // Calls Close, and ignores any failure.
  ~Context();

  CUdevice device() const { return device_; }

  // Makes the context current for `action` alone, so that the caller's own stays as it was.
  void Within(const std::function<void()>& action);
  // Registers something for Close to release. Close runs these with the context current, newest
  // first.
  void OnClose(std::function<void()> release) { releases_.push_back(std::move(release)); }
  // Releases everything, and then throws the first failure, if there was one.
  void Close();

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  std::vector<std::function<void()>> releases_;
};

}  // namespace doorbell::cuda
