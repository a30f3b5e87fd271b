#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <initializer_list>

namespace doorbell::cli {

void PrepareHeapForSolvers() {
  constexpr int kMebibyte = 1 << 20;
  constexpr size_t kTwoContexts = size_t{40} * kMebibyte;
  constexpr size_t kPage = 4096;
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 64 * kMebibyte);
  // The advice stays with the heap once these are freed.
  void* first = std::aligned_alloc(kPage, kTwoContexts / 2);
  void* second = std::aligned_alloc(kPage, kTwoContexts / 2);
  for (void* half : {first, second}) {
    if (half != nullptr) madvise(half, kTwoContexts / 2, MADV_HUGEPAGE);
  }
  std::free(second);
  std::free(first);
}

}  // namespace doorbell::cli
