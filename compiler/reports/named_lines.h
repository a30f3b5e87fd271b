// The lines of the kernels' source that a finding speaks of, for reports that link to them.
#pragma once

#include <string>
#include <vector>

#include "program/program.h"

namespace doorbell::reports {

struct NamedLine {
  std::string path;  // Only the file's last name, if nothing tells where it lies.
  int line = 0;
  bool is_inlined = false;

  friend bool operator==(const NamedLine&, const NamedLine&) = default;
};

// A message spells each instruction's place as SourceLine::ToString does. The kernel's own line
// comes before those of the functions that it inlines.
std::vector<NamedLine> LinesNamedBy(const std::string& message, const Program& program);

}  // namespace doorbell::reports
