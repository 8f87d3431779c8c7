#include "fuse/grouping.hpp"

#include <algorithm>

#include "fuse/coverage.hpp"

namespace usmarray::fusion {
namespace {

/// Goes through the nodes backwards, and runs each as late as its readers allow: in their own group if
/// they have just one, where its value need not go to memory at all.
class Grouper {
 public:
  Grouper(const Graph& graph, const std::vector<ValueId>& wanted)
      : graph_{graph}, readers_(graph.values.size()), is_wanted_(graph.values.size()) {
    for (const ValueId value : wanted) is_wanted_[value] = true;
  }

  bool is_needed(ValueId value) const { return is_wanted_[value] || !readers_[value].empty(); }

  /// The nodes that are placed from now on run before all that have been.
  void cut() {
    for (const Candidate& each : candidates_) least_depth_ = std::max(least_depth_, each.depth + 1);
  }

  void place(NodeId id) {
    const Node& node = graph_.nodes[id];
    std::set<int> readers;
    for (const ValueId output : node.outputs)
      readers.insert(readers_[output].begin(), readers_[output].end());
    const bool fuses = can_fuse(graph_, node);
    const bool is_internal = fuses && node.formula() && !is_wanted_[node.outputs[0]] && readers.size() == 1 &&
                             is_open(candidates_[*readers.begin()]);

    const int chosen = is_internal ? *readers.begin() : choose(node, fuses, readers);
    Candidate& candidate = candidates_[chosen];
    candidate.group.nodes.push_back(id);
    if (!is_internal) candidate.group.results.push_back(id);
    if (fuses && node.aggregate()) candidate.reduced = &node.aggregate()->axes;
    for (const ValueId input : node.inputs) readers_[input].insert(chosen);
  }

  std::vector<Group> finish() {
    std::ranges::reverse(candidates_);
    std::ranges::stable_sort(candidates_, std::greater{}, &Candidate::depth);
    std::vector<Group> groups;
    for (Candidate& each : candidates_) {
      std::ranges::reverse(each.group.nodes);
      std::ranges::reverse(each.group.results);
      groups.push_back(std::move(each.group));
    }
    return groups;
  }

 private:
  struct Candidate {
    int depth;                ///< deeper groups run earlier, and those of one depth are independent
    const ArrayType* domain;  ///< an array of the shape that it loops over; null if it does not fuse
    const AxisList* reduced = nullptr;
    Group group = {};
  };

  bool is_open(const Candidate& candidate) const {
    return candidate.domain && candidate.depth >= least_depth_ &&
           std::ssize(candidate.group.nodes) < plan::max_fused_operations;
  }

  /// The group for a node whose value goes to memory.
  int choose(const Node& node, bool fuses, const std::set<int>& readers) {
    const AxesAggregate* aggregate = node.aggregate();
    const ArrayType* domain = fuses ? &graph_.type(aggregate ? node.inputs[0] : node.outputs[0]) : nullptr;
    const auto can_join = [&](int index) {
      const Candidate& candidate = candidates_[index];
      const auto is_earlier = [&](int reader) {
        return candidate.depth > candidates_[reader].depth || (reader == index && !aggregate);
      };
      return fuses && is_open(candidate) && candidate.domain->shape == domain->shape &&
             candidate.domain->device == domain->device && std::ranges::all_of(readers, is_earlier) &&
             (!aggregate || !candidate.reduced || *candidate.reduced == aggregate->axes);
    };
    int depth = least_depth_;
    for (const int reader : readers) depth = std::max(depth, candidates_[reader].depth + 1);
    for (int index = 0; index < std::ssize(candidates_); ++index) {
      if (candidates_[index].depth <= depth && can_join(index)) return index;
    }
    candidates_.push_back({depth, domain});
    return static_cast<int>(candidates_.size()) - 1;
  }

  const Graph& graph_;
  std::vector<std::set<int>> readers_;  ///< for each value, indices of candidates
  std::vector<bool> is_wanted_;
  std::vector<Candidate> candidates_;
  int least_depth_ = 0;
};

}  // namespace

std::vector<Group> form_groups(const Graph& graph, NodeId first, const std::vector<ValueId>& wanted,
                               const Frame& known, const std::set<NodeId>& cuts) {
  Grouper grouper{graph, wanted};
  // A call runs even if nothing reads its results, because the function may have used their shapes.
  const auto must_run = [&](const Node& node) {
    return node.outputs.empty() ||
           (!known[node.outputs[0]] && (node.call() || grouper.is_needed(node.outputs[0])));
  };
  for (NodeId id = static_cast<NodeId>(graph.nodes.size()) - 1; id >= first; --id) {
    const Node& node = graph.nodes[id];
    // Nothing moves across a write.
    if (node.writes()) grouper.cut();
    if (must_run(node)) grouper.place(id);
    if (node.writes() || cuts.contains(id)) grouper.cut();
  }
  return grouper.finish();
}

}  // namespace usmarray::fusion
