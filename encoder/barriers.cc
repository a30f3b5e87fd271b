// Walks the launches, and sets a bit of `barriers` at the first conflict that calls for it. The bit
// also puts barriers among the launches already walked, which can only order them further.
#include "encoder/barriers.h"

#include <absl/container/btree_map.h>

#include <algorithm>

#include "base/int.h"
#include "program/argument.h"
#include "program/build/launch_list.h"
#include "program/build/reach.h"
#include "program/expr/expr.h"
#include "program/placement.h"

namespace doorbell::encoder {
namespace {

// With more slices than this since a barrier, params are not looked into.
constexpr size_t kComparisonLimit = 64;

class AddressSet {
 public:
  bool Meets(Region bytes) const {
    const auto run = first_by_end_.upper_bound(bytes.base);
    return run != first_by_end_.end() && run->second < bytes.end();
  }
  void Add(Region bytes) {
    uint64_t first = bytes.base;
    uint64_t end = bytes.end();
    auto run = first_by_end_.lower_bound(first);
    for (; run != first_by_end_.end() && run->second <= end; run = first_by_end_.erase(run)) {
      first = std::min(first, run->second);
      end = std::max(end, run->first);
    }
    first_by_end_.emplace_hint(run, end, first);
  }
  void Clear() { first_by_end_.clear(); }

 private:
  absl::btree_map<uint64_t, uint64_t> first_by_end_;
};

class BarrierPlacer {
 public:
  explicit BarrierPlacer(Build& build)
      : sites_(build.manifest.sites),
        list_(build.launches),
        reaches_(list_.size()),
        uses_(list_.size()),
        cursor_(list_) {
    for (size_t ordinal = 0; ordinal < list_.size(); ++ordinal) {
      list_[ordinal].barriers = 0;
      reaches_[ordinal] = ReachOf(build, list_[ordinal]);
      for (const ReachedBytes& part : reaches_[ordinal].parts) {
        uses_[ordinal].push_back(
            {&part, ordinal, DependsOnRun(part.first()) || DependsOnRun(part.end())});
      }
    }
  }

  void Run() {
    std::optional<size_t> open_entry;  // Nothing while no launch can join those before it.
    for (; !cursor_.done(); cursor_.Advance()) {
      ListedLaunch& launch = list_[cursor_.ordinal()];
      std::vector<Use>& uses = uses_[cursor_.ordinal()];
      for (Use& use : uses) use.now = use.part->At(cursor_.counters());
      const bool is_unbounded = reaches_[cursor_.ordinal()].is_unbounded;
      const size_t entry = sites_[launch.site].entry;
      if (cursor_.after_barrier() || is_unbounded || open_entry != entry ||
          std::ranges::any_of(uses, [&](const Use& use) { return Conflicts(use); })) {
        launch.barriers |= 1U << cursor_.barrier_bit();
        Forget();
      }
      for (Use& use : uses) Remember(use);
      open_entry = is_unbounded ? std::nullopt : std::optional(entry);
    }
  }

 private:
  struct Use {
    const ReachedBytes* part;
    size_t ordinal;
    bool depends_on_run;
    Region now;
    // Since the last barrier: all that it has covered, and the iteration in which it began.
    Region hull;
    std::vector<uint64_t> began;
  };

  void Forget() {
    read_.Clear();
    written_.Clear();
    for (Use* use : live_) use->hull = {};
    live_.clear();
  }

  void Remember(Use& use) {
    if (use.now.bytes == 0) return;
    (use.part->may_write() ? written_ : read_).Add(use.now);
    if (use.hull.bytes == 0) {
      live_.push_back(&use);
      use.began = cursor_.counters();
      use.hull = use.now;
    }
    const uint64_t first = std::min(use.hull.base, use.now.base);
    use.hull = {first, std::max(use.hull.end(), use.now.end()) - first};
  }

  bool Conflicts(const Use& use) {
    const bool writes = use.part->may_write();
    if (use.now.bytes == 0 || !(written_.Meets(use.now) || (writes && read_.Meets(use.now)))) {
      return false;
    }
    // v[i * n..(i + 1) * n] covers the same bytes for different i, but never for the same n.
    return live_.size() > kComparisonLimit || std::ranges::any_of(live_, [&](const Use* earlier) {
             return (writes || earlier->part->may_write()) && earlier->hull.Overlaps(use.now) &&
                    !KeepApart(*earlier, use);
           });
  }

  bool KeepApart(const Use& earlier, const Use& later) {
    if (!earlier.depends_on_run && !later.depends_on_run) return false;
    const std::vector<RepeatSpan>& repeats = list_[later.ordinal].repeats;
    const size_t shared =
        std::ranges::mismatch(repeats, list_[earlier.ordinal].repeats).in1 - repeats.begin();
    size_t depth = 0;
    while (depth < shared && earlier.began[depth] == cursor_.counters()[depth]) ++depth;
    for (; depth < shared + (earlier.ordinal < later.ordinal ? 1 : 0); ++depth) {
      const auto [known, is_new] = apart_.try_emplace({&earlier, &later, depth});
      if (is_new) known->second = AreApart(earlier, later, depth, depth < shared);
      if (!known->second) return false;
    }
    return true;
  }

  // For all iterations that agree outside `depth`, where the later one has `stepped` on.
  bool AreApart(const Use& earlier, const Use& later, size_t depth, bool stepped) const {
    const std::vector<RepeatSpan>& repeats = list_[later.ordinal].repeats;
    Substitution moved;
    for (size_t inner = depth; inner < repeats.size(); ++inner) {
      const Int count = repeats[inner].count;
      const Variable counter = RepeatCounter(inner, count);
      moved[counter] = stepped && inner == depth
                           ? Expr(counter) + 1 + Variable("skipped", {0, count - 2})
                           : Expr(Variable(fmt::format("later {}", inner), counter.range()));
    }
    return (later.part->first().Substitute(moved) - earlier.part->end()).Range().least >= 0 ||
           (earlier.part->first() - later.part->end().Substitute(moved)).Range().least >= 0;
  }

  const std::vector<SiteLabel>& sites_;
  std::vector<ListedLaunch>& list_;
  std::vector<Reach> reaches_;
  std::vector<std::vector<Use>> uses_;  // By ordinal.
  ListCursor cursor_;
  std::map<std::tuple<const Use*, const Use*, size_t>, bool> apart_;
  // Since the last barrier.
  AddressSet read_;
  AddressSet written_;
  std::vector<Use*> live_;
};

}  // namespace

void PlaceBarriers(Build& build) { BarrierPlacer(build).Run(); }

}  // namespace doorbell::encoder
