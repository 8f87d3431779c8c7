// QR, and the iterative decompositions: eigenvalues and singular values.
#include <algorithm>
#include <cmath>

#include "problem.hpp"

namespace usmarray::linalg {
namespace {

constexpr std::string_view unconverged =
    "did not converge (status {}); use double precision, or another device";

/// A copy that is safe to iterate on. A NaN can make a library loop or print, and not all of them scale
/// numbers whose squares leave the range.
class Screened {
 public:
  /// Small elements of a general matrix count once it is balanced, so that is scaled only as far as LAPACK
  /// would.
  Screened(const Problem& problem, const Array& x, bool is_general = false) : stack{problem.copy_of(x)} {
    const Array& a = stack.array();
    const auto largest_of = [](const Array& parts) { return max(abs(parts), {1, 2}); };
    const auto find_largest = [&] {
      const Fusing fusing;
      return stack.is_complex() ? maximum(largest_of(real(a)), largest_of(imag(a))) : largest_of(a);
    };
    std::vector<double> scales = find_largest().to_vector<double>();
    const int limit = real_dtype(a.dtype()) == float32 ? (is_general ? 39 : 24) : (is_general ? 458 : 200);
    bool is_scaled = false;
    for (int64_t i = 0; double& scale : scales) {
      if (!std::isfinite(scale))
        problem.refuse(i, "holds a NaN or an infinity; replace them first, as nan_to_num does");
      const int exponent = scale == 0 ? 0 : std::ilogb(scale);
      scale = std::ldexp(1.0, exponent - std::clamp(exponent, -limit, limit));
      is_scaled |= scale != 1;
      ++i;
    }
    if (!is_scaled) return;
    scales_ = asarray(scales, {.dtype = real_dtype(a.dtype()),
                               .device = a.device(),
                               .usm_type = UsmType::device})[{ellipsis, newaxis}];
    a /= (*scales_)[{ellipsis, newaxis}];
  }

  /// The eigenvalues or singular values of the original, from those of the copy.
  Array unscaled(const Stack& values) const {
    return scales_ ? values.vectors() * *scales_ : values.vectors();
  }

  const Stack stack;

