#include "kernels/matmul/matmul.hpp"
#include "ops/chapter.hpp"
#include "plan/tuning.hpp"

namespace usmarray {
namespace {

/// The sum of `a * b` along the last axis. Products of half types are not rounded on the way.
Array sum_of_products(const Operation& op, const Array& a, const Array& b, DType dtype) {
  const DType compute = core::compute_dtype(dtype);
  const std::array<Operand, 2> factors{a, b};
  const Array products = map_result(op, factors, compute, {});
  map_into(op, kernels::function_kernel(core::Function::multiply, compute, compute), products, factors,
           compute);
  return cast(op, sum(products, -1, {.dtype = compute}), dtype);
}

/// The product of two stacks of matrices, whose shapes have been checked.
Array multiply_stacks(const Operation& op, const Array& a, const Array& b, const Shape& shape, DType dtype) {
  const int64_t rows = a.shape()[a.ndim() - 2];
  const int64_t depth = a.shape().back();
  const int64_t columns = b.shape().back();
  if (a.size() == 0 || b.size() == 0) return filled(op, shape, dtype, 0);
  // Vectors and tiny matrices would leave the tiles almost empty.
  if (rows == 1 || columns == 1 || rows * columns <= plan::min_tiled_matmul)
    return contiguous(op, sum_of_products(op, insert_axis(a, a.ndim() - 1),
                                          insert_axis(matrix_transpose(b), b.ndim() - 2), dtype));

  const DType wide = dtype == bool_                                        ? int64
                     : kind(dtype) == Kind::integer && itemsize(dtype) < 4 ? int32
                                                                           : dtype;
  const Array left = insert_axis(cast(op, a, wide), a.ndim());
  const Array right = insert_axis(cast(op, b, wide), b.ndim() - 2);
  const Array out = op.allocate(shape, wide);
  const Array product = insert_axis(out, out.ndim() - 1);
  // The loop's fastest axes are the columns, the depth and the rows.
  Shape extents = product.shape();
  extents[extents.size() - 2] = depth;
  plan::Loop loop = plan::loop_over(extents);
  for (int operand = 0; const Array* x : {&product, &left, &right})
    plan::follow(loop, operand++, layout(*x), itemsize(wide));

  kernels::Matmul job{view(product), view(left), view(right), {}, loop[2], loop[0], loop[1]};
  job.batch = plan::simplify({loop.begin() + 3, loop.end()});
  // The cost is counted in elements of an elementwise kernel, each worth about 32 multiplications.
  const double elements = std::min(0x1p62, static_cast<double>(out.size()) * static_cast<double>(depth) / 32);
  const auto multiply = [&](runtime::Queue& queue) { kernels::matmul(queue, std::move(job)); };
  run(op, {&out}, {&left, &right}, multiply, static_cast<int64_t>(elements));
  return cast(op, out, dtype);
}

/// `x` as a matrix whose rows and columns run over the given axes.
Array as_matrix(const Array& x, AxisList rows, const AxisList& columns) {
  const Shape shape{layout(x).select(rows).size(), layout(x).select(columns).size()};
  rows.insert(rows.end(), columns.begin(), columns.end());
  return reshape(with_layout(x, layout(x).select(rows)), shape);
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
  Shape stacked(a.shape().begin(), a.shape().end() - 2);
  core::broadcast_into(op.name(), stacked, {b.shape().begin(), b.shape().end() - 2});
  Shape shape = stacked;
  stacked.insert(stacked.end(), {a.shape()[a.ndim() - 2], b.shape().back()});
  if (x1.ndim() > 1) shape.push_back(a.shape()[a.ndim() - 2]);
  if (x2.ndim() > 1) shape.push_back(b.shape().back());

  const DType dtype = op.promote({x1, x2});
  if (out) op.check_output(*out, shape, dtype);
  return deliver(op, reshape(multiply_stacks(op, a, b, stacked, dtype), shape), out);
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
  try {
    op.broadcast(std::array<Operand, 2>{a, b});
  } catch (const ValueError&) {
    fail<ValueError>(op, "shapes {} and {} do not broadcast apart from axis {}", core::tuple(x1.shape()),
                     core::tuple(x2.shape()), axis);
  }
  return sum_of_products(op, kind(a.dtype()) == Kind::complex ? conj(a) : a, b, op.promote({x1, x2}));
}

}  // namespace usmarray
