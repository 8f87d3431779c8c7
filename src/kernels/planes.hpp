// Complex numbers as a plane of real parts and one of imaginary parts.
//
// The CPU compiler loads and stores the parts of interleaved numbers lane by lane, which takes several times
// as long as splitting a tile into planes and joining it again.
#pragma once

#include "kernels/cpu_tiles.hpp"

namespace usmarray::kernels::planes {

/// From a real part to its imaginary part, in bytes. A plane ends with room for a vector of doubles.
inline constexpr int distance = cpu::tile_bytes / 2 + cpu::lanes * sizeof(double);

/// Calls `f` with the addresses of 32 bytes of real parts, and of the same numbers interleaved. Rows are
/// `width` numbers long, and have room for at least a vector.
template <class Real>
USMARRAY_INLINE inline void for_each_vector(Patch planar, Patch interleaved, int width, int height, auto f) {
  constexpr int count = 32 / sizeof(Real);
  for (int y = 0; y < height; ++y) {
    patches::in_steps<count>(std::max(width, count), [&](int x) USMARRAY_INLINE {
      f(planar.at(0, y) + x * sizeof(Real), interleaved.at(0, y) + 2 * x * sizeof(Real),
        std::make_integer_sequence<int, count>{});
    });
  }
}

template <class Real>
[[gnu::noinline]] void split(Patch to, Patch from, int width, int height) {
  for_each_vector<Real>(
      to, from, width, height,
      []<int... I>(std::byte* reals, std::byte* numbers, std::integer_sequence<int, I...>) USMARRAY_INLINE {
        const auto parts = patches::load_vector<Real, 2 * sizeof...(I)>(numbers);
        patches::store_vector(reals, __builtin_shufflevector(parts, parts, 2 * I...));
        patches::store_vector(reals + distance, __builtin_shufflevector(parts, parts, 2 * I + 1 ...));
      });
}

template <class Real>
[[gnu::noinline]] void join(Patch to, Patch from, int width, int height) {
  for_each_vector<Real>(
      from, to, width, height,
      []<int... I>(std::byte* reals, std::byte* numbers, std::integer_sequence<int, I...>) USMARRAY_INLINE {
        constexpr int count = sizeof...(I);
        const auto re = patches::load_vector<Real, count>(reals);
        const auto im = patches::load_vector<Real, count>(reals + distance);
        patches::store_vector(numbers, __builtin_shufflevector(re, im, I / 2 + I % 2 * count...,
                                                               (I + count) / 2 + I % 2 * count...));
      });
}

}  // namespace usmarray::kernels::planes
