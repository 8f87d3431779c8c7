// The fused kernels and eager calls that compute some values of a graph.
#pragma once

#include "fuse/kernel.hpp"

namespace usmarray::fusion {

class Schedule {
 public:
  /// Computes the `wanted` values from those that are `known`, with the nodes from `first` on.
  Schedule(const Graph& graph, NodeId first, const std::vector<ValueId>& wanted, const Frame& known);

  /// Drops each value from `frame` after its last use, unless it is wanted. Stops and returns false if a
  /// call's results are not as the function saw them.
  bool run(const Graph& graph, Frame& frame) const;

  std::string explain(const Graph& graph) const;

 private:
  struct Task {
    NodeId node;
    std::vector<ValueId> last_uses = {};
  };

  /// The kernel does all the tasks. Without one, or if it declines, they run one by one.
  struct Stage {
    std::vector<Task> tasks;
    std::optional<Kernel> kernel;
  };

  void find_last_uses(const Graph& graph, const std::vector<ValueId>& wanted);

  std::vector<Stage> stages_;
};

}  // namespace usmarray::fusion
