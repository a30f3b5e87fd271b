#include "base/tensor_files.h"

#include <list>

#include "base/diagnostic.h"
#include "base/files.h"
#include "base/npy.h"
#include "base/safetensors.h"

namespace doorbell {
namespace {

constexpr uint64_t kMaxFileBytes = uint64_t{16} << 30;

// Runs `action`, and names the file in any Error.
template <typename Action>
auto Using(const std::string& path, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use '{}': {}", path, error.what()), "TENSOR");
  }
}

// For a .npy file: its one tensor, and then any snapshot.
Bytes EncodeWithSnapshot(const std::map<std::string, Tensor>& tensors) {
  const auto& [first_name, first] = *tensors.begin();
  if (tensors.size() == 1) return EncodeNpy(first);
  Bytes file = EncodeNpy(first_name == kDeviceVariables ? tensors.rbegin()->second : first);
  const Bytes snapshot = EncodeNpy(tensors.at(kDeviceVariables));
  file.insert(file.end(), snapshot.begin(), snapshot.end());
  return file;
}

Bytes Encode(const std::string& path, const std::map<std::string, Tensor>& tensors,
             bool is_checkpoint) {
  if (!IsSafetensors(path)) return EncodeWithSnapshot(tensors);
  const Bytes earlier = is_checkpoint ? ReadFile(path, kMaxFileBytes) : Bytes();
  return Using(path, [&] { return EncodeSafetensors(tensors, earlier); });
}

}  // namespace

bool IsSafetensors(const std::string& path) { return path.ends_with(".safetensors"); }

TensorFile::TensorFile(std::string path)
    : path_(std::move(path)), contents_(ReadFile(path_, kMaxFileBytes)) {}

Tensor TensorFile::Read(const std::string& name) const {
  return Using(path_, [&] {
    if (IsSafetensors(path_)) return DecodeSafetensor(contents_, name);
    const auto [first, snapshot] = SplitNpy(contents_);
    return DecodeNpy(name == kDeviceVariables && !snapshot.empty() ? snapshot : first);
  });
}

std::optional<Tensor> TensorFile::FindSnapshot() const {
  const bool has_snapshot = Using(path_, [&] {
    return IsSafetensors(path_) ? HasSafetensor(contents_, kDeviceVariables)
                                : !SplitNpy(contents_).second.empty();
  });
  return has_snapshot ? std::optional(Read(kDeviceVariables)) : std::nullopt;
}

std::optional<std::string> TensorFile::LoneName() const {
  if (!IsSafetensors(path_)) return std::nullopt;
  return Using(path_, [&] { return LoneSafetensor(contents_); });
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

void WriteTensors(const std::map<std::string, std::map<std::string, Tensor>>& files,
                  const std::set<std::string>& checkpoints) {
  std::list<Bytes> contents;
  std::vector<FileToWrite> requests;
  for (const auto& [path, tensors] : files) {
    ExpectRoomForTensors(
        path, tensors.size() - (tensors.size() == 2 && tensors.contains(kDeviceVariables)));
    contents.push_back(Encode(path, tensors, checkpoints.contains(path)));
    requests.push_back({path, contents.back()});
  }
  WriteFiles(requests);
}

}  // namespace doorbell
