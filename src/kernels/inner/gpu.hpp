// Inner products for GPUs, on the grid of a reduction.
#pragma once

#include "kernels/inner/job.hpp"

namespace usmarray::kernels::inner {

template <class T>
struct GpuInner : GpuKernel {
  static constexpr int resident = sizeof(T) < 16 ? 4 : 3;
  static constexpr int batch = gpu::reduce_batch_bytes / sizeof(T);

  Job job;
  plan::GpuReduceGrid grid;
  bool reads_packs;  ///< the lines of both factors are contiguous, aligned T's

  /// Adds what whole rounds of packs the work-items of a line can take between them, and moves `start` past
  /// it.
  USMARRAY_INLINE void take_packs(T& total, const Offsets& line, int64_t& start, int64_t end, int level,
                                  int spacing) const {
    constexpr int per_pack = gpu::pack_bytes / sizeof(T);
    struct alignas(gpu::pack_bytes) Pack {
      T items[per_pack];
    };
#pragma nounroll
    for (; start + batch * spacing <= end; start += batch * spacing) {
      const auto fetch = [&](int operand) USMARRAY_INLINE {
        const auto* from = reinterpret_cast<const Pack*>(job.views[operand].data + line[operand] +
                                                         start * int64_t{sizeof(T)});
        std::array<Pack, batch / per_pack> packs;
        unroll<packs.size()>([&](auto k) USMARRAY_INLINE { packs[k] = from[level + k * spacing]; });
        return packs;
      };
      const auto a = fetch(first);
      const auto b = fetch(second);
      total = total + combine_pairwise<reducers::Sum<T>, batch>([&](int k) USMARRAY_INLINE {
                return job.times(a[k / per_pack].items[k % per_pack], b[k / per_pack].items[k % per_pack]);
              });
    }
  }

  /// Adds whole batches of N elements, `spacing` apart, and moves `next` past them.
  template <int N>
  USMARRAY_INLINE void take(T& total, const Offsets& line, int64_t& next, int64_t end, int spacing,
                            auto read) const {
#pragma nounroll
    for (; next + (N - 1) * spacing < end; next += N * spacing) {
      const auto fetch = [&](int operand) USMARRAY_INLINE {
        const int64_t stride = job.depth.strides[operand];
        const View from{job.views[operand].data + line[operand] + next * stride, job.views[operand].dtype};
        return read(from, std::integral_constant<int, N>{}, spacing * stride);
      };
      const auto a = fetch(first);
      const auto b = fetch(second);
      total = total + combine_pairwise<reducers::Sum<T>, N>(
                          [&](int k) USMARRAY_INLINE { return job.times(a[k], b[k]); });
    }
  }

  using Local = T[gpu::group_size];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& totals) const {
    const int rank = item.local_id();
    const int fast_bits = grid.along ? grid.depth_bits : grid.line_bits;
    const int fast = rank & ((1 << fast_bits) - 1);
    const int slow = rank >> fast_bits;
    const int level = grid.along ? fast : slow;
    const int spacing = 1 << grid.depth_bits;

    const auto [slice, band] = divide(item.group_id(), grid.groups_per_slice);
    const int64_t line = (band << grid.line_bits) + (grid.along ? slow : fast);
    int64_t next = slice * job.slice_length;
    const int64_t end = line < grid.lines ? std::min((slice + 1) * job.slice_length, job.depth.extent) : 0;
    const Offsets offsets = job.lines(line);

    const auto as_stored = [](View from, auto count, int64_t step) USMARRAY_INLINE {
      std::array<T, count> values;
      unroll<count>([&](auto k)
                        USMARRAY_INLINE { values[k] = read<T>(std::exchange(from.data, from.data + step)); });
      return values;
    };
    const auto with_cast = [](View from, auto count, int64_t step) USMARRAY_INLINE {
      return load<T, count>(from, [&](int k) { return k * step; });
    };
    T total{};
    if (reads_packs) take_packs(total, offsets, next, end, level, spacing);
    next += level;
    if (holds<T>(job.views[first].dtype) && holds<T>(job.views[second].dtype)) {
      take<batch>(total, offsets, next, end, spacing, as_stored);
      take<batch / 2>(total, offsets, next, end, spacing, as_stored);
      if constexpr (batch > 4) take<2>(total, offsets, next, end, spacing, as_stored);
    } else {
      take<batch / 2>(total, offsets, next, end, spacing, with_cast);
    }
    take<1>(total, offsets, next, end, spacing, with_cast);

    for (int half = spacing / 2; half > 0; half /= 2) {
      if (level >= half && level < 2 * half) totals[rank] = total;
      item.barrier();
      if (level < half) total = total + totals[rank + (grid.along ? half : half << fast_bits)];
    }
    if (level == 0 && line < grid.lines) job.put(offsets[output], slice, total);
  }
};

}  // namespace usmarray::kernels::inner
