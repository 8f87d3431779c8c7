// A GPU's way with many elements and more bins than local memory holds. An atomic in device memory takes
// longer than moving an element twice. So the bins are dealt out to buckets, each of which does fit. One
// kernel sorts each tile of the input by bucket, and another gives each bucket a group, which collects its
// run of every tile.
#pragma once

#include "kernels/bins/combine.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels::binning {

inline constexpr int bucket_tile = gpu::bucketing_group_size * gpu::bucketing_batch;
/// The room for a bucket's totals.
inline constexpr int bucket_words = (gpu::local_bytes - gpu::group_algorithm_bytes) / sizeof(uint64_t);

/// Floats are never counted, which spares their kernels the test.
template <class Weight>
USMARRAY_INLINE inline bool has_weights(const BinTotals& job) {
  return std::floating_point<Weight> || job.weights;
}

/// A step may have outliers: weights that bypass local memory.
template <class Step>
concept HasOutliers = requires { &Step::add_outlier; };
inline constexpr int outlier_mark = 1 << 15;

/// The elements, sorted by bucket within each tile.
template <class Weight>
struct Buckets {
  /// Bins are dealt so many at a time, for their totals to fill a sector of memory.
  static constexpr int hand = 4;

  plan::Divider count;
  int64_t tiles;
  std::uint32_t* runs;    ///< by tile and bucket: the start, and 16 bits above it the length
  std::uint16_t* places;  ///< of each element's bin within its bucket, with the mark of an outlier
  Weight* weights;        ///< null to count

  /// The bucket of a bin, and its place there.
  USMARRAY_INLINE std::pair<int, int> find(std::uint32_t bin) const {
    const auto [round, bucket] = divide(bin / hand, count);
    return {static_cast<int>(bucket), static_cast<int>(round) * hand + bin % hand};
  }

  USMARRAY_INLINE std::uint32_t bin_at(std::uint32_t bucket, std::uint32_t place) const {
    return (place / hand * static_cast<std::uint32_t>(count.divisor) + bucket) * hand + place % hand;
  }
};

/// A counting sort of a tile, which drops the elements without a bin. A work-item keeps the count of a
/// bucket.
template <class Step>
struct SortByBucket : GpuKernel {
  using Weight = typename Step::Weight;
  static constexpr int items = gpu::bucketing_group_size;
  static constexpr int batch = gpu::bucketing_batch;
  static constexpr int resident = 2;

  Step step;
  BinTotals job;
  Buckets<Weight> buckets;
  runtime::Mailbox::Sender fault_to_host;

  struct Local {
    Weight weights[bucket_tile];
    std::uint16_t places[bucket_tile];
    int starts[items];
  };

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    const int own = item.local_id();
    const int64_t first = item.group_id() * bucket_tile;
    const int size = static_cast<int>(std::min<int64_t>(bucket_tile, job.size - first));
    const auto position = [&](int k) USMARRAY_INLINE { return first + std::min(k * items + own, size - 1); };
    const auto bins = bins_of<batch>(job, position);
    std::array<Weight, batch> weights{};
    if (has_weights<Weight>(job))
      unroll<batch>([&](auto k) USMARRAY_INLINE { weights[k] = weight_of<Weight>(job, position(k)); });
    local.starts[own] = 0;
    item.barrier();

    struct Entry {
      std::uint32_t bucket : 16;
      std::uint32_t place : 16;
      int rank;  ///< within the bucket; -1 if it is dropped
    };
    std::array<Entry, batch> entries;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      const auto [bucket, place] = buckets.find(static_cast<std::uint32_t>(bins[k]));
      entries[k] = {static_cast<std::uint16_t>(bucket), static_cast<std::uint16_t>(place), -1};
      if (k * items + own < size && bins[k] < static_cast<uint64_t>(job.bin_count))
        entries[k].rank = LocalAtomic<int>{local.starts[bucket]}.fetch_add(1);
    });
    item.barrier();

    const int count = local.starts[own];
    const int start = sycl::exclusive_scan_over_group(item.work_group(), count, sycl::plus<>{});
    local.starts[own] = start;
    if (own < buckets.count.divisor)
      buckets.runs[item.group_id() * buckets.count.divisor + own] = count << 16 | start;
    if (job.is_checked && own == items - 1) fault_to_host.post(start + count < size, item.group_id());
    item.barrier();

    unroll<batch>([&](auto k) USMARRAY_INLINE {
      if (entries[k].rank < 0) return;
      const int slot = local.starts[entries[k].bucket] + entries[k].rank;
      int place = entries[k].place;
      if constexpr (HasOutliers<Step>) {
        if (!step.admit(buckets.bin_at(entries[k].bucket, place), weights[k])) place |= outlier_mark;
      }
      local.places[slot] = place;
      if (has_weights<Weight>(job)) local.weights[slot] = weights[k];
    });
    item.barrier();
    unroll<batch>([&](int k) USMARRAY_INLINE {
      const int slot = k * items + own;
      buckets.places[first + slot] = local.places[slot];
      if (has_weights<Weight>(job)) buckets.weights[first + slot] = local.weights[slot];
    });
  }
};

template <class Step>
struct CombineBucket : GpuKernel {
  using Weight = typename Step::Weight;
  using Words = std::array<typename Step::Word, Step::words>;
  static constexpr int items = gpu::bucket_group_size;
  static constexpr int resident = gpu::buckets_per_unit;
  static constexpr int lanes = gpu::bucket_lanes;
  static constexpr int batch = gpu::bucket_batch;

