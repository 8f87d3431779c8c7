// Decides which nodes run together, and in which order.
#pragma once

#include <set>

#include "fuse/graph.hpp"

namespace usmarray::fusion {

/// Nodes that one kernel can compute, or a single one that does not fuse. Both lists are sorted.
struct Group {
  std::vector<NodeId> nodes;
  std::vector<NodeId> results;  ///< the nodes whose values are needed outside
};

/// The groups that compute the `wanted` values from those that are `known`, in an order to run them in.
/// Only nodes from `first` on are used, and no group has nodes both before and from one of the `cuts`.
std::vector<Group> form_groups(const Graph& graph, NodeId first, const std::vector<ValueId>& wanted,
                               const Frame& known, const std::set<NodeId>& cuts);

}  // namespace usmarray::fusion
