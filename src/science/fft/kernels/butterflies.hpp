// Transforms of a few points.
#pragma once

#include <numbers>

#include "complex.hpp"

namespace usmarray::fft::kernels {

template <class T, class V>
USMARRAY_INLINE inline std::array<Complex<V>, 2> dft(const std::array<Complex<V>, 2>& x) {
  return {x[0] + x[1], x[0] - x[1]};
}

template <class T, class V>
USMARRAY_INLINE inline std::array<Complex<V>, 3> dft(const std::array<Complex<V>, 3>& x) {
  const Complex<V> sum = x[1] + x[2];
  const Complex<V> even = x[0].plus(sum, T{-0.5});
  const Complex<V> odd = (x[1] - x[2]).times_minus_i();
  constexpr T sine = std::numbers::sqrt3_v<T> / 2;
  return {x[0] + sum, even.plus(odd, sine), even.plus(odd, -sine)};
}

template <class T, class V>
USMARRAY_INLINE inline std::array<Complex<V>, 4> dft(const std::array<Complex<V>, 4>& x) {
  const auto [even_sum, even_gap] = dft<T>(std::array{x[0], x[2]});
  const auto [odd_sum, odd_gap] = dft<T>(std::array{x[1], x[3]});
  return {even_sum + odd_sum, even_gap + odd_gap.times_minus_i(), even_sum - odd_sum,
          even_gap - odd_gap.times_minus_i()};
}

template <class T, class V>
USMARRAY_INLINE inline std::array<Complex<V>, 5> dft(const std::array<Complex<V>, 5>& x) {
  // Of one and of two fifths of a turn.
  constexpr T cos1 = 0.30901699437494742410;
  constexpr T cos2 = -0.80901699437494742410;
  constexpr T sin1 = 0.95105651629515357212;
  constexpr T sin2 = 0.58778525229247312917;
  const auto [sum1, gap1] = dft<T>(std::array{x[1], x[4]});
  const auto [sum2, gap2] = dft<T>(std::array{x[2], x[3]});
  const Complex<V> even1 = x[0].plus(sum1, cos1).plus(sum2, cos2);
  const Complex<V> even2 = x[0].plus(sum1, cos2).plus(sum2, cos1);
  const Complex<V> odd1 = (gap1 * sin1).plus(gap2, sin2).times_minus_i();
  const Complex<V> odd2 = (gap1 * sin2).plus(gap2, -sin1).times_minus_i();
  return {x[0] + (sum1 + sum2), even1 + odd1, even2 + odd2, even2 - odd2, even1 - odd1};
}

template <class T, class V>
USMARRAY_INLINE inline std::array<Complex<V>, 8> dft(const std::array<Complex<V>, 8>& x) {
  constexpr T root = std::numbers::sqrt2_v<T> / 2;
  const auto even = dft<T>(std::array{x[0], x[2], x[4], x[6]});
  const auto odd = dft<T>(std::array{x[1], x[3], x[5], x[7]});
  const Complex<V> first = odd[1] + odd[1].times_minus_i();
  const Complex<V> second = odd[2].times_minus_i();
  const Complex<V> third = odd[3].times_minus_i() - odd[3];
  return {even[0] + odd[0], even[1].plus(first, root),  even[2] + second, even[3].plus(third, root),
          even[0] - odd[0], even[1].plus(first, -root), even[2] - second, even[3].plus(third, -root)};
}

/// Any odd number of points. `read(q)` gives them, `root(m)` the roots of unity, and `write(k, z)` takes the
/// frequencies once all points have been read.
template <class T, class V>
USMARRAY_INLINE inline void odd_dft(int radix, auto read, auto root, auto write) {
  const int half = radix / 2;
  std::array<Complex<V>, max_radix / 2> sums;
  std::array<Complex<V>, max_radix / 2> gaps;
  const Complex<V> first = read(0);
  Complex<V> total = first;
#pragma nounroll
  for (int q = 0; q < half; ++q) {
    const auto [sum, gap] = dft<T>(std::array{read(q + 1), read(radix - 1 - q)});
    sums[q] = sum;
    gaps[q] = gap;
    total = total + sum;
  }
  write(0, total);
#pragma nounroll
  for (int k = 1; k <= half; ++k) {
    Complex<V> even = first;
    Complex<V> odd{};
#pragma nounroll
    for (int q = 0, m = k; q < half; ++q, m = m + k < radix ? m + k : m + k - radix) {
      const Complex<T> w = root(m);
      even = even.plus(sums[q], w.re);
      odd = odd.plus(gaps[q], -w.im);
    }
    write(k, even + odd.times_minus_i());
    write(radix - k, even - odd.times_minus_i());
  }
}

}  // namespace usmarray::fft::kernels
