#include "verify/accesses.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

// `why` finishes the sentence that describes the access.
bool DecideAccess(ObligationKind kind, const SummarisedLaunch& launch, const Access& access,
                  const Expr& violation, const std::function<std::string(const Assignment&)>& why,
                  Prover& prover) {
  const auto explain = [&](const Assignment& values) -> std::optional<std::string> {
    if (!launch.ReplayUpTo(access, values)) return std::nullopt;
    return fmt::format("{}, but {}", launch.Describe(access, values), why(values));
  };
  return prover.Decide(kind, launch.instance.place, All({access.guard, violation}), explain,
                       launch.summary.DigitsOf(access));
}

Expr SizeOfSpace(const SummarisedLaunch& launch, const Access& access) {
  if (access.space == Space::kGlobal) {
    return launch.instance.arguments[access.argument].bound->bytes;
  }
  const Kernel& kernel = launch.kernel;
  return access.space == Space::kShared
             ? launch.instance.dynamic_shared_bytes + kernel.image.shared_bytes
             : kernel.target.bank.parameters + kernel.image.parameter_bytes;
}

Expr Inside(const SummarisedLaunch& launch, const Access& access) {
  return Between(0, access.offset, SizeOfSpace(launch, access) - access.width);
}

}  // namespace

void CheckSlices(const Program& program, const Instance& launch, Prover& prover) {
  Place unwaived = launch.place;
  unwaived.assumptions.clear();
  for (const Argument& argument : launch.arguments) {
    if (!argument.bound) continue;
    const Buffer& buffer = program.buffers[argument.bound->buffer];
    const Expr end = argument.value + argument.bound->bytes;
    const Expr inside =
        All({Between(0, argument.value, end), Between(0, end, buffer.type.bytes())});
    prover.Decide(kBounds, unwaived, Not(inside), [&](const Assignment& values) {
      const Stretch slice{argument.value.Evaluate(values), end.Evaluate(values)};
      return Explanation(
          fmt::format("{} is bytes {}..{} of {}, which has bytes 0..{}", argument.bound->text,
                      slice.begin, slice.end, buffer.name, buffer.type.bytes()),
          Evidence{buffer.name, {0, buffer.type.bytes()}, {slice}});
    });
  }
}

bool CheckAccessBounds(const SummarisedLaunch& launch, Prover& prover) {
  bool proved = true;
  for (const Access& access : launch.summary.trace.accesses) {
    const auto why = [&](const Assignment& values) {
      return fmt::format("it has only bytes 0..{}", SizeOfSpace(launch, access).Evaluate(values));
    };
    proved &= DecideAccess(kBounds, launch, access, Not(Inside(launch, access)), why, prover);
  }
  return proved;
}

void CheckAlignment(const SummarisedLaunch& launch, Prover& prover) {
  prover.Proved(kAlignment, launch.instance.place);
  for (const Access& access : launch.summary.trace.accesses) {
    // A buffer's own address is a multiple of any width.
    const Expr start =
        access.space == Space::kGlobal ? launch.instance.arguments[access.argument].value : 0;
    const Expr excess = (start + access.offset) % access.width;
    if (excess.Is(0)) continue;
    const auto why = [&](const Assignment& values) {
      return fmt::format("that address is {} past a multiple of {}", excess.Evaluate(values),
                         access.width);
    };
    DecideAccess(kAlignment, launch, access, Not(Between(0, excess, 0)), why, prover);
  }
}

void CheckReadonly(const Program& program, const SummarisedLaunch& launch, Prover& prover) {
  prover.Proved(kReadonly, launch.instance.place);
  for (const Access& access : launch.summary.trace.accesses) {
    if (access.space != Space::kGlobal || !access.writes) continue;
    const Argument& argument = launch.instance.arguments[access.argument];
    const Buffer& buffer = program.buffers[argument.bound->buffer];
    if (buffer.elements && !IsReadOnly(buffer.role)) {
      prover.Unknown(
          kBounds, launch.instance.place,
          fmt::format("cannot show that what is stored lies in the range of {}", buffer.name));
    }
    if (!IsReadOnly(buffer.role) && !argument.bound->is_const) continue;
    const auto why = [&](const Assignment&) {
      return IsReadOnly(buffer.role)
                 ? fmt::format("{} {} is read-only", NameOf(buffer.role), buffer.name)
                 : fmt::format("parameter {} is const", argument.name);
    };
    DecideAccess(kReadonly, launch, access, 1, why, prover);
  }
}

}  // namespace doorbell::verify
