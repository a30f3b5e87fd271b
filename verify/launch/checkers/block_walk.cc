#include "verify/launch/checkers/block_walk.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "program/expr/expr.h"
#include "program/target/target.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/moments.h"
#include "verify/launch/checkers/thread_spots.h"

namespace doorbell::verify {
namespace {

struct Walked {
  const Access* access;
  Spread spread;
  // The bytes that it uses, from a spot's offset.
  int64_t first_byte;
  int64_t last_byte;
};

struct Written {
  int64_t first_byte;
  int64_t last_byte;
  int first_thread;
  int last_thread;
  size_t store;  // Its place among the moment's accesses.
};

// All that the stores of one moment write, beside one common part of their offsets.
struct Writes {
  std::vector<Written> by_first_byte;
  int64_t widest = 0;
};

Within Apart(const Written& written, const Spot& spot) {
  const int first = std::min(written.first_thread, spot.first_thread);
  const int last = std::max(written.last_thread, spot.last_thread);
  if (first == last) return Within::kThread;
  return first / kWarpSize == last / kWarpSize ? Within::kWarp : Within::kBlock;
}

std::map<Expr, Writes, ExprOrder> WritesOf(const std::vector<Walked>& accesses) {
  std::map<Expr, Writes, ExprOrder> by_common;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const auto& [access, spread, first_byte, last_byte] = accesses[i];
    if (!access->Writes() || spread.spots == nullptr) continue;
    Writes& writes = by_common[spread.common];
    writes.widest = std::max(writes.widest, last_byte - first_byte + 1);
    for (const Spot& spot : *spread.spots) {
      writes.by_first_byte.push_back({spot.offset + first_byte, spot.offset + last_byte,
                                      spot.first_thread, spot.last_thread, i});
    }
  }
  for (auto& [common, writes] : by_common) {
    std::sort(writes.by_first_byte.begin(), writes.by_first_byte.end(),
              [](auto& a, auto& b) { return a.first_byte < b.first_byte; });
  }
  return by_common;
}

// For each store that `probe` overlaps, raises `apart` to how far their threads may lie apart.
void FindOverlaps(const Writes& writes, const Walked& probe,
                  std::vector<std::optional<Within>>& apart) {
  const Written* next = writes.by_first_byte.data();
  const Written* const end = next + writes.by_first_byte.size();
  for (const Spot& spot : *probe.spread.spots) {
    const int64_t first = spot.offset + probe.first_byte;
    const int64_t last = spot.offset + probe.last_byte;
    const auto ends_before = [&](const Written& w) {
      return w.first_byte + writes.widest <= first;
    };
    if (next != end && ends_before(*next)) next = std::partition_point(next, end, ends_before);
    if (next == end) return;
    for (const Written* written = next; written != end && written->first_byte <= last; ++written) {
      if (written->last_byte < first) continue;
      const Within within = Apart(*written, spot);
      if (!apart[written->store] || *apart[written->store] < within) apart[written->store] = within;
    }
  }
}

class Walk {
 public:
  Walk(const TracedLaunch& launch, const HappensBefore& order,
       const std::vector<const Access*>& accesses, const Proof& proof)
      : launch_(launch),
        order_(order),
        proof_(proof),
        spots_(launch, accesses),
        moments_(MomentsOf(order, accesses)),
        walked_(moments_.size()) {}

  SuspectPairs Run() && {
    for (size_t i = 0; i < moments_.size(); ++i) {
      if (std::ranges::none_of(moments_[i].accesses, &Access::Writes)) continue;
      const std::map<Expr, Writes, ExprOrder> writes = WritesOf(AccessesOf(i));
      for (size_t j = 0; j < moments_.size(); ++j) {
        // A copy is the first of any pair that it is in.
        if (moments_[j].sample().IsAsync() && !moments_[i].sample().IsAsync()) continue;
        if (ArePlainlyOrdered(order_, moments_[i], moments_[j], Within::kBlock)) continue;
        Compare(i, writes, j);
      }
    }
    return std::move(suspects_);
  }

 private:
  // What the solver has said of two moments, by Within and by whether the first's access is
  // earlier.
  using Answers = std::array<std::array<std::optional<bool>, 2>, 3>;

  const std::vector<Walked>& AccessesOf(size_t moment) {
    if (walked_[moment].empty()) {
      for (const Access* access : moments_[moment].accesses) {
        const Spread spread = spots_.Of(*access, moments_[moment].trips);
        walked_[moment].push_back({access, spread, spread.shift + access->used.least.As<int>(),
                                   spread.shift + access->used.most.As<int>()});
      }
    }
    return walked_[moment];
  }

  // The stores of the moment `first`, which write `writes`, with all the accesses of `second`.
  void Compare(size_t first, const std::map<Expr, Writes, ExprOrder>& writes, size_t second) {
    const std::vector<Walked>& stores = AccessesOf(first);
    Answers answers;
    for (const Walked& probe : AccessesOf(second)) {
      std::vector<std::optional<Within>> apart(stores.size());
      const auto alike = writes.find(probe.spread.common);
      if (probe.spread.spots != nullptr && alike != writes.end()) {
        FindOverlaps(alike->second, probe, apart);
      }
      for (size_t i = 0; i < stores.size(); ++i) {
        const Access& a = *stores[i].access;
        const Access& b = *probe.access;
        if (!a.Writes()) continue;
        if (!AreComparable(stores[i].spread, probe.spread)) apart[i] = Within::kBlock;
        if (!apart[i] || !Conflict(a, b)) continue;
        std::optional<bool>& is_ordered = answers[static_cast<size_t>(*apart[i])][&a < &b ? 1 : 0];
        if (!is_ordered) {
          is_ordered = AreOrdered(launch_, order_, moments_[first], a, moments_[second], b,
                                  *apart[i], proof_);
        }
        if (*is_ordered) continue;
        suspects_.insert(a.IsAsync() || &a <= &b ? std::pair(&a, &b) : std::pair(&b, &a));
      }
    }
  }

  static bool AreComparable(const Spread& a, const Spread& b) {
    return a.spots != nullptr && b.spots != nullptr && a.common == b.common;
  }

  const TracedLaunch& launch_;
  const HappensBefore& order_;
  const Proof& proof_;
  ThreadSpots spots_;
  std::vector<Moment> moments_;
  std::vector<std::vector<Walked>> walked_;  // By moment, once it has been needed.
  SuspectPairs suspects_;
};

}  // namespace

SuspectPairs WalkBlock(const TracedLaunch& launch, const HappensBefore& order,
                       const std::vector<const Access*>& accesses, const Proof& proof) {
  return Walk(launch, order, accesses, proof).Run();
}

}  // namespace doorbell::verify
