// What the functions of linalg share: dtypes, shapes, the way to and from LAPACK's layout, and errors.
#pragma once

#include <usmarray/linalg.hpp>

#include "../common.hpp"
#include "lapack.hpp"

#pragma GCC visibility push(hidden)

namespace usmarray::linalg {

using science::fail;
using science::tuple;
using science::working_dtype;

/// `x` in its working dtype.
Array widened(const Operation& op, const Array& x);

/// `result`, in the half type if the input had one.
Array rounded(const Array& result, DType input);

/// The conjugate transpose.
Array adjoint(const Array& x);

// These throw LinAlgError, as NumPy does, unless `x` has such a shape.
Array matrices(const Operation& op, const Array& x);
Array square_matrices(const Operation& op, const Array& x);

/// A copy of an array of shape (count, rows, columns).
Stack stack_of(const Operation& op, const Array& x, DType dtype);

/// One call on a stack of matrices, which is worked on with a single axis for the stack.
class Problem {
 public:
  /// For matrices like those of `x`. `input` is the dtype that the operands promote to.
  Problem(const Operation& op, const Array& x) : Problem{op, x.shape(), x.dtype()} {}
  Problem(const Operation& op, const Shape& shape, DType input);

  const Operation& op() const { return op_; }
  DType dtype() const { return dtype_; }
  int64_t count() const { return count_; }
  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  bool is_empty() const { return count_ == 0 || rows_ == 0 || columns_ == 0; }

  /// Matrices whose stack broadcasts to this one's, with one axis for it.
  Array flatten(const Array& x) const;
  Stack copy_of(const Array& x) const { return stack_of(op_, flatten(x), dtype_); }

  Stack allocate(int64_t rows, int64_t columns) const { return {op_, count_, rows, columns, dtype_}; }
  Stack allocate_vectors(int64_t length, DType dtype) const { return {op_, count_, length, 1, dtype}; }
  Stack allocate_info() const { return allocate_vectors(1, int32); }
  /// A read-only view.
  Array identities(int64_t rows, int64_t columns) const;

  /// A result: in C order and the operation's kind of memory, with the stack's axes in place of the first.
  Array finish(const Array& result) const;

  /// Throws LinAlgError about one matrix: "matrix 3 of the stack " and then `fault`.
  [[noreturn]] void refuse(int64_t matrix, std::string_view fault) const;

  /// Waits, and refuses the first matrix whose status is not 0. `fault` may have a {} for that status.
  void require(const Array& info, fmt::format_string<int&> fault) const;

 private:
  const Operation& op_;
  Shape stack_;
  DType input_;
  DType dtype_;
  int64_t count_;
  int64_t rows_;
  int64_t columns_;
};

/// The inverses, and for each an int32 that is not 0 if the matrix is singular.
std::pair<Array, Array> try_to_invert(const Problem& problem, const Array& x);

}  // namespace usmarray::linalg

#pragma GCC visibility pop
