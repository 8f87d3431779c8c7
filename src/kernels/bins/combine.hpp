// Combining the weights of each bin. A CPU's threads take a part of the input each, in order, and their
// totals are reduced. A GPU combines atomically.
#pragma once

#include "kernels/bins/bins.hpp"
#include "kernels/kernel.hpp"
#include "kernels/reduce/reduce.hpp"
#include "runtime/memory/mailbox.hpp"

namespace usmarray::kernels::binning {

using std::uint64_t;

/// The bins of the elements `place(0)` to `place(N - 1)`, or numbers beyond the last bin. One branch serves
/// all the loads, so that they are in flight together.
template <int N>
USMARRAY_INLINE inline std::array<uint64_t, N> bins_of(const BinTotals& job, auto place) {
  std::array<uint64_t, N> bins;
  const auto load_from = [&](const auto* given) USMARRAY_INLINE {
    unroll<N>([&](auto k) USMARRAY_INLINE { bins[k] = given[place(k)]; });
  };
  job.bins.dtype == int32 ? load_from(reinterpret_cast<const std::int32_t*>(job.bins.data))
                          : load_from(reinterpret_cast<const int64_t*>(job.bins.data));
  unroll<N>([&](auto k) USMARRAY_INLINE { bins[k] += static_cast<int64_t>(bins[k]) >> 63 & job.from_end; });
  return bins;
}

/// Some groups report whether they have seen a bin that is out of range, if the job is checked.
class RangeCheck {
 public:
  RangeCheck(runtime::Queue& queue, const BinTotals& job, int64_t groups) {
    if (!job.is_checked || groups == 0) return;
    queue.wait_for_backlog();
    mailbox_.emplace(queue, groups);
  }

  runtime::Mailbox::Sender sender() const {
    return mailbox_ ? mailbox_->sender() : runtime::Mailbox::Sender{};
  }
  bool passes() const { return !mailbox_ || !mailbox_->receive(); }

 private:
  std::optional<runtime::Mailbox> mailbox_;
};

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
  runtime::Mailbox::Sender fault_to_host;

  /// Returns whether a bin was out of range.
  [[gnu::noinline]] static bool take(const Update update, const BinTotals job, T* totals, int64_t begin,
                                     int64_t end) {
    std::fill_n(totals, job.bin_count, T{});
    bool has_fault = false;
    for (int64_t i = begin; i < end; ++i) {
      if (const auto [bin] = bins_of<1>(job, [&](int) { return i; });
          bin < static_cast<uint64_t>(job.bin_count)) {
        totals[bin] = update(totals[bin], weight_of<T>(job, i));
      } else {
        has_fault = true;
      }
    }
    return has_fault;
  }

  void operator()(const WorkItem& item) const {
    const int64_t group = item.group_id();
    const bool has_fault = take(update, job, reinterpret_cast<T*>(job.totals.data) + group * job.bin_count,
                                group * per_group, std::min((group + 1) * per_group, job.size));
    if (job.is_checked) fault_to_host.post(has_fault, group);
  }
};

template <class Update>
RangeCheck combine_on_cpu(runtime::Queue& queue, BinTotals job, Update update) {
  using T = typename Update::Weight;
  // The threads' totals take at most a quarter of the room of the weights.
  const int64_t per_group = std::max(cpu::group_elements, 4 * job.bin_count);
  const int64_t groups = std::max<int64_t>(ceil_div(job.size, per_group), 1);
  RangeCheck check{queue, job, groups};
  const auto run = [&] {
    launch(queue, groups, CpuCombine<Update>{{}, update, job, per_group, check.sender()});
  };
  if (groups == 1) {
    run();
    return check;
  }
  const int64_t row = job.bin_count * int64_t{sizeof(T)};
  const runtime::Block partial = queue.allocate(groups * row);
  const View totals = std::exchange(job.totals, {partial.data(), dtype_for<T>});
  run();
  reduce(queue, {Update::reducer,
                 dtype_for<T>,
                 job.totals,
                 {totals.data, dtype_for<T>},
                 plan::simplify({{job.bin_count, {sizeof(T), sizeof(T)}}}),
                 {{groups, {row}}}});
  return check;
}

/// For the bins of a GPU's group.
inline constexpr int local_bin_bytes = 32 << 10;

/// A step gives each element one or two `Word`s, which are combined with those of its bin. Zero changes
/// nothing. A step may skip whole groups. An element without a bin comes with a weight of zero.
template <class Step>
struct GpuCombine : GpuKernel {
  using Word = typename Step::Word;
  static constexpr int words = Step::words;
  static constexpr int local_words = local_bin_bytes / sizeof(Word);

