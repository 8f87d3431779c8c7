// Sums by bin. A GPU's atomic additions repeat only for integers, so it adds floats in fixed point.
#include "kernels/bins/buckets.hpp"
#include "kernels/functors/complex.hpp"

namespace usmarray::kernels {
namespace {

using namespace binning;

template <class T>
struct AddInOrder {
  using Weight = T;
  static constexpr Reducer reducer = Reducer::sum;
  USMARRAY_INLINE T operator()(T total, T weight) const { return total + weight; }
};

struct Adds {
  using Word = uint64_t;
  USMARRAY_INLINE static void combine(Word& total, Word word) { Atomic<Word>{total} += word; }
  USMARRAY_INLINE static Word merge(Word a, Word b) { return a + b; }

  /// By halves, since wider atomics in local memory are loops on NVIDIA's cards.
  USMARRAY_INLINE static void combine_locally(Word& total, Word word) {
    using Half = LocalAtomic<std::uint32_t>;
    auto* const halves = reinterpret_cast<std::uint32_t*>(&total);
    const auto low = static_cast<std::uint32_t>(word);
    const bool carries = Half{halves[0]}.fetch_add(low) > ~low;
    Half{halves[1]} += static_cast<std::uint32_t>(word >> 32) + carries;
  }
};

struct AddIntegers : Adds {
  using Weight = uint64_t;
  [[maybe_unused]] static constexpr int words = 1;
  USMARRAY_INLINE static bool skips(int64_t) { return false; }
  USMARRAY_INLINE static std::array<Word, 1> split(Weight weight) { return {weight}; }
  USMARRAY_INLINE std::array<Word, 1> operator()(int64_t, uint64_t, Weight weight) const { return {weight}; }
  USMARRAY_INLINE static Weight finish(std::array<Word, 1> total) { return total[0]; }
};

constexpr int batch_per_group = gpu::batch * gpu::group_size;

/// Calls `f` with a work-item's share of the numbers below `count`.
USMARRAY_INLINE inline void in_batches(const WorkItem& item, int64_t count, auto f) {
  unroll<gpu::batch>([&](int k) USMARRAY_INLINE {
    if (const int64_t i = item.group_id() * batch_per_group + k * gpu::group_size + item.local_id();
        i < count)
      f(i);
  });
}

/// Floats in fixed point, at the scale of a biased exponent that is not below theirs. A bin has two integers,
/// for the `bits` highest places and the next so many.
///
/// Most weights are exact at one common scale, which is guessed from a sample, and take one pass. That
/// also finds the largest exponent of each bin's outliers, and a second pass adds them at that scale. If one
/// is not finite, the two integers count instead those that may be positive and negative.
template <class T>
struct FixedPoint {
  static constexpr int digits = std::numeric_limits<T>::digits;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr int not_finite = 2 * bias + 1;

  struct alignas(gpu::pack_bytes) Sum {
    int64_t high;
    int64_t low;
  };

  Sum* sums;
  int* exponents;  ///< of each bin's outliers; 0 if it has none
  int* common;
  int* has_outliers;  ///< by group
  int bits;           ///< so few that no sum overflows

  /// At least 1, like the scale of a subnormal.
  USMARRAY_INLINE static int exponent_of(T x) {
    return std::max(static_cast<int>(std::bit_cast<core::Unsigned<sizeof(T)>>(x) << 1 >> digits), 1);
  }

  USMARRAY_INLINE bool is_outlier(T weight) const {
    const int below = *common - exponent_of(weight);
    return weight != 0 && (below < 0 || below > 2 * bits - digits);
  }

  /// For a normal result.
  USMARRAY_INLINE static T power_of_two(int exponent) {
    return std::bit_cast<T>(static_cast<core::Unsigned<sizeof(T)>>(exponent + bias) << (digits - 1));
  }

