// Manipulation functions.
#pragma once

#include <optional>
#include <vector>

#include "usmarray/array.hpp"

namespace usmarray {

// These return views. Those of the two broadcasts and `diagonal` are read-only.

Array broadcast_to(const Array& x, const Shape& shape);
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// It takes the place of the two axes as the last one. `offset` counts upwards from the main diagonal.
Array diagonal(const Array& x, std::int64_t offset = 0, std::int64_t axis1 = 0, std::int64_t axis2 = 1);
Array expand_dims(const Array& x, const Axes& axis);
Array flip(const Array& x, const Axes& axis = {});
Array moveaxis(const Array& x, const Axes& source, const Axes& destination);
Array permute_dims(const Array& x, const Axes& axes);
/// By default, every axis of length 1.
Array squeeze(const Array& x, const Axes& axis = {});
Array swapaxes(const Array& x, std::int64_t axis1, std::int64_t axis2);
std::vector<Array> unstack(const Array& x, std::int64_t axis = 0);

/// Any view of the block of memory that `x` lies in, which it must not leave. The strides, and the offset
/// from the first element of `x`, are in elements of the view.
Array as_strided(const Array& x, const Shape& shape, const Strides& strides, std::int64_t offset = 0,
                 std::optional<DType> dtype = {});

/// A view if the strides allow one, else a copy; `copy` forces or forbids that. One extent may be -1.
/// `order` is the order in which elements are counted: C or F.
Array reshape(const Array& x, const Shape& shape, std::optional<bool> copy = {}, Order order = Order::C);

// These return new arrays. Without an axis they work on flattened ones.

Array concat(const std::vector<Array>& arrays, std::optional<std::int64_t> axis = 0);
Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0);
Array repeat(const Array& x, const Operand& repeats, std::optional<std::int64_t> axis = {});
Array roll(const Array& x, const std::vector<std::int64_t>& shift, const Axes& axis = {});
Array tile(const Array& x, const Shape& repetitions);

}  // namespace usmarray
