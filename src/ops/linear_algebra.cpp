#include "engine/product.hpp"
#include "kernels/inner/convolution.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

/// The shape that the leading axes of two stacks of matrices broadcast to.
Shape stack_shape(const Operation& op, const Array& a, const Array& b) {
  Shape shape(a.shape().begin(), a.shape().end() - 2);
  core::broadcast_into(op.name(), shape, {b.shape().begin(), b.shape().end() - 2});
  return shape;
}

/// A result in C order, as a stack of matrices of so many rows and columns.
Array as_stack(const Array& result, Shape stack, int64_t rows, int64_t columns) {
  stack.insert(stack.end(), {rows, columns});
  if (stack == result.shape()) return result;
  Layout dense = core::dense_layout(std::move(stack));
  dense.offset = result.offset();
  return with_layout(result, std::move(dense));
}

/// `x` as a matrix whose rows and columns run over the given axes.
Array as_matrix(const Array& x, AxisList rows, const AxisList& columns) {
  const Shape shape{layout(x).select(rows).size(), layout(x).select(columns).size()};
  rows.insert(rows.end(), columns.begin(), columns.end());
  return reshape(with_layout(x, layout(x).select(rows)), shape);
}

/// `sliding_dot` in a `wide` dtype, which is no half type.
Array slide(const Operation& op, const Array& signal, const Array& taps, int64_t before, int64_t after,
            DType wide) {
  const int64_t count = taps.size();
  const Array dense = contiguous(op, taps, wide);
  const bool is_floating = kind(wide) >= Kind::real;
  // Short ends take less time by themselves than a copy of the signal does.
  const bool pads = before + after > 0 && (count > plan::max_additions || !is_floating);
  const Array source =
      pads ? concat({filled(op, {before}, wide, 0), cast(op, signal, wide), filled(op, {after}, wide, 0)})
           : contiguous(op, signal, wide);
  const int64_t windows = source.size() - count + 1;
  const int64_t first = pads ? 0 : before;
  Array result = op.allocate({before + signal.size() + after - count + 1}, wide);
  matmul(as_strided(source, {windows, count}, {1, 1}), dense, slice(result, 0, first, first + windows));
  if (before + after > 0 && is_floating) {
    run(op, {&result}, {&source, &dense}, [&](runtime::Queue& queue) {
      kernels::sum_ends(queue,
                        {view(result), view(source).data + (before - first) * itemsize(wide), signal.size(),
                         view(dense).data, count, before, after},
                        pads);
    });
  }
  return result;
}

}  // namespace

Array matmul(const Array& x1, const Array& x2, const std::optional<Array>& out) {
  const Operation op{"matmul", x1, x2, out};
  if (x1.ndim() == 0 || x2.ndim() == 0)
    fail<ValueError>(op, "an operand is 0-dimensional; use * to multiply by a number");
  const Array a = x1.ndim() == 1 ? insert_axis(x1, 0) : x1;
  const Array b = x2.ndim() == 1 ? insert_axis(x2, 1) : x2;
  if (a.shape().back() != b.shape()[b.ndim() - 2]) {
    fail<ValueError>(op, "shapes {} and {} do not fit; the first has {} columns and the second {} rows",
                     core::tuple(x1.shape()), core::tuple(x2.shape()), a.shape().back(),
                     b.shape()[b.ndim() - 2]);
  }
  const int64_t rows = a.shape()[a.ndim() - 2];
  const int64_t columns = b.shape().back();
  Shape stack = stack_shape(op, a, b);
  Shape shape = stack;
  if (x1.ndim() > 1) shape.push_back(rows);
  if (x2.ndim() > 1) shape.push_back(columns);

  const DType dtype = op.promote({x1, x2});
  if (out) op.check_output(*out, shape, dtype);
  const bool is_direct = out && out->dtype() == dtype && layout(*out).is_c_contiguous() &&
                         !may_overlap(*out, x1) && !may_overlap(*out, x2);
  Array result = is_direct ? *out : op.allocate(std::move(shape), dtype);
  multiply_into(op, as_stack(result, std::move(stack), rows, columns), a, b);
  return deliver(op, std::move(result), is_direct ? std::nullopt : out);
}