  /// The power of two that brings a weight to the units of the high word.
  USMARRAY_INLINE int shift_for(int exponent) const { return bits - (exponent + 1 - bias); }

  /// For a whole number of the low word's units.
  USMARRAY_INLINE std::array<uint64_t, 2> split(T scaled) const {
    const T rest = (scaled - sycl::trunc(scaled)) * power_of_two(bits);
    return {static_cast<uint64_t>(static_cast<int64_t>(scaled)),
            static_cast<uint64_t>(static_cast<int64_t>(rest))};
  }

  USMARRAY_INLINE T at_common_scale(T weight) const { return weight * power_of_two(shift_for(*common)); }

  USMARRAY_INLINE std::array<uint64_t, 2> split_outlier(uint64_t bin, T weight) const {
    const int exponent = exponents[bin];
    if (exponent == not_finite) return {!(weight < infinity<T>), !(weight > -infinity<T>)};
    return split(sycl::rint(sycl::ldexp(weight, shift_for(exponent) + bits)) * power_of_two(-bits));
  }

  USMARRAY_INLINE T join(Sum sum, int exponent) const {
    const auto [high, low] = sum;
    if (exponent == not_finite) return low == 0 ? infinity<T> : high == 0 ? -infinity<T> : not_a_number<T>;
    return sycl::ldexp(static_cast<T>(high) + static_cast<T>(low) * power_of_two(-bits),
                       -shift_for(exponent));
  }

  /// Clears the tables. The first group also guesses the common scale.
  struct Prepare : GpuKernel {
    static constexpr int headroom = 2;

    FixedPoint format;
    BinTotals job;
    int64_t groups;
    bool clears_sums;

    void operator()(const WorkItem& item) const {
      in_batches(item, job.bin_count, [&](int64_t bin) {
        if (clears_sums) format.sums[bin] = {};
        format.exponents[bin] = 0;
      });
      in_batches(item, groups, [&](int64_t group) { format.has_outliers[group] = 0; });
      if (item.group_id() != 0) return;
      const int own = exponent_of(weight_of<T>(job, item.local_id() * job.size / gpu::group_size));
      const int largest =
          sycl::reduce_over_group(item.work_group(), own == not_finite ? 1 : own, sycl::maximum<>{});
      const int safe = not_finite - 1 - (62 - format.bits);  // no total at this scale overflows
      if (item.is_leader()) *format.common = std::clamp(largest + headroom, format.bits, safe);
    }
  };

  struct AddCommon : Adds {
    using Weight = T;
    static constexpr int words = 2;

    FixedPoint format;

    USMARRAY_INLINE static bool skips(int64_t) { return false; }
    USMARRAY_INLINE std::array<Word, 2> operator()(int64_t group, uint64_t bin, T weight) const {
      if (!format.is_outlier(weight)) return format.split(format.at_common_scale(weight));
      Atomic<int>{format.has_outliers[group]}.store(1);
      KeepsLargest<int>::combine(format.exponents[bin], exponent_of(weight));
      return {};
    }
  };

  struct AddOutliers : Adds {
    using Weight = T;
    static constexpr int words = 2;

    FixedPoint format;

    USMARRAY_INLINE bool skips(int64_t group) const { return !format.has_outliers[group]; }
    USMARRAY_INLINE std::array<Word, 2> operator()(int64_t, uint64_t bin, T weight) const {
      return format.is_outlier(weight) ? format.split_outlier(bin, weight) : std::array<Word, 2>{};
    }
  };

  /// Both at once. The sums in device memory then serve the outliers alone, and are cleared as needed.
  struct AddByBuckets : Adds {
    using Weight = T;
    static constexpr int words = 2;

    FixedPoint format;

