// Several nodes that run as one pass of the interpreter.
//
// The interpreter reduces only by folding up to plan::max_turns elements of one axis into each of its
// results. The eager kernels finish the reduction on those, which are that much fewer than the elements.
#pragma once

#include "fuse/assembler.hpp"

namespace usmarray::fusion {

class Kernel {
 public:
  /// `results` are the nodes whose values go to memory. Any that reduce do so along the same axes.
  Kernel(const Graph& graph, const std::vector<NodeId>& nodes, const std::vector<NodeId>& results,
         Assembly assembly);

  /// Returns false if a result has no elements, or inputs that do not broadcast.
  bool run(const Graph& graph, Frame& frame) const;

  /// What is read and written: "reads 2 arrays, writes 1".
  std::string traffic() const;

 private:
  struct Result {
    NodeId node;
    std::vector<ValueId> inputs;  ///< of the kernel, on which this one depends
  };

  /// A pass for each result, for when they no longer have one shape.
  bool run_apart(const Graph& graph, Frame& frame) const;

  std::vector<NodeId> nodes_;
  std::vector<Result> results_;
  Assembly assembly_;
  AxisList reduced_;
};

}  // namespace usmarray::fusion
