// The incomplete gamma and beta functions, and the beta function. They iterate, and are scalar code.
#pragma once

#include "gamma.hpp"

namespace usmarray::special::math {

using science::deviance;

template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

/// More than any arguments need, so that a NaN on the way cannot hang the device.
inline constexpr int max_terms = 100'000;

/// A probability and its complement, of which the smaller was computed.
template <class T>
struct Tails {
  T lower;
  T upper;

  static Tails from_lower(T p) { return {p, 1 - p}; }
  static Tails from_upper(T q) { return {1 - q, q}; }
};

/// `first + a1 / (b1 + a2 / (b2 + ...))` by Steed's method, where `term(n)` gives a and b.
template <class T>
USMARRAY_INLINE inline T continued_fraction(T first, auto term) {
  const auto [a1, b1] = term(T{1});
  T ratio = 1 / b1;
  T change = a1 * ratio;
  T value = first + change;
  for (int n = 2; n < max_terms && sycl::fabs(change) > sycl::fabs(value) * (epsilon<T> / 4); ++n) {
    const auto [a, b] = term(static_cast<T>(n));
    const T next = 1 / (b + a * ratio);
    change *= -a * ratio * next;
    ratio = next;
    value += change;
  }
  return value;
}

/// log(gamma(a + b) / gamma(a)) for a positive `a`, accurate however small `b` is.
template <class T>
[[gnu::noinline]] T log_rising(T a, T b) {
  T shifted = 0;
  while (a < stirling_threshold) {
    shifted -= sycl::log1p(b / a);
    a += 1;
  }
  const T growth = sycl::log1p(b / a);
  // The difference of the n-th powers of 1 / (a + b) and 1 / a, from that of the first ones.
  const T u = 1 / (a + b);
  const T v = 1 / a;
  T difference = -b * u * v;
  T power = v;
  const T rest = science::over_stirling_series<T>([&](int n) USMARRAY_INLINE {
    if (n == 1) return difference;
    difference = difference * (u * u) - power * b * u * v * (u + v);
    power *= v * v;
    return difference;
  });
  return shifted + (a - T{0.5}) * growth + b * (sycl::log(a + b) - 1) + rest;
}

template <class T>
[[gnu::noinline]] T scalar_gammaln(T x) {
  return x > 0 ? log_gamma(x) : sycl::lgamma(x);
}

template <class T>
[[gnu::noinline]] T betaln(T a, T b) {
  if (a > b) std::swap(a, b);
  if (sycl::isinf(b) && a > 0) return -b;
  const T sum = a + b;
  if (a >= stirling_threshold) {
    return sycl::log(2 * std::numbers::pi_v<T> / b) / 2 + (a - T{0.5}) * sycl::log(a / sum) -
           b * sycl::log1p(a / b) + (stirling_rest(a) + stirling_rest(b) - stirling_rest(sum));
  }
  if (b >= stirling_threshold && sum >= stirling_threshold) return scalar_gammaln(a) - log_rising(b, a);
  if (a <= 0 && a == sycl::floor(a)) {  // a pole, unless the denominator has one too
    if (b <= 0 || sum > 0 || b != sycl::floor(b)) return sycl::isnan(b) ? b : infinity<T>;
    return scalar_gammaln(b) + scalar_gammaln(1 - sum) - scalar_gammaln(1 - a);
  }
  return scalar_gammaln(a) + scalar_gammaln(b) - scalar_gammaln(sum);
}

/// Near its mean, a large shape would take the other methods many terms.
template <class T>
T temme_series(T a, T eta) {
  using namespace approximations;
  return horner(1 / a, temme_0(eta), temme_1(eta), temme_2(eta), temme_3(eta), temme_4(eta), temme_5(eta));
}

template <class T>
[[gnu::noinline]] Tails<T> incomplete_gamma(T a, T x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || sycl::isinf(a))))
    return Tails<T>::from_lower(not_a_number<T>);
  if (a == 0 || sycl::isinf(x)) return {1, 0};
  if (x == 0 || sycl::isinf(a)) return {0, 1};

  T weight = 0;  // x^a exp(-x) / gamma(a + 1)
  if (a >= stirling_threshold) {
    const T exponent = deviance(a, x, x - a);
    const T density = sycl::exp(-exponent) / sycl::sqrt(2 * std::numbers::pi_v<T> * a);
    if (a >= 200 && exponent < a / 8) {
      const T root = sycl::sqrt(exponent);
      const T leading = erfcx_of_positive(root) * sycl::exp(-exponent) / 2;
      const T rest = density * temme_series(a, sycl::copysign(root, x - a) * sycl::sqrt(2 / a));
      return x < a ? Tails<T>::from_lower(leading - rest) : Tails<T>::from_upper(leading + rest);
    }
    weight = density * sycl::exp(-stirling_rest(a));
  } else {
    const auto [logarithm, product] = reduce(a);
    const T rest = a * sycl::log(x) - logarithm;
    const T exponent = rest - x;
    const T lost = x > sycl::fabs(rest) && x < 1000 ? rest - (exponent + x)
                                                    : 0;  // in rounding, which a large x would make matter
    weight = sycl::exp(exponent) * (1 + lost) / (a < 1 ? 1 : a * product);
  }

  if (x >= a + 1 || (a < 1 && x > 1)) {
    const auto term = [&](T n) { return std::pair{n * (a - n), x - a + (2 * n + 1)}; };
    return Tails<T>::from_upper(weight == 0 ? 0 : a * weight / continued_fraction(x - a + 1, term));
  }
  if (weight == 0) return {0, 1};
  // The sum of x^n / ((a + 1) ... (a + n)), with one division for four terms.
  T sum = 1;
  T term = 1;
  for (int n = 4; n < max_terms && term > sum * (epsilon<T> / 4); n += 4) {
    T numerator = 1;
    T denominator = a + static_cast<T>(n);
    science::unroll<3>([&](int k) USMARRAY_INLINE {
      numerator = sycl::fma(numerator, x, denominator);
      denominator *= a + static_cast<T>(n - 1 - k);
    });
    term *= x / denominator;
    sum = sycl::fma(term, numerator, sum);
    term *= x * x * x;
  }
  if (a >= T{0.5} || weight * sum < T{0.5}) return Tails<T>::from_lower(weight * sum);

  // A small shape has nearly all its mass below x. This series leaves out the 1.
  T alternating = 0;
  term = 1;
  for (T n = 1; sycl::fabs(term) > epsilon<T> / 4; n += 1) alternating += (term *= -x / n) / (a + n);
  const T logarithm = a * sycl::log(x) - log_rising(T{1}, a);
  return Tails<T>::from_upper(-sycl::expm1(logarithm) - sycl::exp(logarithm) * a * alternating);
}

