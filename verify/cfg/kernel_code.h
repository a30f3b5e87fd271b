#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/cfg/control.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// An image, and what follows from it alone. Each part is worked out when it is first asked for, by
// any thread, so a launch whose results are in the cache never decodes its kernel.
class KernelCode {
 public:
  KernelCode(std::shared_ptr<const Image> image, const Target& target)
      : image_(std::move(image)), target_(target) {}

  const Image& image() const { return *image_; }
  const Target& target() const { return target_; }

  const Kernel& kernel() const;
  // Nothing if its control codes cover every dependence.
  const std::optional<ControlFinding>& control() const;
  // Throws Obstacle.
  const FlowGraph& graph(Followed followed, bool follows_relays = false) const;

 private:
  std::shared_ptr<const Image> image_;
  const Target& target_;
  mutable std::recursive_mutex mutex_;
  mutable std::optional<Kernel> kernel_;
  mutable std::optional<std::optional<ControlFinding>> control_;
  mutable std::map<std::pair<Followed, bool>, std::optional<FlowGraph>> graphs_;
};

}  // namespace doorbell::verify
