// Combining the weights of each bin. A CPU's threads take a part of the input each, in order, and their
// totals are reduced. A GPU combines atomically.
#pragma once

#include "kernels/bins/bins.hpp"
#include "kernels/kernel.hpp"
#include "kernels/reduce/reduce.hpp"

namespace usmarray::kernels::binning {

using std::uint64_t;

/// The bin of element `i`, or a number beyond the last.
USMARRAY_INLINE inline uint64_t bin_of(const BinTotals& job, int64_t i) {
  return job.bins.dtype == int32 ? reinterpret_cast<const std::int32_t*>(job.bins.data)[i]
                                 : reinterpret_cast<const int64_t*>(job.bins.data)[i];
}

template <class T>
USMARRAY_INLINE inline T weight_of(const BinTotals& job, int64_t i) {
  return job.weights ? reinterpret_cast<const T*>(job.weights)[i] : T{1};
}

/// `update(total, weight)` gives the next total, from zero on. Its `reducer` combines totals.
template <class Update>
struct CpuCombine : ScalarCpuKernel {
  using T = typename Update::Weight;

  Update update;
  BinTotals job;
  int64_t per_group;

  [[gnu::noinline]] static void take(const Update update, const BinTotals job, T* totals, int64_t begin,
                                     int64_t end) {
    std::fill_n(totals, job.bin_count, T{});
    for (int64_t i = begin; i < end; ++i) {
      if (const uint64_t bin = bin_of(job, i); bin < static_cast<uint64_t>(job.bin_count))
        totals[bin] = update(totals[bin], weight_of<T>(job, i));
    }
  }

  void operator()(const WorkItem& item) const {
    const int64_t group = item.group_id();
    take(update, job, reinterpret_cast<T*>(job.totals.data) + group * job.bin_count, group * per_group,
         std::min((group + 1) * per_group, job.size));
  }
};

template <class Update>
void combine_on_cpu(runtime::Queue& queue, BinTotals job, Update update) {
  using T = typename Update::Weight;
  // The threads' totals take at most a quarter of the room of the weights.
  const int64_t per_group = std::max(cpu::group_elements, 4 * job.bin_count);
  const int64_t groups = ceil_div(job.size, per_group);
  if (groups <= 1) return launch(queue, 1, CpuCombine<Update>{{}, update, job, per_group});
  const int64_t row = job.bin_count * int64_t{sizeof(T)};
  const runtime::Block partial = queue.allocate(groups * row);
  const View totals = std::exchange(job.totals, {partial.data(), dtype_for<T>});
  launch(queue, groups, CpuCombine<Update>{{}, update, job, per_group});
  reduce(queue, {Update::reducer,
                 dtype_for<T>,
                 job.totals,
                 {totals.data, dtype_for<T>},
                 plan::simplify({{job.bin_count, {sizeof(T), sizeof(T)}}}),
                 {{groups, {row}}}});
}

/// For the bins of a GPU's group.
inline constexpr int local_bytes = 32 << 10;

/// A step gives each element one or two `Word`s, which are combined with those of its bin. Zero changes
/// nothing. A step may skip whole groups. An element without a bin comes with a weight of zero.
template <class Step>
struct GpuCombine : GpuKernel {
  using Word = typename Step::Word;
  static constexpr int words = Step::words;
  static constexpr int local_words = local_bytes / sizeof(Word);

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
        parts[k] = step(item.group_id(), bins[k], is_valid(k) ? weights[k] : 0);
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

/// Groups that keep their own totals in local memory are few, since each has to hand them in.
inline int64_t gpu_groups(const runtime::Queue& queue, const BinTotals& job) {
  if (job.bin_count > local_bytes / int64_t{sizeof(uint64_t)}) return ceil_div(job.size, 8 * gpu::group_size);
  return std::min(ceil_div(job.size, 16 * gpu::group_size), int64_t{queue.hardware().compute_units} * 6);
}

template <class Step>
void combine_on_gpu(runtime::Queue& queue, const BinTotals& job, Step step, void* totals) {
  const int64_t groups = gpu_groups(queue, job);
  launch(queue, groups,
         GpuCombine<Step>{{}, step, job, static_cast<Step::Word*>(totals), ceil_div(job.size, groups)});
}

/// The part of a step that keeps the largest word. Most words lose, which a load finds out sooner.
template <class T>
struct KeepsLargest {
  using Word = T;
  USMARRAY_INLINE static Word merge(Word a, Word b) { return std::max(a, b); }
  USMARRAY_INLINE static void combine(Word& largest, Word word) {
    if (Atomic<Word, sycl::memory_scope::work_group>{largest}.load() < word)
      Atomic<Word>{largest}.fetch_max(word);
  }
};

}  // namespace usmarray::kernels::binning
