#include "schedule/tree.h"

#include <algorithm>

namespace doorbell::schedule {

Node MakeAppend(std::vector<Node> parts) {
  Append append;
  for (Node& part : parts) {
    if (auto* inner = std::get_if<Append>(&part)) {
      std::ranges::move(inner->parts, std::back_inserter(append.parts));
    } else if (!std::holds_alternative<Empty>(part)) {
      append.parts.push_back(std::move(part));
    }
  }
  if (append.parts.empty()) return {};
  if (append.parts.size() == 1) return std::move(append.parts[0]);
  return append;
}

Node MakeRepeat(Int count, std::vector<Adjustment> adjustments, Node body) {
  if (count <= 0 || std::holds_alternative<Empty>(body)) return {};
  if (count == 1) return body;
  std::erase_if(adjustments, [](const Adjustment& adjustment) {
    return adjustment.delta == 0 && adjustment.by_params.Is(0);
  });
  return Repeat{count, std::move(adjustments), std::make_shared<const Node>(std::move(body))};
}

std::vector<const Node*> Sequence(const Node& node) {
  if (std::holds_alternative<Empty>(node)) return {};
  const auto* append = std::get_if<Append>(&node);
  if (append == nullptr) return {&node};
  std::vector<const Node*> nodes;
  for (const Node& part : append->parts) {
    std::ranges::copy(Sequence(part), std::back_inserter(nodes));
  }
  return nodes;
}

std::vector<const LaunchTemplate*> Templates(const Node& node) {
  std::vector<const LaunchTemplate*> templates;
  for (const Node* part : Sequence(node)) {
    if (const auto* repeat = std::get_if<Repeat>(part)) {
      std::ranges::copy(Templates(*repeat->body), std::back_inserter(templates));
    } else {
      templates.push_back(&std::get<LaunchTemplate>(*part));
    }
  }
  return templates;
}

Int CountLaunches(const Node& node) {
  Int launches = 0;
  for (const Node* part : Sequence(node)) {
    const auto* repeat = std::get_if<Repeat>(part);
    launches += repeat != nullptr ? repeat->count * CountLaunches(*repeat->body) : 1;
  }
  return launches;
}

}  // namespace doorbell::schedule
