// Elementwise functions. Operands broadcast and promote; at least one must be an array.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "usmarray/array.hpp"
#include "usmarray/detail/elementwise_table.hpp"

namespace usmarray {

/// A function with two results takes an Output for each, and returns a pair.
#define USMARRAY_DECLARE(name, in, out, ...) \
  USMARRAY_RESULT_##out name(USMARRAY_PARAMETERS_##in, const USMARRAY_OUTPUT_##out& output = {});
USMARRAY_ELEMENTWISE(USMARRAY_DECLARE)
#undef USMARRAY_DECLARE

/// `x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind.
Array clip(const Array& x, const std::optional<Operand>& min, const std::optional<Operand>& max,
           const Output& output = {});

/// Views of the parts of `x`. The imaginary part of a real array is a read-only array of zeros.
Array real(const Array& x);
Array imag(const Array& x);

}  // namespace usmarray
