// Scans: the running results of a reducer.
#pragma once

#include "kernels/reduce/reduce.hpp"

namespace usmarray::kernels {

/// The loops' operands are plan::reduction's `input` and `output`.
struct Scan {
  Reducer reducer;  ///< sum, prod, min, max or logsumexp
  View input;       ///< casts on load to the output's dtype, or to 64 bits for integer sums and products
  View output;      ///< it may be the input
  plan::Loop lines;
  plan::Axis axis;
  bool skips_nans = false;  ///< for floating sums and products
};

/// An inclusive scan. The shape and the device fix how values associate, so the result repeats bit for bit.
void scan(runtime::Queue& queue, Scan scan);

}  // namespace usmarray::kernels
