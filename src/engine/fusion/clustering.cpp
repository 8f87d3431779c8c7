// Decides which nodes run together, and in which order.
#include <algorithm>
#include <numeric>

#include "engine/fusion/graph.hpp"

namespace usmarray::fusion {
namespace {

/// For each node, a number that it shares with those that it is connected to through memory. Unconnected work
/// gains nothing from one kernel, and may want another loop order or word size.
std::vector<int> find_components(const Graph& graph) {
  std::vector<int> parents(graph.buffers.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](ValueId value) {
    int buffer = graph.values[value].buffer;
    while (parents[buffer] != buffer) buffer = parents[buffer];
    return buffer;
  };
  for (const Node& node : graph.nodes) {
    for (const ValueId input : node.inputs) {
      if (graph.values[input].dtype) parents[root(node.output)] = root(input);
    }
  }
  std::vector<int> components(graph.nodes.size());
  std::ranges::transform(graph.nodes, components.begin(), root, &Node::output);
  return components;
}

/// Goes through the nodes backwards, and runs each as late as its readers allow: in their own cluster if
/// they have just one, where its value need not go to memory at all.
class Clusterer {
 public:
  explicit Clusterer(const Graph& graph)
      : graph_{graph}, components_{find_components(graph)}, dependents_(graph.nodes.size()) {}

  bool is_needed(NodeId id) const { return graph_.nodes[id].is_stored || !dependents_[id].readers.empty(); }

  /// The nodes that are placed from now on run before all that have been.
  void cut() {
    for (const Candidate& each : candidates_) least_depth_ = std::max(least_depth_, each.depth + 1);
  }

  void place(NodeId id) {
    const Node& node = graph_.nodes[id];
    const std::set<int>& readers = dependents_[id].readers;
    const bool is_internal = !node.is_stored && readers.size() == 1 && can_join(id, *readers.begin());
    const int chosen = is_internal ? *readers.begin() : choose(id);
    Candidate& candidate = candidates_[chosen];
    candidate.cluster.nodes.push_back(id);
    if (!is_internal) candidate.cluster.results.push_back(id);
    if (node.aggregate()) candidate.reduced = &node.aggregate()->axes;

    for (const ValueId input : node.inputs) {
      const Value& value = graph_.values[input];
      if (value.producer != none) dependents_[value.producer].readers.insert(chosen);
      for (const NodeId writer : value.writers) dependents_[writer].later.insert(chosen);
    }
    for (const NodeId earlier : node.after) dependents_[earlier].later.insert(chosen);
    for (const NodeId earlier : node.after_or_with) dependents_[earlier].later_or_same.insert(chosen);
  }

  std::vector<Cluster> finish() {
    std::ranges::reverse(candidates_);
    std::ranges::stable_sort(candidates_, std::greater{}, &Candidate::depth);
    std::vector<Cluster> clusters;
    for (Candidate& each : candidates_) {
      std::ranges::reverse(each.cluster.nodes);
      std::ranges::reverse(each.cluster.results);
      clusters.push_back(std::move(each.cluster));
    }
    return clusters;
  }

 private:
  struct Candidate {
    int depth;   ///< deeper clusters run earlier, and those of one depth are independent
    int domain;  ///< none if it does not fuse
    int component;
    const AxisList* reduced = nullptr;
    Cluster cluster = {};
  };

  /// The candidates that depend on a node.
  struct Dependents {
    std::set<int> readers;
    std::set<int> later;
    std::set<int> later_or_same;
  };

  bool can_join(NodeId id, int index) const {
    const Node& node = graph_.nodes[id];
    const Aggregate* aggregate = node.aggregate();
    const Candidate& candidate = candidates_[index];
    const auto precedes = [&](const std::set<int>& others, bool may_be_same) {
      return std::ranges::all_of(others, [&](int other) {
        return candidate.depth > candidates_[other].depth || (may_be_same && other == index);
      });
    };
    const auto& [readers, later, later_or_same] = dependents_[id];
    return node.can_fuse && candidate.domain == node.domain && candidate.component == components_[id] &&
           candidate.depth >= least_depth_ && precedes(readers, !aggregate) &&
           precedes(later_or_same, true) && precedes(later, false) &&
           (!aggregate || !candidate.reduced || *candidate.reduced == aggregate->axes);
  }

  /// The cluster for a node whose value goes to memory.
  int choose(NodeId id) {
    const auto& [readers, later, later_or_same] = dependents_[id];
    int depth = least_depth_;
    for (const std::set<int>* others : {&readers, &later, &later_or_same}) {
      for (const int other : *others) depth = std::max(depth, candidates_[other].depth + 1);
    }
    for (int index = 0; index < std::ssize(candidates_); ++index) {
      if (candidates_[index].depth <= depth && can_join(id, index)) return index;
    }
    const Node& node = graph_.nodes[id];
    candidates_.push_back({depth, node.can_fuse ? node.domain : none, components_[id]});
    return static_cast<int>(candidates_.size()) - 1;
  }

  const Graph& graph_;
  std::vector<int> components_;         ///< by NodeId
  std::vector<Dependents> dependents_;  ///< likewise
  std::vector<Candidate> candidates_;
  int least_depth_ = 0;
};

}  // namespace

std::vector<Cluster> form_clusters(const Graph& graph, const std::set<NodeId>& cuts) {
  Clusterer clusterer{graph};
  for (auto id = static_cast<NodeId>(graph.nodes.size()) - 1; id >= 0; --id) {
    if (clusterer.is_needed(id)) clusterer.place(id);
    if (cuts.contains(id)) clusterer.cut();
  }
  return clusterer.finish();
}

}  // namespace usmarray::fusion
