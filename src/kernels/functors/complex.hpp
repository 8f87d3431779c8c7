// Arithmetic and ordering of complex numbers.
#pragma once

#include <limits>
#include <numbers>
#include <sycl/sycl.hpp>

#include "core/numbers.hpp"

namespace usmarray::core {

template <class T>
Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
Complex<T> operator-(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
Complex<T> operator-(Complex<T> z) {
  return {-z.re, -z.im};
}

template <class T>
Complex<T> operator*(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
Complex<T> operator*(Complex<T> z, T real) {
  return {z.re * real, z.im * real};
}

template <class T>
Complex<T> operator/(Complex<T> z, T real) {
  return {z.re / real, z.im / real};
}

/// A power of two that moves `z` away from the ends of the range, where a step of a division would leave it.
template <class T>
T scale_for_division(Complex<T> z) {
  using Limits = std::numeric_limits<T>;
  const T size = sycl::fmax(sycl::fabs(z.re), sycl::fabs(z.im));
  if (size < Limits::min() / Limits::epsilon()) return 1 / (Limits::epsilon() * Limits::epsilon());
  return size > Limits::max() / 2 ? T{0.5} : T{1};
}

/// Smith's method: dividing through by the divisor's larger part avoids squaring it.
template <class T>
Complex<T> operator/(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return a / T{0};
  if (sycl::fabs(b.re) < sycl::fabs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const T a_scale = scale_for_division(a);
  const T b_scale = scale_for_division(b);
  a = a * a_scale;
  b = b * b_scale;
  const T ratio = b.im / b.re;
  return Complex<T>{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio) * (b_scale / a_scale);
}

template <class T>
bool operator==(Complex<T> a, Complex<T> b) {
  return a.re == b.re && a.im == b.im;
}

/// As in NumPy: by the real part, then the imaginary part; false if any part is NaN.
template <class T>
bool operator<(Complex<T> a, Complex<T> b) {
  return a == a && b == b && (a.re < b.re || (a.re == b.re && a.im < b.im));
}

template <class T>
bool operator<=(Complex<T> a, Complex<T> b) {
  return a < b || a == b;
}

}  // namespace usmarray::core

/// A functor of one expression. One with overloads or statements is written out as a struct.
#define USMARRAY_FUNCTOR(name, parameters, ...)              \
  struct name {                                              \
    auto operator() parameters const { return __VA_ARGS__; } \
  }

namespace usmarray::kernels {

using core::Complex;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

/// NVIDIA's hypot may be one ULP too large, which would turn the largest number into infinity.
template <class T>
T hypotenuse(T a, T b) {
  constexpr T negligible = std::numeric_limits<T>::epsilon();
  const T x = sycl::fabs(a);
  const T y = sycl::fabs(b);
  const T result = sycl::hypot(x, y);
  return y < x * negligible ? x : x < y * negligible ? y : result;
}

/// For a number of any type.
template <class T>
bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

}  // namespace usmarray::kernels
