// Reading and writing through arrays of indices and through masks. Array has the subscripts.
#pragma once

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

/// What becomes of an index outside its axis.
enum class IndexMode : std::uint8_t {
  raise,  ///< IndexError, before anything is written; negative indices count from the end. It waits.
  clip,   ///< the nearest end
  wrap,   ///< modulo the length
};

/// Without an axis, `x` is indexed as if flattened.
Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis = {},
           IndexMode mode = IndexMode::raise);
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1,
                      IndexMode mode = IndexMode::raise);

/// These write where the two above read. Of several values for one element, the last in C order is kept.
void put(const Array& x, const Array& indices, const Operand& values, std::optional<std::int64_t> axis = {},
         IndexMode mode = IndexMode::raise);
void put_along_axis(const Array& x, const Array& indices, const Operand& values, std::int64_t axis = -1,
                    IndexMode mode = IndexMode::raise);

/// The elements of `x` where `condition`, which has as many, is true; both are read in C order.
Array extract(const Array& condition, const Array& x);

/// The inverse of `extract`. `values` are used in order, and again from the start if they run out.
void place(const Array& x, const Array& mask, const Operand& values);

}  // namespace usmarray