    USMARRAY_INLINE bool admit(uint64_t bin, T& weight) const {
      if (!format.is_outlier(weight)) {
        weight = format.at_common_scale(weight);
        return true;
      }
      const Atomic<int> largest{format.exponents[bin]};
      if (largest.load() < exponent_of(weight) && largest.fetch_max(exponent_of(weight)) == 0)
        format.sums[bin] = {};
      return false;
    }
    USMARRAY_INLINE void add_outlier(uint64_t bin, T weight) const {
      const auto [high, low] = format.split_outlier(bin, weight);
      Atomic<int64_t>{format.sums[bin].high} += high;
      Atomic<int64_t>{format.sums[bin].low} += low;
    }
    USMARRAY_INLINE std::array<Word, 2> split(T scaled) const { return format.split(scaled); }
    USMARRAY_INLINE T finish(std::array<Word, 2> total) const {
      return format.join(std::bit_cast<Sum>(total), *format.common);
    }
  };

  /// Moves the sums to the totals.
  struct Collect : GpuKernel {
    FixedPoint format;
    BinTotals job;
    bool of_outliers;

    void operator()(const WorkItem& item) const {
      in_batches(item, job.bin_count, [&](int64_t bin) {
        const int own = format.exponents[bin];
        if (of_outliers && own == 0) return;
        T& total = reinterpret_cast<T*>(job.totals.data)[bin];
        total = format.join(format.sums[bin], of_outliers ? own : *format.common) +
                (of_outliers && own != not_finite ? total : 0);
        if (own != 0) format.sums[bin] = {};
      });
    }
  };
};

template <class T>
RangeCheck total_on_gpu(runtime::Queue& queue, const BinTotals& job) {
  const int buckets = bucket_count(queue.hardware(), job, std::integral<T> ? 1 : 2);
  if constexpr (std::integral<T>) {
    if (buckets > 0) return combine_by_buckets(queue, job, buckets, AddIntegers{});
    queue.fill(job.totals.data, 0, job.bin_count * int64_t{sizeof(T)});
    return combine_on_gpu(queue, job, AddIntegers{}, job.totals.data);
  } else {
    using Format = FixedPoint<T>;
    using Sum = Format::Sum;
    const int64_t groups = gpu_groups(queue, job);
    const runtime::Block block = queue.allocate(job.bin_count * int64_t{sizeof(Sum)} +
                                                (job.bin_count + 1 + groups) * int64_t{sizeof(int)});
    int* const exponents = reinterpret_cast<int*>(block.as<Sum>() + job.bin_count);
    const Format format{block.as<Sum>(), exponents, exponents + job.bin_count, exponents + job.bin_count + 1,
                        62 - plan::ceil_log2(job.size)};
    const auto collect = [&](bool of_outliers) {
      launch(queue, ceil_div(job.bin_count, batch_per_group),
             typename Format::Collect{{}, format, job, of_outliers});
    };
    launch(queue, ceil_div(std::max(job.bin_count, groups), batch_per_group),
           typename Format::Prepare{{}, format, job, groups, buckets == 0});
    if (buckets > 0) {
      RangeCheck check = combine_by_buckets(queue, job, buckets, typename Format::AddByBuckets{{}, format});
      collect(true);
      return check;
    }
    RangeCheck check = combine_on_gpu(queue, job, typename Format::AddCommon{{}, format}, format.sums);
    collect(false);
    BinTotals unchecked = job;
    unchecked.is_checked = false;
    combine_on_gpu(queue, unchecked, typename Format::AddOutliers{{}, format}, format.sums);
    collect(true);
    return check;
  }
}

}  // namespace

bool total_bins(runtime::Queue& queue, const BinTotals& job) {
  bool is_in_range = true;
  dispatch<uint64, float32, float64>(core::modular_dtype(job.totals.dtype), [&]<DType D>(Tag<D>) {
    const RangeCheck check =
        on_cpu(queue) ? combine_on_cpu(queue, job, AddInOrder<Type<D>>{}) : total_on_gpu<Type<D>>(queue, job);
    is_in_range = check.passes();
  });
  return is_in_range;
}

}  // namespace usmarray::kernels
