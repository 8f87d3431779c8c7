// The module behind usmarray.linalg. It is loaded at first use, and binds through the machinery of the
// core's.
#include <usmarray/linalg.hpp>

#include "../bind.hpp"

namespace usmarray::python {
namespace {

using linalg::NormOrder;

bool is_upper(Argument triangle) { return triangle.choose("UPLO", {"L", "U", "l", "u"}) % 2 == 1; }

std::optional<NormOrder> norm_order(Argument ord) {
  if (ord.object().is_none()) return std::nullopt;
  if (!nb::isinstance<nb::str>(ord.object())) return ord.as<double>();
  return ord.choose("ord", {"nuc", "fro", "f"}) == 0 ? NormOrder::nuclear : NormOrder::frobenius;
}

/// As in NumPy, a matrix that is promised to be Hermitian is read from its lower triangle.
Array as_promised(const Array& x, bool is_hermitian) {
  if (!is_hermitian || x.ndim() < 2) return x;
  const Array above = matrix_transpose(tril(x, -1));
  if (kind(x.dtype()) != Kind::complex) return tril(x) + above;
  return tril(x, -1) + conj(above) + triu(tril(real(x)));
}

void check_one_tolerance(std::string_view name, const std::optional<Operand>& numpys,
                         const std::optional<Operand>& rtol) {
  if (numpys && rtol)
    Operation{"linalg"}.fail<ValueError>(fmt::format("both {} and rtol are given; give one", name));
}

/// The two members of a structure of results.
template <class Results>
std::vector<Array> both(const Results& results) {
  const auto& [first, second] = results;
  return {first, second};
}

void bind_systems(const Chapter& m) {
  m.def("cholesky(x, /, *, upper=False)", linalg::cholesky,
        "The lower triangular L with ``x = L @ L.mT.conj()``, from the lower triangle of `x`; or with "
        "`upper` its "
        "conjugate transpose, from the upper triangle.");
  m.def("det(x, /)", linalg::det, "The determinant.");
  m.def("inv(x, /)", linalg::inv, "The inverse.");
  m.def(
      "slogdet(x, /) -> SlogdetResult(sign, logabsdet)",
      [](const Array& x) { return both(linalg::slogdet(x)); },
      "The sign of the determinant, and the logarithm of its magnitude.");
  m.def("solve(x1, x2, /)", linalg::solve,
        "The solution of ``x1 @ x = x2``. `x2` is a vector if it has one dimension, and otherwise a stack of "
        "matrices.");
}

void bind_decompositions(const Chapter& m) {
  m.def(
      "eig(x, /) -> EigResult(eigenvalues, eigenvectors)",
      [](const Array& x) { return both(linalg::eig(x)); },
      "The eigenvalues, in no particular order, and the eigenvectors as columns. Both are complex.");
  m.def(
      "eigh(x, /, UPLO: Literal['L', 'U'] = 'L') -> EighResult(eigenvalues, eigenvectors)",
      [](const Array& x, Argument triangle) {
        const bool upper = is_upper(triangle);
        return without_gil([&] { return both(linalg::eigh(x, upper)); });
      },
      "The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns. One triangle is "
      "read.");
  m.def("eigvals(x, /)", linalg::eigvals, "The complex eigenvalues, in no particular order.");
  m.def(
      "eigvalsh(x, /, UPLO: Literal['L', 'U'] = 'L')",
      [](const Array& x, Argument triangle) {
        const bool upper = is_upper(triangle);
        return without_gil([&] { return linalg::eigvalsh(x, upper); });
      },
      "The ascending eigenvalues of a Hermitian matrix. One triangle is read.");
  m.def(
      "qr(x, /, mode: Literal['reduced', 'complete', 'r'] = 'reduced') -> QRResult(Q, R)",
      [](const Array& x, Argument mode) {
        const int choice = mode.choose("mode", {"reduced", "complete", "r"});
        return without_gil([&]() -> std::variant<Array, std::vector<Array>> {
          if (choice == 2) return linalg::qr_r(x);
          return both(linalg::qr(x, choice == 0 ? linalg::QrMode::reduced : linalg::QrMode::complete));
        });
      },
      "Q with orthonormal columns and an upper triangular R. With 'complete' Q is square, and 'r' gives R "
      "alone.");
  m.def(
      "svd(x, /, full_matrices=True, compute_uv=True, hermitian=False) -> SVDResult(U, S, Vh)",
      [](const Array& x, bool full_matrices, bool compute_uv,
         bool hermitian) -> std::variant<Array, std::vector<Array>> {
        const Array whole = as_promised(x, hermitian);
        if (!compute_uv) return linalg::svdvals(whole);
        const auto [u, s, vh] = linalg::svd(whole, full_matrices);
        return std::vector{u, s, vh};
      },
      "The singular value decomposition, with S descending; S alone without `compute_uv`.");
  m.def("svdvals(x, /)", linalg::svdvals, "The singular values, descending.");
}

void bind_least_squares(const Chapter& m) {
  m.def(
      "lstsq(a, b, rcond=None) -> LstsqResult(x, residuals, rank, s)",
      [](const Array& a, const Array& b, std::optional<double> rcond) {
        const auto [x, residuals, rank, s] = linalg::lstsq(a, b, rcond);
        return std::vector{x, residuals, rank, s};
      },
      "The shortest `x` that minimises the length of ``a @ x - b``; the sums of squared residuals if `a` is "
      "tall "
      "and of full rank; and the rank and the singular values of `a`.");
  m.def(
      "matrix_rank(x, /, tol=None, hermitian=False, *, rtol=None)",
      [](const Array& x, const std::optional<Operand>& tol, bool hermitian,
         const std::optional<Operand>& rtol) {
        check_one_tolerance("tol", tol, rtol);
        const Array whole = as_promised(x, hermitian);
        if (!tol || x.ndim() < 2) return linalg::matrix_rank(whole, rtol);
        return count_nonzero(linalg::svdvals(whole) > (tol->array() ? expand_dims(*tol->array(), -1) : *tol),
                             -1);
      },
      "The number of singular values above `tol`, or above `rtol` times the largest. The default `rtol` is "
      "the "
      "dtype's epsilon times the longer side.");
  m.def(
      "pinv(x, /, rcond=None, hermitian=False, *, rtol=None)",
      [](const Array& x, const std::optional<Operand>& rcond, bool hermitian,
         const std::optional<Operand>& rtol) {
        check_one_tolerance("rcond", rcond, rtol);
        return linalg::pinv(as_promised(x, hermitian), rcond ? rcond : rtol);
      },
      "The pseudo-inverse, without the singular values that `matrix_rank` would not count. `rcond` is "
      "NumPy's "
      "name for `rtol`.");
}

void bind_norms(const Chapter& m) {
  m.def(
      "cond(x, /, p: float | Literal['fro', 'nuc'] | None = None)",
      [](const Array& x, Argument p) {
        const NormOrder order = norm_order(p).value_or(2);
        return without_gil([&] { return linalg::cond(x, order); });
      },
      "The norm of `x` times that of its inverse, by default of order 2. It is infinite for a singular "
      "matrix.");
  m.def(
      "matrix_norm(x, /, *, keepdims=False, ord: float | Literal['fro', 'nuc'] | None = 'fro')",
      [](const Array& x, bool keepdims, Argument ord) {
        const NormOrder order = norm_order(ord).value_or(NormOrder::frobenius);
        return without_gil([&] { return linalg::matrix_norm(x, keepdims, order); });
      },
      "The norm of each matrix, of order 1, 2, inf, one of their negatives, 'fro' or 'nuc'.");
  m.def(
      "norm(x, /, ord: float | Literal['fro', 'nuc'] | None = None, axis=None, keepdims=False)",
      [](const Array& x, Argument ord, const Axes& axis, bool keepdims) {
        const std::optional order = norm_order(ord);
        return without_gil([&] { return linalg::norm(x, order, axis, keepdims); });
      },
      "A vector norm along one axis or a matrix norm along two. By default, the length of the flattened "
      "`x`.");
  m.def("vector_norm(x, /, *, axis=None, keepdims=False, ord=2)", linalg::vector_norm,
        "The norm of order `ord`, of the elements along some axes or of all.");
}

void bind_products(const Chapter& m) {
  m.def("cross(x1, x2, /, *, axis=-1)", linalg::cross, "The cross product of vectors of three elements.");
  m.def("diagonal(x, /, *, offset=0)", linalg::diagonal, "A read-only view of a diagonal of each matrix.");
  m.def("matrix_power(x, n, /)", linalg::matrix_power,
        "The `n`-th power; of the inverse if `n` is negative.");
  m.def(
      "multi_dot(arrays, *, out=None)",
      [](const std::vector<Array>& arrays, const std::optional<Array>& out) {
        return into(out, linalg::multi_dot(arrays));
      },
      "The product of several matrices, in the cheapest order. The first and the last may be vectors.");
  m.def("outer(x1, x2, /)", linalg::outer, "The matrix of each element of one vector times each of another.");
  m.def("trace(x, /, *, offset=0, dtype=None)", linalg::trace, "The sum along a diagonal of each matrix.");
}

}  // namespace
}  // namespace usmarray::python

NB_MODULE(_linalg, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace usmarray::python;
  module.attr("__all__") = nb::list{};
  const Chapter chapter{module, "linalg", "linalg"};
  for (const auto bind : {bind_systems, bind_decompositions, bind_least_squares, bind_norms, bind_products})
    bind(chapter);
  chapter.def("_library_path(device) -> str", usmarray::linalg::library_path);
}
