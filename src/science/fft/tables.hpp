// The tables of a transform, which the host computes in extended precision.
#pragma once

#include "kernels.hpp"

#pragma GCC visibility push(hidden)

namespace usmarray::fft {

/// The lengths of the passes for `n` points, as few and as even as can be. Empty if `n` has a prime factor
/// that no pass takes.
std::vector<int> split_length(std::int64_t n, int max_length);

/// The first length from `n` on that is a product of 2, 3 and 5.
std::int64_t smooth_length(std::int64_t n);

// `options` have a complex dtype.
kernels::Stages make_stages(int length, const Options& options);
kernels::Roots make_roots(std::int64_t n, const Options& options);

/// `exp(-pi i k^2 / n)` for each k below `n`.
Array make_chirp(std::int64_t n, const Options& options);

}  // namespace usmarray::fft

#pragma GCC visibility pop
