#pragma once

namespace doorbell::reports {

// The text of style.css.
extern const char* const kStyle;

}  // namespace doorbell::reports
