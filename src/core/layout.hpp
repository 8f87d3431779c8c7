// Where the elements of an array lie, and the arithmetic of views.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "usmarray/core/shape.hpp"

namespace usmarray::core {

/// Axis numbers, each between 0 and the number of dimensions.
using AxisList = std::vector<int>;

/// The axes 0 to `ndim - 1`.
AxisList all_axes(int ndim);

/// The elements of `axes` that `removed` does not hold.
AxisList without(AxisList axes, const AxisList& removed);

/// `values[axis]` for each of `axes`.
std::vector<std::int64_t> pick(const std::vector<std::int64_t>& values, const AxisList& axes);

struct Layout {
  Shape shape;
  Strides strides;          ///< in elements
  std::int64_t offset = 0;  ///< of the element at index zero

  int ndim() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const;

  /// Whether the elements fill a block without gaps when `order` lists the axes from slowest to fastest.
  bool is_dense(const AxisList& order) const;
  bool is_c_contiguous() const;
  bool is_f_contiguous() const;

  /// Whether several indices are known to share an element.
  bool repeats_elements() const;

  /// Whether some step from an element to the next is negative.
  bool runs_backwards() const;

  /// The offsets of the lowest element and of the one after the highest. Equal if there are none.
  std::pair<std::int64_t, std::int64_t> bounds() const;

  /// Only the listed axes, in that order; the others are fixed at index zero.
  Layout select(const AxisList& axes) const;

  /// Empty if the shape cannot be broadcast to `target`.
  std::optional<Layout> broadcast(const Shape& target) const;

  /// Empty if no strides give the elements, read in C order, the shape `target`.
  std::optional<Layout> reshape(const Shape& target) const;

  /// Narrows `axis` in place. The step must not be zero.
  void slice(int axis, const Slice& slice);

  void insert_axis(int axis, std::int64_t extent = 1, std::int64_t stride = 0);
};

/// A layout without gaps; `order` lists the axes from slowest to fastest.
Layout dense_layout(Shape shape, const AxisList& order);
Layout dense_layout(Shape shape);

/// The axes of an `ndim`-dimensional result from slowest to fastest. `inputs` are aligned at their last axes.
AxisList memory_order(Order order, int ndim, std::span<const Layout* const> inputs = {});

/// Throws unless an array of `shape` with elements of `itemsize` bytes can be addressed.
void check_shape(std::string_view function, const Shape& shape, int itemsize);

/// Widens `shape` to what it and `other` broadcast to, or throws.
void broadcast_into(std::string_view function, Shape& shape, const Shape& other);

}  // namespace usmarray::core
