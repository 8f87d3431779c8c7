// Casting and promotion of arrays. dtype.hpp has the rules for dtypes alone.
#pragma once

#include <vector>

#include "usmarray/array.hpp"

namespace usmarray {

/// A float becomes an integer by truncating to 64 bits, saturating and with NaN as 0, and then wrapping.
/// A complex array casts only to complex and bool. With `copy` false, `x` is returned if it already fits.
Array astype(const Array& x, DType dtype, bool copy = true, Options options = {});

/// Whether promotion on the device of `x` can turn its dtype into `to`.
bool can_cast(const Array& x, DType to);

/// The dtype that the arrays, scalars and dtypes promote to.
DType result_type(const std::vector<Operand>& operands, const std::vector<DType>& dtypes = {});

/// The widest dtype of `kind` that `device` supports.
DType default_dtype(Kind kind, const Device& device);

}  // namespace usmarray
