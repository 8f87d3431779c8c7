// The distributions that make several numbers of one block, as vector code.
#include "variates.hpp"

namespace usmarray::random::kernels {
namespace {

using std::uint64_t;

template <class T, Continuous Distribution>
struct Transform {
  Stream stream;
  T* result;
  Parameter<T> first;
  Parameter<T> second;

  USMARRAY_INLINE void operator()(const Batch<per_block<T>>& batch) const {
    using enum Continuous;
    const Block block = stream(batch.number);
    Variates<T> x = Distribution == uniform       ? uniforms<T>(block)
                    : Distribution == exponential ? positive_uniforms<T>(block)
                                                  : normals<T>(block);
    const Variates<T> a = first[batch];
    const Variates<T> b = second[batch];
    unroll<per_block<T>>([&](auto k) USMARRAY_INLINE {
      if constexpr (Distribution == exponential) x[k] = -sycl::log(x[k]);
      x[k] = a[k] + (Distribution == uniform ? b[k] - a[k] : b[k]) * x[k];
      if constexpr (Distribution == lognormal) x[k] = sycl::exp(x[k]);
    });
    batch.for_each([&](auto k, int64_t index) USMARRAY_INLINE { result[index] = x[k]; });
  }
};

/// Lemire's method: the high half of 64 bits times the range, unless the low half is among the few that would
/// favour some results.
struct Integers {
  Stream stream;
  void* result;
  int itemsize;
  Parameter<uint64_t> low;
  Parameter<uint64_t> high;

  template <class T>
  USMARRAY_INLINE void store(const Batch<2>& batch, const std::array<uint64_t, 2>& values) const {
    if (itemsize != sizeof(T)) return;
    batch.for_each([&](auto k, int64_t index)
                       USMARRAY_INLINE { static_cast<T*>(result)[index] = static_cast<T>(values[k]); });
  }

  USMARRAY_INLINE void operator()(const Batch<2>& batch) const {
    const std::array<uint64_t, 2> lows = low[batch];
    const std::array<uint64_t, 2> highs = high[batch];
    std::array<uint64_t, 2> values{};
    std::array<bool, 2> is_open{true, true};
    for (std::uint32_t attempt = 0; in_any_lane(is_open[0] || is_open[1]); ++attempt) {
      const Block block = stream(batch.number, attempt);
      unroll<2>([&](auto k) USMARRAY_INLINE {
        const uint64_t bits = uint64_t{block[2 * k + 1]} << 32 | block[2 * k];
        const uint64_t range = highs[k] - lows[k] + 1;  // 0 for all 2^64
        const uint64_t rest = bits * range;
        values[k] = is_open[k] ? lows[k] + (range == 0 ? bits : sycl::mul_hi(bits, range)) : values[k];
        is_open[k] = is_open[k] && rest < range;
        if (in_any_lane(is_open[k])) is_open[k] = is_open[k] && rest < -range % std::max<uint64_t>(range, 1);
      });
    }
    store<std::uint8_t>(batch, values);
    store<std::uint16_t>(batch, values);
    store<std::uint32_t>(batch, values);
    store<uint64_t>(batch, values);
  }
};

}  // namespace

void by_transform(const Operation& op, Continuous distribution, Stream stream, const Array& result,
                  const Operand& first, const Operand& second) {
  dispatch<float, double>(op, result.dtype(), [&]<class T> {
    unroll<static_cast<int>(Continuous::exponential) + 1>([&](auto number) {
      constexpr auto candidate = static_cast<Continuous>(number());
      if (distribution != candidate) return;
      for_each_batch<per_block<T>, per_block<T>, 4>(
          op, {result, first, second}, result.size(),
          Transform<T, candidate>{stream, data_of<T>(result), first, second});
    });
  });
}

void integers(const Operation& op, Stream stream, const Array& result, const Operand& low,
              const Operand& high) {
  for_each_batch<2>(op, {result, low, high}, result.size(),
                    Integers{stream, result.data_ptr(), itemsize(result.dtype()), low, high});
}

}  // namespace usmarray::random::kernels
