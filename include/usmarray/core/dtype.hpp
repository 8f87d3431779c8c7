// Element types and their promotion.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace usmarray {

enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};
using enum DType;

inline constexpr int dtype_count = static_cast<int>(complex128) + 1;

/// The families of dtypes. Mixing two gives a dtype of the later one.
enum class Kind : std::uint8_t { boolean, integer, real, complex };

constexpr Kind kind(DType dtype) {
  if (dtype == bool_) return Kind::boolean;
  if (dtype <= uint64) return Kind::integer;
  return dtype <= float64 ? Kind::real : Kind::complex;
}

constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned_integer(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }

/// Bytes in one element.
constexpr int itemsize(DType dtype) {
  constexpr std::array<int, dtype_count> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return sizes[static_cast<int>(dtype)];
}

/// The dtype of a complex number's parts; any other dtype unchanged.
constexpr DType real_dtype(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

/// The name that NumPy gives the dtype.
std::string_view to_string(DType dtype);

/// The standard's promotion, and NumPy 2's where the standard is silent.
DType promote_types(DType a, DType b);

/// Whether promotion can turn `from` into `to`.
bool can_cast(DType from, DType to);

/// A C++ type that has a dtype.
template <class T>
concept Element = std::integral<T> || std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return bool_;
  } else if constexpr (std::signed_integral<T>) {
    return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
  } else if constexpr (std::unsigned_integral<T>) {
    return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

}  // namespace usmarray
