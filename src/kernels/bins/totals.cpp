// A CPU's threads add up a part of the input each, in order, and their totals are summed. A GPU adds
// atomically, which repeats only for integers, so it adds floats in fixed point.
#include "kernels/bins/bins.hpp"
#include "kernels/functors/complex.hpp"
#include "kernels/kernel.hpp"
#include "kernels/reduce/reduce.hpp"

namespace usmarray::kernels {
namespace {

using std::uint64_t;

/// The bin of element `i`, or a number beyond the last.
[[maybe_unused]] USMARRAY_INLINE inline uint64_t bin_of(const BinTotals& job, int64_t i) {
  return job.bins.dtype == int32 ? reinterpret_cast<const std::int32_t*>(job.bins.data)[i]
                                 : reinterpret_cast<const int64_t*>(job.bins.data)[i];
}

template <class T>
USMARRAY_INLINE inline T weight_of(const BinTotals& job, int64_t i) {
  return job.weights ? reinterpret_cast<const T*>(job.weights)[i] : T{1};
}

template <class T>
struct CpuTotals : ScalarCpuKernel {
  BinTotals job;
  int64_t per_group;

  [[gnu::noinline]] static void add_up(const BinTotals job, T* totals, int64_t begin, int64_t end) {
    std::fill_n(totals, job.bin_count, T{});
    for (int64_t i = begin; i < end; ++i) {
      if (const uint64_t bin = bin_of(job, i); bin < static_cast<uint64_t>(job.bin_count))
        totals[bin] += weight_of<T>(job, i);
    }
  }

  void operator()(const WorkItem& item) const {
    const int64_t group = item.group_id();
    add_up(job, reinterpret_cast<T*>(job.totals.data) + group * job.bin_count, group * per_group,
           std::min((group + 1) * per_group, job.size));
  }
};

template <class T>
void total_on_cpu(runtime::Queue& queue, BinTotals job) {
  // The threads' totals take at most a quarter of the room of the weights.
  const int64_t per_group = std::max(cpu::group_elements, 4 * job.bin_count);
  const int64_t groups = ceil_div(job.size, per_group);
  if (groups == 1) return launch(queue, 1, CpuTotals<T>{{}, job, per_group});
  const int64_t row = job.bin_count * int64_t{sizeof(T)};
  const runtime::Block partial = queue.allocate(groups * row);
  const View totals = std::exchange(job.totals, {partial.data(), dtype_for<T>});
  launch(queue, groups, CpuTotals<T>{{}, job, per_group});
  reduce(queue, {Reducer::sum,
                 dtype_for<T>,
                 job.totals,
                 totals,
                 plan::simplify({{job.bin_count, {sizeof(T), sizeof(T)}}}),
                 {{groups, {row}}}});
}

/// A step gives each element one or two `Word`s, which are combined with those of its bin. Zero changes
/// nothing. A step may skip whole groups.
template <class Step>
struct GpuCombine : GpuKernel {
  using Word = typename Step::Word;
  static constexpr int words = Step::words;
  static constexpr int local_words = (32 << 10) / sizeof(Word);

  Step step;
  BinTotals job;
  Word* totals;
  int64_t per_group;

  using Local = Word[local_words];

