// Makes a kernel from an -rdc or -G cubin whole, so that it runs wherever it is placed.
//
// Such a cubin has a section for each function, and leaves it to the driver to write addresses into
// the instructions. The linker appends the functions that the kernel may call, and rewrites those
// instructions to the forms that ptxas uses for whole programs:
//
//   in the cubin                          in the image
//   UMOV UR4, 32@lo(counter)              ULDC UR4, c[0x4][0x8]      see ModuleData::SlotOf
//   MOV R20, 32@lo(kernel + 0xe0)         MOV R20, 0xe0              see StandIns
//   MOV R21, 32@hi(kernel + 0xe0)         MOV R21, 0x0
//   CALL.ABS.NOINC `(twice)               CALL.REL.NOINC 0x300
//   RET.ABS.NODEC R20 0x0                 RET.REL.NODEC R20 0x0
//   CALL.ABS.NOINC R2                     CALL.REL.NOINC R2, into a table of branches
//
// Each word keeps its control code, its timing and its offset within its function. A pointer to a
// function is the same number in every kernel of the module, so that one may pass it to another.
// A GPU runs the cubin itself, which has the same meaning but for the numbers that StandIns lists.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/module_data.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {

struct LinkedKernel {
  std::optional<std::string> problem;    // Why it is not supported, if it is not.
  std::map<size_t, uint32_t> starts;     // Of each code section, in the image's code.
  std::map<uint32_t, uint32_t> callers;  // For the start of each function, its first direct call.
  bool uses_slots = false;
};

// Sets the image's code, its system calls and its stand-ins in code. `registers` has what each code
// section needs. A kernel with no relocations is taken as it is.
LinkedKernel LinkKernel(const ElfFile& file, const Target& target, const ModuleData& data,
                        const std::map<size_t, uint32_t>& registers, size_t section, Image& image);

// The reason to refuse a kernel that calls this function, which its cubin lacks.
std::string WhyNotCalled(const std::string& function);

}  // namespace doorbell::cubin
