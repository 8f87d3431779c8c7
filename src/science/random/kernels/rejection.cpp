// The distributions that take as many blocks as a number needs, as scalar code.
#include "../../stirling.hpp"
#include "variates.hpp"

namespace usmarray::random::kernels {
namespace {

constexpr int cost = 128;

/// The blocks of one element.
template <class T>
struct Source {
  Stream stream;
  int64_t element;
  std::uint32_t attempt = 0;

  USMARRAY_INLINE Block next() { return stream(element, attempt++); }
  USMARRAY_INLINE Variates<T> positive() { return positive_uniforms<T>(next()); }
  USMARRAY_INLINE T normal() { return normals<T>(next())[0]; }
};

/// A gamma variate as `value * exp(exponent)`, since that of a small shape can be too small for a float.
template <class T>
struct ScaledGamma {
  T value;
  T exponent;

  T number() const { return exponent == 0 ? value : value * sycl::exp(exponent); }
};

/// Marsaglia and Tsang's method. A shape below 1 is raised by 1, and a power of a uniform number undoes that.
template <class T>
USMARRAY_INLINE inline ScaledGamma<T> draw_gamma(Source<T>& source, T shape) {
  if (!(shape > 0) || sycl::isinf(shape)) return {shape, 0};
  const T d = (shape < 1 ? shape + 1 : shape) - T{1} / 3;
  const T c = 1 / (3 * sycl::sqrt(d));
  while (true) {
    const T z = source.normal();
    const Variates<T> u = source.positive();
    const T step = c * z;
    if (step <= -1) continue;
    const T excess = d * step * (3 + step * (3 + step));  // d (1 + step)^3 - d
    const T value = d * (1 + step) * (1 + step) * (1 + step);
    if (u[0] < 1 - T(0.0331) * (z * z) * (z * z) || sycl::log(u[0]) < z * z / 2 - deviance(d, value, excess))
      return {value, shape < 1 ? sycl::log(u[1]) / shape : 0};
  }
}

template <class T>
struct OfGammas {
  Stream stream;
  T* result;
  Parameter<T> first;
  Parameter<T> second;
  Continuous distribution;

  USMARRAY_INLINE T draw(Source<T> source, T a, T b) const {
    const ScaledGamma<T> x = draw_gamma(source, distribution == Continuous::student ? a / 2 : a);
    if (distribution == Continuous::gamma) return b * x.number();
    if (distribution == Continuous::student)
      return source.normal() *
             (sycl::isinf(a) ? 1 : sycl::sqrt(a / 2 / x.value) * sycl::exp(-x.exponent / 2));
    const ScaledGamma<T> y = draw_gamma(source, b);
    if (sycl::isinf(x.exponent) && sycl::isinf(y.exponent))
      return uniforms<T>(source.next())[0] * (a + b) < a;
    const T top = sycl::fmax(x.exponent, y.exponent);
    const T part = ScaledGamma<T>{x.value, x.exponent - top}.number();
    return part / (part + ScaledGamma<T>{y.value, y.exponent - top}.number());
  }

  USMARRAY_INLINE void operator()(int64_t i) const { result[i] = draw({stream, i}, first[i], second[i]); }
};

/// Walks along the probabilities from that of 0, where `ratio(k)` is that of k over that of k - 1.
template <class T>
USMARRAY_INLINE inline int64_t by_inversion(Source<T>& source, T first, auto ratio) {
  while (true) {
    T rest = uniforms<T>(source.next())[0];
    T probability = first;
    for (int64_t k = 0; probability > 0; ++k) {
      if (rest < probability) return k;
      rest -= probability;
      probability *= ratio(static_cast<T>(k + 1));
    }
  }
}

/// The logarithm of the probability of `count` under a Poisson distribution. `gap` is `mean - count`.
template <class T>
[[gnu::noinline]] T log_poisson(T count, T mean, T gap) {
  if (count >= stirling_threshold)
    return -deviance(count, mean, gap) - stirling_rest(count) -
           sycl::log(2 * std::numbers::pi_v<T> * count) / 2;
  T factorial = 1;
  for (int k = 2; k <= static_cast<int>(count); ++k) factorial *= static_cast<T>(k);
  return count * sycl::log(mean) - mean - sycl::log(factorial);
}

/// The hat of Hörmann's transformed rejection, for a mean of 10 or more.
template <class T>
struct Hat {
  T a;
  T b;
  T centre;
  T squeeze;
  T height;