  /// `Sharers` neighbouring work-items take the same elements, and combine a word each if they are several.
  template <int Sharers>
  USMARRAY_INLINE void take(const WorkItem& item, auto combine) const {
    constexpr int spacing = gpu::group_size / Sharers;
    const int64_t end = std::min((item.group_id() + 1) * per_group, job.size);
    for (int64_t first = item.group_id() * per_group + item.local_id() / Sharers; first < end;
         first += gpu::batch * spacing) {
      std::array<uint64_t, gpu::batch> bins;
      std::array<typename Step::Weight, gpu::batch> weights;
      unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
        const int64_t i = first + k * spacing;
        bins[k] = i < end ? bin_of(job, i) : ~uint64_t{0};
        weights[k] = weight_of<typename Step::Weight>(job, std::min(i, end - 1));
      });
      const auto is_valid = [&](int k)
                                USMARRAY_INLINE { return bins[k] < static_cast<uint64_t>(job.bin_count); };
      std::array<std::array<Word, words>, gpu::batch> parts;
      unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
        parts[k] = step(item.group_id(), is_valid(k) ? bins[k] : 0, weights[k]);
      });
      unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
        unroll<words / Sharers>([&](int w) USMARRAY_INLINE {
          w += item.local_id() % Sharers;
          const Word word = w == 0 ? parts[k][0] : parts[k][words - 1];
          if (is_valid(k) && word != 0) combine(bins[k] * words + w, word);
        });
      });
    }
  }

  /// Few bins are first combined in local memory, where each has as many copies as fit. In global memory, the
  /// words of a bin take one transaction if they come from one instruction.
  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    if (step.skips(item.group_id())) return;
    if (job.bin_count * words > local_words)
      return take<words>(
          item, [&](uint64_t place, Word word) USMARRAY_INLINE { Step::combine(totals[place], word); });
    const int used = static_cast<int>(job.bin_count) * words;
    const int copies = std::min(local_words / used, +gpu::lanes);
    for (int i = item.local_id(); i < used * copies; i += gpu::group_size) local[i] = 0;
    item.barrier();
    const int own = item.local_id() % copies;
    take<1>(item, [&](uint64_t place, Word word) USMARRAY_INLINE {
      Step::combine(local[static_cast<int>(place) * copies + own], word);
    });
    item.barrier();
    for (int i = item.local_id(); i < used; i += gpu::group_size) {
      Word word = 0;
      for (int copy = 0; copy < copies; ++copy) word = Step::merge(word, local[i * copies + copy]);
      if (word != 0) Step::combine(totals[i], word);
    }
  }
};

struct Adds {
  using Word = uint64_t;
  USMARRAY_INLINE static void combine(Word& total, Word word) { Atomic<Word>{total} += word; }
  USMARRAY_INLINE static Word merge(Word a, Word b) { return a + b; }
};

struct AddIntegers : Adds {
  using Weight = uint64_t;
  [[maybe_unused]] static constexpr int words = 1;
  USMARRAY_INLINE static bool skips(int64_t) { return false; }
  USMARRAY_INLINE std::array<Word, 1> operator()(int64_t, uint64_t, Weight weight) const { return {weight}; }
};

/// Floats in fixed point, at the scale of a biased exponent that is not below theirs. A bin has two integers,
/// for the `bits` highest places and the next so many.
///
/// Most weights are exact at one common scale, which is guessed from a sample, and take one pass. The
/// outliers take two more: for their largest exponent in each bin, and to be added at that scale. If one is
/// not finite, the two integers count instead those that may be positive and negative.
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

  USMARRAY_INLINE std::array<uint64_t, 2> split(T weight, int exponent) const {
    const T scaled = sycl::ldexp(weight, bits - (exponent + 1 - bias));
    const T whole = sycl::rint(scaled);
    return {static_cast<uint64_t>(static_cast<int64_t>(whole)),
            static_cast<uint64_t>(static_cast<int64_t>(sycl::rint(sycl::ldexp(scaled - whole, bits))))};
  }

  USMARRAY_INLINE T join(Sum sum, int exponent) const {
    const auto [high, low] = sum;
    if (exponent == not_finite) return low == 0 ? infinity<T> : high == 0 ? -infinity<T> : not_a_number<T>;
    return sycl::ldexp(static_cast<T>(high) + sycl::ldexp(static_cast<T>(low), -bits),
                       exponent + 1 - bias - bits);
  }

  struct GuessScale : GpuKernel {
    static constexpr int headroom = 2;

    FixedPoint format;
    BinTotals job;

    void operator()(const WorkItem& item) const {
      const int own = exponent_of(weight_of<T>(job, item.local_id() * job.size / gpu::group_size));
      const int largest =
          sycl::reduce_over_group(item.work_group(), own == not_finite ? 1 : own, sycl::maximum<>{});
      const int safe = not_finite - 1 - (62 - format.bits);  // no total at this scale overflows
      if (item.is_leader()) *format.common = std::min(largest + headroom, safe);
    }
  };

  struct AddCommon : Adds {
    using Weight = T;
    static constexpr int words = 2;

    FixedPoint format;

    USMARRAY_INLINE static bool skips(int64_t) { return false; }
    USMARRAY_INLINE std::array<Word, 2> operator()(int64_t group, uint64_t, T weight) const {
      if (!format.is_outlier(weight)) return format.split(weight, *format.common);
      Atomic<int>{format.has_outliers[group]}.store(1);
      return {};
    }
  };

  struct OverOutliers {
    using Weight = T;

    FixedPoint format;

    USMARRAY_INLINE bool skips(int64_t group) const { return !format.has_outliers[group]; }
  };

  struct FindExponents : OverOutliers {
    using Word = int;
    static constexpr int words = 1;
    USMARRAY_INLINE std::array<Word, 1> operator()(int64_t, uint64_t, T weight) const {
      return {this->format.is_outlier(weight) ? exponent_of(weight) : 0};
    }
    USMARRAY_INLINE static Word merge(Word a, Word b) { return std::max(a, b); }
    USMARRAY_INLINE static void combine(Word& largest, Word word) {
      if (Atomic<Word, sycl::memory_scope::work_group>{largest}.load() < word)
        Atomic<Word>{largest}.fetch_max(word);
    }
  };

  struct AddOutliers : OverOutliers, Adds {
    static constexpr int words = 2;
    USMARRAY_INLINE std::array<Word, 2> operator()(int64_t, uint64_t bin, T weight) const {
      if (!this->format.is_outlier(weight)) return {};
      const int exponent = this->format.exponents[bin];
      if (exponent == not_finite) return {!(weight < infinity<T>), !(weight > -infinity<T>)};
      return this->format.split(weight, exponent);
    }
  };

  /// Moves the sums to the totals.
  struct Collect : GpuKernel {
    FixedPoint format;
    BinTotals job;
    bool of_outliers;

    void operator()(const WorkItem& item) const {
      const int64_t bin = item.group_id() * gpu::group_size + item.local_id();
      if (bin >= job.bin_count) return;
      const int exponent = of_outliers ? format.exponents[bin] : *format.common;
      if (exponent == 0) return;
      T& total = reinterpret_cast<T*>(job.totals.data)[bin];
      total = format.join(std::exchange(format.sums[bin], {}), exponent) +
              (of_outliers && exponent != not_finite ? total : 0);
    }
  };
};

