// Set functions. Unique values come sorted, and every NaN is one of its own.
#pragma once

#include <utility>

#include "usmarray/array.hpp"

namespace usmarray {

struct UniqueAll {
  Array values;
  Array indices;          ///< of each value's first occurrence in the flattened input
  Array inverse_indices;  ///< into `values`, in the input's shape
  Array counts;
};

UniqueAll unique_all(const Array& x);
/// The values, and their counts.
std::pair<Array, Array> unique_counts(const Array& x);
/// The values, and the inverse indices.
std::pair<Array, Array> unique_inverse(const Array& x);
Array unique_values(const Array& x);

/// Whether each of `x1` occurs in `x2`.
Array isin(const Operand& x1, const Operand& x2, bool invert = false);

}  // namespace usmarray
