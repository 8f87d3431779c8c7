// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>
#include <cstdint>

namespace usmarray::random {

using Block = std::array<std::uint32_t, 4>;

/// A CPU's vectors multiply the low halves of 64-bit lanes, so there the words stay in such lanes.
#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
using Lane = std::uint64_t;
#else
using Lane = std::uint32_t;
#endif

[[gnu::always_inline]] inline Block philox(const Block& counter, std::uint32_t key0, std::uint32_t key1) {
  std::array<Lane, 4> x{counter[0], counter[1], counter[2], counter[3]};
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * (x[0] & 0xFFFFFFFF);
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * (x[2] & 0xFFFFFFFF);
    x = {static_cast<Lane>(second >> 32) ^ x[1] ^ key0, static_cast<Lane>(second),
         static_cast<Lane>(first >> 32) ^ x[3] ^ key1, static_cast<Lane>(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  const auto word = [&](int i) { return static_cast<std::uint32_t>(x[i]); };
  return {word(0), word(1), word(2), word(3)};
}

/// A generator's blocks from some position on.
struct Stream {
  std::array<std::uint32_t, 3> key;
  std::uint64_t position;

  /// A draw that is rejected takes the next `attempt` at the same place, so no draw depends on another.
  [[gnu::always_inline]] Block operator()(std::uint64_t offset, std::uint32_t attempt = 0) const {
    const std::uint64_t place = position + offset;
    return philox(
        {static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(place >> 32), attempt, key[2]}, key[0],
        key[1]);
  }
};

}  // namespace usmarray::random
