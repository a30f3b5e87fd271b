#include "supervisor/launch_program.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/int.h"
#include "base/tensor.h"
#include "encoder/cubin/symbols.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/target/image.h"

namespace doorbell::supervisor {
namespace {

using supervision::LaunchQuestion;

Image ImageAsLaunched(const LaunchQuestion& question, const Module& module) {
  Image image = cubin::FindKernel(module, question.symbol);
  image.is_from_ptxas = question.is_from_ptxas;
  if (question.constants.empty()) return image;
  image.banks[3] = question.constants;
  const auto is_overwritten = [&](const auto& address) {
    return address.bank == 3 &&
           std::ranges::count(question.intact_addresses, address.position) == 0;
  };
  std::erase_if(image.relocations, is_overwritten);
  std::erase_if(image.constant_pointers, is_overwritten);
  return image;
}

// The type is a guess, which only serves to name an element in a counterexample.
TensorType GuessedType(uint64_t bytes) {
  const ElementType element = bytes % 4 == 0 ? ElementType::kI32 : ElementType::kU8;
  return {element, {static_cast<int64_t>(bytes / SizeOf(element))}};
}

// Adds the arguments for one parameter: its pointers, and the rest as numbers.
void AddArguments(const LaunchQuestion& question, const ParameterSlot& slot,
                  const std::string& name, const std::map<uint32_t, supervision::Pointer>& pointers,
                  Program& program, Launch& launch) {
  const uint32_t end = slot.position + slot.size;
  for (uint32_t at = slot.position; at < end; at += SizeOf(launch.arguments.back().type)) {
    const std::string part = slot.size > 8 ? fmt::format("{}+{}", name, at - slot.position) : name;
    const auto pointer = pointers.find(at);
    if (end - at >= sizeof(uint32_t) && std::ranges::binary_search(question.free_words, at)) {
      const Param& any = program.entries[0].params.emplace_back(
          Param{fmt::format("word{}", at), ElementType::kU32, {0, UINT32_MAX}});
      launch.arguments.push_back({part, at, ElementType::kU32, any.variable()});
      continue;
    }
    if (pointer == pointers.end()) {
      const ElementType type = at % 4 == 0 && end - at >= 4 ? ElementType::kU32 : ElementType::kU8;
      launch.arguments.push_back(
          {part, at, type, Int(LoadUnsigned(&question.parameters.at(at), SizeOf(type)))});
      continue;
    }
    if (end - at < sizeof(uint64_t)) {
      throw Error("two of its parameters together look like a pointer");
    }
    Buffer& buffer = program.buffers.at(pointer->second.allocation);
    if (buffer.name.empty()) buffer.name = part;
    launch.arguments.push_back({part, at, ElementType::kU64, 0,
                                Bound{.buffer = pointer->second.allocation,
                                      .bytes = buffer.type.bytes(),
                                      .text = buffer.name,
                                      .type = buffer.type.element,
                                      .at = Expr(pointer->second.offset)}});
  }
}

}  // namespace

Program ProgramOf(const LaunchQuestion& question, const Module& module, const Bytes& cubin,
                  const Target& target) {
  Program program{.target = &target};
  program.images.push_back(ImageAsLaunched(question, module));
  // A variable is tied to its kernels by their cubin.
  if (!question.variables.empty()) program.images[0].cubin = cubin;
  program.sites.push_back({question.symbol, Location::OfFile(question.symbol)});
  for (const uint64_t bytes : question.allocation_bytes) {
    program.buffers.push_back({"", Role::kState, GuessedType(bytes)});
  }
  for (const uint32_t index : question.read_only) program.buffers.at(index).role = Role::kInput;
  std::map<uint32_t, supervision::Pointer> pointers;
  for (const supervision::Pointer& pointer : question.pointers) {
    pointers[pointer.position] = pointer;
  }

  Launch launch{.shared_bytes = question.dynamic_shared_bytes};
  std::ranges::copy(question.grid, launch.grid.begin());
  std::ranges::copy(question.block, launch.block.begin());
  const std::vector<ParameterSlot>& slots = program.images[0].parameters;
  for (size_t i = 0; i < slots.size(); ++i) {
    AddArguments(question, slots[i], fmt::format("arg{}", i), pointers, program, launch);
  }
  for (const auto& [name, contents] : question.variables) {
    program.buffers.push_back(
        {.name = name,
         .role = Role::kStatic,
         .type = GuessedType(contents.size()),
         .contents = contents,
         .variable = KernelVariable{
             question.cubin_sha256, name, {std::nullopt, module.variables.at(name).offset}}});
  }
  // Or the word would have been taken in parts, each for the zero that stands in its place.
  if (program.entries[0].params.size() != question.free_words.size()) {
    throw Error("a word that may be anything has two parameters");
  }
  program.body.emplace_back(std::move(launch));
  return program;
}

}  // namespace doorbell::supervisor
