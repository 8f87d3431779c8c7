// Which nodes the interpreter can run, and in which dtypes.
#pragma once

#include "core/value.hpp"
#include "engine/fusion/graph.hpp"
#include "kernels/interpreter/interpreter.hpp"

namespace usmarray::fusion {

/// The dtype in which the interpreter computes on `dtype`.
constexpr DType arithmetic_dtype(DType dtype) { return dtype == bool_ ? dtype : kernels::widened(dtype); }

/// How the interpreter reduces: it combines elements of `dtype` with `function`, starting from `identity`.
struct Monoid {
  core::Function function;
  DType dtype;
  core::Value identity;
};

/// For elements of `input`. Empty if the state of the reduction is more than one number.
std::optional<Monoid> monoid_for(const Aggregate& aggregate, DType input);

/// For a node that reduces and can fuse.
inline Monoid monoid_for(const Graph& graph, const Node& node) {
  return *monoid_for(*node.aggregate(), graph.dtype(node.inputs[0]));
}

/// Whether the interpreter can do `work`.
bool can_fuse(const engine::Work& work, std::span<const Operand> operands, const Device& device);

/// Whether computing `node` twice in fused kernels takes less time than storing it once.
bool is_cheap(const Node& node);

/// The dtype in which the interpreter writes what `node` gives: its result, or partial ones if it reduces.
DType stored_dtype(const Graph& graph, const Node& node);

}  // namespace usmarray::fusion
