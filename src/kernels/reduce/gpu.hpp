// The reduction kernel for GPUs.
#pragma once

#include "kernels/reduce/pass.hpp"

namespace usmarray::kernels {

struct GpuReduceJob {
  View input;
  std::uint64_t flips;  ///< for reducers::key
  Destination destination;
  plan::GpuReduceGrid grid;
  Indexer kept;
  Indexer reduced;
};

template <class R>
constexpr bool compares_floats = false;
template <std::floating_point T, bool SkipsNans>
constexpr bool compares_floats<reducers::Max<T, SkipsNans>> = true;
template <std::floating_point T>
constexpr bool compares_floats<reducers::CountNonzero<T>> = true;

template <class R>
struct GpuReduce : GpuKernel {
  using Value = typename R::Value;
  using State = typename R::State;

  /// As many groups as leave enough registers for the states. A spill adds microseconds to every launch.
  static constexpr int resident = sizeof(State) <= 4 || std::integral<State> ? 4
                                  : sizeof(State) <= 16                      ? 3
                                                                             : 2;

  GpuReduceJob job;

  USMARRAY_INLINE Value key(Value value) const { return reducers::key<R>(value, job.flips); }

  /// Values, and what a call without a dtype widens to them. Each gets a loop of its own.
  template <class Source>
  static constexpr bool is_plain =
      std::same_as<Source, Value> || std::same_as<Value, std::uint64_t> ||
      std::same_as<Value, std::uint8_t> || (std::same_as<Value, float> && core::HalfFloat<Source>);

  template <class Source>
  static constexpr int plain_batch =
      std::bit_floor(gpu::reduce_batch_bytes / std::max<std::size_t>(sizeof(Source), 4));

  /// The elements that are combined pairwise before they join a running total.
  static int batch_for(DType dtype, const plan::Loop& reduced) {
    int batch = gpu::batch;
    with_source_type<Value>(dtype, [&]<class Source>(std::type_identity<Source>) {
      if (is_plain<Source> && reduced.size() <= 1) batch = plain_batch<Source>;
    });
    return reducers::AddsFloats<R> ? batch : gpu::reduce_max_run;
  }

  /// Takes whole batches from an evenly spaced line, and moves `next` past them.
  template <class Source>
  USMARRAY_INLINE State take_plain(const std::byte* line, int64_t& next, int64_t end) const {
    using namespace plan::reduction;
    constexpr int batch = plain_batch<Source>;
    const int depth = 1 << job.grid.depth_bits;
    const Offsets& strides = job.reduced.slowest;
    const int64_t step = depth * strides[input];

    const auto has_batch = [&]() USMARRAY_INLINE { return next + (batch - 1) * depth < end; };
    if (!has_batch()) return R::identity();

    // For these, the compiler would wait for the first values of a batch before it has asked for the last, so
    // they load one batch ahead. For the other reducers that costs more in registers than it gains.
    constexpr bool early = reducers::Search<R> || compares_floats<R> || core::HalfFloat<Source>;
    std::array<Source, batch> ahead;
    const std::byte* from = line + next * strides[input];
    const auto fetch = [&]() USMARRAY_INLINE {
      unroll<batch>([&](auto k)
                        USMARRAY_INLINE { ahead[k] = read<Source>(std::exchange(from, from + step)); });
    };
    if (early) fetch();
    State total = R::identity();
#pragma nounroll
    while (has_batch()) {
      if (!early) fetch();
      const auto values = ahead;
      const int64_t first = std::exchange(next, next + batch * depth);
      if (early && has_batch()) fetch();
      const int64_t start = first * strides[position];
      const int64_t step = depth * strides[position];
      total = R::combine(
          total, reduce_batch<R, batch>([&](int k) USMARRAY_INLINE { return key(convert<Value>(values[k])); },
                                        [&](int k) USMARRAY_INLINE { return start + k * step; }));
    }
    return total;
  }

  /// Narrow elements that are contiguous and aligned are read in packs. So here a batch is of neighbours, and
  /// `begin` moves on only while each of the line's work-items has one.
  template <class Source>
  USMARRAY_INLINE State take_packs(const std::byte* line, int64_t& begin, int level, int64_t end) const {
    using namespace plan::reduction;
    constexpr int batch = plain_batch<Source>;
    struct alignas(gpu::pack_bytes) Pack {
      std::uint32_t words[batch * sizeof(Source) / sizeof(std::uint32_t)];
    };
    const Offsets& strides = job.reduced.slowest;
    State total = R::identity();
    if (strides[input] != sizeof(Source) || reinterpret_cast<std::uintptr_t>(line) % gpu::pack_bytes != 0)
      return total;
#pragma nounroll
    for (const int round = batch << job.grid.depth_bits; begin + round <= end; begin += round) {
      const int64_t first = begin + level * batch;
      const auto values = std::bit_cast<std::array<Stored<Source>, batch>>(
          Pack{*reinterpret_cast<const Pack*>(line + first * sizeof(Source))});
      total = R::combine(total, reduce_batch<R, batch>(
                                    [&](int k) USMARRAY_INLINE {
                                      return key(convert<Value>(static_cast<Source>(values[k])));
                                    },
                                    [&](int k) USMARRAY_INLINE { return (first + k) * strides[position]; }));
    }
    return total;
  }

