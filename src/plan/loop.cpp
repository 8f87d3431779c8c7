#include "plan/loop.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/arithmetic.hpp"

namespace usmarray::plan {
namespace {

/// The first operand that moves along both axes decides.
bool is_faster(const Axis& a, const Axis& b) {
  for (int operand = 0; operand < max_operands; ++operand) {
    const std::int64_t along_a = std::abs(a.strides[operand]);
    const std::int64_t along_b = std::abs(b.strides[operand]);
    if (along_a != 0 && along_b != 0 && along_a != along_b) return along_a < along_b;
  }
  return false;
}

bool continues(const Axis& fast, const Axis& slow) {
  return pieces(fast, fast.extent).strides == slow.strides;
}

}  // namespace

Loop loop_over(const Shape& shape) {
  Loop loop(shape.size());
  std::ranges::transform(shape, loop.rbegin(), [](std::int64_t extent) { return Axis{extent}; });
  return loop;
}

void follow(Loop& loop, int operand, const core::Layout& layout, std::int64_t unit) {
  for (int axis = 0; axis < layout.ndim(); ++axis) {
    if (layout.shape[axis] != 1)
      loop[layout.ndim() - 1 - axis].strides[operand] = layout.strides[axis] * unit;
  }
}

Loop simplify(Loop loop) {
  std::erase_if(loop, [](const Axis& axis) { return axis.extent == 1; });
  // An insertion sort, because broadcasting leaves the order partial.
  for (std::size_t i = 1; i < loop.size(); ++i) {
    for (std::size_t j = i; j > 0 && is_faster(loop[j], loop[j - 1]); --j) std::swap(loop[j], loop[j - 1]);
  }
  for (std::size_t i = loop.size(); i-- > 1;) {
    if (continues(loop[i - 1], loop[i])) loop[i - 1].extent *= take_axis(loop, i).extent;
  }
  return loop;
}

std::int64_t size(const Loop& loop) {
  std::int64_t count = 1;
  for (const Axis& axis : loop) count *= axis.extent;
  return count;
}

Axis take_axis(Loop& loop, std::size_t position) {
  if (loop.empty()) return {};
  const Axis axis = loop[position];
  loop.erase(loop.begin() + static_cast<std::ptrdiff_t>(position));
  return axis;
}

std::size_t longest_axis(const Loop& loop) {
  return std::ranges::max_element(loop, {}, &Axis::extent) - loop.begin();
}

Axis pieces(const Axis& axis, std::int64_t length) {
  Axis result{ceil_div(axis.extent, length), axis.strides};
  for (std::int64_t& stride : result.strides) stride *= length;
  return result;
}

std::optional<std::size_t> transposed_axis(const Loop& loop) {
  for (int operand = 0; operand < max_operands; ++operand) {
    std::size_t fastest = 0;
    for (std::size_t i = 1; i < loop.size(); ++i) {
      const std::int64_t stride = std::abs(loop[i].strides[operand]);
      if (stride != 0 && stride < std::abs(loop[fastest].strides[operand])) fastest = i;
    }
    if (fastest != 0) return fastest;
  }
  return std::nullopt;
}

int widen_rows(Loop& loop, int size, std::int64_t multiples) {
  if (loop.empty() || loop[0].strides != Offsets{size, size}) return size;
  Axis& row = loop[0];
  multiples |= row.extent * size;
  for (const Axis& axis : std::span{loop}.subspan(1)) multiples |= axis.strides[0] | axis.strides[1];
  const std::int64_t wide = multiples & -multiples;
  if (wide <= size) return size;
  row = {row.extent * size / wide, {wide, wide}};
  if (row.extent == 1) take_axis(loop);
  return static_cast<int>(wide);
}

}  // namespace usmarray::plan
