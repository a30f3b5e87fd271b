// The text of a recording's plan.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "recorder/buffers.h"
#include "recorder/cpp_text.h"
#include "recorder/kernels.h"
#include "recorder/loops.h"
#include "recorder/plan_text.h"
#include "recorder/run.h"

namespace doorbell::recorder {

// What a plan needs beyond what ran, because a proof is for all data and the run had only its own.
struct Concessions {
  std::set<size_t> ranged;    // Buffers whose elements are declared to lie where the run's did.
  std::set<size_t> writable;  // Given buffers that other data would have a kernel write.
  std::set<size_t> poisoned;  // Buffers that are filled first, since some bytes may stay unwritten.
  // By the step that a launch statement starts at: each kind that it assumes, with the reason.
  std::map<size_t, std::map<ObligationKind, std::string>> assumptions;

  friend bool operator==(const Concessions&, const Concessions&) = default;
};

struct Draft {
  std::string text;
  // By the line that each starts on.
  std::map<int, size_t> buffers;
  std::map<int, size_t> steps;
};

class Drafter {
 public:
  explicit Drafter(const Run& run);

  const Run& run() const { return run_; }
  const Buffers& buffers() const { return buffers_; }
  // The name of each module's cubin.
  const std::vector<std::string>& cubin_files() const { return cubin_files_; }

  // A benchmark may repeat one launch hundreds of times. The driver skips such repeats, since they
  // change nothing, and a plan without them is as quick to try.
  enum class Repeats { kKept, kLeftOut };
  Draft Write(const Concessions& concessions, Repeats repeats = Repeats::kKept) const;

 private:
  std::string DeclarationOf(size_t buffer, const Concessions& concessions) const;
  std::optional<Statement> StatementOf(size_t step, const Concessions& concessions) const;
  std::string AssumeClauses(size_t step, const Concessions& concessions, Repeats repeats) const;

  const Run& run_;
  Sources sources_;
  NamePool names_;
  Kernels kernels_;
  Buffers buffers_;
  std::vector<std::string> cubin_files_;
  std::vector<std::string> counters_;  // For loops, outermost first.
};

}  // namespace doorbell::recorder
