// Stacks of matrix products, by a vendor's library or by our kernels.
#pragma once

#include "engine/operation.hpp"

namespace usmarray::engine {

/// `result = left @ right`, for stacks of matrices whose shapes have been checked, and a result in C order
/// that overlaps neither. The product has the result's dtype.
void multiply_into(const Operation& op, const Array& result, const Array& left, const Array& right,
                   bool conjugates_left = false);

}  // namespace usmarray::engine
