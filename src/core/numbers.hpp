// The C++ type behind each dtype, and conversion between them. Host code and kernels share this file,
// so a cast gives the same bits wherever it runs.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

#include "usmarray/core/dtype.hpp"

namespace usmarray::core {

template <int Bytes>
using Unsigned = std::tuple_element_t<std::countr_zero(unsigned{Bytes}),
                                      std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

/// A 16-bit floating-point number. It is only stored; arithmetic happens in float.
template <int ExponentBits>
struct Half {
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr std::uint16_t sign_bit = 0x8000;
  static constexpr std::uint16_t infinity = ((1 << ExponentBits) - 1) << fraction_bits;

  std::uint16_t bits;

  /// Rounds once, to the nearest and ties to even, even from a double.
  template <std::floating_point Wide>
  static Half round(Wide value) {
    using Bits = Unsigned<sizeof(Wide)>;
    constexpr int wide_fraction = std::numeric_limits<Wide>::digits - 1;
    constexpr int wide_bias = std::numeric_limits<Wide>::max_exponent - 1;
    constexpr Bits hidden_bit = Bits{1} << wide_fraction;

    const Bits wide = std::bit_cast<Bits>(value);
    const auto with_sign = [&](Bits magnitude) {
      return Half{static_cast<std::uint16_t>((wide >> (8 * sizeof(Wide) - 16) & sign_bit) | magnitude)};
    };
    // NOLINTNEXTLINE(misc-redundant-expression)
    if (value != value) return with_sign(infinity | 1 << (fraction_bits - 1));
    if constexpr (wide_bias == bias)
      return {static_cast<std::uint16_t>((wide + 0x7FFF + (wide >> 16 & 1)) >> 16)};
#ifdef __NVPTX__
    if constexpr (std::same_as<Half, Half<5>>) return std::bit_cast<Half>(static_cast<_Float16>(value));
#endif

    const int field = static_cast<int>((wide << 1) >> (wide_fraction + 1));
    const int exponent = (field == 0 ? 1 : field) - wide_bias + bias;
    if (exponent > 2 * bias) return with_sign(infinity);

    const int shift = wide_fraction - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (shift > wide_fraction + 1) return with_sign(0);
    const Bits significand = (wide & (hidden_bit - 1)) | (field == 0 ? 0 : hidden_bit);
    const Bits rounded = (significand + (Bits{1} << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    // The hidden bit, and any carry out of the rounding, add themselves to the exponent.
    return with_sign((static_cast<Bits>(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + rounded);
  }

  float widen() const {
    if constexpr (ExponentBits == 8) {
      return std::bit_cast<float>(std::uint32_t{bits} << 16);
    } else {
      const std::uint32_t magnitude = bits & ~sign_bit;
      const std::uint32_t sign = static_cast<std::uint32_t>(bits & sign_bit) << 16;
      // A NaN keeps its sign and payload and becomes quiet, as by a CPU's instruction.
      if (magnitude > infinity)
        return std::bit_cast<float>(sign | 0x7FC00000 | magnitude << (23 - fraction_bits));
#ifdef __NVPTX__
      return std::bit_cast<_Float16>(bits);
#endif
      const std::uint32_t rebias = magnitude >= infinity ? 255 - (2 * bias + 1) : 127 - bias;
      const std::uint32_t normal = (magnitude << (23 - fraction_bits)) + (rebias << 23);
      const float subnormal = static_cast<float>(magnitude) * (1.0F / (1 << (bias - 1 + fraction_bits)));
      const std::uint32_t wide =
          magnitude >> fraction_bits ? normal : std::bit_cast<std::uint32_t>(subnormal);
      return std::bit_cast<float>(wide | sign);
    }
  }
};
using Float16 = Half<5>;
using BFloat16 = Half<8>;

/// Aligned to its size, so that a GPU moves it in one access. Its arithmetic is in kernels/functors.
template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;
};

template <class T>
concept HalfFloat = std::same_as<T, Float16> || std::same_as<T, BFloat16>;
template <class T>
concept ComplexFloat = std::same_as<T, Complex<float>> || std::same_as<T, Complex<double>>;
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <class T>
concept Number = std::is_arithmetic_v<T> || HalfFloat<T> || ComplexFloat<T>;

/// In the order of DType.
using Types = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                         std::uint16_t, std::uint32_t, std::uint64_t, Float16, BFloat16, float, double,
                         Complex<float>, Complex<double>>;

template <DType D>
using Type = std::tuple_element_t<static_cast<int>(D), Types>;

/// How a T lies in memory. Any non-zero byte is true, which a C++ bool may not hold.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <DType D>
struct Tag {
  static constexpr DType dtype = D;
  using type = Type<D>;
};

/// Calls `f(Tag<D>{})` for every dtype.
template <class F>
[[gnu::always_inline]] constexpr void for_each_dtype(F&& f) {
  [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    (f(Tag<static_cast<DType>(I)>{}), ...);
  }(std::make_integer_sequence<int, dtype_count>{});
}

/// Calls `f(Tag<D>{})` for the D that equals `dtype`.
template <class F>
[[gnu::always_inline]] constexpr void with_dtype(DType dtype, F&& f) {
  for_each_dtype([&](auto tag) __attribute__((always_inline)) {
    if (dtype == tag.dtype) f(tag);
  });
}

template <Number T>
inline constexpr DType dtype_for = [] {
  DType found{};
  for_each_dtype([&]<DType D>(Tag<D>) {
    if (std::same_as<T, Type<D>>) found = D;
  });
  return found;
}();

/// Truncates to 64 bits, saturating and with NaN as 0, then wraps like any other integer cast.
template <Integer To, std::floating_point From>
constexpr To to_integer(From x) {
  constexpr From two_to_63 = 0x1p63F;
  if (x >= two_to_63) {
    if constexpr (!std::same_as<To, std::uint64_t>)
      return static_cast<To>(std::numeric_limits<std::int64_t>::max());
    return static_cast<To>(x < 2 * two_to_63 ? static_cast<std::uint64_t>(x) : ~std::uint64_t{0});
  }
  return static_cast<To>(static_cast<std::int64_t>(x >= -two_to_63 ? x : x < 0 ? -two_to_63 : 0));
}

/// NumPy's `astype` for one value, with no undefined behaviour.
template <class To, class From>
[[gnu::always_inline]] constexpr To convert(From x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (HalfFloat<From>) {
    return convert<To>(x.widen());
  } else if constexpr (ComplexFloat<From> && ComplexFloat<To>) {
    return {convert<decltype(To::re)>(x.re), convert<decltype(To::re)>(x.im)};
  } else if constexpr (ComplexFloat<From> && std::same_as<To, bool>) {
    return x.re != 0 || x.im != 0;
  } else if constexpr (ComplexFloat<From>) {
    return convert<To>(x.re);
  } else if constexpr (ComplexFloat<To>) {
    return {convert<decltype(To::re)>(x), 0};
  } else if constexpr (HalfFloat<To>) {
    return To::round(static_cast<std::conditional_t<std::same_as<From, double>, double, float>>(x));
  } else if constexpr (Integer<To> && std::floating_point<From>) {
    return to_integer<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace usmarray::core
