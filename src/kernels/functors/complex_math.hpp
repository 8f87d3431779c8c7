// Transcendental functions of complex numbers, with the special values of C99 and the array API.
//
// They stay out of line: unrolled into every kernel they would take minutes to compile. The real
// functions of the same names are SYCL's.
#pragma once

#include "kernels/functors/complex.hpp"

namespace usmarray::kernels::math {

using sycl::acos, sycl::acosh, sycl::asin, sycl::asinh, sycl::atan, sycl::atanh, sycl::cos, sycl::cosh;
using sycl::atan2, sycl::copysign, sycl::fabs, sycl::isfinite, sycl::isinf;
using sycl::exp, sycl::exp2, sycl::expm1, sycl::log, sycl::log10, sycl::log1p, sycl::log2, sycl::pow;
using sycl::sin, sycl::sinh, sycl::sqrt, sycl::tan, sycl::tanh;

template <class T>
inline constexpr T ln2 = std::numbers::ln2_v<T>;
template <class T>
inline constexpr T half_pi = std::numbers::pi_v<T> / 2;
/// 2 to the number of significant bits. Beside a number this large, 1 is lost in rounding.
template <class T>
inline constexpr T large = 2 / std::numeric_limits<T>::epsilon();

template <class T>
bool is_large(Complex<T> z) {
  return fabs(z.re) > large<T> || fabs(z.im) > large<T>;
}

/// i * conj(z). If f(z) = -i g(iz) and g is odd and real on the real axis, f(z) = mirror(g(mirror(z))).
template <class T>
Complex<T> mirror(Complex<T> z) {
  return {z.im, z.re};
}

template <class T>
[[gnu::noinline]] Complex<T> sqrt(Complex<T> z) {
  if (isinf(z.im)) return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  // Scaling by a square keeps the sum below from overflowing, and subnormals from losing bits.
  const T size = sycl::fmax(fabs(z.re), fabs(z.im));
  const T root = size > large<T> ? T{0.5} : size < 1 / large<T> ? large<T> : T{1};
  const T x = fabs(z.re) * root * root;
  const T larger = sqrt((x + hypotenuse(x, z.im * root * root)) / 2) / root;
  const T smaller = fabs(z.im) / (2 * larger);
  return z.re < 0 ? Complex<T>{smaller, copysign(larger, z.im)} : Complex<T>{larger, copysign(smaller, z.im)};
}

/// power(x) * (cos(angle) + i sin(angle)), for an exponential function `power`.
template <class T, class Power>
Complex<T> polar(T x, T angle, Power power) {
  if (angle == 0) return {power(x), angle};
  if (isinf(x) && !isfinite(angle)) return x < 0 ? Complex<T>{0, 0} : Complex<T>{x, not_a_number<T>};
  const T radius = power(x);
  if (!isinf(radius)) return {radius * cos(angle), radius * sin(angle)};
  const T root = power(x / 2);  // a part may be finite although the radius is not
  return {root * cos(angle) * root, root * sin(angle) * root};
}

template <class T>
[[gnu::noinline]] Complex<T> exp(Complex<T> z) {
  return polar(z.re, z.im, [](T x) { return exp(x); });
}

template <class T>
[[gnu::noinline]] Complex<T> exp2(Complex<T> z) {
  return polar(z.re, z.im * ln2<T>, [](T x) { return exp2(x); });
}

template <class T>
[[gnu::noinline]] Complex<T> expm1(Complex<T> z) {
  if (z.im == 0) return {expm1(z.re) + 0, z.im};
  if (!(fabs(z.re) < 1)) return exp(z) - Complex<T>{1, 0};
  const T half_sine = sin(z.im / 2);
  return {expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, exp(z.re) * sin(z.im)};
}

template <class T>
[[gnu::noinline]] T log_abs(Complex<T> z) {
  const T radius = hypotenuse(z.re, z.im);
  if (radius > T{0.75} && radius < T{1.5}) {
    const T a = sycl::fmax(fabs(z.re), fabs(z.im));
    const T b = sycl::fmin(fabs(z.re), fabs(z.im));
    return log1p(sycl::fma(b, b, sycl::fma(a, a, T{-1}))) / 2;
  }
  if (!isinf(radius) && !(radius < std::numeric_limits<T>::min())) return log(radius);
  const T scale = isinf(radius) ? 1 / large<T> : large<T>;
  return log(hypotenuse(z.re * scale, z.im * scale)) - log(scale);
}

template <class T>
[[gnu::noinline]] Complex<T> log(Complex<T> z) {
  return {log_abs(z), atan2(z.im, z.re)};
}

template <class T>
Complex<T> log2(Complex<T> z) {
  return log(z) / ln2<T>;
}

template <class T>
Complex<T> log10(Complex<T> z) {
  return log(z) / std::numbers::ln10_v<T>;
}

template <class T>
[[gnu::noinline]] Complex<T> log1p(Complex<T> z) {
  if (!(fabs(z.re) < T{0.5} && fabs(z.im) < T{0.5})) return log(Complex<T>{1 + z.re, z.im});
  return {log1p(sycl::fma(z.im, z.im, sycl::fma(z.re, z.re, 2 * z.re))) / 2, atan2(z.im, 1 + z.re)};
}

template <class T>
[[gnu::noinline]] Complex<T> pow(Complex<T> base, Complex<T> exponent) {
  constexpr Complex<T> zero{0, 0};
  constexpr Complex<T> one{1, 0};
  if (exponent == zero) return one;
  if (base == zero) return exponent.re > 0 ? zero : Complex<T>{not_a_number<T>, not_a_number<T>};
  if (exponent.im != 0 || exponent.re != sycl::trunc(exponent.re) || fabs(exponent.re) >= 100)
    return exp(exponent * log(base));
  // Small whole powers are exact where multiplication is.
  const auto n = static_cast<unsigned>(fabs(exponent.re));
  Complex<T> result = base;
  for (unsigned bit = std::bit_floor(n) / 2; bit != 0; bit /= 2)
    result = n & bit ? result * result * base : result * result;
  return exponent.re < 0 ? one / result : result;
}

/// {cosh(x) * a, sinh(x) * b}, which may be finite although cosh(x) is not.
template <class T>
Complex<T> hyperbolic(T x, T a, T b) {
  if (const T even = cosh(x); !isinf(even)) return {even * a, sinh(x) * b};
  const T root = exp(fabs(x) / 2);
  return {root * a * (root / 2), root * b * copysign(root / 2, x)};
}

template <class T>
[[gnu::noinline]] Complex<T> sinh(Complex<T> z) {
  if (z.im == 0) return {sinh(z.re), z.im};
  if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, not_a_number<T>};
  return mirror(hyperbolic(z.re, sin(z.im), cos(z.im)));
}

