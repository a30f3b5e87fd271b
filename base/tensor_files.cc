#include "base/tensor_files.h"

#include <list>

#include "base/files.h"
#include "base/npy.h"
#include "base/safetensors.h"

namespace doorbell {
namespace {

constexpr uint64_t kMaxFileBytes = uint64_t{16} << 30;

bool IsSafetensors(const std::string& path) { return path.ends_with(".safetensors"); }

}  // namespace

Tensor ReadTensor(const std::string& path, const std::string& name) {
  const Bytes file = ReadFile(path, kMaxFileBytes);
  try {
    return IsSafetensors(path) ? DecodeSafetensor(file, name) : DecodeNpy(file);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use '{}': {}", path, error.what()), "TENSOR");
  }
}

void WriteTensors(const std::map<std::string, std::map<std::string, Tensor>>& files) {
  std::list<Bytes> contents;
  std::vector<FileToWrite> requests;
  for (const auto& [path, tensors] : files) {
    if (!IsSafetensors(path) && tensors.size() != 1) {
      throw Error(
          fmt::format("'{}' is given {} tensors, but .npy holds one; .safetensors holds more", path,
                      tensors.size()),
          "TENSOR");
    }
    requests.push_back(
        {path, contents.emplace_back(IsSafetensors(path) ? EncodeSafetensors(tensors)
                                                         : EncodeNpy(tensors.begin()->second))});
  }
  WriteFiles(requests);
}

}  // namespace doorbell
