// Several nodes that run as one pass of the interpreter.
//
// The interpreter reduces only by folding up to plan::max_iterations elements of one axis into each of its
// results. The eager kernels finish the reduction on those, which are that much fewer than the elements.
#pragma once

#include "engine/fusion/assembler.hpp"

namespace usmarray::fusion {

class Kernel {
 public:
  /// Any results that reduce do so along the same axes.
  Kernel(const Graph& graph, const Cluster& cluster, Assembly assembly);

  /// Returns false, and does nothing, if the eager kernels are faster at this size.
  bool run(const Graph& graph, Frame& frame) const;

  /// What is read and written: "reads 2 arrays, writes 1".
  std::string traffic() const;

 private:
  bool pays(const runtime::Hardware& hardware, int64_t elements, int64_t passes) const;

  std::vector<NodeId> results_;
  Assembly assembly_;
  AxisList reduced_;
  int64_t eager_launches_ = 0;  ///< apart from those of the reductions, which the kernel needs too
  int64_t eager_bytes_ = 0;     ///< that the eager kernels move for each element
};

}  // namespace usmarray::fusion
