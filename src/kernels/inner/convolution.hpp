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
  std::int64_t before;  ///< the zeros that the signal was padded with
  std::int64_t after;
};

/// A zero of the padding times a tap that is not finite is NaN. This sums the results that are NaN again,
/// without the padding.
void mend_ends(runtime::Queue& queue, const Correlation& job);

}  // namespace usmarray::kernels
