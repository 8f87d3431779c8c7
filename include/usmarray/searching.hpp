// Searching functions.
#pragma once

#include <optional>
#include <vector>

#include "usmarray/array.hpp"

namespace usmarray {

/// The first position of the extreme value, or of a NaN, counted in C order over the reduced axes.
Array argmin(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array argmax(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
/// The same without the NaNs. They wait, and throw ValueError if a line has nothing else.
Array nanargmin(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanargmax(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});

Array count_nonzero(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});

/// For each axis, the indices of the elements that are not zero.
std::vector<Array> nonzero(const Array& x);

enum class Side : std::uint8_t { left, right };

/// Where each of `x2` would go in the sorted `x1`, or in `x1[sorter]`.
Array searchsorted(const Array& x1, const Operand& x2, Side side = Side::left,
                   const std::optional<Array>& sorter = {});

Array where(const Array& condition, const Operand& x1, const Operand& x2, const Output& output = {});

}  // namespace usmarray
