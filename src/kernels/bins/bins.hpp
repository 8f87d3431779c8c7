// Finding the bin of each number, and counting or summing by bin. All arrays are contiguous and not empty.
#pragma once

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// The `values`, `knots` and `results` have one dtype of single or double precision, and the knots ascend.
struct Lookups {
  View values;
  std::int64_t size;
  View knots;
  std::int64_t knot_count;
  std::byte* results;
};

/// Writes, as int32, the interval of each value, or -1 if it is outside or NaN. The last interval includes
/// its end.
void find_intervals(runtime::Queue& queue, const Lookups& job);

/// Writes the piecewise linear function through the `heights` at each value. `ends` are its values to the
/// left and to the right.
void interpolate(runtime::Queue& queue, const Lookups& job, const std::byte* heights, const std::byte* ends);

struct BinTotals {
  View bins;  ///< int32 or int64; those outside the range are passed over
  std::int64_t size;
  const std::byte* weights;  ///< of the totals' dtype; null to count
  View totals;               ///< for sums: 64-bit integers, or of single or double precision
  std::int64_t bin_count;
  std::int64_t from_end = 0;  ///< is added to a negative bin
  bool is_checked = false;
};

/// The totals repeat bit for bit on a device. If the job is checked, this waits until it knows whether all
/// the bins are in range, and tells that. Otherwise it is true.
bool total_bins(runtime::Queue& queue, const BinTotals& job);

/// The same for the largest or the smallest weight of each bin, for any real dtype of 32 or 64 bits. NaN
/// wins. An empty bin gets the value that loses to all others. There may be no weights at all.
bool find_bin_extremes(runtime::Queue& queue, const BinTotals& job, bool finds_smallest);

}  // namespace usmarray::kernels
