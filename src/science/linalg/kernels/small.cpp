#include "../small.hpp"

#include <numbers>
#include <usmarray/vendor.hpp>

#include "team.hpp"

namespace usmarray::linalg::small {
namespace {

template <class T>
using Real = decltype(std::real(T{}));

/// LAPACK's measure of a pivot.
template <class T>
USMARRAY_INLINE inline Real<T> size_of(T x) {
  return std::floating_point<T> ? sycl::fabs(std::real(x))
                                : sycl::fabs(std::real(x)) + sycl::fabs(std::imag(x));
}

template <class T>
USMARRAY_INLINE inline T conjugate(T x) {
  if constexpr (std::floating_point<T>) {
    return x;
  } else {
    return std::conj(x);
  }
}

/// Gaussian elimination with partial pivoting, which makes the first `n` columns upper triangular. Calls
/// `on_pivot` with each step's number and pivot, which is negated if rows change places.
template <class T>
USMARRAY_INLINE inline void eliminate(const Team<T>& w, int n, auto on_pivot) {
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    int best = k;
    Real<T> largest = size_of(w(k, k));
#pragma nounroll
    for (int i = k + 1; i < n; ++i) {
      const Real<T> size = size_of(w(i, k));
      best = size <= largest || sycl::isnan(largest) ? best : i;
      largest = best == i ? size : largest;
    }
    const T pivot = w(best, k);
    on_pivot(k, best == k ? pivot : -pivot);
    if (k == n - 1) break;
    w.barrier();
    w.for_each(k, k + 1, k, w.columns, [&](int, int j) USMARRAY_INLINE { std::swap(w(k, j), w(best, j)); });
    w.for_each(k + 1, n, k, k + 1,
               [&](int i, int) USMARRAY_INLINE { w(i, k) = largest == 0 ? T{} : w(i, k) / pivot; });
    w.for_each(k + 1, n, k + 1, w.columns,
               [&](int i, int j) USMARRAY_INLINE { w(i, j) -= w(i, k) * w(k, j); });
  }
}

template <class T>
struct Solve {
  int n;
  int columns;
  View<const T, 3> a;
  View<const T, 3> b;
  bool inverts;
  View<T, 3> x;
  View<int, 1> info;

  USMARRAY_INLINE void operator()(const Team<T>& w, int64_t matrix, bool is_real) const {
    w.for_each(0, n, 0, n, [&](int i, int j) USMARRAY_INLINE { w(i, j) = a(matrix, i, j); });
    w.for_each(0, n, n, columns, [&](int i, int j) USMARRAY_INLINE {
      w(i, j) = inverts ? T(i == j - n) : b(matrix, i, j - n);
    });
    int status = 0;
    eliminate(w, n,
              [&](int k, T pivot) USMARRAY_INLINE { status = status == 0 && pivot == T{} ? k + 1 : status; });
#pragma nounroll
    for (int k = n - 1; k >= 0; --k) {
      w.for_each(k, k + 1, n, columns, [&](int, int j) USMARRAY_INLINE { w(k, j) /= w(k, k); });
      w.for_each(0, k, n, columns, [&](int i, int j) USMARRAY_INLINE { w(i, j) -= w(i, k) * w(k, j); });
    }
    w.for_each(0, is_real ? n : 0, n, columns,
               [&](int i, int j) USMARRAY_INLINE { x(matrix, i, j - n) = w(i, j); });
    if (is_real && w.is_leader()) info(matrix) = status;
  }
};

/// A product as `significand * 2^exponent`, so that no partial product overflows or vanishes.
template <class T>
struct ScaledProduct {
  T significand = 1;
  int exponent = 0;

  USMARRAY_INLINE static T scale(T x, int power) {
    if constexpr (std::floating_point<T>) {
      return sycl::ldexp(x, power);
    } else {
      return {sycl::ldexp(x.real(), power), sycl::ldexp(x.imag(), power)};
    }
  }

  USMARRAY_INLINE T moderate(T x) {
    const Real<T> size = size_of(x);
    if ((size > 0x1p-40F && size < 0x1p40F) || size == 0 || !sycl::isfinite(size)) [[likely]]
      return x;
    const int power = sycl::ilogb(size);
    exponent += power;
    return scale(x, -power);
  }

  USMARRAY_INLINE void multiply(T factor) { significand = moderate(significand * moderate(factor)); }
};

template <class T>
struct Det {
  int columns;
  View<const T, 3> a;
  View<T, 1> result;
  Real<T>* logarithm;  ///< null unless the result is the sign

