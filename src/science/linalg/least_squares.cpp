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

/// `x / s` for the singular values that count, and zeros for the others.
Array divided(const Array& x, const Array& s, const Array& counts) { return where(counts, x / s, 0); }

}  // namespace

Array pinv(const Array& x, const std::optional<Operand>& rtol) {
  const Operation op{"linalg.pinv", x, rtol};
  const auto [u, s, vh] = svd(widened(op, x), false);
  const Array weighted =
      divided(adjoint(vh), expand_dims(s, -2), expand_dims(are_significant(x, s, rtol), -2));
  return rounded(matmul(weighted, adjoint(u)), x.dtype());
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
  // As in NumPy. In single precision, the default tolerance of a tall matrix would drop true singular values.
  const DType dtype = promote_types(working_dtype(op, input), op.device().has_fp64() ? float64 : float32);
  if (!rtol && !op.device().has_fp64())
    rtol = epsilon_of(dtype) * static_cast<double>(std::min(a.shape()[0], a.shape()[1]));
  const Array matrix = astype(a, dtype, false);
  const Array sides = astype(b.ndim() == 1 ? expand_dims(b, 1) : b, dtype, false);
  if (rtol && (*rtol < 0 || *rtol >= 1)) rtol = epsilon_of(dtype) / 2;  // as in LAPACK

  const auto [u, s, vh] = svd(matrix, false);
  const Array counts = are_significant(a, s, rtol);
  const Array x =
      matmul(adjoint(vh), divided(matmul(adjoint(u), sides), expand_dims(s, 1), expand_dims(counts, 1)));
  const Array rank = count_nonzero(counts);
  const bool has_residuals = a.shape()[0] > a.shape()[1] && rank.item<int64_t>() == a.shape()[1];
  const Array residuals =
      has_residuals ? square(vector_norm(sides - matmul(matrix, x), 0)) : op.allocate({0}, s.dtype());
  const auto finish = [&](const Array& result) {
    const DType own = working_dtype(op, input);
    const DType narrow = kind(result.dtype()) == Kind::complex ? own : real_dtype(own);
    return asarray(rounded(astype(result, narrow, false), input), {.usm_type = op.usm_type()});
  };
  return {finish(b.ndim() == 1 ? squeeze(x, 1) : x), finish(residuals),
          asarray(rank, {.usm_type = op.usm_type()}), finish(s)};
}

}  // namespace usmarray::linalg
