// A parameter passes through the library's functions as an ordinary real Scalar: a signalling NaN whose
// payload is its number in the graph.
#pragma once

#include <bit>

#include "fuse/graph.hpp"

namespace usmarray::fusion {

inline constexpr std::uint64_t parameter_tag = 0x7FF5'F05E;
inline constexpr std::uint64_t quiet_bit = 0x8'0000;

inline Scalar disguise(ValueId parameter, std::optional<DType> dtype) {
  const Scalar scalar = std::bit_cast<double>(parameter_tag << 32 | static_cast<std::uint32_t>(parameter));
  return dtype ? scalar.typed(*dtype) : scalar;
}

/// The parameter that `scalar` stands for, or none. Arithmetic on a signalling NaN leaves a quiet one.
inline ValueId recognise(const Scalar& scalar) {
  const auto bits = std::bit_cast<std::uint64_t>(scalar.to_complex().real());
  if (bits >> 32 == parameter_tag && scalar.kind() == Kind::real) return static_cast<ValueId>(bits);
  if (((bits << 1 >> 33) | quiet_bit) == (parameter_tag | quiet_bit)) {
    core::fail<TypeError>("fuse",
                          "the function computes with a floating-point argument on the host; do that "
                          "outside, and pass the result as an argument");
  }
  return none;
}

}  // namespace usmarray::fusion
