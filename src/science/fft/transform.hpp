// The interface between the functions of fft and their two back ends.
#pragma once

#include <usmarray/fft.hpp>

#include "../common.hpp"

#pragma GCC visibility push(hidden)

namespace usmarray::fft {

using namespace science;

/// Both arrays are in C order, not empty, and of one precision. They have the same shape, except that between
/// real and complex numbers the last of the axes is halved on the complex side.
struct Transform {
  Array from;  ///< it may be `to`; otherwise it is left as it is
  Array to;
  int first_axis;
  int last_axis;
  bool is_inverse;
  double scale;
};

/// By our own kernels, along one axis.
void transform_by_kernels(const Operation& op, const Transform& transform);

/// Along up to three axes. Returns false if cuFFT is not there, or is not good at this layout.
bool transform_by_cufft(const Operation& op, const Transform& transform);

/// An array in C order as lines along some neighbouring axes.
struct Lines {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  Lines(const Shape& shape, int first_axis, int last_axis) {
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      (axis < first_axis ? outer : axis > last_axis ? inner : length) *= shape[axis];
  }
};

constexpr DType complex_dtype(DType dtype) { return real_dtype(dtype) == float32 ? complex64 : complex128; }

}  // namespace usmarray::fft

#pragma GCC visibility pop
