#pragma once

namespace doorbell::cli {

// A Z3 context clears 16 MB of tables, and faulting those in page by page takes longer than most
// proofs. This makes malloc keep such blocks for the next context, in huge pages if the system
// offers them.
void PrepareHeapForSolvers();

}  // namespace doorbell::cli
