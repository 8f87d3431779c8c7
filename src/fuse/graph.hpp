// What a traced function does: nodes in the order of their calls, and the values between them.
#pragma once

#include <string>
#include <variant>

#include "ops/tracer.hpp"

namespace usmarray::fusion {

using ops::AxesAggregate;
using ops::AxisList;
using ops::Call;
using ops::Formula;
using std::int64_t;

/// Indices into a graph's values and nodes.
using ValueId = int;
using NodeId = int;
inline constexpr int none = -1;

/// An array as the function saw it.
struct ArrayType {
  Device device;
  UsmType usm_type;
  DType dtype;
  Shape shape;

  static ArrayType of(const Array& x);
  bool describes(const Array& x, bool with_shape) const;
};

struct Value {
  std::optional<ArrayType> type = {};    ///< empty for a scalar
  std::optional<Operand> constant = {};  ///< what the function captured from outside
  NodeId producer = none;
  ValueId viewed = none;  ///< the input of the producer whose memory this shares
};

struct Node {
  std::string name;
  std::variant<Formula, AxesAggregate, Call> work;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs = {};

  const Formula* formula() const { return std::get_if<Formula>(&work); }
  const AxesAggregate* aggregate() const { return std::get_if<AxesAggregate>(&work); }
  const Call* call() const { return std::get_if<Call>(&work); }
  bool writes() const { return call() && call()->writes; }
};

/// The values that exist at one moment of a run, by ValueId.
using Frame = std::vector<std::optional<Operand>>;

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> arguments;
  std::vector<ValueId> parameters;
  std::vector<ValueId> results;
  bool reads_shapes = false;
  bool writes = false;

  const ArrayType& type(ValueId value) const { return *values[value].type; }

  /// The operation that puts the result of `node` where the function saw it.
  Operation operation(const Node& node) const;

  /// The results of `node` on the values in `frame`, by the eager kernels.
  std::vector<Array> run(const Node& node, const Frame& frame) const;
};

/// The first input of `node` in whose memory `result` lies, or none.
ValueId viewed_input(const Node& node, const Frame& frame, const Array& result);

/// Makes the nodes that fuse read the first of several equal values, so that the others are not needed.
void share_common_subexpressions(Graph& graph);

}  // namespace usmarray::fusion
