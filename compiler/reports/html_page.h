// The parts that HTML reports are made of.
#pragma once

#include <string>
#include <string_view>

#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell::reports {

std::string Tag(std::string_view verdict);
// "1 launch", "1,024 launches".
std::string Counted(Int count, std::string_view one, std::string_view many);
// The location's line, escaped, and cut if it is long.
std::string SourceText(const Location& location);
// `more` is HTML that follows the message.
std::string FindingCard(std::string_view verdict, std::string_view kind, const Location& location,
                        std::string_view message, const std::string& more);

// These two take HTML. A part can be folded.
std::string Part(std::string_view title, bool open, const std::string& body);
std::string Page(std::string_view title, const std::string& body);

}  // namespace doorbell::reports
