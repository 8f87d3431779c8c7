// Sorting. It is stable and puts NaNs last, in either direction; complex numbers go by their real part first.
#pragma once

#include <utility>

#include "usmarray/array.hpp"

namespace usmarray {

Array sort(const Array& x, std::int64_t axis = -1, bool descending = false);
Array argsort(const Array& x, std::int64_t axis = -1, bool descending = false);

/// `x` with each element `kth` where sorting would put it, nothing larger before it, and nothing smaller
/// after it.
Array partition(const Array& x, const std::vector<std::int64_t>& kth, std::int64_t axis = -1);
Array argpartition(const Array& x, const std::vector<std::int64_t>& kth, std::int64_t axis = -1);

/// What `sort(x)` has at the `ranks` along the last axis. Their other axes broadcast, and they are clipped to
/// the range.
Array order_statistics(const Array& x, const Array& ranks);

/// The `k` largest or smallest values along an axis, in sorted order, and their indices.
std::pair<Array, Array> top_k(const Array& x, std::int64_t k, std::int64_t axis = -1, bool largest = true);

}  // namespace usmarray
