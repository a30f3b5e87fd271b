#pragma once

#include <string>

#include "verify/trace/trace.h"

namespace doorbell::verify {

// For people to read, in no fixed format. docs/walkthrough.md has an example.
std::string ToText(const Trace& trace);

}  // namespace doorbell::verify
