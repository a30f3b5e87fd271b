#include "host/cuda/graph.h"

#include <array>

#include "host/cuda/driver.h"
#include "host/cuda/edges.h"
#include "program/build/launch_graph.h"

namespace doorbell::cuda {
namespace {

// When several launches wait for the same group of more than this many, an empty node gathers the
// group, to save edges.
constexpr size_t kDirectEdges = 4;

// NOLINTNEXTLINE(performance-no-int-to-ptr): so the driver wants them.
void* Key(uintptr_t key) { return reinterpret_cast<void*>(key); }

}  // namespace

EntryGraph::EntryGraph(const Build& build, const Loaded& loaded, const Invocation& first,
                       Context& context)
    : build_(build), loaded_(loaded), name_("entry " + build.manifest.entries[first.entry].name) {
  const std::vector<ListedLaunch>& list = build.launches;
  for (ListCursor cursor(list); !cursor.done(); cursor.Advance()) {
    const ListedLaunch& launch = list[cursor.ordinal()];
    if (build.manifest.sites[launch.site].entry != first.entry) continue;
    // The driver needs a grid even for a launch that is not sent. The node stays disabled while it
    // has these placeholders.
    nodes_.push_back(
        {&launch, cursor.index(), {{1, 1, 1}, Bytes(build.images[launch.kernel].parameter_bytes)}});
  }

  const Driver& driver = TheDriver();
  const std::string making = "making the graph of " + name_;
  const std::string freeing = "freeing the graph of " + name_;
  // The graph must outlive its instantiation: the executable's nodes are named by the graph's
  // handles.
  CUgraph graph = nullptr;
  driver.cuGraphCreate(making, &graph, 0);
  context.OnClose([=] { TheDriver().cuGraphDestroy(freeing, graph); });
  const LaunchGraph edges = FindEdges(build, first.entry);
  std::vector<size_t> waiters(edges.groups.size());
  for (const uint32_t group : edges.awaited_group) ++waiters[group];
  std::vector<std::vector<CUgraphNode>> handles(edges.groups.size());
  // A disabled node keeps its edges, so those around it stay in order.
  ForEachNode(first, [&](Node& node, std::optional<Values> values) {
    const uint32_t group = edges.awaited_group[&node - nodes_.data()];
    std::vector<CUgraphNode>& awaited = handles[group];
    if (awaited.empty()) {
      for (const uint32_t launch : edges.groups[group]) awaited.push_back(nodes_[launch].handle);
      if (awaited.size() > kDirectEdges && waiters[group] > 1) {
        CUgraphNode gathered = nullptr;
        driver.cuGraphAddEmptyNode(making, &gathered, graph, awaited.data(), awaited.size());
        awaited = {gathered};
      }
    }
    if (values) node.values = *std::move(values);
    WithRequest(node, node.values, [&](const auto* request) {
      driver.cuGraphAddKernelNode("adding " + Describe(node), &node.handle, graph, awaited.data(),
                                  awaited.size(), request);
    });
  });
  driver.cuGraphInstantiateWithFlags(making, &executable_, graph, 0);
  context.OnClose(
      [freeing, executable = executable_] { TheDriver().cuGraphExecDestroy(freeing, executable); });
}

void EntryGraph::Replay(const Invocation& run) {
  if (patched_for_ != run.values) {
    patched_for_.reset();
    ForEachNode(run, std::bind_front(&EntryGraph::Patch, this));
    patched_for_ = run.values;
  }
  // The driver does not say which node of a graph has faulted.
  const std::string running =
      nodes_.size() == 1 ? "running " + Describe(nodes_[0])
                         : fmt::format("running the {} launches of {}", nodes_.size(), name_);
  TheDriver().cuGraphLaunch(running, executable_, nullptr);
  TheDriver().cuStreamSynchronize(running, nullptr);
}

void EntryGraph::ForEachNode(const Invocation& run,
                             const std::function<void(Node&, std::optional<Values>)>& visit) {
  LaunchStream stream(build_, run);
  const SentLaunch* sent = stream.Next();
  for (Node& node : nodes_) {
    if (sent == nullptr || sent->index != node.index) {
      visit(node, std::nullopt);
      continue;
    }
    Values values{sent->geometry.grid, sent->parameters};
    for (const PointerArgument& pointer : sent->pointers) {
      const size_t buffer = pointer.bound->buffer;
      uint8_t* word = &values.parameters[pointer.position];
      Store(word,
            Load<uint64_t>(word) - build_.manifest.buffers[buffer].base + loaded_.buffers[buffer]);
    }
    visit(node, std::move(values));
    sent = stream.Next();
  }
}

void EntryGraph::WithRequest(
    const Node& node, Values& values,
    const std::function<void(const CUDA_KERNEL_NODE_PARAMS_v2*)>& use) const {
  size_t size = values.parameters.size();
  std::array<void*, 5> extra = {Key(kLaunchBufferPointer), values.parameters.data(),
                                Key(kLaunchBufferSize), &size, Key(kLaunchEnd)};
  const Dim3& grid = values.grid;
  const Dim3& block = node.launch->block;
  const CUDA_KERNEL_NODE_PARAMS_v2 request{loaded_.kernels[node.launch->kernel],
                                           grid[0],
                                           grid[1],
                                           grid[2],
                                           block[0],
                                           block[1],
                                           block[2],
                                           node.launch->dynamic_shared_bytes,
                                           nullptr,
                                           size == 0 ? nullptr : extra.data()};
  use(&request);
}

// The node is changed only after the driver's is, so that a failed call can be tried again.
void EntryGraph::Patch(Node& node, std::optional<Values> values) {
  const bool sent = values.has_value();
  if (values && *values != node.values) {
    WithRequest(node, *values, [&](const auto* request) {
      TheDriver().cuGraphExecKernelNodeSetParams("patching " + Describe(node), executable_,
                                                 node.handle, request);
    });
    node.values = *std::move(values);
  }
  if (node.enabled != sent) {
    TheDriver().cuGraphNodeSetEnabled((sent ? "enabling " : "disabling ") + Describe(node),
                                      executable_, node.handle, sent);
    node.enabled = sent;
  }
}

std::string EntryGraph::Describe(const Node& node) const {
  const SiteLabel& site = build_.manifest.sites[node.launch->site];
  return fmt::format("launch {} ({} on line {}{}{}, kernel {})", node.index, site.name, site.line,
                     site.file.empty() ? "" : " of ", site.file,
                     build_.images[node.launch->kernel].name);
}

}  // namespace doorbell::cuda
