#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <ranges>

#include "core/error.hpp"

namespace usmarray {
namespace core {
namespace {

/// Whether the axes that `fastest_first` lists fill a block without gaps.
bool fills_block(const Layout& layout, auto&& fastest_first) {
  if (layout.size() == 0) return true;
  std::int64_t expected = 1;
  for (const int axis : fastest_first) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return false;
    expected *= layout.shape[axis];
  }
  return true;
}

/// Whether axis `a` of a result should be slower than axis `b`, if any input has a view on that.
/// Where the inputs disagree, the first decides.
std::optional<bool> is_slower(int a, int b, int ndim, std::span<const Layout* const> inputs) {
  for (const Layout* input : inputs) {
    const auto stride = [&](int axis) -> std::int64_t {
      axis -= ndim - input->ndim();
      return axis < 0 || input->shape[axis] == 1 ? 0 : std::abs(input->strides[axis]);
    };
    if (stride(a) != 0 && stride(b) != 0 && stride(a) != stride(b)) return stride(a) > stride(b);
  }
  return std::nullopt;
}

}  // namespace

AxisList all_axes(int ndim) {
  AxisList axes(ndim);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

AxisList without(AxisList axes, const AxisList& removed) {
  std::erase_if(axes, [&](int axis) { return std::ranges::count(removed, axis) != 0; });
  return axes;
}

std::vector<std::int64_t> pick(const std::vector<std::int64_t>& values, const AxisList& axes) {
  std::vector<std::int64_t> picked(axes.size());
  std::ranges::transform(axes, picked.begin(), [&](int axis) { return values[axis]; });
  return picked;
}

std::int64_t Layout::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

bool Layout::is_dense(const AxisList& order) const { return fills_block(*this, std::views::reverse(order)); }

bool Layout::is_c_contiguous() const {
  return fills_block(*this, std::views::reverse(std::views::iota(0, ndim())));
}

bool Layout::is_f_contiguous() const { return fills_block(*this, std::views::iota(0, ndim())); }

bool Layout::repeats_elements() const {
  for (int axis = 0; axis < ndim(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return size() != 0;
  }
  return false;
}

bool Layout::runs_backwards() const { return bounds().first < offset; }

std::pair<std::int64_t, std::int64_t> Layout::bounds() const {
  if (size() == 0) return {offset, offset};
  std::int64_t low = offset;
  std::int64_t high = offset + 1;
  for (int axis = 0; axis < ndim(); ++axis)
    (strides[axis] < 0 ? low : high) += strides[axis] * (shape[axis] - 1);
  return {low, high};
}

Layout Layout::select(const AxisList& axes) const { return {pick(shape, axes), pick(strides, axes), offset}; }

std::optional<Layout> Layout::broadcast(const Shape& target) const {
  const int added = static_cast<int>(target.size()) - ndim();
  if (added < 0) return std::nullopt;
  Layout result{target, Strides(target.size()), offset};
  for (int axis = 0; axis < ndim(); ++axis) {
    if (shape[axis] == target[added + axis]) {
      result.strides[added + axis] = strides[axis];
    } else if (shape[axis] != 1) {
      return std::nullopt;
    }
  }
  return result;
}

std::optional<Layout> Layout::reshape(const Shape& target) const {
  Layout result = dense_layout(target);
  result.offset = offset;
  if (size() == 0) return result;

  // From the fastest axis on, the new axes are cut out of evenly spaced runs of elements. A run takes
  // in the next old axis when it is too short, which needs that axis to continue its spacing.
  std::int64_t run = 1;
  std::int64_t step = 1;
  int next = ndim() - 1;
  for (int axis = result.ndim() - 1; axis >= 0; --axis) {
    for (; run % target[axis] != 0; --next) {
      if (shape[next] == 1) continue;
      if (run == 1) step = strides[next];
      if (strides[next] != step * run) return std::nullopt;
      run *= shape[next];
    }
    result.strides[axis] = step;
    run /= target[axis];
    step *= target[axis];
  }
  return result;
}

void Layout::slice(int axis, const Slice& slice) {
  const std::int64_t extent = shape[axis];
  const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
  const std::int64_t first = step > 0 ? 0 : -1;
  const std::int64_t last = extent + first;
  const auto position = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, first, last) : otherwise;
  };
  const std::int64_t start = position(slice.start, step > 0 ? first : last);
  const std::int64_t stop = position(slice.stop, step > 0 ? last : first);
  const std::int64_t distance = step > 0 ? stop - start : start - stop;

  shape[axis] = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  if (shape[axis] > 0) offset += start * strides[axis];
  if (shape[axis] > 1) strides[axis] *= step;
}

void Layout::insert_axis(int axis, std::int64_t extent, std::int64_t stride) {
  shape.insert(shape.begin() + axis, extent);
  strides.insert(strides.begin() + axis, stride);
}

Layout dense_layout(Shape shape, const AxisList& order) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (const int axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return {std::move(shape), std::move(strides)};
}

Layout dense_layout(Shape shape) {
  const AxisList order = all_axes(static_cast<int>(shape.size()));
  return dense_layout(std::move(shape), order);
}

AxisList memory_order(Order order, int ndim, std::span<const Layout* const> inputs) {
  AxisList axes = all_axes(ndim);
  if (order == Order::A) {
    const bool fortran = std::ranges::all_of(inputs, &Layout::is_f_contiguous) &&
                         !std::ranges::all_of(inputs, &Layout::is_c_contiguous);
    order = fortran ? Order::F : Order::C;
  }
  if (order == Order::F) std::ranges::reverse(axes);
  if (order != Order::K) return axes;

  // An insertion sort, because broadcast axes leave the order partial.
  for (int i = 1; i < ndim; ++i) {
    int place = i;
    for (int j = i - 1; j >= 0; --j) {
      const std::optional<bool> slower = is_slower(axes[i], axes[j], ndim, inputs);
      if (slower == false) break;
      if (slower == true) place = j;
    }
    std::rotate(axes.begin() + place, axes.begin() + i, axes.begin() + i + 1);
  }
  return axes;
}

void check_shape(std::string_view function, const Shape& shape, int itemsize) {
  if (shape.size() > max_ndim) {
    fail<ValueError>(function, "{} dimensions are too many; an array has at most {}", shape.size(), max_ndim);
  }
  std::int64_t bytes = itemsize;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ValueError>(function, "shape {} has a negative dimension", tuple(shape));
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail<ValueError>(function, "shape {} is too big; an array holds fewer than 2**63 bytes", tuple(shape));
    }
  }
}