  /// A draw's distance from the whole part of the mean. `log_probability` takes such a distance.
  USMARRAY_INLINE T draw(Source<T>& source, T lowest, T highest, auto log_probability) const {
    while (true) {
      const Variates<T> pair = source.positive();
      const T u = pair[0] - T{0.5};
      const T margin = T{0.5} - sycl::fabs(u);
      const T k = sycl::floor((2 * a / margin + b) * u + centre);
      if (margin == 0 || k < lowest || k > highest) continue;
      if (margin >= T(0.07) && pair[1] <= squeeze) return k;
      if (sycl::log(pair[1] * height / (a / (margin * margin) + b)) <= log_probability(k)) return k;
    }
  }
};

template <class T>
struct Poisson {
  Stream stream;
  int64_t* result;
  Parameter<T> means;

  USMARRAY_INLINE static int64_t draw(Source<T> source, T mean) {
    if (mean < 10) return by_inversion(source, sycl::exp(-mean), [&](T k) { return mean / k; });
    const T whole = sycl::floor(mean);
    const T b = T(0.931) + T(2.53) * sycl::sqrt(mean);
    const Hat<T> hat{T(0.02483) * b - T(0.059), b, mean - whole + T(0.43), T(0.9277) - T(3.6224) / (b - 2),
                     T(1.1239) + T(1.1328) / (b - T(3.4))};
    const T distance = hat.draw(source, -whole, std::numeric_limits<T>::max(),
                                [&](T k) { return log_poisson(whole + k, mean, mean - whole - k); });
    return static_cast<int64_t>(whole) + static_cast<int64_t>(distance);
  }

  USMARRAY_INLINE void operator()(int64_t i) const { result[i] = draw({stream, i}, means[i]); }
};

template <class T>
struct Binomial {
  Stream stream;
  int64_t* result;
  Parameter<int64_t> trials;
  Parameter<T> chances;

  /// For a chance of at most a half.
  USMARRAY_INLINE static int64_t draw(Source<T> source, T n, T p) {
    const T mean = n * p;
    if (mean < 10)
      return by_inversion(source, sycl::exp(n * sycl::log1p(-p)),
                          [&](T k) { return (n - k + 1) * p / (k * (1 - p)); });
    const T whole = sycl::floor(mean);
    const T deviation = sycl::sqrt(mean * (1 - p));
    const T b = T(1.15) + T(2.53) * deviation;
    const Hat<T> hat{T(0.0248) * b - T(0.0873) + T(0.01) * p, b, mean - whole + T{0.5}, T(0.92) - T(4.2) / b,
                     (T(2.83) + T(5.1) / b) * deviation};
    // But for a constant, the successes and the failures are independent Poisson counts.
    const auto log_weight = [&](T k) {
      const T gap = mean - whole - k;
      return log_poisson(whole + k, mean, gap) + log_poisson(n - whole - k, n - mean, -gap);
    };
    const T mode = sycl::floor(mean - whole + p);
    const T distance =
        hat.draw(source, -whole, n - whole, [&](T k) { return log_weight(k) - log_weight(mode); });
    return static_cast<int64_t>(whole) + static_cast<int64_t>(distance);
  }

  USMARRAY_INLINE void operator()(int64_t i) const {
    const int64_t n = trials[i];
    const T p = chances[i];
    const int64_t rarer = draw({stream, i}, static_cast<T>(n), sycl::fmin(p, 1 - p));
    result[i] = p <= T{0.5} ? rarer : n - rarer;
  }
};

}  // namespace

void by_rejection(const Operation& op, Continuous distribution, Stream stream, const Array& result,
                  const Operand& first, const Operand& second) {
  dispatch<float, double>(op, result.dtype(), [&]<class T> {
    for_each(op, {result, first, second}, result.size(), cost,
             OfGammas<T>{stream, data_of<T>(result), first, second, distribution});
  });
}

void poisson(const Operation& op, Stream stream, const Array& result, const Operand& mean) {
  dispatch<float, double>(op, op.default_dtype(Kind::real), [&]<class T> {
    for_each(op, {result, mean}, result.size(), cost, Poisson<T>{stream, data_of<int64_t>(result), mean});
  });
}

void binomial(const Operation& op, Stream stream, const Array& result, const Operand& trials,
              const Operand& chance) {
  dispatch<float, double>(op, op.default_dtype(Kind::real), [&]<class T> {
    for_each(op, {result, trials, chance}, result.size(), cost,
             Binomial<T>{stream, data_of<int64_t>(result), trials, chance});
  });
}

}  // namespace usmarray::random::kernels
