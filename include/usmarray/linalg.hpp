// The standard's `linalg` extension, and NumPy's `norm`, `lstsq`, `cond` and `multi_dot`. Link
// usmarray::science.
//
// The last two axes of an array are a matrix, and the others a stack of them. Integers and bool compute in
// the device's default floating dtype, and half types in float32. A function that can throw LinAlgError
// waits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "usmarray/usmarray.hpp"

namespace usmarray::linalg {

// Square systems

/// The lower triangular L with `x = L @ L^H`, from the lower triangle of `x`; or U with `x = U^H @ U`, from
/// the upper one.
Array cholesky(const Array& x, bool upper = false);

Array det(const Array& x);

struct Slogdet {
  Array sign;
  Array logabsdet;
};
Slogdet slogdet(const Array& x);

Array inv(const Array& x);

/// `x2` is a vector if it has one dimension, and otherwise a stack of matrices that broadcasts with `x1`.
Array solve(const Array& x1, const Array& x2);

// Decompositions. All but `qr` throw LinAlgError for a matrix that holds a NaN or an infinity.

enum class QrMode : std::uint8_t { reduced, complete };

struct Qr {
  Array q;
  Array r;
};
Qr qr(const Array& x, QrMode mode = QrMode::reduced);
/// The reduced R alone.
Array qr_r(const Array& x);

struct Eigen {
  Array eigenvalues;
  Array eigenvectors;  ///< as columns of length 1
};

/// For Hermitian matrices, of which one triangle is read. The eigenvalues ascend.
Eigen eigh(const Array& x, bool upper = false);
Array eigvalsh(const Array& x, bool upper = false);

/// The results are complex, and in no particular order.
Eigen eig(const Array& x);
Array eigvals(const Array& x);

struct Svd {
  Array u;
  Array s;  ///< descending
  Array vh;
};
Svd svd(const Array& x, bool full_matrices = true);
Array svdvals(const Array& x);

// By way of singular values. Those up to `rtol` times the largest count as zero; by default it is the dtype's
// epsilon times the longer side of the matrix.

Array pinv(const Array& x, const std::optional<Operand>& rtol = {});
Array matrix_rank(const Array& x, const std::optional<Operand>& rtol = {});

struct Lstsq {
  Array x;
  Array residuals;  ///< the sum of squares for each column; empty unless `a` is tall and of full rank
  Array rank;
  Array singular_values;
};
/// The shortest `x` that minimises the length of `a @ x - b`, for one matrix `a`.
Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rtol = {});

// Norms

/// A number p, which may be infinite, or one of the two norms that only matrices have.
struct NormOrder {
  enum Name : std::uint8_t { number, frobenius, nuclear };

  NormOrder(double p) : p{p} {}
  NormOrder(Name name) : name{name} {}

  Name name = number;
  double p = 0;
};

Array vector_norm(const Array& x, const Axes& axis = {}, bool keepdims = false, double ord = 2);
Array matrix_norm(const Array& x, bool keepdims = false, NormOrder ord = NormOrder::frobenius);

/// A vector norm along one axis, or a matrix norm along two. With neither axes nor order, the length of the
/// flattened `x`.
Array norm(const Array& x, std::optional<NormOrder> ord = {}, const Axes& axis = {}, bool keepdims = false);

/// The norm of `x` times that of its inverse; infinite if there is none.
Array cond(const Array& x, NormOrder ord = 2);

// Products

using usmarray::matmul;
using usmarray::matrix_transpose;
using usmarray::tensordot;
using usmarray::vecdot;

Array cross(const Array& x1, const Array& x2, std::int64_t axis = -1);
Array outer(const Array& x1, const Array& x2);

/// A negative power is one of the inverse.
Array matrix_power(const Array& x, std::int64_t n);

/// The product of two or more matrices, in the cheapest order. The first and the last may be vectors.
Array multi_dot(const std::vector<Array>& arrays);

/// Of the last two axes. The diagonal is a read-only view.
Array diagonal(const Array& x, std::int64_t offset = 0);
Array trace(const Array& x, std::int64_t offset = 0, std::optional<DType> dtype = {});

/// The file of the library that decomposes matrices on `device`. Throws DeviceError, with the remedy, if
/// there is none.
std::string library_path(const Device& device);

}  // namespace usmarray::linalg
