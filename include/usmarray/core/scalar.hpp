#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

#include "usmarray/core/dtype.hpp"

namespace usmarray {

/// A number on the host. Like a Python number it has a kind but no width: beside an array of the
/// same or a later kind it takes the array's dtype.
class Scalar {
 public:
  /// An integer beyond 64 bits, to the nearest double.
  struct Huge {
    double value;
  };

  /// An integer is unsigned only if it is too large for int64.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, Huge, double, std::complex<double>>;

  template <Element T>
  Scalar(T value) : value_{widen(value)} {}
  explicit Scalar(Huge value) : value_{value} {}

  /// The same number, promoted as if it were an array of `dtype`, as NumPy's scalars are.
  Scalar typed(DType dtype) const {
    Scalar result = *this;
    result.dtype_ = dtype;
    return result;
  }

  const Value& value() const { return value_; }
  std::optional<DType> dtype() const { return dtype_; }
  Kind kind() const;

  /// The nearest complex number, whatever the kind.
  std::complex<double> to_complex() const;

 private:
  template <class T>
  static Value widen(T value) {
    constexpr DType dtype = dtype_of<T>;
    if constexpr (dtype == bool_) {
      return value;
    } else if constexpr (dtype == uint64) {
      if (value > std::numeric_limits<std::int64_t>::max()) return std::uint64_t{value};
      return static_cast<std::int64_t>(value);
    } else if constexpr (std::integral<T>) {
      return std::int64_t{value};
    } else if constexpr (std::floating_point<T>) {
      return double{value};
    } else {
      return std::complex<double>{value};
    }
  }

  Value value_;
  std::optional<DType> dtype_;
};

}  // namespace usmarray
