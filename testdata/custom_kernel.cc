#include "testdata/custom_kernel.h"

#include <fstream>

#include "encoder/kernels/image_builder.h"
#include "testdata/pipeline.h"

namespace doorbell::testdata {

std::vector<ListedWord> ReadWords(const std::string& name) {
  std::ifstream file("testdata/" + name + ".words");
  std::vector<ListedWord> words;
  for (std::string line; std::getline(file, line);) {
    const auto half = [&](size_t at) {
      return sass::Word{std::stoull(line.substr(at, 16), nullptr, 16)};
    };
    words.push_back({half(0) << 64 | half(17), line.substr(34)});
  }
  if (words.empty()) throw std::logic_error("no words for " + name);
  return words;
}

std::vector<sass::Instruction> CompiledByNvcc(const std::string& name) {
  std::vector<sass::Instruction> code;
  for (const ListedWord& listed : ReadWords(name)) {
    code.push_back(sass::Decode(listed.word, kSm86).value());
  }
  code.resize(AlignUp(code.size(), 8));
  return code;
}

CustomLaunch::CustomLaunch(const std::vector<sass::Instruction>& code, const Extents& grid,
                           const Extents& block, uint32_t shared_bytes)
    : program_{.images = {kernels::BuildImage({.name = "custom", .shared_bytes = shared_bytes},
                                              code, kSm86)},
               .sites = {{"custom", Location::Caller()}}},
      launch_{.grid = grid, .block = block} {}

CustomLaunch& CustomLaunch::Pointer(const std::string& name, Role role, int64_t words) {
  program_.buffers.push_back({name, role, {ElementType::kU32, {words}}});
  return Add(
      {.name = name,
       .bound = Bound{program_.buffers.size() - 1, 4 * words, false, name, ElementType::kU32}});
}

CustomLaunch& CustomLaunch::Scalar(ElementType type, Int value) {
  return Add({.name = "scalar", .type = type, .value = value});
}

CustomLaunch& CustomLaunch::Add(Argument argument) {
  uint32_t& bytes = program_.images[0].parameter_bytes;
  argument.position = AlignUp(bytes, SizeOf(argument.type));
  bytes = argument.position + SizeOf(argument.type);
  launch_.arguments.push_back(std::move(argument));
  return *this;
}

Program CustomLaunch::program() const {
  Program whole = program_;
  whole.body.emplace_back(launch_);
  return whole;
}

Build CustomLaunch::UnprovedBuild() const { return UnprovedBuildOf(program()); }

}  // namespace doorbell::testdata
