// A nest of loops over several strided operands: what every kernel is planned from.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.hpp"

namespace usmarray::plan {

inline constexpr int max_operands = 4;

/// One number for each operand, in bytes unless the operand is a position.
using Offsets = std::array<std::int64_t, max_operands>;

struct Axis {
  std::int64_t extent = 1;
  Offsets strides{};

  bool operator==(const Axis&) const = default;
};

/// From the fastest axis to the slowest. No axes means one element.
using Loop = std::vector<Axis>;

/// A loop over `shape` in C order, in which no operand moves yet.
Loop loop_over(const Shape& shape);

/// Makes `operand` follow `layout`, whose strides count `unit`s and whose shape broadcasts to the loop's.
void follow(Loop& loop, int operand, const core::Layout& layout, std::int64_t unit);

/// The same elements in the order that suits the memory of the earliest operands, on as few axes as possible.
Loop simplify(Loop loop);

std::int64_t size(const Loop& loop);

/// Removes an axis and returns it; an empty loop gives an axis of one element.
Axis take_axis(Loop& loop, std::size_t position = 0);

/// The position of the first of the longest axes.
std::size_t longest_axis(const Loop& loop);

/// `axis` cut into pieces of `length` elements: an axis over the pieces.
Axis pieces(const Axis& axis, std::int64_t length);

/// An axis along which some operand has a smaller stride than along the first, as in a transposition.
std::optional<std::size_t> transposed_axis(const Loop& loop);

/// For a simplified loop in which the first two operands move elements of `size` bytes. If their rows are
/// dense, makes it count the widest words that divide the rows, the other strides and `multiples`. Returns
/// the size of what it then counts.
int widen_rows(Loop& loop, int size, std::int64_t multiples);

}  // namespace usmarray::plan
