// The kernels of the special functions. A result is dense, not empty, and of single or double precision.
#pragma once

#include <span>
#include <usmarray/special.hpp>

#pragma GCC visibility push(hidden)

namespace usmarray::special::kernels {

/// The operands come from `laid_out_as`.
#define USMARRAY_DECLARE(name, ...) \
  void name(const Operation& op, const Array& result, std::span<const Operand> operands);
USMARRAY_SPECIAL_FUNCTIONS(USMARRAY_DECLARE)
#undef USMARRAY_DECLARE

/// Along the last axis of arrays in C order.
void softmax(const Operation& op, const Array& result, const Array& x, bool takes_logarithm);

}  // namespace usmarray::special::kernels

#pragma GCC visibility pop
