#include "program/variables.h"

#include <map>
#include <string>

#include "base/digest.h"

namespace doorbell {

std::vector<std::vector<size_t>> VariablesByImage(const std::vector<Image>& images,
                                                  const std::vector<Buffer>& buffers) {
  std::map<std::string, std::vector<size_t>> by_cubin;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].variable) by_cubin[buffers[i].variable->cubin_sha256].push_back(i);
  }
  std::vector<std::vector<size_t>> variables(images.size());
  for (size_t i = 0; i < images.size() && !by_cubin.empty(); ++i) {
    const auto found = by_cubin.find(Sha256(images[i].cubin));
    if (found != by_cubin.end()) variables[i] = found->second;
  }
  return variables;
}

uint64_t DataBytes(const Image& image, std::optional<uint32_t> bank) {
  if (!bank) return image.globals.size();
  const auto found = image.banks.find(*bank);
  return found == image.banks.end() ? 0 : found->second.size();
}

}  // namespace doorbell
