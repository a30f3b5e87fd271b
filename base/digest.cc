#include "base/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <array>

namespace doorbell {

std::string Sha256(ByteView bytes) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes.data(), bytes.size(), digest.data());
  return absl::BytesToHexString(std::string(AsText(digest)));
}

}  // namespace doorbell
