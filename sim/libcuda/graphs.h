// Graphs as a program builds them: nodes, and the edges between them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/libcuda/driver.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {

struct GraphNode {
  Work work;
  std::vector<CUgraphNode> dependencies;
  CUgraphNode cloned_from = nullptr;
  std::map<int, CUlaunchAttributeValue> attributes;
  std::vector<void*> argument_pointers;  // What cuGraphKernelNodeGetParams last gave out.
};

struct Graph {
  CUgraph handle = nullptr;
  bool is_child = false;  // It belongs to a node, and goes with it.
  // Handles only go up, so the nodes are in the order in which they were added.
  Table<CUgraphNode, GraphNode, CUDA_ERROR_INVALID_VALUE> nodes;
};

CUgraph CreateGraph();
// With its children. It must have no allocation or free nodes.
CUgraph CloneGraph(const Graph& graph);
void DestroyGraph(CUgraph handle);
Graph& GraphOf(CUgraph handle);
GraphNode& NodeOf(CUgraphNode handle);
// Those that the program has made and not destroyed.
size_t CountGraphs();

// Checks that the list holds nodes of the graph, each once.
std::vector<CUgraphNode> NodesOf(Graph& graph, const CUgraphNode* list, size_t count);
CUgraphNode AddNode(Graph& graph, std::vector<CUgraphNode> dependencies, Work work);
// The work of a node that embeds a clone of `graph`.
ChildGraph EmbedClone(const Graph& graph);

// As cuGraphNodeGetType gives it.
int NodeTypeOf(const Work& work);
// The kernel's name, or the kind of work in brackets.
std::string LabelOf(const Work& work);
bool HasMemoryNodes(const Graph& graph);

// Ends the call unless the work is of that kind.
template <typename T>
T& WorkAs(Work& work) {
  return Pointee(std::get_if<T>(&work));
}

}  // namespace doorbell::libcuda