void broadcast_into(std::string_view function, Shape& shape, const Shape& other) {
  if (shape.empty()) shape = other;
  if (shape == other) return;
  const std::size_t common = std::min(shape.size(), other.size());
  for (std::size_t back = 1; back <= common; ++back) {
    const std::int64_t a = shape[shape.size() - back];
    const std::int64_t b = other[other.size() - back];
    if (a != b && a != 1 && b != 1) {
      fail<ValueError>(function,
                       "shapes {} and {} do not broadcast; from the right, sizes must be equal or 1",
                       tuple(shape), tuple(other));
    }
  }
  shape.insert(shape.begin(), other.size() - common, 1);
  for (std::size_t back = 1; back <= other.size(); ++back) {
    if (std::int64_t& extent = shape[shape.size() - back]; extent == 1) extent = other[other.size() - back];
  }
}

}  // namespace core

Strides c_strides(const Shape& shape, std::int64_t step) {
  Strides strides(shape.size());
  // This wraps for a shape that is too big, which is refused wherever the strides are used.
  auto stride = static_cast<std::uint64_t>(step);
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    strides[axis] = static_cast<std::int64_t>(stride);
  return strides;
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) {
    core::check_shape("broadcast_shapes", shape, 1);
    core::broadcast_into("broadcast_shapes", result, shape);
  }
  return result;
}

}  // namespace usmarray
