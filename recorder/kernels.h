// The `kernel` lines of a recording, and the text of each launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/element_type.h"
#include "program/journal/events.h"
#include "recorder/buffers.h"
#include "recorder/cpp_text.h"
#include "recorder/loops.h"
#include "recorder/plan_text.h"
#include "recorder/run.h"
#include "recorder/signatures.h"

namespace doorbell::recorder {

class Kernels {
 public:
  Kernels(const Run& run, const Sources& sources, NamePool& names);

  // For each buffer, what the first kernels that are given it call it and take it for.
  std::vector<BufferHint> Hints() const;
  // Gives each pointer whose element type is not declared that of its buffer. Call it before the
  // functions below.
  void SettlePointers(const Buffers& buffers);

  // `files` names each module's cubin.
  std::string Declarations(const std::vector<std::string>& files) const;
  Statement StatementOf(const journal::Launched& launch, const Buffers& buffers) const;

 private:
  // A kernel has one of these for each set of positions at which its launches have pointers. That
  // is nearly always one.
  struct Declaration {
    size_t kernel = 0;
    std::string name;
    std::vector<Parameter> signature;
    std::vector<const journal::Launched*> launches;
    size_t grid_rank = 1;
    // By position: a float of which all those passed there are whole multiples, as times are.
    std::map<uint32_t, double> units;
  };

  void Declare(size_t kernel, const std::vector<const journal::Launched*>& launches,
               const Sources& sources, NamePool& names);
  static void SettleNumbers(Declaration& declaration);
  static std::string NumberPattern(const Declaration& declaration, const Field& field,
                                   const journal::Launched& launch, std::vector<int64_t>& values);

  const Run& run_;
  std::vector<std::vector<CppName>> symbols_;  // Of all the kernels, by module.
  std::vector<Declaration> declarations_;
  std::map<const journal::Launched*, size_t> declaration_of_;
};

}  // namespace doorbell::recorder
