// The reduction engine. It uses no atomics, so a result repeats bit for bit on a device.
#pragma once

#include "kernels/view.hpp"
#include "plan/reduction.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

enum class Reducer : std::uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  count_nonzero,
  any,
  all,
  mean,
  variance,
  deviation,
  logsumexp
};

struct Reduction {
  Reducer reducer;
  DType compute;  ///< the input casts on load to it; 64 bits wide for integer sums and products
  View input;
  View output;      ///< of the result's dtype, or one that `store_result` narrows it to
  plan::Loop kept;  ///< both simplified and without empty axes; plan::reduction names their operands
  plan::Loop reduced;
  bool skips_nans = false;  ///< for a floating `compute`, and not for counts or logsumexp
  double divisor = 1;  ///< of a floating result; a variance that skips NaNs adds the number of values to it
};

void reduce(runtime::Queue& queue, Reduction reduction);

}  // namespace usmarray::kernels
