// The functions that take small singular values for zero.
#include "problem.hpp"

namespace usmarray::linalg {
namespace {

double epsilon_of(DType dtype) { return real_dtype(dtype) == float64 ? 0x1p-52 : 0x1p-23; }

/// Which of the singular values `s` of the matrices `x` count.
Array are_significant(const Array& x, const Array& s, const std::optional<Operand>& rtol) {
  const int64_t longer_side = std::max(x.shape().back(), x.shape()[x.ndim() - 2]);
  Operand tolerance = rtol.value_or(epsilon_of(s.dtype()) * static_cast<double>(longer_side));
  if (const Array* each = tolerance.array()) tolerance = expand_dims(*each, -1);
  return s > s[{ellipsis, Slice{0, 1}}] * tolerance;
}

/// The singular values that count, inverted, and zeros for the others.
Array inverted(const Array& s, const Array& counts) { return where(counts, 1 / s, 0); }

}  // namespace

Array pinv(const Array& x, const std::optional<Operand>& rtol) {
  const Operation op{"linalg.pinv", x, rtol};
  const auto [u, s, vh] = svd(widened(op, x), false);
  const Array weights = inverted(s, are_significant(x, s, rtol));
  return rounded(matmul(adjoint(vh) * expand_dims(weights, -2), adjoint(u)), x.dtype());
}

Array matrix_rank(const Array& x, const std::optional<Operand>& rtol) {
  const Operation op{"linalg.matrix_rank", x, rtol};
  if (x.ndim() < 2) return astype(any(x), int64);  // as in NumPy
  return count_nonzero(are_significant(x, svdvals(widened(op, x)), rtol), -1);
}

Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rtol) {
  const Operation op{"linalg.lstsq", a, b};
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || a.shape()[0] != b.shape()[0]) {
    fail<LinAlgError>(
        op, "shapes {} and {} do not fit; give a matrix, and a vector or a matrix with as many rows",
        tuple(a.shape()), tuple(b.shape()));
  }
  const DType input = op.promote({a, b});
  const DType dtype = working_dtype(op, input);
  const Array matrix = astype(a, dtype, false);
  const Array sides = astype(b.ndim() == 1 ? expand_dims(b, 1) : b, dtype, false);
  if (rtol && (*rtol < 0 || *rtol >= 1)) rtol = epsilon_of(dtype) / 2;  // as in LAPACK

  const auto [u, s, vh] = svd(matrix, false);
  const Array counts = are_significant(a, s, rtol);
  const Array x = matmul(adjoint(vh), expand_dims(inverted(s, counts), 1) * matmul(adjoint(u), sides));
  const Array rank = count_nonzero(counts);
  const bool has_residuals = a.shape()[0] > a.shape()[1] && rank.item<int64_t>() == a.shape()[1];
  const Array residuals =
      has_residuals ? square(vector_norm(sides - matmul(matrix, x), 0)) : op.allocate({0}, s.dtype());
  const auto finish = [&](const Array& result) { return asarray(result, {.usm_type = op.usm_type()}); };
  return {finish(rounded(b.ndim() == 1 ? squeeze(x, 1) : x, input)), finish(rounded(residuals, input)),
          finish(rank), finish(rounded(s, input))};
}

}  // namespace usmarray::linalg
