// Sorting. It is stable and puts NaNs last, in either direction; complex numbers go by their real part first.
#pragma once

#include <utility>

#include "usmarray/array.hpp"

namespace usmarray {

Array sort(const Array& x, std::int64_t axis = -1, bool descending = false);
Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// The `k` largest or smallest values along an axis, in sorted order, and their indices.
std::pair<Array, Array> top_k(const Array& x, std::int64_t k, std::int64_t axis = -1, bool largest = true);

}  // namespace usmarray