Array tensordot(const Array& x1, const Array& x2, int64_t axes) {
  if (axes < 0 || axes > std::min(x1.ndim(), x2.ndim()))
    fail<ValueError>(Operation{"tensordot"}, "cannot contract {} axes of shapes {} and {}", axes,
                     core::tuple(x1.shape()), core::tuple(x2.shape()));
  std::vector<int64_t> last(axes);
  std::vector<int64_t> first(axes);
  for (int64_t i = 0; i < axes; ++i) std::tie(last[i], first[i]) = std::pair{i - axes, i};
  return tensordot(x1, x2, last, first);
}

Array tensordot(const Array& x1, const Array& x2, const Axes& axes1, const Axes& axes2) {
  const Operation op{"tensordot", x1, x2};
  const AxisList inner1 = op.axes(axes1, x1.ndim());
  const AxisList inner2 = op.axes(axes2, x2.ndim());
  if (core::pick(x1.shape(), inner1) != core::pick(x2.shape(), inner2)) {
    fail<ValueError>(op, "the contracted axes have lengths {} and {}; they must be the same",
                     core::tuple(core::pick(x1.shape(), inner1)),
                     core::tuple(core::pick(x2.shape(), inner2)));
  }
  const AxisList outer1 = core::without(core::all_axes(x1.ndim()), inner1);
  const AxisList outer2 = core::without(core::all_axes(x2.ndim()), inner2);
  Shape shape = core::pick(x1.shape(), outer1);
  for (const int axis : outer2) shape.push_back(x2.shape()[axis]);
  core::check_shape(op.name(), shape, 1);
  return reshape(matmul(as_matrix(x1, outer1, inner1), as_matrix(x2, inner2, outer2)), shape);
}

// The windows are a view, so this is a matrix times a vector.
Array sliding_dot(const Array& signal, const Array& taps, int64_t before, int64_t after) {
  const Operation op{"sliding_dot", signal, taps};
  for (const Array& x : {signal, taps}) op.check_ndim(x, 1);
  const int64_t count = taps.size();
  if (count > signal.size() || std::min(before, after) < 0 || std::max(before, after) >= count) {
    fail<ValueError>(op,
                     "{} taps cannot reach {} and {} beyond {} elements; give the longer vector first, and "
                     "reaches below the taps' number",
                     count, before, after, signal.size());
  }
  const DType dtype = op.promote({signal, taps});
  const DType wide = core::compute_dtype(dtype);
  const int64_t length = before + signal.size() + after - count + 1;
  const int64_t scratch = wide == dtype ? 0 : 2 * length * itemsize(wide);
  const std::vector parts = slabs(op, length, scratch, length * itemsize(dtype));
  // A slab has to be as long as the taps.
  if (parts.size() == 1 || parts.back().end - parts.back().begin < count)
    return asarray(slide(op, signal, taps, before, after, wide), {.dtype = dtype, .usm_type = op.usm_type()});
  Array result = op.allocate({length}, dtype);
  for (const Slab& slab : parts) {
    const Slab reach{slab.begin - before, slab.end - before + count - 1};
    const Slab read{std::max<int64_t>(reach.begin, 0), std::min(reach.end, signal.size())};
    assign(op, slab.of(result),
           slide(op, read.of(signal), taps, read.begin - reach.begin, reach.end - read.end, wide));
  }
  return result;
}

Array vecdot(const Array& x1, const Array& x2, int64_t axis) {
  const Operation op{"vecdot", x1, x2};
  if (x1.ndim() == 0 || x2.ndim() == 0)
    fail<ValueError>(op, "an operand is 0-dimensional; use * to multiply by a number");
  const Array a = move_axis(x1, op.axis(axis, x1.ndim()), x1.ndim() - 1);
  const Array b = move_axis(x2, op.axis(axis, x2.ndim()), x2.ndim() - 1);
  if (a.shape().back() != b.shape().back()) {
    fail<ValueError>(op, "the vectors have lengths {} and {}; they must be the same", a.shape().back(),
                     b.shape().back());
  }
  Shape shape;
  try {
    shape = op.broadcast(std::array<Operand, 2>{a, b});
  } catch (const ValueError&) {
    fail<ValueError>(op, "shapes {} and {} do not broadcast apart from axis {}", core::tuple(x1.shape()),
                     core::tuple(x2.shape()), axis);
  }
  shape.pop_back();
  Array result = op.allocate(shape, op.promote({x1, x2}));
  multiply_into(op, as_stack(result, std::move(shape), 1, 1), insert_axis(a, a.ndim() - 1),
                insert_axis(b, b.ndim()), true);
  return result;
}

}  // namespace usmarray
