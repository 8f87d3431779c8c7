// What the CPU's and the GPU's inner products share.
#pragma once

#include "kernels/reduce/pass.hpp"

namespace usmarray::kernels::inner {

// The operands. As in a reduction, the schedule follows the memory of the first, which is the larger factor.
inline constexpr int first = plan::reduction::input;
inline constexpr int output = plan::reduction::output;
inline constexpr int second = 2;

struct Job {
  std::array<View, 3> views;
  plan::Axis depth;
  int64_t slice_length;
  int64_t slice_stride;  ///< of the output
  Indexer lines;
  bool conjugates_first;
  bool conjugates_output;

  template <class T>
  USMARRAY_INLINE static T conjugate_if(bool wanted, T value) {
    if constexpr (ComplexFloat<T>) value.im = wanted ? -value.im : value.im;
    return value;
  }

  template <class T>
  USMARRAY_INLINE T times(T a, T b) const {
    return conjugate_if(conjugates_first, a) * b;
  }

  /// Adding 0 gives a total of zero the sign that BLAS gives it.
  template <class T>
  USMARRAY_INLINE void put(int64_t offset, int64_t slice, T total) const {
    store_result(views[output], offset + slice * slice_stride, conjugate_if(conjugates_output, total) + T{});
  }
};

}  // namespace usmarray::kernels::inner
