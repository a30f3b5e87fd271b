#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "host/cuda/api.h"
#include "host/cuda/context.h"
#include "program/build/invocation.h"
#include "program/build/launch_list.h"
#include "program/build/manifest.h"
#include "program/expr/expr.h"
#include "program/target/target.h"

namespace doorbell::cuda {

// The driver's handle for each of a build's kernels, and the address of each of its buffers.
struct Loaded {
  std::vector<CUfunction> kernels;
  std::vector<CUdeviceptr> buffers;
};

// An entry as a CUDA graph: a node for each launch that any run may send, and the edges of
// FindEdges. Every member must be called with the context current. The context owns the handles.
class EntryGraph {
 public:
  EntryGraph(const Build& build, const Loaded& loaded, const Invocation& first, Context& context);

  // Patches the nodes that differ from the last run's, and returns once the run is over.
  void Replay(const Invocation& run);

 private:
  // What a run can change.
  struct Values {
    Dim3 grid;
    Bytes parameters;

    friend bool operator==(const Values&, const Values&) = default;
  };
  struct Node {
    const ListedLaunch* launch;
    uint64_t index;  // As in SentLaunch.
    Values values;
    CUgraphNode handle = nullptr;
    bool enabled = true;
  };

  // Gives each node its values for the run, or nothing if the run does not send it.
  void ForEachNode(const Invocation& run,
                   const std::function<void(Node&, std::optional<Values>)>& visit);
  void WithRequest(const Node& node, Values& values,
                   const std::function<void(const CUDA_KERNEL_NODE_PARAMS_v2*)>& use) const;
  void Patch(Node& node, std::optional<Values> values);
  std::string Describe(const Node& node) const;

  const Build& build_;
  const Loaded& loaded_;
  std::string name_;
  std::vector<Node> nodes_;
  CUgraphExec executable_ = nullptr;
  std::optional<Assignment> patched_for_;
};

}  // namespace doorbell::cuda