 private:
  std::optional<Array> scales_;
};

Qr factorise_qr(const Array& x, QrMode mode, bool with_q) {
  const Operation op{"linalg.qr", x};
  const Problem problem{op, matrices(op, x)};
  const int64_t m = problem.rows();
  const int64_t n = problem.columns();
  const int64_t k = std::min(m, n);
  const int64_t inner = mode == QrMode::complete ? m : k;
  if (problem.is_empty())
    return {problem.finish(problem.identities(m, inner)), problem.finish(problem.allocate(inner, n).array())};

  const Stack a = problem.copy_of(x);
  const Stack tau = problem.allocate_vectors(k, problem.dtype());
  lapack(op).geqrf(op, a, tau);
  const Array r = problem.finish(triu(a.array()[{Slice{}, Slice{0, inner}}]));
  if (!with_q) return {r, r};
  const Stack q = inner == n ? a : problem.allocate(m, inner);
  const std::vector<Index> reflections{ellipsis, Slice{0, k}};
  if (inner != n) q.array().set(reflections, a.array()[reflections]);
  lapack(op).ungqr(op, q, tau);
  return {problem.finish(q.array()), r};
}

Eigen decompose_hermitian(const Operation& op, const Array& x, bool upper, bool with_vectors) {
  const Problem problem{op, square_matrices(op, x)};
  const Stack w = problem.allocate_vectors(problem.rows(), real_dtype(problem.dtype()));
  if (problem.is_empty()) return {problem.finish(w.vectors()), problem.finish(problem.copy_of(x).array())};
  const Screened a{problem, tril(upper ? adjoint(x) : x)};
  const Stack info = problem.allocate_info();
  lapack(op).heevd(op, a.stack, w, with_vectors, info);
  problem.require(info.array(), unconverged);
  const Array values = problem.finish(a.unscaled(w));
  return {values, with_vectors ? problem.finish(a.stack.array()) : values};
}

/// The complex eigenvectors of real matrices. The vector of an eigenvalue with a positive imaginary part has
/// its imaginary part in the next column, and the next eigenvalue and vector are their conjugates.
Array unpack_pairs(const Array& eigenvalues, const Array& packed) {
  const Array side = imag(eigenvalues)[{Slice{}, newaxis}];
  Array vectors = empty_like(packed, {.dtype = eigenvalues.dtype(), .order = Order::C});
  real(vectors).set({}, where(side < 0, roll(packed, {1}, -1), packed));
  imag(vectors).set({}, where(side > 0, roll(packed, {-1}, -1), where(side < 0, -packed, 0)));
  return vectors;
}

Eigen decompose_general(const Operation& op, const Array& x, bool with_vectors) {
  const Problem problem{op, square_matrices(op, x)};
  const int64_t n = problem.rows();
  const Stack w = problem.allocate_vectors(n, promote_types(problem.dtype(), complex64));
  const Stack v = problem.allocate(n, with_vectors ? n : 1);
  if (problem.is_empty()) return {problem.finish(w.vectors()), problem.finish(astype(v.array(), w.dtype()))};
  const Screened a{problem, x, true};
  const Stack info = problem.allocate_info();
  lapack(op).geev(op, a.stack, w, with_vectors, v, info);
  problem.require(info.array(), unconverged);
  const Array values = problem.finish(a.unscaled(w));
  if (!with_vectors) return {values, values};
  return {values, problem.finish(v.is_complex() ? v.array() : unpack_pairs(w.vectors(), v.array()))};
}

Svd decompose_singular(const Operation& op, const Array& x, bool full_matrices, bool with_vectors) {
  const bool is_wide = matrices(op, x).shape().back() > x.shape()[x.ndim() - 2];
  const Array tall = is_wide ? matrix_transpose(x) : x;
  const Problem problem{op, tall};
  const int64_t m = problem.rows();
  const int64_t n = problem.columns();
  const int64_t inner = full_matrices ? m : n;
  const Stack s = problem.allocate_vectors(n, real_dtype(problem.dtype()));
  const auto finish = [&](const Array& u, const Array& values, const Array& vh) -> Svd {
    const Array singular_values = problem.finish(values);
    if (!with_vectors) return {singular_values, singular_values, singular_values};
    return {problem.finish(is_wide ? matrix_transpose(vh) : u), singular_values,
            problem.finish(is_wide ? matrix_transpose(u) : vh)};
  };
  if (problem.is_empty()) return finish(problem.identities(m, inner), s.vectors(), problem.identities(n, n));

  const Screened a{problem, tall};
  const Stack u = with_vectors ? problem.allocate(m, inner) : problem.allocate(1, 1);
  const Stack vh = with_vectors ? problem.allocate(n, n) : u;
  const Stack info = problem.allocate_info();
  lapack(op).gesvd(op, a.stack, s, with_vectors, u, vh, info);
  problem.require(info.array(), unconverged);
  return finish(u.array(), a.unscaled(s), vh.array());
}

}  // namespace

Qr qr(const Array& x, QrMode mode) { return factorise_qr(x, mode, true); }
Array qr_r(const Array& x) { return factorise_qr(x, QrMode::reduced, false).r; }

Eigen eigh(const Array& x, bool upper) {
  return decompose_hermitian(Operation{"linalg.eigh", x}, x, upper, true);
}

Array eigvalsh(const Array& x, bool upper) {
  return decompose_hermitian(Operation{"linalg.eigvalsh", x}, x, upper, false).eigenvalues;
}

Eigen eig(const Array& x) { return decompose_general(Operation{"linalg.eig", x}, x, true); }
Array eigvals(const Array& x) {
  return decompose_general(Operation{"linalg.eigvals", x}, x, false).eigenvalues;
}

Svd svd(const Array& x, bool full_matrices) {
  return decompose_singular(Operation{"linalg.svd", x}, x, full_matrices, true);
}
Array svdvals(const Array& x) {
  return decompose_singular(Operation{"linalg.svdvals", x}, x, false, false).s;
}

}  // namespace usmarray::linalg