  /// The share of the `level`-th work-item of a line in its elements from `begin` to `end`.
  USMARRAY_INLINE State take(std::byte* line, int64_t begin, int level, int64_t end) const {
    using namespace plan::reduction;
    const int depth = 1 << job.grid.depth_bits;
    int64_t next = begin + level;
    State total = R::identity();
    if (job.reduced.inner_count == 0) {
      with_source_type<Value>(job.input.dtype, [&]<class Source>(std::type_identity<Source>) USMARRAY_INLINE {
        if constexpr (is_plain<Source> && sizeof(Source) <= 2) {
          total = take_packs<Source>(line, begin, level, end);
          next = begin + level;
          total = R::combine(total, take_plain<Source>(line, next, end));
        } else if constexpr (is_plain<Source>) {
          total = take_plain<Source>(line, next, end);
        }
      });
    }
#pragma nounroll
    for (; next < end; next += gpu::batch * depth) {
      const auto exists = [&](int k) USMARRAY_INLINE { return k == 0 || next + k * depth < end; };
      std::array<Offsets, gpu::batch> offsets;
      unroll<gpu::batch>(
          [&](auto k) USMARRAY_INLINE { offsets[k] = job.reduced(exists(k) ? next + k * depth : next); });
      const auto values =
          load<Value, gpu::batch>({line, job.input.dtype}, [&](int k) { return offsets[k][input]; });
      total = R::combine(total, combine_pairwise<R, gpu::batch>([&](int k) USMARRAY_INLINE {
                           return exists(k) ? R::lift(key(values[k]), offsets[k][position]) : R::identity();
                         }));
    }
    return total;
  }

  /// A work-item takes several short lines, to keep enough loads in flight. If the states are small, it also
  /// loads two elements of each line at once.
  USMARRAY_INLINE void take_short_lines(int64_t first) const {
    using namespace plan::reduction;
    constexpr int run = std::max(sizeof(State), sizeof(Value)) <= 8 ? 2 : 1;
    const auto line = [&](int k) USMARRAY_INLINE {
      return std::min(first + k * gpu::group_size, job.grid.lines - 1);
    };
    const Offsets& across = job.kept.slowest;
    const Offsets& along = job.reduced.slowest;
    std::array<State, gpu::batch> totals;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE { totals[k] = R::identity(); });
#pragma nounroll
    for (int i = 0; i < job.grid.length; i += run) {
      const auto exists = [&](int j) USMARRAY_INLINE { return j == 0 || i + j < job.grid.length; };
      const auto values = load<Value, run * gpu::batch>(
          {job.input.data + i * along[input], job.input.dtype}, [&](int k) USMARRAY_INLINE {
            const int j = k / gpu::batch;
            return line(k % gpu::batch) * across[input] + (exists(j) ? j * along[input] : 0);
          });
      unroll<run * gpu::batch>([&](auto k) USMARRAY_INLINE {
        constexpr int j = k / gpu::batch;
        State& total = totals[k % gpu::batch];
        if (exists(j)) total = R::combine(total, R::lift(key(values[k]), (i + j) * along[position]));
      });
    }
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (first + k * gpu::group_size < job.grid.lines)
        job.destination.put<R>(line(k) * across[output], 0, totals[k]);
    });
  }

  using Local = State[gpu::group_size];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& states) const {
    using namespace plan::reduction;
    const plan::GpuReduceGrid& grid = job.grid;
    const int rank = item.local_id();
    if (grid.short_lines) return take_short_lines(item.group_id() * gpu::batch * gpu::group_size + rank);
    const int fast_bits = grid.along ? grid.depth_bits : grid.line_bits;
    const int fast = rank & ((1 << fast_bits) - 1);
    const int slow = rank >> fast_bits;
    const int level = grid.along ? fast : slow;

    const auto [slice, band] = divide(item.group_id(), grid.groups_per_slice);
    const int64_t line = (band << grid.line_bits) + (grid.along ? slow : fast);
    const int64_t begin = slice * grid.slice_length;
    const int64_t end = line < grid.lines ? std::min(begin + grid.slice_length, grid.length) : begin;
    const Offsets offsets = job.kept(line);
    State total = take(job.input.data + offsets[input], begin, level, end);

    for (int half = (1 << grid.depth_bits) / 2; half > 0; half /= 2) {
      if (level >= half && level < 2 * half) states[rank] = total;
      item.barrier();
      if (level < half) total = R::combine(total, states[rank + (grid.along ? half : half << fast_bits)]);
    }
    if (level == 0 && line < grid.lines) job.destination.put<R>(offsets[output], slice, total);
  }
};

}  // namespace usmarray::kernels
