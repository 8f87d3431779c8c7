// What linalg asks of a vendor: LAPACK's routines for stacks of matrices, in the order of the queue.
#pragma once

#include <usmarray/usmarray.hpp>
#include <usmarray/vendor.hpp>

#pragma GCC visibility push(hidden)

namespace usmarray::linalg {

using std::int64_t;

/// Dense column-major matrices in device memory. A vector is a matrix of one column.
class Stack {
 public:
  Stack(const Operation& op, int64_t count, int64_t rows, int64_t columns, DType dtype)
      : array_{Operation::placed(op.name(), {.device = op.device(), .usm_type = UsmType::device})
                   .allocate({count, rows, columns}, dtype, {0, 2, 1})} {}

  const Array& array() const { return array_; }
  /// For a stack of vectors: the array without the last axis.
  Array vectors() const { return array_[{ellipsis, 0}]; }

  DType dtype() const { return array_.dtype(); }
  bool is_complex() const { return kind(dtype()) == Kind::complex; }
  int64_t count() const { return array_.shape()[0]; }
  int64_t rows() const { return array_.shape()[1]; }
  int64_t columns() const { return array_.shape()[2]; }

  template <class T = void>
  T* data(int64_t matrix) const {
    void* address =
        static_cast<std::byte*>(array_.data_ptr()) + matrix * rows() * columns() * itemsize(dtype());
    return static_cast<T*>(address);
  }

 private:
  Array array_;
};

/// A library's work space.
inline Stack workspace(const Operation& op, int64_t length, DType dtype) {
  return {op, 1, std::max<int64_t>(length, 1), 1, dtype};
}

/// No stack is empty, and each routine overwrites its first. `info` gets LAPACK's status for each matrix, as
/// an int32. Hermitian matrices are given by their lower triangles. The iterative routines get only finite
/// numbers of moderate size.
class Lapack {
 public:
  virtual ~Lapack() = default;

  /// The pivots are int64, and count from 1.
  virtual void getrf(const Operation& op, const Stack& a, const Stack& pivots, const Stack& info) const = 0;
  virtual void getrs(const Operation& op, const Stack& b, const Stack& lu, const Stack& pivots) const = 0;
  virtual void potrf(const Operation& op, const Stack& a, const Stack& info) const = 0;
  virtual void geqrf(const Operation& op, const Stack& a, const Stack& tau) const = 0;
  virtual void ungqr(const Operation& op, const Stack& q, const Stack& tau) const = 0;
  virtual void heevd(const Operation& op, const Stack& a, const Stack& w, bool with_vectors,
                     const Stack& info) const = 0;

  /// For matrices that are not wide. Without `vectors`, `u` and `vh` are not touched. `u` may be square or
  /// thin.
  virtual void gesvd(const Operation& op, const Stack& a, const Stack& s, bool with_vectors, const Stack& u,
                     const Stack& vh, const Stack& info) const = 0;

  /// `w` is complex. For real matrices `v` is real, with the two parts of a conjugate pair in successive
  /// columns.
  virtual void geev(const Operation& op, const Stack& a, const Stack& w, bool with_vectors, const Stack& v,
                    const Stack& info) const = 0;
};

/// That of the operation's device. Throws DeviceError, with the remedy, if its library is not installed.
const Lapack& lapack(const Operation& op);

// The back ends. That for oneMKL is a module of its own, in adapters/onemkl/.
const Lapack* new_openblas(const SharedLibrary& library);
const Lapack* new_cusolver(const SharedLibrary& library);

}  // namespace usmarray::linalg

#pragma GCC visibility pop
