// From a flat index into a loop to the offsets of its operands, inside a kernel.
#pragma once

#include "kernels/kernel.hpp"
#include "plan/loop.hpp"

namespace usmarray::kernels {

using plan::Offsets;

struct Division {
  int64_t quotient;
  int64_t remainder;
};

USMARRAY_INLINE inline Division divide(int64_t n, const plan::Divider& by) {
  const auto bits = static_cast<std::uint64_t>(n);
  const auto quotient = static_cast<int64_t>((bits + sycl::mul_hi(bits, by.multiplier)) >> by.shift);
  return {quotient, n - quotient * by.divisor};
}

/// Offsets are 64 bits wide, so no array is too large for one launch. The cost is small because the
/// slowest axis needs no division, and kernels come here once for several elements.
struct Indexer {
  struct Axis {
    plan::Divider extent;
    Offsets strides;
  };

  int inner_count;                                ///< all axes but the slowest
  std::array<Axis, plan::inline_axes - 1> inner;  ///< the first of them
  const Axis* further;                            ///< the rest, in device memory
  Offsets slowest;

  USMARRAY_INLINE Offsets operator()(int64_t index) const {
    Offsets offsets{};
    const auto advance = [&](int64_t steps, const Offsets& strides) USMARRAY_INLINE {
      unroll<plan::max_operands>([&](auto operand)
                                     USMARRAY_INLINE { offsets[operand] += steps * strides[operand]; });
    };
    const auto peel = [&](const Axis& axis) USMARRAY_INLINE {
      const Division division = divide(index, axis.extent);
      advance(division.remainder, axis.strides);
      index = division.quotient;
    };
    if (inner_count > 0) {
      unroll<plan::inline_axes - 1>([&](auto i) USMARRAY_INLINE {
        if (i < inner_count) peel(inner[i]);
      });
#pragma nounroll
      for (int i = plan::inline_axes - 1; i < inner_count; ++i) peel(further[i - (plan::inline_axes - 1)]);
    }
    advance(index, slowest);
    return offsets;
  }
};

/// A table of the host in device memory, without a wait.
runtime::Block upload_table(runtime::Queue& queue, std::span<const std::byte> bytes);

/// An Indexer with the device memory that it may need. Keep it until the kernel has been launched.
class LoopIndexer {
 public:
  LoopIndexer(runtime::Queue& queue, const plan::Loop& loop);
  operator const Indexer&() const { return indexer_; }

 private:
  Indexer indexer_{};
  runtime::Block table_;
};

}  // namespace usmarray::kernels
