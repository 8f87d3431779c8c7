// From a block of bits to uniform and normal numbers.
#pragma once

#include <numbers>

#include "../../launch.hpp"
#include "../kernels.hpp"

namespace usmarray::random::kernels {

using namespace science;

template <class T>
inline constexpr int per_block = sizeof(Block) / sizeof(T);

template <class T>
using Variates = std::array<T, per_block<T>>;

/// Multiples of 2^-24 or 2^-53, from 0 up to 1. A CPU's vectors convert only signed 32-bit integers.
template <class T>
USMARRAY_INLINE inline Variates<T> uniforms(const Block& block) {
  const auto top = [&](int word, int bits) USMARRAY_INLINE {
    return static_cast<T>(static_cast<int>(block[word] >> (32 - bits)));
  };
  if constexpr (std::same_as<T, float>) {
    return {top(0, 24) * 0x1p-24F, top(1, 24) * 0x1p-24F, top(2, 24) * 0x1p-24F, top(3, 24) * 0x1p-24F};
  } else {
    return {sycl::fma(top(0, 27), 0x1p-27, top(1, 26) * 0x1p-53),
            sycl::fma(top(2, 27), 0x1p-27, top(3, 26) * 0x1p-53)};
  }
}

/// Above 0 and up to 1, for a logarithm. Single precision keeps 31 bits of the small ones, which make the
/// tail.
template <class T>
USMARRAY_INLINE inline Variates<T> positive_uniforms(const Block& block) {
  Variates<T> values = uniforms<T>(block);
  unroll<per_block<T>>([&](auto k) USMARRAY_INLINE {
    if constexpr (std::same_as<T, float>) {
      values[k] = (static_cast<T>(static_cast<int>(block[k] >> 1)) + 0.5F) * 0x1p-31F;
    } else {
      values[k] = 1 - values[k];
    }
  });
  return values;
}

/// The point at a fraction of a turn. It takes no reduction but to the nearest quarter, so Taylor's series is
/// half the work of a cosine and a sine.
template <class T>
USMARRAY_INLINE inline std::array<T, 2> on_circle(T radius, T turn) {
  constexpr int terms = std::same_as<T, float> ? 4 : 8;
  const T quarters = sycl::rint(4 * turn);
  const T angle = (4 * turn - quarters) * (std::numbers::pi_v<T> / 2);
  T cosine = 0;
  T sine = 0;
  unroll<terms + 1>([&](auto step) USMARRAY_INLINE {
    constexpr auto coefficient = [](int power) {
      double value = power % 4 < 2 ? 1 : -1;
      for (; power > 1; --power) value /= power;
      return static_cast<T>(value);
    };
    constexpr std::array<T, 2> next{coefficient(2 * (terms - step)), coefficient(2 * (terms - step) + 1)};
    cosine = step == 0 ? next[0] : sycl::fma(cosine, angle * angle, next[0]);
    sine = step == 0 ? next[1] : sycl::fma(sine, angle * angle, next[1]);
  });
  sine *= angle;
  const int quadrant = static_cast<int>(quarters);
  const T reach = quadrant & 2 ? -radius : radius;
  return {reach * (quadrant & 1 ? -sine : cosine), reach * (quadrant & 1 ? cosine : sine)};
}

/// Box and Muller's transform.
template <class T>
USMARRAY_INLINE inline Variates<T> normals(const Block& block) {
  const Variates<T> sizes = positive_uniforms<T>(block);
  const Variates<T> turns = uniforms<T>(block);
  Variates<T> values;
  unroll<per_block<T> / 2>([&](auto pair) USMARRAY_INLINE {
    const T radius = sycl::sqrt(-2 * sycl::log(sizes[2 * pair]));
    const std::array<T, 2> point = on_circle(radius, turns[2 * pair + 1]);
    values[2 * pair] = point[0];
    values[2 * pair + 1] = point[1];
  });
  return values;
}

}  // namespace usmarray::random::kernels