  USMARRAY_INLINE void operator()(const Team<T>& w, int64_t matrix, bool is_real) const {
    w.for_each(0, columns, 0, columns, [&](int i, int j) USMARRAY_INLINE { w(i, j) = a(matrix, i, j); });
    ScaledProduct<T> product;
    eliminate(w, columns, [&](int, T pivot) USMARRAY_INLINE { product.multiply(pivot); });
    w.barrier();
    if (!is_real || !w.is_leader()) return;
    const T value = product.significand + T{};  // without the sign of a zero
    if (!logarithm) {
      result(matrix) = product.exponent == 0 ? value : product.scale(value, product.exponent);
      return;
    }
    const Real<T> length =
        std::floating_point<T> ? size_of(value) : sycl::hypot(std::real(value), std::imag(value));
    const bool is_signed_real = std::floating_point<T> && length > 0;
    result(matrix) = is_signed_real ? T(std::real(value) < 0 ? -1 : 1) : length == 0 ? T{} : value / length;
    logarithm[matrix] =
        sycl::log(length) + static_cast<Real<T>>(product.exponent) * std::numbers::ln2_v<Real<T>>;
  }
};

template <class T>
struct Cholesky {
  int columns;
  View<const T, 3> a;
  View<T, 3> lower;
  View<int, 1> info;

  USMARRAY_INLINE void operator()(const Team<T>& w, int64_t matrix, bool is_real) const {
    const int n = columns;
    w.for_each(0, n, 0, n, [&](int i, int j) USMARRAY_INLINE { w(i, j) = j <= i ? a(matrix, i, j) : T{}; });
    int status = 0;
#pragma nounroll
    for (int k = 0; k < n; ++k) {
      const Real<T> square = std::real(w(k, k));
      status = status == 0 && square <= 0 ? k + 1 : status;
      const Real<T> root = sycl::sqrt(square);
      w.barrier();
      w.for_each(k, n, k, k + 1,
                 [&](int i, int) USMARRAY_INLINE { w(i, k) = i == k ? T(root) : w(i, k) / root; });
      w.for_each(k + 1, n, k + 1, n, [&](int i, int j) USMARRAY_INLINE {
        if (j <= i) w(i, j) -= w(i, k) * conjugate(w(j, k));
      });
    }
    w.for_each(0, is_real ? n : 0, 0, n,
               [&](int i, int j) USMARRAY_INLINE { lower(matrix, i, j) = w(i, j); });
    if (is_real && w.is_leader()) info(matrix) = status;
  }
};

void dispatch_floating(const Operation& op, const Array& a, const auto& work) {
  dispatch<float, double, std::complex<float>, std::complex<double>>(op, a.dtype(), work);
}

int order_of(const Array& a) { return static_cast<int>(a.shape()[1]); }

}  // namespace

// OpenBLAS is quicker than a launch for a few matrices. A GPU's library takes a stack one matrix at a time,
// each in several launches.
bool suits(const Device& device, int64_t count, int64_t n, int64_t sides) {
  if (device.kind() == "cpu")
    return n <= 8 && sides <= 16 && (count > 16 || vendor_of(device) != Vendor::openblas);
  return std::max(n, sides) <= (count < 4 ? 32 : 256);
}

void solve(const Operation& op, const Array& a, const std::optional<Array>& b, const Array& x,
           const Array& info) {
  const int n = order_of(a);
  const int columns = n + static_cast<int>(x.shape()[2]);
  dispatch_floating(op, a, [&]<class T> {
    for_each_matrix<T>(op, {a, b.value_or(a), x, info}, n, columns, [&] {
      return Solve<T>{n, columns, {op, a}, {op, b.value_or(a)}, !b, {op, x}, {op, info}};
    });
  });
}

void det(const Operation& op, const Array& a, const Array& result, const std::optional<Array>& logarithm) {
  const int n = order_of(a);
  dispatch_floating(op, a, [&]<class T> {
    for_each_matrix<T>(op, {a, result, logarithm.value_or(result)}, n, n, [&] {
      return Det<T>{
          n, {op, a}, {op, result}, logarithm ? static_cast<Real<T>*>(logarithm->data_ptr()) : nullptr};
    });
  });
}

void cholesky(const Operation& op, const Array& a, const Array& lower, const Array& info) {
  const int n = order_of(a);
  dispatch_floating(op, a, [&]<class T> {
    for_each_matrix<T>(op, {a, lower, info}, n, n,
                       [&] { return Cholesky<T>{n, {op, a}, {op, lower}, {op, info}}; });
  });
}

}  // namespace usmarray::linalg::small
