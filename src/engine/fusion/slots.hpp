// Decides where the values of a program are kept between its steps.
#pragma once

#include <optional>

#include "kernels/interpreter/interpreter.hpp"

namespace usmarray::fusion {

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

/// The steps and the number of slots, if there are enough. The loop is left to the caller.
std::optional<kernels::Bytecode> allocate_slots(const std::vector<Draft>& drafts);

}  // namespace usmarray::fusion
