// The affine launch tree. A loop's body is held once, with what changes in each iteration.
//
//   for l in 0..48 { gemm(y, h, w[l]) }   is   Repeat(48, {launch 0, w's pointer, +1 layer}, gemm)
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"

namespace doorbell::schedule {

// One parameter: where it lies in the parameter block, and its size in bytes.
struct Slot {
  uint32_t position = 0;
  uint32_t width = 0;

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

struct Patch {
  Slot slot;
  int64_t value = 0;             // Modulo the width. For a pointer, its offset.
  std::optional<size_t> buffer;  // Present for a pointer.
  Expr by_params;                // Added to the value in each run.
};

struct LaunchTemplate {
  size_t site = 0;
  size_t image = 0;
  Extents grid;  // It may depend on params.
  std::array<Int, 3> block;
  std::vector<Patch> patches;  // What no patch covers is 0.
  Int shared_bytes;            // Dynamic.
  // By the pointer's position. Their sizes are in terms of params and of RepeatCounters.
  std::map<uint32_t, Bound> bounds;
};

struct Adjustment {
  size_t launch = 0;  // Its ordinal among the templates of the repeat's body.
  Slot slot;
  int64_t delta = 0;  // Added in each iteration, modulo the width.
  Expr by_params;     // Added to the delta in each run.
};

struct Node;

struct Empty {};

struct Append {
  std::vector<Node> parts;
};

struct Repeat {
  Int count;
  std::vector<Adjustment> adjustments;
  std::shared_ptr<const Node> body;
};

struct Node : std::variant<Empty, LaunchTemplate, Append, Repeat> {
  using variant::variant;
};

// These two keep a tree minimal: no Empty or Append inside an Append, no count below 2 and no zero
// delta.
Node MakeAppend(std::vector<Node> parts);
Node MakeRepeat(Int count, std::vector<Adjustment> adjustments, Node body);

// The nodes that run one after another: an Append's parts, nothing for Empty, or the node itself.
std::vector<const Node*> Sequence(const Node& node);
// In ordinal order.
std::vector<const LaunchTemplate*> Templates(const Node& node);
Int CountLaunches(const Node& node);

// Consecutive trips of a source loop: `count` iterations, each of `period` trips.
struct Segment {
  Int count;
  Int period;
};

struct Note {
  Location location;
  std::string text;
};

struct Schedule {
  Node tree;
  // How the tree follows from the program: for each loop, in the order that a walk meets it, the
  // segments that it was cut into. The verifier takes this as a claim.
  std::vector<std::vector<Segment>> cuts;
  std::vector<Note> notes;  // Why loops were unrolled.
  // Some loop could be neither rolled nor unrolled, so the tree may not follow the program.
  bool is_guess = false;
};

}  // namespace doorbell::schedule
