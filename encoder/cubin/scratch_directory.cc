#include "encoder/cubin/scratch_directory.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/diagnostic.h"

namespace doorbell::cubin {

ScratchDirectory::ScratchDirectory() {
  const char* root = std::getenv("TMPDIR");
  std::string name =
      std::filesystem::absolute(root == nullptr || *root == 0 ? "/tmp" : root) / "doorbell-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(fmt::format("cannot make '{}': {}", name, std::strerror(errno)), "FILE");
  }
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace doorbell::cubin
