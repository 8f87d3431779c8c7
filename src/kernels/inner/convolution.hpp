// The ends of a correlation, where the taps reach beyond the signal.
#pragma once

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// Contiguous vectors of one dtype of single or double precision. The signal is no shorter than the taps.
struct Correlation {
  View result;
  const std::byte* signal;
  std::int64_t length;
  const std::byte* taps;
  std::int64_t tap_count;
  std::int64_t before;  ///< how far the taps reach beyond the signal
  std::int64_t after;
};

/// Sums the results at the ends, each by itself and without padding. With `only_nans`, the others are there
/// already; a zero of the padding times a tap that is not finite is NaN.
void sum_ends(runtime::Queue& queue, const Correlation& job, bool only_nans);

}  // namespace usmarray::kernels
