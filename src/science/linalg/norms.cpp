// Norms and condition numbers.
#include <algorithm>
#include <cmath>

#include "problem.hpp"

namespace usmarray::linalg {
namespace {

/// `x` with the `axes` last, in that order.
Array moved_last(const Array& x, const std::vector<int>& axes) {
  std::vector<int64_t> order;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return permute_dims(x, order);
}

Array with_axes_kept(const Array& result, const std::vector<int>& axes, bool keepdims) {
  return keepdims ? expand_dims(result, std::vector<int64_t>(axes.begin(), axes.end())) : result;
}

/// Along the last axis. No magnitude is smaller than 0, so that is the largest of none.
Array extreme(const Array& magnitudes, bool largest) {
  if (!largest) return min(magnitudes, -1);
  return magnitudes.shape().back() == 0 ? sum(magnitudes, -1) : max(magnitudes, -1);
}

/// The p-norm along the last axis.
Array line_norm(const Array& lines, double p) {
  if (p == 2) return sqrt(real(vecdot(lines, lines)));
  if (p == 0) return astype(count_nonzero(lines, -1), real_dtype(lines.dtype()));
  const auto compute = [&] {
    if (std::isinf(p)) return extreme(abs(lines), p > 0);
    return p == 1 ? sum(abs(lines), -1) : pow(sum(pow(abs(lines), p), -1), 1 / p);
  };
  return fuse(compute, {.exclusive = true})();
}

Array norm_of_matrices(const Operation& op, const Array& x, NormOrder ord) {
  if (ord.name == NormOrder::frobenius) return vector_norm(x, {-2, -1});
  if (ord.name == NormOrder::nuclear) return sum(svdvals(x), -1);
  const double size = std::abs(ord.p);
  if (size == 2) return extreme(svdvals(x), ord.p > 0);
  if (size != 1 && !std::isinf(size))
    fail<ValueError>(
        op, "a matrix has no norm of order {}; use 1, 2, inf, their negatives, \"fro\" or \"nuc\"", ord.p);
  return extreme(line_norm(size == 1 ? matrix_transpose(x) : x, 1), ord.p > 0);
}

Array matrix_norm_along(const Operation& op, const Array& x, const std::vector<int>& axes, bool keepdims,
                        NormOrder ord) {
  const Array result = norm_of_matrices(op, widened(op, moved_last(x, axes)), ord);
  return with_axes_kept(rounded(result, x.dtype()), axes, keepdims);
}

}  // namespace

Array vector_norm(const Array& x, const Axes& axis, bool keepdims, double ord) {
  const Operation op{"linalg.vector_norm", x};
  std::vector<int> axes = op.axes(axis, x.ndim());
  // In the order of memory, the axes most often merge without a copy.
  std::ranges::stable_sort(axes, std::greater{}, [&](int each) { return std::abs(x.strides()[each]); });
  const Array moved = widened(op, moved_last(x, axes));
  Shape shape{moved.shape().begin(), moved.shape().end() - std::ssize(axes)};
  shape.push_back(1);
  for (const int each : axes) shape.back() *= x.shape()[each];
  return with_axes_kept(rounded(line_norm(reshape(moved, shape), ord), x.dtype()), axes, keepdims);
}

Array matrix_norm(const Array& x, bool keepdims, NormOrder ord) {
  const Operation op{"linalg.matrix_norm", x};
  return matrix_norm_along(op, matrices(op, x), {x.ndim() - 2, x.ndim() - 1}, keepdims, ord);
}

Array norm(const Array& x, std::optional<NormOrder> ord, const Axes& axis, bool keepdims) {
  const Operation op{"linalg.norm", x};
  if (!ord && !axis.listed()) return vector_norm(x, axis, keepdims);
  const std::vector<int> axes = op.axes(axis, x.ndim());
  if (axes.size() == 2) return matrix_norm_along(op, x, axes, keepdims, ord.value_or(NormOrder::frobenius));
  if (axes.size() != 1)
    fail<ValueError>(op, "{} axes make neither a vector nor a matrix; name one or two, or use vector_norm",
                     axes.size());
  if (ord && ord->name != NormOrder::number)
    fail<ValueError>(op, "a vector has no norm \"{}\"; give a number",
                     ord->name == NormOrder::nuclear ? "nuc" : "fro");
  return vector_norm(x, axes[0], keepdims, ord ? ord->p : 2);
}

Array cond(const Array& x, NormOrder ord) {
  const Operation op{"linalg.cond", x};
  if (matrices(op, x).shape().back() == 0 || x.shape()[x.ndim() - 2] == 0)
    fail<LinAlgError>(op, "the shape is {}, and an empty matrix has no condition number", tuple(x.shape()));
  const Array a = widened(op, x);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto compute = [&] {
    if (ord.name == NormOrder::number && std::abs(ord.p) == 2) {
      const Array s = svdvals(a);
      return ord.p > 0 ? s[{ellipsis, 0}] / s[{ellipsis, -1}] : s[{ellipsis, -1}] / s[{ellipsis, 0}];
    }
    const Problem problem{op, square_matrices(op, a)};
    const auto [inverse, info] = try_to_invert(problem, a);
    const Array is_singular = reshape(info != 0, {problem.count()});
    const Array finite = where(is_singular[{ellipsis, newaxis, newaxis}], 0, inverse);
    return problem.finish(
        where(is_singular, infinity,
              matrix_norm(problem.flatten(a), false, ord) * matrix_norm(finite, false, ord)));
  };
  const Array ratio = compute();
  return rounded(where(any(isnan(a), {-2, -1}), std::numeric_limits<double>::quiet_NaN(),
                       where(isnan(ratio), infinity, ratio)),
                 x.dtype());
}

}  // namespace usmarray::linalg
