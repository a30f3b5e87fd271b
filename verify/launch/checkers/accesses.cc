#include "verify/launch/checkers/accesses.h"

#include "base/element_type.h"
#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/target/target.h"
#include "program/verdict.h"
#include "verify/exec/banks.h"
#include "verify/exec/words.h"
#include "verify/ledger/evidence.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

// `why` finishes the sentence that describes the access.
bool DecideAccess(ObligationKind kind, const SummarisedLaunch& launch, const Access& access,
                  const Expr& violation, const std::function<std::string(const Assignment&)>& why,
                  Prover& prover) {
  const auto explain = [&](const Assignment& values) -> std::optional<Explanation> {
    if (!launch.ReplayUpTo(access, values)) return std::nullopt;
    return Explanation(fmt::format("{}, but {}", launch.Describe(access, values), why(values)),
                       launch.EvidenceOf(access, values));
  };
  return prover.Decide(kind, launch.instance.place, All({access.guard, violation}), explain,
                       launch.summary.DigitsOf(access), launch.kernel.Describe(access.instruction));
}

Expr Inside(const SummarisedLaunch& launch, const Access& access) {
  return Between(0, access.offset, launch.SizeOfSpace(access) - access.length);
}

// A QSPC is answered from its address's origin, which says nothing of an address outside it. To ask
// about one is no fault.
bool CheckAskedAddress(const SummarisedLaunch& launch, const Access& access, Prover& prover) {
  const Place& place = launch.instance.place;
  return prover.RuleOut(
      kBounds, place, All({place.context.reached, access.guard, Not(Inside(launch, access))}),
      fmt::format("cannot tell what {} answers, as its address may be out of bounds",
                  launch.kernel.Describe(access.instruction)));
}

// How far the start of its space lies past a multiple of any width.
Expr StartOfSpace(const SummarisedLaunch& launch, const Access& access) {
  if (access.space == Space::kGlobal) return launch.instance.arguments[access.source].value;
  if (access.space == Space::kLocal) return kStackTop - launch.kernel.image.local_bytes;
  return access.space == Space::kDeviceData ? access.source : 0;
}

// What is stored in a buffer that has a range must lie in it, since loads rely on that.
void CheckStoredElements(const SummarisedLaunch& launch, const Access& access, const Buffer& buffer,
                         Prover& prover) {
  const ElementType type = buffer.type.element;
  const int size = SizeOf(type);
  const std::string subject = launch.kernel.Describe(access.instruction);
  if (access.stored.empty() || access.width < size) {
    return prover.Unknown(
        kBounds, launch.instance.place,
        fmt::format("cannot show that {} keeps {} in its range; add `assume bounds`", subject,
                    buffer.name));
  }
  const auto element = [&](const Access& store, int byte) {
    const Expr bits =
        size == 8 ? Wrapped(store.stored[byte / 4], 32) + store.stored[byte / 4 + 1] * Int::Pow2(32)
                  : store.stored[byte / 4] / Int::Pow2(byte % 4 * 8);
    return (RangeOf(type).least < 0 ? WrappedSigned : Wrapped)(bits, 8 * size);
  };
  const auto [least, most] = *buffer.elements;
  for (int byte = 0; byte < access.width; byte += size) {
    const auto explain = [&, least = least,
                          most = most](const Assignment& values) -> std::optional<std::string> {
      const std::optional<Trace> trace = launch.ReplayUpTo(access, values);
      const Expr value = trace ? element(trace->accesses.back(), byte) : least;
      if (!value.IsConstant() || buffer.elements->Contains(value.constant())) return std::nullopt;
      return fmt::format("{}, but {} is outside the range {}..{} of {}",
                         launch.Describe(access, values), value.constant(), least, most + 1,
                         buffer.name);
    };
    prover.Decide(kBounds, launch.instance.place,
                  All({access.guard, Not(Between(least, element(access, byte), most))}), explain,
                  launch.summary.DigitsOf(access), subject);
  }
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
    if (access.is_spare) continue;  // The load that it is part of has its own access.
    if (launch.kernel.code[access.instruction]->op == sass::Op::kQspc) {
      proved &= CheckAskedAddress(launch, access, prover);
      continue;
    }
    const auto why = [&](const Assignment& values) {
      return fmt::format("it has only bytes 0..{}", launch.SizeOfSpace(access).Evaluate(values));
    };
    proved &= DecideAccess(kBounds, launch, access, Not(Inside(launch, access)), why, prover);
  }
  return proved;
}

void CheckAlignment(const SummarisedLaunch& launch, Prover& prover) {
  prover.Proved(kAlignment, launch.instance.place);
  for (const Access& access : launch.summary.trace.accesses) {
    if (!access.odd_padding.Is(0)) {
      const Place& place = launch.instance.place;
      prover.RuleOut(kAlignment, place,
                     All({place.context.reached, access.guard, access.odd_padding}),
                     fmt::format("cannot tell a misaligned source from a count of zeros at {}",
                                 launch.kernel.Describe(access.instruction)));
    }
    const Expr excess = (StartOfSpace(launch, access) + access.offset) % access.width;
    if (excess.Is(0) || access.is_spare) continue;
    const auto why = [&](const Assignment& values) {
      return fmt::format("that address is {} past a multiple of {}", excess.Evaluate(values),
                         access.width);
    };
    DecideAccess(kAlignment, launch, access, Not(Between(0, excess, 0)), why, prover);
  }
}

void CheckStores(const SummarisedLaunch& launch, Prover& prover) {
  prover.Proved(kReadonly, launch.instance.place);
  for (const Access& access : launch.summary.trace.accesses) {
    if (access.space != Space::kGlobal || !access.Writes()) continue;
    const Argument& argument = launch.instance.arguments[access.source];
    const Buffer& buffer = launch.buffers[argument.bound->buffer];
    if (buffer.elements && !IsReadOnly(buffer.role)) {
      CheckStoredElements(launch, access, buffer, prover);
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
