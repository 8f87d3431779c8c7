// The largest or the smallest weight of each bin. Each becomes an unsigned key, of which the largest wins.
#include <cmath>

#include "core/value.hpp"
#include "kernels/bins/combine.hpp"
#include "kernels/for_each.hpp"

namespace usmarray::kernels {
namespace {

using namespace binning;

/// It serves as a CPU's update and as a GPU's step.
template <class Bits>
struct KeepBest : KeepsLargest<Bits> {
  using Weight = Bits;
  static constexpr Reducer reducer = Reducer::max;
  [[maybe_unused]] static constexpr int words = 1;
  static constexpr Bits sign = ~(~Bits{0} >> 1);

  Bits flips;
  Bits infinity;  ///< 0 for integers

  USMARRAY_INLINE Bits key_of(Bits value) const {
    if (infinity == 0) return value ^ flips;
    const Bits key = value ^ (value & sign ? ~Bits{0} : sign) ^ flips;
    return (value & ~sign) > infinity ? ~Bits{0} : key;
  }

  USMARRAY_INLINE Bits value_of(Bits key) const {
    if (infinity == 0) return key ^ flips;
    key = std::max<Bits>(key, ~(infinity | sign)) ^ flips;  // an empty bin's stands for an infinity
    return key ^ (key & sign ? sign : ~Bits{0});
  }

  USMARRAY_INLINE Bits operator()(Bits best, Bits weight) const { return std::max(best, key_of(weight)); }

  USMARRAY_INLINE static bool skips(int64_t) { return false; }
  USMARRAY_INLINE std::array<Bits, 1> operator()(int64_t, uint64_t, Bits weight) const {
    return {key_of(weight)};
  }
};

template <class Bits>
bool find_extremes(runtime::Queue& queue, const BinTotals& job, bool finds_smallest) {
  const DType dtype = job.totals.dtype;
  const KeepBest<Bits> keep{
      {},
      (is_signed_integer(dtype) ? KeepBest<Bits>::sign : 0) ^ (finds_smallest ? ~Bits{0} : 0),
      kind(dtype) == Kind::real ? core::cast(core::Value::of(HUGE_VAL), float64, dtype).as<Bits>() : 0};
  auto* const bests = reinterpret_cast<Bits*>(job.totals.data);
  if (!on_cpu(queue)) queue.fill(bests, 0, job.bin_count * int64_t{sizeof(Bits)});
  const RangeCheck check =
      on_cpu(queue) ? combine_on_cpu(queue, job, keep) : combine_on_gpu(queue, job, keep, bests);
  for_each(queue, job.bin_count, [=](int64_t bin) { bests[bin] = keep.value_of(bests[bin]); });
  return check.passes();
}

}  // namespace

bool find_bin_extremes(runtime::Queue& queue, const BinTotals& job, bool finds_smallest) {
  return itemsize(job.totals.dtype) == 4 ? find_extremes<std::uint32_t>(queue, job, finds_smallest)
                                         : find_extremes<std::uint64_t>(queue, job, finds_smallest);
}

}  // namespace usmarray::kernels
