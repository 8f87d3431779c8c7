#include "fuse/schedule.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuse/grouping.hpp"

namespace usmarray::fusion {
namespace {

/// The eager kernels are as good for one operation, and for reductions of arrays that are in memory.
bool is_worth_fusing(const Graph& graph, const Group& group) {
  return group.nodes.size() > 1 &&
         std::ranges::any_of(group.nodes, [&](NodeId id) { return graph.nodes[id].formula(); });
}

bool run_eagerly(const Graph& graph, const Node& node, Frame& frame) {
  const std::vector<Array> results = graph.run(node, frame);
  if (results.size() != node.outputs.size()) return false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Value& traced = graph.values[node.outputs[i]];
    if (!traced.type->describes(results[i], graph.reads_shapes)) return false;
    // Whether reshape gives a view depends on the strides, and decides what a write changes.
    if (graph.writes && viewed_input(node, frame, results[i]) != traced.viewed) return false;
    frame[node.outputs[i]] = results[i];
  }
  return true;
}

bool only_makes_views(const Graph& graph, const Node& node) {
  return !node.writes() && std::ranges::all_of(node.outputs, [&](ValueId output) {
    return graph.values[output].viewed != none;
  });
}

}  // namespace

Schedule::Schedule(const Graph& graph, NodeId first, const std::vector<ValueId>& wanted, const Frame& known) {
  // A group that needs too many slots is cut in half, until all fit.
  for (std::set<NodeId> cuts;; stages_.clear()) {
    const std::size_t tried = cuts.size();
    for (const Group& group : form_groups(graph, first, wanted, known, cuts)) {
      Stage& stage = stages_.emplace_back();
      for (const NodeId id : group.nodes) stage.tasks.push_back({id});
      if (!is_worth_fusing(graph, group)) continue;
      if (std::optional<Assembly> assembly = assemble(graph, group.nodes, group.results)) {
        stage.kernel.emplace(graph, group.nodes, group.results, std::move(*assembly));
      } else {
        cuts.insert(group.nodes[group.nodes.size() / 2]);
      }
    }
    if (cuts.size() == tried) break;
  }
  find_last_uses(graph, wanted);
}

void Schedule::find_last_uses(const Graph& graph, const std::vector<ValueId>& wanted) {
  std::set<ValueId> used_later{wanted.begin(), wanted.end()};
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    for (auto task = stage->tasks.rbegin(); task != stage->tasks.rend(); ++task) {
      const Node& node = graph.nodes[task->node];
      for (const std::vector<ValueId>* values : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *values) {
          if (used_later.insert(value).second) task->last_uses.push_back(value);
        }
      }
    }
  }
}

bool Schedule::run(const Graph& graph, Frame& frame) const {
  for (const Stage& stage : stages_) {
    const bool fused = stage.kernel && stage.kernel->run(graph, frame);
    for (const Task& task : stage.tasks) {
      if (!fused && !run_eagerly(graph, graph.nodes[task.node], frame)) return false;
      for (const ValueId value : task.last_uses) frame[value].reset();
    }
  }
  return true;
}

std::string Schedule::explain(const Graph& graph) const {
  std::vector<std::string> lines;
  for (const Stage& stage : stages_) {
    std::vector<std::string_view> names;
    for (const Task& task : stage.tasks) {
      const Node& node = graph.nodes[task.node];
      const bool casts = node.formula() && node.formula()->form == Formula::Form::cast;
      const std::string_view name = casts && node.name != "copy" ? "astype" : std::string_view{node.name};
      if (!only_makes_views(graph, node)) names.push_back(name);
    }
    if (stage.kernel) {
      lines.push_back(fmt::format("fused: {} ({})", fmt::join(names, ", "), stage.kernel->traffic()));
    } else {
      for (const std::string_view name : names) lines.push_back(fmt::format("eager: {}", name));
    }
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace usmarray::fusion
