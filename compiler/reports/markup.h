// What the XML and HTML reports share.
#pragma once

#include <string>
#include <string_view>

#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell::reports {

// Safe between tags and in a quoted attribute. What XML cannot hold becomes U+FFFD.
std::string Escaped(std::string_view text);

// "1,048,576".
std::string Grouped(Int number);

// "a.plan:14", then ", called at a.plan:30" for each call. Not escaped.
std::string Where(const Location& location, bool with_columns = false);

// The text of its line, or nothing if that is not at hand.
std::string_view LineOf(const Location& location);

}  // namespace doorbell::reports
