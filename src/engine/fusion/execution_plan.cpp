#include "engine/fusion/execution_plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "runtime/process.hpp"

namespace usmarray::fusion {
namespace {

constexpr std::size_t most_plans = 512;

struct GraphHash {
  std::size_t operator()(const Graph& graph) const {
    std::size_t hash = 0;
    const auto mix = [&](auto part) { hash = hash * 1'000'003 + static_cast<std::size_t>(part); };
    for (const Node& node : graph.nodes) {
      node.formula() ? mix(node.formula()->function) : mix(node.aggregate()->reducer);
      mix(graph.dtype(node.output));
      mix(node.is_stored);
      std::ranges::for_each(node.inputs, mix);
    }
    return hash;
  }
};

/// The eager kernels are as good for one operation, and for reductions of arrays that are in memory.
bool is_worth_fusing(const Graph& graph, const Cluster& cluster) {
  return cluster.nodes.size() > 1 &&
         std::ranges::any_of(cluster.nodes, [&](NodeId id) { return graph.nodes[id].formula(); });
}

/// Whether `node` reads a result that is lost, directly or through memory.
bool lacks_a_source(const Graph& graph, const Node& node, const Failure& failure) {
  const auto is_lost = [&](NodeId id) { return id != none && failure.is_lost[id]; };
  return failure.error && std::ranges::any_of(node.inputs, [&](ValueId input) {
           return is_lost(graph.values[input].producer) ||
                  std::ranges::any_of(graph.values[input].writers, is_lost);
         });
}

/// The greatest weight of the buffers that exist at one time.
int peak_weight(const Graph& graph, const std::vector<Cluster>& clusters) {
  const auto count = static_cast<int>(clusters.size());
  std::vector<int> first(graph.buffers.size(), count);
  std::vector<int> last(graph.buffers.size(), none);
  for (int at = 0; at < count; ++at) {
    for (const NodeId id : clusters[at].results) {
      const int buffer = graph.values[graph.nodes[id].output].buffer;
      first[buffer] = std::min(first[buffer], at);
      last[buffer] = at;
    }
    for (const NodeId id : clusters[at].nodes) {
      for (const ValueId input : graph.nodes[id].inputs) {
        if (const int buffer = graph.values[input].buffer; buffer != none) last[buffer] = at;
      }
    }
  }
  std::vector<int> changes(count + 1);
  for (std::size_t i = 0; i < graph.buffers.size(); ++i) {
    const auto [weight, exists_before, exists_after] = graph.buffers[i];
    if (!exists_before && first[i] == count) continue;
    changes[exists_before ? 0 : first[i]] += weight;
    changes[exists_after ? count : last[i] + 1] -= weight;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

/// The clusters for these cuts and as many more as it takes to need no more memory than eager code. Running
/// nodes late, or side by side, keeps buffers alive for longer, and a cut at every node undoes that.
std::vector<Cluster> clusters_within_memory(const Graph& graph, const std::set<NodeId>& cuts) {
  const auto count = static_cast<int>(graph.nodes.size());
  const auto cut_every = [&](int spacing) {
    std::set<NodeId> more = cuts;
    for (NodeId id = spacing; id < count; id += spacing) more.insert(id);
    return form_clusters(graph, more);
  };
  const int eager = peak_weight(graph, cut_every(1));
  for (int spacing = count;; spacing = (spacing + 1) / 2) {
    std::vector<Cluster> clusters = cut_every(spacing);
    if (peak_weight(graph, clusters) <= eager + eager / 4) return clusters;
  }
}

void run_alone(const Node& node, Frame& frame) {
  const Operation op = frame.spec(node.output).operation();
  const Array out = frame.array(node.output);
  if (const Aggregate* aggregate = node.aggregate()) {
    const Array x = frame.array(node.inputs[0]);
    return engine::evaluate_into(op, *aggregate, x, out, engine::layout(x).select(aggregate->axes).size());
  }
  engine::evaluate_into(op, *node.formula(), frame.operands(node), out);
}

/// A cast may be a part of any function.
std::string_view name_of(const Graph& graph, const Node& node, const Frame& frame) {
  const bool casts =
      node.formula() && node.formula()->form == Formula::Form::cast &&
      graph.values[node.inputs[0]].dtype.value_or(node.formula()->result) != node.formula()->result;
  return casts ? "astype" : std::string_view{frame.spec(node.output).function};
}

}  // namespace

ExecutionPlan::ExecutionPlan(const Graph& graph) {
  // A cluster that needs too many slots is cut in half, until all fit.
  for (std::set<NodeId> cuts;; stages_.clear()) {
    const std::size_t tried = cuts.size();
    for (const Cluster& cluster : clusters_within_memory(graph, cuts)) {
      Stage& stage = stages_.emplace_back();
      for (const NodeId id : cluster.nodes) stage.tasks.push_back({id});
      if (!is_worth_fusing(graph, cluster)) continue;
      if (std::optional<Assembly> assembly = assemble(graph, cluster.nodes, cluster.results)) {
        stage.kernel.emplace(graph, cluster, std::move(*assembly));
      } else {
        cuts.insert(cluster.nodes[cluster.nodes.size() / 2]);
      }
    }
    if (cuts.size() == tried) break;
  }
  find_last_uses(graph);
}

std::shared_ptr<const ExecutionPlan> ExecutionPlan::of(const Graph& graph) {
  struct Cache {
    runtime::GlobalMutex mutex;
    std::unordered_map<Graph, std::shared_ptr<const ExecutionPlan>, GraphHash> plans;
  };
  static Cache& cache = *new Cache;  // threads may outlive the static objects
  std::unique_lock lock{cache.mutex};
  if (const auto found = cache.plans.find(graph); found != cache.plans.end()) return found->second;
  lock.unlock();
  auto execution_plan = std::make_shared<const ExecutionPlan>(graph);
  lock.lock();
  if (cache.plans.size() == most_plans) cache.plans.clear();
  return cache.plans[graph] = std::move(execution_plan);
}

void ExecutionPlan::find_last_uses(const Graph& graph) {
  std::vector<bool> is_used_later(graph.buffers.size());
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    for (auto task = stage->tasks.rbegin(); task != stage->tasks.rend(); ++task) {
      const auto use = [&](ValueId value) {
        const int buffer = graph.values[value].buffer;
        if (buffer == none || is_used_later[buffer]) return;
        task->last_uses.push_back(buffer);
        is_used_later[buffer] = true;
      };
      std::ranges::for_each(graph.nodes[task->node].inputs, use);
      use(graph.nodes[task->node].output);
    }
  }
}

Failure ExecutionPlan::run(const Graph& graph, Frame& frame, std::vector<std::string>* explanation) const {
  Failure failure{nullptr, std::vector<bool>(graph.nodes.size())};
  const auto lacks_input = [&](const Task& task) {
    return lacks_a_source(graph, graph.nodes[task.node], failure);
  };
  const auto lose = [&](std::span<const Task> tasks) {
    if (!failure.error) failure.error = std::current_exception();
    for (const Task& task : tasks) failure.is_lost[task.node] = true;
  };
  const auto name = [&](const Task& task) { return name_of(graph, graph.nodes[task.node], frame); };

  for (const Stage& stage : stages_) {
    bool is_fused = stage.kernel && std::ranges::none_of(stage.tasks, lacks_input);
    try {
      is_fused = is_fused && stage.kernel->run(graph, frame);
    } catch (...) {
      lose(stage.tasks);
    }
    if (explanation && is_fused) {
      std::vector<std::string_view> names(stage.tasks.size());
      std::ranges::transform(stage.tasks, names.begin(), name);
      explanation->push_back(fmt::format("fused: {} ({})", fmt::join(names, ", "), stage.kernel->traffic()));
    }
    for (const Task& task : stage.tasks) {
      try {
        if (lacks_input(task)) {
          lose({&task, 1});
        } else if (!is_fused) {
          if (explanation) explanation->push_back(fmt::format("eager: {}", name(task)));
          run_alone(graph.nodes[task.node], frame);
        }
      } catch (...) {
        lose({&task, 1});
      }
      for (const int buffer : task.last_uses) frame.buffers[buffer].storage.reset();
    }
  }
  return failure;
}

}  // namespace usmarray::fusion
