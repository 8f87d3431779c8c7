// Counts and sums by bin. All arrays are contiguous.
#pragma once

#include <cstdint>

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// Adds to `counts`, which is `copies` tables of `bins` counters, how often each bin occurs in `input`.
/// Different stretches of the input use different tables, so that they seldom contend.
void count_bins(runtime::Queue& queue, View input, std::int64_t size, std::int64_t* counts, std::int64_t bins,
                std::int64_t copies);

/// `sums[b]` is the sum of the float32 or float64 `values` from `bounds[b]` up to `bounds[b + 1]`.
void sum_segments(runtime::Queue& queue, View values, const std::int64_t* bounds, View sums,
                  std::int64_t bins);

}  // namespace usmarray::kernels
