// compiler/linked_kernels_test.cc proves and runs what is linked here.
#include "encoder/cubin/kernel_linker.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/files.h"
#include "encoder/cubin/assemble.h"
#include "encoder/cubin/device_code.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/listing.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/symbols.h"
#include "encoder/cubin/writer.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

using testing::HasSubstr;

Bytes LinkedCubin(const Target& target) {
  return DeviceCodeOf(ReadFile("testdata/cubins/linked.fatbin", 1 << 20), target).cubin;
}

TEST(KernelLinker, ChangesOnlyWordsThatHoldAddressesAndNoControlCode) {
  constexpr size_t kControlByte = 13;
  for (const Target* target : kTargets) {
    const Bytes cubin = LinkedCubin(*target);
    const ElfFile file = ReadElf(cubin);
    const Image image = FindKernel(ReadCubin(cubin), "calls");
    size_t start = 0;
    for (const char* name : {".text.calls", ".text._Z5twicei"}) {
      const ElfSection& text = *file.Find(name);
      for (size_t at = 0; at < text.contents.size(); at += kInstructionBytes) {
        const std::string_view before = AsText(text.contents).substr(at, kInstructionBytes);
        const std::string_view after = AsText(image.code).substr(start + at, kInstructionBytes);
        if (std::ranges::count(text.relocations, at, &ElfRelocation::position) == 0 &&
            !image.stand_ins.absolute_returns.contains(start + at)) {
          EXPECT_EQ(before, after) << name << at;
        }
        EXPECT_EQ(before.substr(kControlByte), after.substr(kControlByte)) << name << at;
      }
      start += text.contents.size();
    }
    EXPECT_EQ(image.code.size(), start);  // No other function is there.
  }
}

TEST(KernelLinker, KernelsShareTheModulesGlobals) {
  const Module module = ReadCubin(LinkedCubin(kSm90));
  EXPECT_THAT(module.unsupported, testing::IsEmpty());
  for (const Image& image : module.kernels) {
    EXPECT_EQ(image.globals.data(), module.data.globals.data());
  }
  EXPECT_TRUE(module.variables.at("managed").is_managed);
  EXPECT_FALSE(module.variables.at("counter").is_managed);
  EXPECT_EQ(FindKernel(module, "recurses").local_bytes, 1024);
  EXPECT_EQ(FindKernel(module, "shares").shared_bytes, 2 * 4 * sizeof(int));
  EXPECT_EQ(FindKernel(module, "shares").barriers, 1);
}

// Were such a word rewritten, the image would not mean what the cubin does.
TEST(KernelLinker, RefusesAnAddressInAnInstructionThatItDoesNotExpect) {
  const Bytes cubin = LinkedCubin(kSm86);
  const ElfFile file = ReadElf(cubin);
  const ElfSection& text = *file.Find(".text.calls");
  ASSERT_GE(text.relocations.size(), 7);
  for (const ElfRelocation& relocation : text.relocations) {
    // The opcode, then the field for the address.
    for (const size_t byte : {0, 5}) {
      Bytes forged = cubin;
      forged[text.header.sh_offset + relocation.position + byte] ^= 0x12;
      const Module module = ReadCubin(forged);
      ASSERT_EQ(module.unsupported.size(), 1) << relocation.position << " " << byte;
      EXPECT_THAT(module.unsupported.at("calls"), HasSubstr("cannot put an address"));
    }
  }
}

TEST(KernelLinker, ALinkedKernelSurvivesAsText) {
  for (const Target* target : kTargets) {
    Module module = ReadCubin(LinkedCubin(*target));
    for (const char* name : {"follows_constants", "takes_large"}) {
      const Image image = FindKernel(module, name);
      const std::string text = PrintModule({target, {image}, {}, module.variables});
      EXPECT_THAT(text, testing::Not(HasSubstr(".word")));
      const Image again = ReadCubin(WriteCubin(Assemble("k.sass", text))).kernels.at(0);
      EXPECT_EQ(again.code, image.code);
      EXPECT_EQ(again.parameters, image.parameters);
      EXPECT_EQ(again.constant_pointers.size(), 2);
      EXPECT_THAT(again.constant_pointers,
                  testing::UnorderedElementsAreArray(image.constant_pointers));
    }
  }
}

}  // namespace
}  // namespace doorbell::cubin
