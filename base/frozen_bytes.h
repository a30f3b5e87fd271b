#pragma once

#include <memory>
#include <utility>

#include "base/bytes.h"

namespace doorbell {

// Bytes that never change, so that copies can share them. To edit them, assign new ones:
//
//   Bytes edited = image.globals;
//   edited[0] = 1;
//   image.globals = std::move(edited);
class FrozenBytes {
 public:
  FrozenBytes() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  FrozenBytes(Bytes bytes) : bytes_(std::make_shared<const Bytes>(std::move(bytes))) {}

  const Bytes& get() const {
    static const Bytes kNone;
    return bytes_ ? *bytes_ : kNone;
  }
  operator const Bytes&() const { return get(); }  // NOLINT(google-explicit-constructor)

  bool empty() const { return get().empty(); }
  size_t size() const { return get().size(); }
  const uint8_t* data() const { return get().data(); }
  const uint8_t* begin() const { return data(); }
  const uint8_t* end() const { return data() + size(); }
  const uint8_t& operator[](size_t index) const { return get()[index]; }

  friend bool operator==(const FrozenBytes& a, const FrozenBytes& b) {
    return a.bytes_ == b.bytes_ || a.get() == b.get();
  }

 private:
  std::shared_ptr<const Bytes> bytes_;
};

}  // namespace doorbell