  Step step;
  BinTotals job;
  Buckets<Weight> buckets;

  using Local = typename Step::Word[Step::words][bucket_words / Step::words];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& totals) const {
    const int bucket = static_cast<int>(item.group_id());
    const auto for_each_bin = [&](auto f) USMARRAY_INLINE {
      for (int place = item.local_id(); buckets.bin_at(bucket, place) < job.bin_count; place += items)
        f(place);
    };
    for_each_bin([&](int place) USMARRAY_INLINE {
      unroll<Step::words>([&](int w) USMARRAY_INLINE { totals[w][place] = 0; });
    });
    item.barrier();

    const auto add = [&](int place, const Words& words) USMARRAY_INLINE {
      unroll<Step::words>([&](auto w) USMARRAY_INLINE { Step::combine_locally(totals[w][place], words[w]); });
    };
    const auto run_of = [&](int tile) USMARRAY_INLINE {
      return buckets.runs[std::max(tile, 0) * buckets.count.divisor + bucket];
    };
    // The last tiles are still in the cache.
    int tile = static_cast<int>(buckets.tiles) - 1 - item.local_id() / lanes;
    for (std::uint32_t next = run_of(tile); tile >= 0; tile -= items / lanes) {
      const std::uint32_t run = std::exchange(next, run_of(tile - items / lanes));
      const int skipped = item.local_id() % lanes * batch;
      int64_t first = int64_t{tile} * bucket_tile + (run & 0xFFFF) + skipped;
      for (int left = static_cast<int>(run >> 16) - skipped; left > 0;
           left -= batch * lanes, first += batch * lanes) {
        std::array<int, batch> places;
        std::array<Weight, batch> weights;
        unroll<batch>([&](auto k) USMARRAY_INLINE {
          places[k] = k < left ? buckets.places[first + k] : 0;
          weights[k] = k < left && has_weights<Weight>(job) ? buckets.weights[first + k] : 1;
        });
        if constexpr (HasOutliers<Step>) {
          unroll<batch>([&](auto k) USMARRAY_INLINE {
            if (places[k] < outlier_mark) [[likely]]
              return;
            places[k] -= outlier_mark;
            step.add_outlier(buckets.bin_at(bucket, places[k]), std::exchange(weights[k], 0));
          });
        }
        // Neighbours in one bin are merged, since atomics on one word take turns.
        Words words = step.split(weights[0]);
        unroll<batch - 1>([&](auto k) USMARRAY_INLINE {
          if (k + 1 >= left) return;
          const Words own = step.split(weights[k + 1]);
          if (places[k + 1] != places[0]) return add(places[k + 1], own);
          unroll<Step::words>([&](auto w) USMARRAY_INLINE { words[w] = Step::merge(words[w], own[w]); });
        });
        add(places[0], words);
      }
    }
    item.barrier();

    for_each_bin([&](int place) USMARRAY_INLINE {
      Words words;
      unroll<Step::words>([&](auto w) USMARRAY_INLINE { words[w] = totals[w][place]; });
      reinterpret_cast<Weight*>(job.totals.data)[buckets.bin_at(bucket, place)] = step.finish(words);
    });
  }
};

/// For totals of so many `words`, or 0 if the job does not suit buckets. It is one short of whole waves of
/// groups, because an odd number spreads bins that are a power of two apart.
inline int bucket_count(const runtime::Hardware& hardware, const BinTotals& job, int words) {
  const int64_t needed = ceil_div(job.bin_count, bucket_words / words);
  const int64_t copied_bytes = job.size * (itemsize(uint16) + (job.weights ? itemsize(job.totals.dtype) : 0));
  if (job.bin_count * words * int64_t{sizeof(uint64_t)} <= local_bin_bytes ||
      needed >= gpu::bucketing_group_size || job.size < gpu::min_bucketed_elements ||
      copied_bytes > hardware.memory / gpu::bucket_memory_parts ||
      hardware.largest_group < gpu::bucket_group_size)
    return 0;
  const int64_t waves = plan::round_up(needed + 1, gpu::buckets_per_unit * hardware.compute_units);
  return static_cast<int>(std::min<int64_t>(waves, gpu::bucketing_group_size)) - 1;
}

/// The step can `split` a weight into words, and `finish` a bin's words as its total. If it has outliers, the
/// first kernel asks it to `admit` each weight, which it may change, and the second calls `add_outlier` for
/// the others.
template <class Step>
RangeCheck combine_by_buckets(runtime::Queue& queue, const BinTotals& job, int count, Step step) {
  using Weight = typename Step::Weight;
  const int64_t tiles = ceil_div(job.size, bucket_tile);
  const runtime::Block runs = queue.allocate(tiles * count * itemsize(uint32));
  const runtime::Block places = queue.allocate(tiles * bucket_tile * itemsize(uint16));
  const runtime::Block weights =
      queue.allocate(job.weights ? tiles * bucket_tile * int64_t{sizeof(Weight)} : 0);
  const Buckets<Weight> buckets{plan::Divider::by(count), tiles, runs.as<std::uint32_t>(),
                                places.as<std::uint16_t>(), weights.as<Weight>()};
  RangeCheck check{queue, job, tiles};
  launch(queue, tiles, SortByBucket<Step>{{}, step, job, buckets, check.sender()});
  launch(queue, count, CombineBucket<Step>{{}, step, job, buckets});
  return check;
}

}  // namespace usmarray::kernels::binning
