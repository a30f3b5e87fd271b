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

TensorFile::TensorFile(std::string path)
    : path_(std::move(path)), contents_(ReadFile(path_, kMaxFileBytes)) {}

Tensor TensorFile::Read(const std::string& name) const {
  try {
    return IsSafetensors(path_) ? DecodeSafetensor(contents_, name) : DecodeNpy(contents_);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use '{}': {}", path_, error.what()), "TENSOR");
  }
}

Tensor ReadTensor(const std::string& path, const std::string& name) {
  return TensorFile(path).Read(name);
}

void ExpectRoomForTensors(const std::string& path, size_t count) {
  if (IsSafetensors(path) || count == 1) return;
  throw Error(fmt::format("'{}' is given {} tensors, but .npy holds one; .safetensors holds more",
                          path, count),
              "TENSOR");
}

void WriteTensors(const std::map<std::string, std::map<std::string, Tensor>>& files) {
  std::list<Bytes> contents;
  std::vector<FileToWrite> requests;
  for (const auto& [path, tensors] : files) {
    ExpectRoomForTensors(path, tensors.size());
    requests.push_back(
        {path, contents.emplace_back(IsSafetensors(path) ? EncodeSafetensors(tensors)
                                                         : EncodeNpy(tensors.begin()->second))});
  }
  WriteFiles(requests);
}

}  // namespace doorbell
