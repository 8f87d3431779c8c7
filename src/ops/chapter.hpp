// What every chapter is written with: the engine, the other chapters, and the helpers that several share.
#pragma once

#include <algorithm>
#include <limits>

#include "engine/copies.hpp"
#include "engine/formula.hpp"
#include "engine/map.hpp"
#include "engine/slabs.hpp"
#include "usmarray/detail/binding.hpp"
#include "usmarray/usmarray.hpp"

namespace usmarray {
namespace ops {

using namespace engine;
using kernels::Reducer;

enum class Nans : std::uint8_t { keep, skip };

inline bool has_nans_to_skip(Nans nans, const Array& x) {
  return nans == Nans::skip && kind(x.dtype()) >= Kind::real;
}

/// `dtype` if it is floating, else the device's default.
inline DType floating(const Operation& op, DType dtype) {
  return kind(dtype) >= Kind::real ? dtype : op.default_dtype(Kind::real);
}

/// The dtype that is asked for, or that suits `x`, for a function of real numbers.
inline DType real_floating(const Operation& op, std::optional<DType> asked, const Array& x) {
  const DType dtype = asked.value_or(floating(op, x.dtype()));
  if (kind(dtype) != Kind::real)
    fail<TypeError>(op, "cannot compute in {}; use a real floating dtype", dtype);
  return dtype;
}

/// The least and the greatest value of an integer dtype.
inline std::pair<std::int64_t, std::uint64_t> integer_limits(DType dtype) {
  const std::uint64_t ones = ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype));
  if (is_unsigned_integer(dtype)) return {0, ones};
  return {-static_cast<std::int64_t>(ones / 2) - 1, ones / 2};
}

/// Of a sum or a product.
inline int identity_of(Reducer reducer) { return reducer == Reducer::sum ? 0 : 1; }

/// NaNs that are to be skipped would be lost in a cast to an integer `dtype`, so they become the identity
/// first.
inline Array fill_nans_before_cast(const Array& x, DType dtype, Reducer reducer) {
  return kind(x.dtype()) >= Kind::real && kind(dtype) < Kind::real ? where(isnan(x), identity_of(reducer), x)
                                                                   : x;
}

enum class Wanted : std::uint8_t { values, positions, both };

/// Has at least what was wanted.
struct Sorted {
  std::optional<Array> values;
  std::optional<Array> positions;
};

/// Two integers for each complex number, which sort as it does: by the first, and among equals by the second.
/// The second is never the least or the greatest of its dtype.
std::pair<Array, Array> complex_keys(const Operation& op, const Array& z, bool descending);

/// An `expendable` x may be overwritten.
Sorted sort_along(const Operation& op, const Array& x, int axis, bool descending, Wanted wanted,
                  bool expendable = false);

/// For each needle, its place in the `sorted` vector if the `answer` is int64, and whether the vector has it
/// if that is bool. The vector is cast to the needles' dtype.
Array bisect(const Operation& op, const Array& sorted, const Array& needles, Side side, DType answer);

}  // namespace ops

using namespace ops;

}  // namespace usmarray
