// The structure of deferred work: nodes in the order of their calls, and the values between them.
//
// A graph has no array, shape or number in it, so it serves as the key of the plan made from it.
#pragma once

#include <set>

#include "engine/deferral.hpp"

namespace usmarray::fusion {

using engine::Aggregate;
using engine::AxisList;
using engine::Formula;
using engine::Layout;
using std::int64_t;

/// Indices into a graph's values and nodes.
using ValueId = int;
using NodeId = int;
inline constexpr int none = -1;

/// A scalar, the result of a node, or an input: elements that are read from memory.
struct Value {
  std::optional<DType> dtype = {};  ///< empty for a scalar
  int buffer = none;                ///< where eager code would have it
  NodeId producer = none;
  std::vector<NodeId> writers = {};  ///< the nodes that store to the memory of an input before it is read

  bool operator==(const Value&) const = default;
};

/// The memory of an array and its views.
struct Buffer {
  int weight;  ///< its size, on a coarse scale of the graph's own
  bool exists_before;
  bool exists_after;

  bool operator==(const Buffer&) const = default;
};

struct Node {
  engine::Work work;
  std::vector<ValueId> inputs;
  ValueId output;
  int domain;  ///< the same for nodes that loop over the same shape on the same queue
  bool can_fuse;
  bool is_stored = false;  ///< whatever the clustering, because its array can still be read

  /// The nodes that use the memory of the result before it, in order. Those that keep to the same element at
  /// each index may share a kernel with it.
  std::vector<NodeId> after = {};
  std::vector<NodeId> after_or_with = {};

  const Formula* formula() const { return std::get_if<Formula>(&work); }
  const Aggregate* aggregate() const { return std::get_if<Aggregate>(&work); }
  bool operator==(const Node&) const = default;
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<Buffer> buffers;

  DType dtype(ValueId value) const { return *values[value].dtype; }
  bool operator==(const Graph&) const = default;
};

/// Nodes that one kernel can compute, or a single one that does not fuse. Both lists are sorted.
struct Cluster {
  std::vector<NodeId> nodes;
  std::vector<NodeId> results;  ///< the nodes whose values are needed outside
};

/// The clusters that compute what is stored, in an order to run them in. No cluster has nodes both before and
/// from one of the `cuts`.
std::vector<Cluster> form_clusters(const Graph& graph, const std::set<NodeId>& cuts);

}  // namespace usmarray::fusion
