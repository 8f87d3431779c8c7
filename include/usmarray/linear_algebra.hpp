// The linear algebra of the standard's main namespace. Integer products are exact modulo their width.
#pragma once

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

Array matmul(const Array& x1, const Array& x2, const std::optional<Array>& out = {});

/// The sum of `signal[i + j] * taps[j]` for each shift `i` at which the taps reach at most `before` and
/// `after` elements beyond the signal. The two are vectors, the taps no longer than the signal, and longer
/// than those reaches.
Array sliding_dot(const Array& signal, const Array& taps, std::int64_t before = 0, std::int64_t after = 0);

/// A view with the last two axes swapped.
Array matrix_transpose(const Array& x);

/// Contracts the last `axes` axes of `x1` with the first of `x2`.
Array tensordot(const Array& x1, const Array& x2, std::int64_t axes = 2);
Array tensordot(const Array& x1, const Array& x2, const Axes& axes1, const Axes& axes2);

/// The sum of `conj(x1) * x2` along an axis.
Array vecdot(const Array& x1, const Array& x2, std::int64_t axis = -1);

}  // namespace usmarray
