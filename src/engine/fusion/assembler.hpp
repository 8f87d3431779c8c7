// From nodes that fuse to the interpreter's bytecode.
#pragma once

#include "engine/fusion/frame.hpp"
#include "kernels/interpreter/interpreter.hpp"

namespace usmarray::fusion {

/// A scalar that becomes the constant of a step when the program runs.
struct Binding {
  ValueId scalar = none;
  DType given = {};  ///< the dtype that it takes if it has none
  DType read = {};   ///< as which the step reads it
  int step = 0;
};

/// The bytecode's operands are the results, and then the inputs.
struct Assembly {
  kernels::Bytecode code;
  std::vector<ValueId> inputs;
  std::vector<Binding> bindings;

  kernels::Bytecode bind(const Frame& frame) const;
};

/// A program that computes `nodes` and stores `results`, which are among them. Both are sorted. Empty if it
/// would need too many slots.
std::optional<Assembly> assemble(const Graph& graph, const std::vector<NodeId>& nodes,
                                 const std::vector<NodeId>& results);

/// The number of the step that computes a value, or one of these.
using Term = int;
inline constexpr Term no_term = -1;
inline constexpr Term constant_term = -2;

/// A step that names its operands by their terms.
struct Draft {
  kernels::Opcode opcode;
  std::array<Term, 3> terms = {no_term, no_term, no_term};
  int operand = 0;
  std::uint64_t constant = 0;
  bool accumulates = false;  ///< the result replaces the second operand
};

/// Decides where values are kept between steps. Empty if there are too few slots. The caller sets the loop.
std::optional<kernels::Bytecode> allocate_slots(const std::vector<Draft>& drafts);

}  // namespace usmarray::fusion