template <class T>
void total_on_gpu(runtime::Queue& queue, const BinTotals& job) {
  // Groups that keep their own totals in local memory are few, since each has to hand them in.
  constexpr int64_t least_per_group = 16 * gpu::group_size;
  const int64_t most_groups = job.bin_count > GpuCombine<AddIntegers>::local_words
                                  ? job.size
                                  : int64_t{queue.hardware().compute_units} * 6;
  const int64_t groups = std::min(ceil_div(job.size, least_per_group), most_groups);
  const auto combine = [&]<class Step>(Step step, void* totals) {
    launch(queue, groups,
           GpuCombine<Step>{{}, step, job, static_cast<Step::Word*>(totals), ceil_div(job.size, groups)});
  };
  if constexpr (std::integral<T>) {
    queue.fill(job.totals.data, 0, job.bin_count * int64_t{sizeof(T)});
    combine(AddIntegers{}, job.totals.data);
  } else {
    using Format = FixedPoint<T>;
    using Sum = Format::Sum;
    const int64_t bytes =
        job.bin_count * int64_t{sizeof(Sum)} + (job.bin_count + 1 + groups) * int64_t{sizeof(int)};
    const runtime::Block block = queue.allocate(bytes);
    queue.fill(block.data(), 0, bytes);
    int* const exponents = reinterpret_cast<int*>(block.as<Sum>() + job.bin_count);
    const Format format{block.as<Sum>(), exponents, exponents + job.bin_count, exponents + job.bin_count + 1,
                        62 - plan::ceil_log2(job.size)};
    const auto collect = [&](bool of_outliers) {
      launch(queue, ceil_div(job.bin_count, gpu::group_size),
             typename Format::Collect{{}, format, job, of_outliers});
    };
    launch(queue, 1, typename Format::GuessScale{{}, format, job});
    combine(typename Format::AddCommon{{}, format}, format.sums);
    collect(false);
    combine(typename Format::FindExponents{{format}}, format.exponents);
    combine(typename Format::AddOutliers{{format}, {}}, format.sums);
    collect(true);
  }
}

}  // namespace

void total_bins(runtime::Queue& queue, const BinTotals& job) {
  dispatch<uint64, float32, float64>(job.totals.dtype, [&]<DType D>(Tag<D>) {
    on_cpu(queue) ? total_on_cpu<Type<D>>(queue, job) : total_on_gpu<Type<D>>(queue, job);
  });
}

}  // namespace usmarray::kernels
