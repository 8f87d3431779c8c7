#include "tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "../common.hpp"

namespace usmarray::fft {
namespace {

using std::int64_t;
using Precise = std::complex<long double>;

/// Exact at the quarters of a turn.
Precise root_of_unity(int64_t k, int64_t n) {
  const int64_t quarters = (8 * k + n) / (2 * n);
  const long double angle = std::numbers::pi_v<long double> / 2 *
                            static_cast<long double>(4 * k - quarters * n) / static_cast<long double>(n);
  Precise root{std::cos(angle), -std::sin(angle)};
  for (int64_t turn = 0; turn < quarters % 4; ++turn) root = {root.imag(), -root.real()};
  return root;
}

Array tabulate(int64_t count, const Options& options, const auto& entry) {
  std::vector<std::complex<double>> values(count);
  for (int64_t k = 0; k < count; ++k) values[k] = static_cast<std::complex<double>>(entry(k));
  return asarray(values, options);
}

/// Those up to the largest radix, descending. The rest stays in `n`.
std::vector<int> take_small_factors(int64_t& n) {
  std::vector<int> factors;
  for (int prime = 2; prime <= kernels::max_radix; ++prime) {
    for (; n % prime == 0; n /= prime) factors.insert(factors.begin(), prime);
  }
  return factors;
}

int half_bits(int64_t n) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2; }

}  // namespace

std::vector<int> split_length(int64_t n, int max_length) {
  const std::vector<int> factors = take_small_factors(n);
  if (n > 1) return {};
  for (std::size_t count = 1; count < kernels::max_loops; ++count) {
    std::vector<int64_t> lengths(count, 1);
    for (const int factor : factors) *std::ranges::min_element(lengths) *= factor;
    if (std::ranges::max(lengths) <= max_length) return {lengths.begin(), lengths.end()};
  }
  return {};
}

int64_t smooth_length(int64_t n) {
  int64_t best = 2 * n;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3)
      best =
          std::min<int64_t>(best, odd * std::bit_ceil(static_cast<std::uint64_t>(science::ceil_div(n, odd))));
  }
  return best;
}

kernels::Stages make_stages(int length, const Options& options) {
  int64_t rest = length;
  std::vector<int> radices;
  for (const int radix : {8, 4}) {
    for (; rest % radix == 0 && (radix == 4 || rest % 32 != 16); rest /= radix) radices.push_back(radix);
  }
  std::ranges::copy(take_small_factors(rest), std::back_inserter(radices));

  std::uint64_t packed = 0;
  for (int shift = 0; const int radix : radices) packed |= static_cast<std::uint64_t>(radix) << 8 * shift++;
  std::vector<std::int32_t> places(length);
  for (int k = 0; k < length; ++k) {
    for (int digits = k, spacing = length; const int radix : radices)
      places[k] += std::exchange(digits, digits / radix) % radix * (spacing /= radix);
  }
  return {length, packed, tabulate(length, options, [&](int64_t k) { return root_of_unity(k, length); }),
          asarray(places, {.device = options.device, .usm_type = options.usm_type})};
}

kernels::Roots make_roots(int64_t n, const Options& options) {
  const int bits = half_bits(n);
  return {tabulate((n >> bits) + 1, options, [&](int64_t k) { return root_of_unity(k << bits, n); }),
          tabulate(int64_t{1} << bits, options, [&](int64_t k) { return root_of_unity(k, n) - 1.0L; }), bits};
}

Array make_chirp(int64_t n, const Options& options) {
  const int bits = half_bits(2 * n);
  std::vector<Precise> coarse;
  std::vector<Precise> fine(int64_t{1} << bits);
  for (int64_t k = 0; k < 2 * n; k += std::ssize(fine)) coarse.push_back(root_of_unity(k, 2 * n));
  for (int64_t k = 0; k < std::ssize(fine); ++k) fine[k] = root_of_unity(k, 2 * n);
  int64_t square = 0;
  return tabulate(n, options, [&](int64_t k) {
    const int64_t phase = std::exchange(square, (square + 2 * k + 1) % (2 * n));
    return coarse[phase >> bits] * fine[phase & (std::ssize(fine) - 1)];
  });
}

}  // namespace usmarray::fft
