// Shapes, axes, slices and memory orders.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace usmarray {

inline constexpr int max_ndim = 64;

using Shape = std::vector<std::int64_t>;

/// The step between neighbours along each axis. It may be negative or zero.
using Strides = std::vector<std::int64_t>;

/// How a new array is laid out, with NumPy's meanings.
enum class Order : std::uint8_t {
  C,  ///< the last axis is the fastest
  F,  ///< the first axis is the fastest
  A,  ///< F if the inputs are, else C
  K,  ///< as close to the inputs as possible
};

/// A choice of axes; negative ones count from the end. The default chooses all.
class Axes {
 public:
  Axes() = default;
  Axes(std::int64_t axis) : listed_{{axis}} {}
  Axes(std::initializer_list<std::int64_t> axes) : listed_{axes} {}
  Axes(std::vector<std::int64_t> axes) : listed_{std::move(axes)} {}

  /// Empty when all axes are chosen.
  const std::optional<std::vector<std::int64_t>>& listed() const { return listed_; }

 private:
  std::optional<std::vector<std::int64_t>> listed_;
};

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// The strides of `shape` in C order, with `step` between neighbours along the last axis.
Strides c_strides(const Shape& shape, std::int64_t step = 1);

/// The shape that all of `shapes` broadcast to.
Shape broadcast_shapes(const std::vector<Shape>& shapes);

}  // namespace usmarray
