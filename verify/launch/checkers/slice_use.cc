#include "verify/launch/checkers/slice_use.h"

#include <algorithm>

#include "program/expr/expr.h"
#include "verify/launch/checkers/coverage.h"
#include "verify/launch/checkers/footprint.h"
#include "verify/launch/checkers/permutations.h"
#include "verify/solve/byte_runs.h"
#include "verify/solve/cover.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// More than this are not worth telling apart.
constexpr size_t kPieceLimit = 512;

std::optional<Pieces> PiecesOf(const std::optional<ByteRuns>& runs, Int size) {
  if (!runs) return std::nullopt;
  Pieces pieces;
  for (const auto& [least, most] : runs->Meeting({0, size - 1})) {
    const Int first = std::max<Int>(least, 0);
    const Int bytes = std::min(most + 1, size) - first;
    pieces.push_back({first, bytes == size ? std::nullopt : std::optional(bytes)});
  }
  return pieces.size() <= kPieceLimit ? std::optional(pieces) : std::nullopt;
}

bool FillsSlice(const TracedLaunch& launch, size_t argument, Solver& solver) {
  const std::optional<Trace> plain = Unpermuted(launch, argument, solver);
  return (plain && WritesWholeSlice({launch.inputs, *plain}, argument, Effort::kFull, solver)) ||
         WritesWholeSlice(launch, argument, Effort::kFull, solver);
}

}  // namespace

SliceUse FindSliceUse(const TracedLaunch& launch, size_t argument, bool finely, Solver& solver) {
  const std::vector<const Access*> reads =
      ReadsFromBefore(launch, argument, finely ? SIZE_MAX : 1, solver);
  std::vector<const Access*> writes;
  for (const Access& access : launch.trace.accesses()) {
    if (access.space == Space::kGlobal && access.source == argument &&
        access.touch == Touch::kWrite) {
      writes.push_back(&access);
    }
  }
  SliceUse use;
  if (reads.empty()) use.may_read.clear();
  if (writes.empty()) use.may_write.clear();
  if (!writes.empty() && FillsSlice(launch, argument, solver)) use.must_write = WholeSlice();

  const Expr& size = launch.inputs.arguments[argument].bound->bytes;
  if (!finely || !size.IsConstant()) return use;
  const Int bytes = size.constant();
  use.may_read = PiecesOf(MayTouch(launch, reads, bytes), bytes).value_or(WholeSlice());
  if (use.must_write.empty()) {
    use.may_write = PiecesOf(MayTouch(launch, writes, bytes), bytes).value_or(WholeSlice());
    use.must_write = PiecesOf(SureWrites(launch, argument), bytes).value_or(Pieces());
  }
  return use;
}

}  // namespace doorbell::verify
