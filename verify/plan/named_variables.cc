#include "verify/plan/named_variables.h"

#include "program/argument.h"
#include "program/buffer.h"
#include "program/variables.h"

namespace doorbell::verify {

void AddNamedVariables(const Program& program, std::vector<Instance>& launches) {
  const std::vector<std::vector<size_t>> named = VariablesByImage(program.images, program.buffers);
  for (Instance& launch : launches) {
    for (const size_t index : named[launch.image]) {
      const Buffer& buffer = program.buffers[index];
      const VariableSlot& slot = buffer.variable->slot;
      Argument& argument = launch.arguments.emplace_back();
      argument.name = buffer.name;
      argument.bound = Bound{.buffer = index,
                             .bytes = buffer.type.bytes(),
                             .is_const = slot.bank.has_value(),
                             .text = buffer.name,
                             .type = buffer.type.element,
                             .elements = buffer.elements,
                             .named = slot};
    }
  }
}

void RemoveNamedVariables(std::vector<Instance>& launches) {
  for (Instance& launch : launches) {
    std::erase_if(launch.arguments,
                  [](const Argument& argument) { return argument.bound && argument.bound->named; });
  }
}

}  // namespace doorbell::verify
