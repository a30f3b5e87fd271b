#include "base/digest.h"

// The simulated driver takes digests while its process exits, when OpenSSL has already torn down
// the global state that its newer calls need. The older ones have none.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <array>

namespace doorbell {

std::string Sha256(ByteView bytes) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  return absl::BytesToHexString(std::string(AsText(digest)));
}

}  // namespace doorbell
