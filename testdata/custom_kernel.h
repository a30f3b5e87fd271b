// Programs that launch machine code other than the built-ins.
#pragma once

#include <string>
#include <vector>

#include "encoder/kernels/assembler.h"
#include "encoder/sass/codec.h"
#include "program/manifest.h"
#include "program/program.h"

namespace doorbell::testdata {

struct ListedWord {
  sass::Word word;
  std::string text;
};

// From testdata/NAME.words.
std::vector<ListedWord> ReadWords(const std::string& name);
std::vector<sass::Instruction> CompiledByNvcc(const std::string& name);

// One launch, built up a parameter at a time in C layout.
class CustomLaunch {
 public:
  CustomLaunch(const std::vector<sass::Instruction>& code, const Extents& grid,
               const Extents& block, uint32_t shared_bytes = 0);

  // All of a new buffer of 32-bit words.
  CustomLaunch& Pointer(const std::string& name, Role role, int64_t words);
  CustomLaunch& Scalar(ElementType type, Int value);

  Program program() const;
  // With no proof, so that the simulator can be shown what is wrong.
  Build UnprovedBuild() const;

 private:
  CustomLaunch& Add(Argument argument);

  Program program_;
  Launch launch_;
};

}  // namespace doorbell::testdata
