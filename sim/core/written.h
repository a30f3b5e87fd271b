// Which bytes of some memory have been written. Threads may mark different bytes at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace doorbell::sim {

class Written {
 public:
  static constexpr uint64_t kWordBits = 64;

  void Cover(uint64_t bytes) { words_.resize(std::max(words_.size(), bytes / kWordBits + 1)); }
  void Clear() { std::ranges::fill(words_, 0); }

  // `bytes` has a bit for each byte from `offset` on. They must all fall in one word of the record,
  // as those of an aligned access do.
  bool Has(uint64_t offset, uint64_t bytes) {
    const uint64_t word = WordAt(offset).load(std::memory_order_relaxed);
    return (~word >> offset % kWordBits & bytes) == 0;
  }
  void Mark(uint64_t offset, uint64_t bytes) {
    if (bytes == ~uint64_t{0}) return WordAt(offset).store(bytes, std::memory_order_relaxed);
    WordAt(offset).fetch_or(bytes << offset % kWordBits, std::memory_order_relaxed);
  }
  // Faster, where only one thread marks.
  void MarkAlone(uint64_t offset, uint64_t bytes) {
    words_[offset / kWordBits] |= bytes << offset % kWordBits;
  }
  void UnmarkAlone(uint64_t offset, uint64_t bytes) {
    words_[offset / kWordBits] &= ~(bytes << offset % kWordBits);
  }
  // Those of `bytes` that have been written.
  uint64_t Among(uint64_t offset, uint64_t bytes) const {
    return words_[offset / kWordBits] >> offset % kWordBits & bytes;
  }

  // Cuts a run of bytes into what the functions above take.
  template <typename Visit>
  [[gnu::always_inline]] static void ForEachPiece(uint64_t offset, uint64_t count, Visit visit) {
    for (const uint64_t end = offset + count; offset < end;) {
      const uint64_t piece = std::min(end - offset, kWordBits - offset % kWordBits);
      visit(offset, ~uint64_t{0} >> (kWordBits - piece));
      offset += piece;
    }
  }

  std::optional<uint64_t> FirstUnwritten(uint64_t bytes) const {
    const auto open = std::ranges::find_if(words_, [](uint64_t word) { return ~word != 0; });
    const uint64_t first =
        (open - words_.begin()) * kWordBits + (open == words_.end() ? 0 : std::countr_one(*open));
    return first < bytes ? std::optional(first) : std::nullopt;
  }

  // Visits each longest run of written bytes, in order, with its offset and its length.
  template <typename Visit>
  void ForEachRun(Visit visit) const {
    uint64_t first = 0;
    bool is_inside = false;
    for (size_t word = 0; word < words_.size(); ++word) {
      // A bit for each byte that differs from the one before it.
      uint64_t edges = words_[word] ^ (words_[word] << 1 | (is_inside ? 1 : 0));
      for (; edges != 0; edges &= edges - 1, is_inside = !is_inside) {
        const uint64_t at = word * kWordBits + std::countr_zero(edges);
        if (is_inside) visit(first, at - first);
        first = at;
      }
    }
    if (is_inside) visit(first, words_.size() * kWordBits - first);
  }

 private:
  std::atomic_ref<uint64_t> WordAt(uint64_t offset) {
    return std::atomic_ref(words_[offset / kWordBits]);
  }

  std::vector<uint64_t> words_;
};

}  // namespace doorbell::sim
