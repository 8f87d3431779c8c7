// The fused kernels and eager calls that evaluate a graph.
#pragma once

#include <exception>

#include "engine/fusion/kernel.hpp"

namespace usmarray::fusion {

struct Failure {
  std::exception_ptr error;   ///< the first, or null
  std::vector<bool> is_lost;  ///< by NodeId
};

class ExecutionPlan {
 public:
  explicit ExecutionPlan(const Graph& graph);

  /// The same from a cache.
  static std::shared_ptr<const ExecutionPlan> of(const Graph& graph);

  /// Does all the work that does not depend on a part that fails. Adds a line to `explanation`, unless that
  /// is null, for each kernel.
  Failure run(const Graph& graph, Frame& frame, std::vector<std::string>* explanation) const;

 private:
  struct Task {
    NodeId node;
    std::vector<int> last_uses = {};  ///< of buffers
  };

  /// The kernel does all the tasks. Without one, or if it declines, they run one by one.
  struct Stage {
    std::vector<Task> tasks;
    std::optional<Kernel> kernel;
  };

  void find_last_uses(const Graph& graph);

  std::vector<Stage> stages_;
};

}  // namespace usmarray::fusion
