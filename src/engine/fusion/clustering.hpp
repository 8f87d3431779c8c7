// Decides which nodes run together, and in which order.
#pragma once

#include <set>

#include "engine/fusion/graph.hpp"

namespace usmarray::fusion {

/// Nodes that one kernel can compute, or a single one that does not fuse. Both lists are sorted.
struct Cluster {
  std::vector<NodeId> nodes;
  std::vector<NodeId> results;  ///< the nodes whose values are needed outside
};

/// The clusters that compute what is stored, in an order to run them in. No cluster has nodes both before and
/// from one of the `cuts`.
std::vector<Cluster> form_clusters(const Graph& graph, const std::set<NodeId>& cuts);

}  // namespace usmarray::fusion