template <class T>
[[gnu::noinline]] Complex<T> cosh(Complex<T> z) {
  if (z.im == 0) return {cosh(z.re), is_nan(z.re) ? z.im : z.im * copysign(T{1}, z.re)};
  if (!isfinite(z.im) && z.re == 0) return {not_a_number<T>, 0};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<T>, not_a_number<T>};
  return hyperbolic(z.re, cos(z.im), sin(z.im));
}

template <class T>
[[gnu::noinline]] Complex<T> tanh(Complex<T> z) {
  if (z.im == 0) return {tanh(z.re), z.im};
  if (isinf(z.re)) return {copysign(T{1}, z.re), copysign(T{0}, z.im)};
  if (!isfinite(z.im)) return {z.re == 0 ? z.re : not_a_number<T>, not_a_number<T>};
  const T t = tan(z.im);
  const T secant_squared = 1 + t * t;
  if (fabs(z.re) > 20) return {copysign(T{1}, z.re), 4 * t / secant_squared * exp(-2 * fabs(z.re))};
  const T s = sinh(z.re);
  return Complex<T>{secant_squared * s * cosh(z.re), t} / (1 + secant_squared * s * s);
}

template <class T>
Complex<T> sin(Complex<T> z) {
  return mirror(sinh(mirror(z)));
}

template <class T>
Complex<T> cos(Complex<T> z) {
  return cosh(Complex<T>{-z.im, z.re});
}

template <class T>
Complex<T> tan(Complex<T> z) {
  return mirror(tanh(mirror(z)));
}

// asin and acos follow Kahan: written in sqrt(1 - z) and sqrt(1 + z), they have no cancellation and
// inherit the right side of each branch cut from the signs of zero.

template <class T>
[[gnu::noinline]] Complex<T> asin(Complex<T> z) {
  if (is_large(z)) return {atan2(z.re, fabs(z.im)), copysign(log_abs(z) + ln2<T>, z.im)};
  if (z.re == 0) return {z.re, asinh(z.im)};
  const Complex<T> m = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> p = sqrt(Complex<T>{1 + z.re, z.im});
  return {atan2(z.re, m.re * p.re - m.im * p.im), asinh(m.re * p.im - m.im * p.re)};
}

template <class T>
[[gnu::noinline]] Complex<T> acos(Complex<T> z) {
  if (is_large(z)) return {atan2(fabs(z.im), z.re), -copysign(log_abs(z) + ln2<T>, z.im)};
  if (z.re == 0) return {half_pi<T>, -asinh(z.im)};
  const Complex<T> m = sqrt(Complex<T>{1 - z.re, -z.im});
  const Complex<T> p = sqrt(Complex<T>{1 + z.re, z.im});
  return {2 * atan2(m.re, p.re), asinh(p.re * m.im - p.im * m.re)};
}

template <class T>
Complex<T> asinh(Complex<T> z) {
  return mirror(asin(mirror(z)));
}

template <class T>
Complex<T> acosh(Complex<T> z) {
  const Complex<T> angle = acos(z);
  return {fabs(angle.im), copysign(angle.re, z.im)};
}

template <class T>
[[gnu::noinline]] Complex<T> atanh(Complex<T> z) {
  if (z.re == 0) return {z.re, atan(z.im)};
  const T x = fabs(z.re);
  const T y = fabs(z.im);
  Complex<T> result;  // for the first quadrant
  if (isinf(x) || isinf(y)) {
    result = {0, is_nan(y) ? y : half_pi<T>};
  } else if (is_large(z) && !is_nan(z)) {
    const T half_radius = hypotenuse(x / 2, y / 2);
    result = {x / 4 / half_radius / half_radius, half_pi<T>};
  } else {
    const bool at_pole = x == 1 && y < 1 / large<T>;  // where y * y may underflow
    result = {at_pole ? (ln2<T> - log(y)) / 2 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4,
              atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
  }
  return {copysign(result.re, z.re), copysign(result.im, z.im)};
}

template <class T>
Complex<T> atan(Complex<T> z) {
  return mirror(atanh(mirror(z)));
}

}  // namespace usmarray::kernels::math
