// An entry as a CUDA graph, with a node for each launch that any call may send. Between calls it
// updates the nodes that differ, and disables those whose grid is empty.
#pragma once

#include "host/codegen/runtime/launches.c"

struct rt_graph {
  // What each node holds in the driver. It changes only once the driver's has.
  struct rt_instance* nodes;
  rt_cu_node* handles;
  size_t node_count;
  rt_cu_graph graph;  // Kept, since the executable's nodes are named by the graph's.
  rt_cu_executable executable;
};

static void rt_destroy_graph(struct futhark_context* ctx, struct rt_graph* graph) {
  if (graph->executable) RT_CUDA(ctx, "freeing", "a graph", cuGraphExecDestroy, graph->executable);
  if (graph->graph) RT_CUDA(ctx, "freeing", "a graph", cuGraphDestroy, graph->graph);
  for (size_t i = 0; i < graph->node_count; ++i) free(graph->nodes[i].parameters);
  free(graph->nodes);
  free(graph->handles);
  memset(graph, 0, sizeof *graph);
}

static bool rt_note_node(struct futhark_context* ctx, const struct rt_instance* instance,
                         size_t index, void* data) {
  struct rt_graph* graph = data;
  const size_t size = rt_kernel_of(instance)->parameter_bytes;
  unsigned char* parameters = rt_host_memory(ctx, size, 1);
  if (parameters == NULL) return false;
  graph->nodes[index] = *instance;
  graph->nodes[index].is_sent = true;  // A node starts enabled.
  graph->nodes[index].parameters = memcpy(parameters, instance->parameters, size);
  graph->node_count = index + 1;
  return true;
}

// Adds the nodes a group at a time, where a group is the launches between two launch barriers. Each
// node depends on the whole group before. If both groups have several nodes, an empty node goes
// between, so that the edges grow only as fast as the nodes.
static bool rt_add_nodes(struct futhark_context* ctx, struct rt_graph* graph) {
  const rt_cu_node* awaited = NULL;
  size_t awaited_count = 0;
  rt_cu_node join = NULL;
  for (size_t first = 0, end = 1; first < graph->node_count; first = end++) {
    while (end < graph->node_count && !graph->nodes[end].follows_barrier) ++end;
    if (awaited_count > 1 && end - first > 1) {
      if (!RT_CUDA(ctx, "adding", "a barrier", cuGraphAddEmptyNode, &join, graph->graph, awaited,
                   awaited_count)) {
        return false;
      }
      awaited = &join;
      awaited_count = 1;
    }
    for (size_t i = first; i < end; ++i) {
      struct rt_packed packed;
      if (!RT_CUDA(ctx, "adding", graph->nodes[i].launch->place, cuGraphAddKernelNode,
                   &graph->handles[i], graph->graph, awaited, awaited_count,
                   rt_pack(ctx, &graph->nodes[i], &packed))) {
        return false;
      }
    }
    awaited = &graph->handles[first];
    awaited_count = end - first;
  }
  return true;
}

static bool rt_make_graph(struct futhark_context* ctx, struct rt_graph* graph, struct rt_run* run) {
  graph->nodes = rt_host_memory(ctx, run->body->node_count, sizeof *graph->nodes);
  graph->handles = rt_host_memory(ctx, run->body->node_count, sizeof(rt_cu_node));
  const bool is_made =
      graph->nodes != NULL && graph->handles != NULL && rt_walk(ctx, run, rt_note_node, graph) &&
      RT_CUDA(ctx, "making the graph of", run->name, cuGraphCreate, &graph->graph, 0) &&
      rt_add_nodes(ctx, graph) &&
      RT_CUDA(ctx, "making the graph of", run->name, cuGraphInstantiateWithFlags,
              &graph->executable, graph->graph, 0);
  if (is_made) rt_log(ctx, "made a graph of %zu launches for %s", graph->node_count, run->name);
  if (!is_made) rt_destroy_graph(ctx, graph);
  return is_made;
}

static bool rt_patch_node(struct futhark_context* ctx, const struct rt_instance* wanted,
                          size_t index, void* data) {
  struct rt_graph* graph = data;
  struct rt_instance* node = &graph->nodes[index];
  const char* place = node->launch->place;
  const size_t size = rt_kernel_of(node)->parameter_bytes;
  if (wanted->is_sent && (memcmp(node->grid, wanted->grid, sizeof node->grid) != 0 ||
                          memcmp(node->parameters, wanted->parameters, size) != 0)) {
    struct rt_packed packed;
    if (!RT_CUDA(ctx, "patching", place, cuGraphExecKernelNodeSetParams, graph->executable,
                 graph->handles[index], rt_pack(ctx, wanted, &packed))) {
      return false;
    }
    memcpy(node->grid, wanted->grid, sizeof node->grid);
    memcpy(node->parameters, wanted->parameters, size);
  }
  if (node->is_sent != wanted->is_sent &&
      !RT_CUDA(ctx, wanted->is_sent ? "enabling" : "disabling", place, cuGraphNodeSetEnabled,
               graph->executable, graph->handles[index], wanted->is_sent)) {
    return false;
  }
  node->is_sent = wanted->is_sent;
  return true;
}

// Every node is compared at every call, so nothing of an earlier call can linger.
static bool rt_replay(struct futhark_context* ctx, struct rt_graph* graph, struct rt_run* run) {
  if (run->body->node_count == 0) return true;
  return (graph->executable != NULL || rt_make_graph(ctx, graph, run)) &&
         rt_walk(ctx, run, rt_patch_node, graph) &&
         RT_CUDA(ctx, "running", run->name, cuGraphLaunch, graph->executable, ctx->stream);
}