  Step step;
  BinTotals job;
  Word* totals;
  int64_t per_group;
  int64_t checkers;
  runtime::Mailbox::Sender fault_to_host;

  using Local = Word[local_words];

  /// The first groups only check the bins, while the others are held up by their atomics. So the host has its
  /// answer, and goes on, long before the kernel ends.
  USMARRAY_INLINE void check(const WorkItem& item) const {
    constexpr int batch = 2 * gpu::batch;
    uint64_t highest = 0;
    for (int64_t first = item.group_id() * batch * gpu::group_size + item.local_id(); first < job.size;
         first += checkers * batch * gpu::group_size) {
      const auto bins =
          bins_of<batch>(job, [&](int k) { return std::min(first + k * gpu::group_size, job.size - 1); });
      unroll<batch>([&](auto k) USMARRAY_INLINE { highest = std::max(highest, bins[k]); });
    }
    const bool has_fault =
        sycl::any_of_group(item.work_group(), highest >= static_cast<uint64_t>(job.bin_count));
    if (item.is_leader()) fault_to_host.post(has_fault, item.group_id());
  }

  /// `Sharers` neighbouring work-items take the same elements, and combine a word each if they are several.
  template <int Sharers>
  USMARRAY_INLINE void take(const WorkItem& item, auto combine) const {
    constexpr int spacing = gpu::group_size / Sharers;
    const int64_t group = item.group_id() - checkers;
    const int64_t end = std::min((group + 1) * per_group, job.size);
    for (int64_t first = group * per_group + item.local_id() / Sharers; first < end;
         first += gpu::batch * spacing) {
      const auto place = [&](int k) USMARRAY_INLINE { return std::min(first + k * spacing, end - 1); };
      std::array<typename Step::Weight, gpu::batch> weights;
      unroll<gpu::batch>(
          [&](auto k) USMARRAY_INLINE { weights[k] = weight_of<typename Step::Weight>(job, place(k)); });
      const auto bins = bins_of<gpu::batch>(job, place);
      const auto is_valid = [&](int k) USMARRAY_INLINE {
        return first + k * spacing < end && bins[k] < static_cast<uint64_t>(job.bin_count);
      };
      std::array<std::array<Word, words>, gpu::batch> parts;
      unroll<gpu::batch>(
          [&](auto k) USMARRAY_INLINE { parts[k] = step(group, bins[k], is_valid(k) ? weights[k] : 0); });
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
    if (item.group_id() < checkers) return check(item);
    if (step.skips(item.group_id() - checkers)) return;
    if (job.bin_count * words > local_words)
      return take<words>(
          item, [&](uint64_t place, Word word) USMARRAY_INLINE { Step::combine(totals[place], word); });
    const int used = static_cast<int>(job.bin_count) * words;
    const int copies = std::min(local_words / used, +gpu::lanes);
    for (int i = item.local_id(); i < used * copies; i += gpu::group_size) local[i] = 0;
    item.barrier();
    const int own = item.local_id() % copies;
    take<1>(item, [&](uint64_t place, Word word) USMARRAY_INLINE {
      Step::combine_locally(local[static_cast<int>(place) * copies + own], word);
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
  if (job.bin_count > local_bin_bytes / int64_t{sizeof(uint64_t)})
    return ceil_div(job.size, gpu::global_bin_run * gpu::group_size);
  return std::min(ceil_div(job.size, gpu::local_bin_run * gpu::group_size),
                  int64_t{queue.hardware().compute_units} * gpu::local_bin_groups_per_unit);
}

template <class Step>
RangeCheck combine_on_gpu(runtime::Queue& queue, const BinTotals& job, Step step, void* totals) {
  const int64_t groups = gpu_groups(queue, job);
  const int64_t checkers = job.is_checked ? std::min<int64_t>(groups, 2 * queue.hardware().compute_units) : 0;
  RangeCheck check{queue, job, checkers};
  launch(queue, checkers + groups,
         GpuCombine<Step>{{},
                          step,
                          job,
                          static_cast<Step::Word*>(totals),
                          ceil_div(job.size, std::max<int64_t>(groups, 1)),
                          checkers,
                          check.sender()});
  return check;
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
  USMARRAY_INLINE static void combine_locally(Word& largest, Word word) { combine(largest, word); }
};

}  // namespace usmarray::kernels::binning
