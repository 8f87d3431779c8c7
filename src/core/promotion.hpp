// Rules about dtypes that the public header does not need.
#pragma once

#include <bit>

#include "usmarray/core/dtype.hpp"

namespace usmarray::core {

constexpr DType signed_dtype(int bytes) {
  return static_cast<DType>(static_cast<int>(int8) + std::countr_zero(static_cast<unsigned>(bytes)));
}

constexpr DType unsigned_dtype(int bytes) {
  return static_cast<DType>(static_cast<int>(uint8) + std::countr_zero(static_cast<unsigned>(bytes)));
}

/// The dtype in which arithmetic on `dtype` is done.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? float32 : dtype; }

/// As `compute_dtype`, for arithmetic whose bits do not depend on signedness.
constexpr DType modular_dtype(DType dtype) {
  return is_signed_integer(dtype) ? unsigned_dtype(itemsize(dtype)) : compute_dtype(dtype);
}

/// The dtype as which elements of `dtype` are moved about unread.
constexpr DType carrier_dtype(DType dtype) {
  return itemsize(dtype) == 16 ? complex128 : unsigned_dtype(itemsize(dtype));
}

constexpr DType complex_dtype(DType dtype) { return real_dtype(dtype) == float64 ? complex128 : complex64; }

constexpr bool needs_fp64(DType dtype) { return real_dtype(dtype) == float64; }

/// Whether `from` can be read as `to` without changing a bit.
constexpr bool same_bits(DType from, DType to) {
  return from == to ||
         (kind(from) == Kind::integer && kind(to) == Kind::integer && itemsize(from) == itemsize(to));
}

/// Whether a kernel that computes in `compute` reads `stored` directly. These are the dtypes that can
/// promote to it, which keeps double out of float kernels.
constexpr bool casts_on_load(DType stored, DType compute) {
  if (stored == compute) return true;
  if (kind(stored) > kind(compute) || is_half(compute)) return false;
  if (kind(compute) == Kind::integer) return itemsize(stored) <= itemsize(compute);
  return needs_fp64(compute) || !needs_fp64(stored);
}

/// NumPy's "same_kind" casting, which decides what may be written to `out=`.
bool casts_within_kind(DType from, DType to);

/// The smallest floating dtype that holds `dtype`.
DType floating_dtype(DType dtype);

/// The dtype of a scalar of `kind` when no array is there to give it one.
DType default_dtype(Kind kind);

/// The dtype of an array of `dtype` combined with a scalar of `kind`.
DType promote_with_scalar(DType dtype, Kind kind);

/// The dtype of sums and products of `dtype`: integers widen to 64 bits.
DType accumulator_dtype(DType dtype);

}  // namespace usmarray::core
