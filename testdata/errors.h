#pragma once

#include <functional>
#include <string>

#include "base/diagnostic.h"

namespace doorbell::testdata {

// The Error that `action` throws, as a user would see it; "no error" if there is none.
inline std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.Render();
  }
  return "no error";
}

}  // namespace doorbell::testdata
