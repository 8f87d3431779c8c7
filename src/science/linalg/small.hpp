// Stacks of small matrices, each function in one launch of a kernel of our own.
//
// The arrays have the shape (count, rows, columns) and one dtype, of single or double precision, and are not
// empty. `info` is LAPACK's status, as an int32 for each matrix.
#pragma once

#include <usmarray/usmarray.hpp>

#pragma GCC visibility push(hidden)

namespace usmarray::linalg::small {

/// Whether these kernels are faster than the vendor's library, for matrices of order `n` with so many
/// right-hand sides.
bool suits(const Device& device, std::int64_t count, std::int64_t n, std::int64_t sides = 0);

/// Without `b`, `x` becomes the inverse.
void solve(const Operation& op, const Array& a, const std::optional<Array>& b, const Array& x,
           const Array& info);

/// `result`, a vector, gets the determinants; or with `logarithm`, their signs.
void det(const Operation& op, const Array& a, const Array& result, const std::optional<Array>& logarithm);

void cholesky(const Operation& op, const Array& a, const Array& lower, const Array& info);

}  // namespace usmarray::linalg::small

#pragma GCC visibility pop
