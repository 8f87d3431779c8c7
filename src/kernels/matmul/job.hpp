// What the CPU's and the GPU's matrix products share.
#pragma once

#include "kernels/functors/complex.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels::products {

inline constexpr int product = 0;
inline constexpr int left = 1;
inline constexpr int right = 2;
/// In the loop over batches: where a slice of the depth starts.
inline constexpr int depth_start = 3;

template <class T>
USMARRAY_INLINE inline T multiply_add(T a, T b, T c) {
  if constexpr (std::floating_point<T>) {
    return sycl::fma(a, b, c);
  } else if constexpr (ComplexFloat<T>) {
    return {sycl::fma(a.re, b.re, sycl::fma(-a.im, b.im, c.re)),
            sycl::fma(a.re, b.im, sycl::fma(a.im, b.re, c.im))};
  } else {
    return a * b + c;
  }
}

/// The part of a product that one group computes.
struct Block {
  Offsets offsets;
  int rows;
  int columns;
  int64_t depth;
};

struct MatmulJob {
  std::array<View, 3> views;
  plan::Axis rows;
  plan::Axis columns;
  plan::Axis depth;
  int64_t slice_depth;
  Indexer batch;
  plan::Divider row_blocks;
  plan::Divider column_blocks;

  USMARRAY_INLINE Block block(int64_t number, int height, int width) const {
    const Division by_column = divide(number, column_blocks);
    const Division by_row = divide(by_column.quotient, row_blocks);
    const int64_t row = by_row.remainder * height;
    const int64_t column = by_column.remainder * width;
    Offsets offsets = batch(by_row.quotient);
    unroll<3>([&](auto i)
                  USMARRAY_INLINE { offsets[i] += row * rows.strides[i] + column * columns.strides[i]; });
    return {offsets, static_cast<int>(std::min<int64_t>(height, rows.extent - row)),
            static_cast<int>(std::min<int64_t>(width, columns.extent - column)),
            std::min(slice_depth, depth.extent - offsets[depth_start])};
  }
};

}  // namespace usmarray::kernels::products
