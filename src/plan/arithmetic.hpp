// Integer arithmetic for cutting work into pieces.
#pragma once

#include <bit>
#include <cstdint>

namespace usmarray::plan {

constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t d) { return n / d + (n % d > 0); }

constexpr std::int64_t round_up(std::int64_t n, std::int64_t multiple) {
  return ceil_div(n, multiple) * multiple;
}

/// The smallest k with 2^k >= n, for n >= 1.
constexpr int ceil_log2(std::int64_t n) { return std::bit_width(static_cast<std::uint64_t>(n - 1)); }

/// Division without a divide instruction, which GPUs lack. For 0 <= n < 2^63,
/// n / divisor == (n + high 64 bits of n * multiplier) >> shift.
struct Divider {
  std::int64_t divisor;
  std::uint64_t multiplier;
  int shift;

  static Divider by(std::int64_t divisor) {
    const int shift = ceil_log2(divisor);
    const unsigned __int128 excess = (std::uint64_t{1} << shift) - divisor;
    return {divisor, static_cast<std::uint64_t>((excess << 64) / divisor) + 1, shift};
  }
};

}  // namespace usmarray::plan
