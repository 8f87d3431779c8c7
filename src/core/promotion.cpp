#include "core/promotion.hpp"

#include <algorithm>
#include <utility>

namespace usmarray {

std::string_view to_string(DType dtype) {
  constexpr std::array<std::string_view, dtype_count> names{
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<int>(dtype)];
}

DType promote_types(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == bool_) return b;
  if (kind(b) == Kind::integer) {
    if (is_signed_integer(a) == is_signed_integer(b)) return b;
    return b == uint64 ? float64 : core::signed_dtype(std::max(itemsize(a), 2 * itemsize(b)));
  }
  if (kind(b) == Kind::complex) return core::complex_dtype(promote_types(real_dtype(a), real_dtype(b)));
  if (kind(a) == Kind::integer) return itemsize(a) == 1 ? b : std::max(core::floating_dtype(a), b);
  return std::max(b, float32);  // neither half type holds the other
}

bool can_cast(DType from, DType to) { return promote_types(from, to) == to; }

namespace core {

bool casts_within_kind(DType from, DType to) {
  return kind(from) <= kind(to) && !(is_signed_integer(from) && is_unsigned_integer(to));
}

DType floating_dtype(DType dtype) {
  if (kind(dtype) >= Kind::real) return dtype;
  return itemsize(dtype) == 1 ? float16 : itemsize(dtype) == 2 ? float32 : float64;
}

DType default_dtype(Kind kind) {
  return std::array{bool_, int64, float64, complex128}[static_cast<int>(kind)];
}

DType promote_with_scalar(DType dtype, Kind scalar) {
  if (scalar <= kind(dtype)) return dtype;
  return kind(dtype) == Kind::real ? complex_dtype(dtype) : default_dtype(scalar);
}

DType accumulator_dtype(DType dtype) {
  if (kind(dtype) >= Kind::real) return dtype;
  return is_unsigned_integer(dtype) ? uint64 : int64;
}

}  // namespace core
}  // namespace usmarray
