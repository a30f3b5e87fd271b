// Holds the instruction tables and the latency table against cubins that ptxas wrote.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "tools/control_survey.h"
#include "tools/form_survey.h"

namespace doorbell::tools {

class SassSurvey {
 public:
  struct Options {
    size_t words_per_form = 2;  // That nvdisasm sees.
    size_t mutate_every = 32;   // Kernels.
  };
  struct OfTarget {
    const Target& target;
    FormSurvey forms;
    ControlSurvey control;
    uint64_t kernels = 0;
    uint64_t modelled_kernels = 0;  // In every instruction.

    // A line for each way in which nvdisasm or ptxas contradicts doorbell. Throws Error.
    std::vector<std::string> Contradictions() const;
    // The counts, for people.
    std::string Summary() const;
  };

  explicit SassSurvey(const Options& options) : options_(options) {}

  // Takes each kernel whose code is new, even one that doorbell could not load.
  void Add(ByteView cubin, std::string_view origin);

  const std::map<std::string_view, OfTarget>& by_target() const { return by_target_; }
  // The cubins that could not be read, such as unlinked ones, each with the reason.
  const std::vector<std::string>& unreadable() const { return unreadable_; }

 private:
  void AddKernel(const Image& image, const Target& target, std::string_view origin);

  Options options_;
  std::vector<std::string> unreadable_;
  std::set<std::string> digests_;
  std::map<std::string_view, OfTarget> by_target_;
};

}  // namespace doorbell::tools