template <class T>
T gammainc(T a, T x) {
  return incomplete_gamma(a, x).lower;
}

template <class T>
T gammaincc(T a, T x) {
  return incomplete_gamma(a, x).upper;
}

/// A point of the unit interval. The smaller of the two is exact.
template <class T>
struct Fraction {
  T x;
  T y;  ///< 1 - x

  T log_x() const { return x < y ? sycl::log(x) : sycl::log1p(-y); }
  T log_y() const { return Fraction{y, x}.log_x(); }
};

/// For `x` below about the mean. `shortfall` is `a - (a + b) x`.
template <class T>
[[gnu::noinline]] Tails<T> beta_below_mean(T a, T b, Fraction<T> point, T shortfall) {
  const T x = point.x;
  const T y = point.y;
  T weight = 0;  // x^a y^b / beta(a, b)
  if (sycl::fmin(a, b) >= stirling_threshold) {
    const T sum = a + b;
    const T exponent = deviance(a, sum * x, -shortfall) + deviance(b, sum * y, shortfall);
    const T spread = sycl::sqrt(a / sum * b);
    const T density = sycl::exp(-exponent) / sycl::sqrt(2 * std::numbers::pi_v<T>);
    // The normal distribution and its skew are then as accurate as x is.
    if (spread > T{1e5F}) {
      const T root = sycl::copysign(sycl::sqrt(exponent), shortfall);
      return Tails<T>::from_lower(sycl::erfc(root) / 2 + density * ((b - a) / sum) / (3 * spread));
    }
    weight = density * spread * sycl::exp(stirling_rest(sum) - stirling_rest(a) - stirling_rest(b));
  } else {
    weight = sycl::exp(a * point.log_x() + b * point.log_y() - betaln(a, b));
  }

  // The even part of the usual fraction, as DiDonato and Morris have it, which does not cancel near the mean.
  const auto term = [&](T m) {
    const T odd = a + (2 * m - 1);
    const T growth = m * ((b - m) * x) / odd;
    return std::pair{(a + (m - 1)) / odd * ((a + b + (m - 1)) * x) * growth,
                     m + growth + (a + m) / (odd + 2) * (shortfall + 1 + m * (1 + y))};
  };
  const T lower = weight == 0 ? 0 : weight / continued_fraction(a / (a + 1) * (shortfall + 1), term);
  if (a >= 1 || lower < T{0.5}) return Tails<T>::from_lower(lower);

  // A small shape has nearly all its mass below x. This series leaves out the 1.
  T sum = 0;
  T power = 1;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): the steps are exact
  for (T n = 1; n < max_terms && sycl::fabs(power) > epsilon<T> / 4; n += 1)
    sum += (power *= (n - b) * x / n) / (a + n);
  const T logarithm = a * point.log_x() + log_rising(b, a) - log_rising(T{1}, a);
  return Tails<T>::from_upper(-sycl::expm1(logarithm) - sycl::exp(logarithm) * a * sum);
}

template <class T>
T betainc(T a, T b, T x) {
  if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || sycl::isinf(a))))
    return not_a_number<T>;
  if (a == 0 || sycl::isinf(b)) return x > 0;
  if (b == 0 || sycl::isinf(a) || x == 0 || x == 1) return x == 1;
  const T y = 1 - x;
  const T shortfall = x < y ? sycl::fma(-b, x, sycl::fma(-a, x, a)) : sycl::fma(a, y, sycl::fma(b, y, -b));
  return shortfall > x - y ? beta_below_mean(a, b, {x, y}, shortfall).lower
                           : beta_below_mean(b, a, {y, x}, -shortfall).upper;
}

}  // namespace usmarray::special::math
