// The scan for GPUs.
#pragma once

#include "kernels/scan/job.hpp"

namespace usmarray::kernels::scans {

/// 2^team_bits neighbouring work-items scan one chunk: a sub-group when lines are contiguous, and a
/// single work-item when neighbouring lines are. Each scans a pack by itself, and the team scans the packs.
template <class R>
struct GpuScan : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr int pack = std::bit_floor(std::max<std::size_t>(gpu::pack_bytes / sizeof(Value), 1));
  static constexpr int packs = 2;

  struct alignas(pack * sizeof(Value) == gpu::pack_bytes ? gpu::pack_bytes : alignof(Value)) Pack {
    Value items[pack];
  };

  ScanJob<R> job;
  Indexer lines;
  plan::Divider line_count;
  int64_t groups;
  int team_bits;
  bool reads_packs;
  bool writes_packs;

  /// The packs that start `step` elements apart from `first`. What lies beyond `end` is arbitrary.
  USMARRAY_INLINE std::array<Pack, packs> fetch(int64_t line, int64_t first, int step, int64_t end) const {
    std::array<Pack, packs> fetched{};
    const int64_t stride = job.axis.strides[input];
    const View from{job.from.data + line + first * stride, job.from.dtype};
    const int left = static_cast<int>(std::min<int64_t>(end - first, packs * step));
    if (reads_packs && left >= (packs - 1) * step + pack) {
      unroll<packs>([&](auto k)
                        USMARRAY_INLINE { fetched[k] = at<Pack>(from.data + k * step * sizeof(Value)); });
    } else if (first < end) {
      const auto values = load<Value, packs * pack>(from, [&](int n) USMARRAY_INLINE {
        return std::min(n / pack * step + n % pack, left - 1) * stride;
      });
      unroll<packs * pack>([&](auto n) USMARRAY_INLINE { fetched[n / pack].items[n % pack] = values[n]; });
    }
    return fetched;
  }

  USMARRAY_INLINE void put(int64_t line, int64_t first, int64_t end,
                           const std::array<State, pack>& states) const {
    const int64_t stride = job.axis.strides[output];
    const int64_t offset = line + first * stride;
    if constexpr (std::same_as<State, Value>) {
      Pack results;
      unroll<pack>([&](auto i) USMARRAY_INLINE { results.items[i] = job.finish(states[i]); });
      if (writes_packs && first + pack <= end) return void(at<Pack>(job.to.data + offset) = results);
    }
    unroll<pack>([&](auto i) USMARRAY_INLINE {
      if (first + i < end) job.put(offset + i * stride, states[i], job.to.dtype);
    });
  }

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const sycl::sub_group sub_group = item.sub_group();
    const int team = 1 << team_bits;
    const int member = item.local_id() & (team - 1);
    const int last_member = (item.local_id() % gpu::lanes) | (team - 1);
    // The first run goes backwards, which leaves in the cache what the second reads first.
    const int64_t group = job.only_totals ? groups - 1 - item.group_id() : item.group_id();
    const auto [chunk, line] = divide((group * gpu::group_size + item.local_id()) >> team_bits, line_count);
    const int64_t begin = chunk * job.chunk_length;
    const int64_t end = chunk < job.chunks ? std::min(begin + job.chunk_length, job.axis.extent) : begin;
    const Offsets offsets = lines(line);
    const bool continues = chunk > 0 && begin < end && !job.only_totals;
    const State before = continues ? job.total(offsets[totals], chunk - 1) : R::identity();
    const int step = pack * team;

    // Every work-item runs the whole loop, because the shuffles need them all. Nothing is combined with the
    // identity, which would turn an infinite complex product into NaN.
    State carry = R::identity();
#pragma nounroll
    for (int done = 0; done < job.chunk_length; done += packs * step) {
      const int64_t first = begin + done + member * pack;
      const auto fetched = fetch(offsets[input], first, step, end);
      unroll<packs>([&](auto k) USMARRAY_INLINE {
        std::array<State, pack> states;
        unroll<pack>([&](auto i) USMARRAY_INLINE {
          states[i] = job.lift(fetched[k].items[i]);
          if constexpr (i > 0) states[i] = R::combine(states[i - 1], states[i]);
        });
        State through = states[pack - 1];
        unroll<plan::ceil_log2(gpu::lanes)>([&](auto bit) USMARRAY_INLINE {
          const State earlier = sycl::shift_group_right(sub_group, through, 1 << bit);
          if (member >= 1 << bit) through = R::combine(earlier, through);
        });
        const bool has_carry = k > 0 || done > 0;
        if (has_carry) through = R::combine(carry, through);
        const State neighbour = sycl::shift_group_right(sub_group, through, 1);
        const State base = member > 0 ? neighbour : carry;
        carry = sycl::select_from_group(sub_group, through, last_member);
        if (job.only_totals) return;

        unroll<pack>([&](auto i) USMARRAY_INLINE {
          if (i == pack - 1 || has_carry || member > 0)
            states[i] = i == pack - 1 ? through : R::combine(base, states[i]);
          if (continues) states[i] = R::combine(before, states[i]);
        });
        put(offsets[output], first + k * step, end, states);
      });
    }
    if (job.only_totals && begin < end && member == 0) job.total(offsets[totals], chunk) = carry;
  }
};

template <class R>
void launch_on_gpu(runtime::Queue& queue, const ScanJob<R>& job, const plan::Loop& lines, int team_bits) {
  using Value = typename R::Value;
  const auto in_packs = [&](const View& view, int operand) {
    int64_t addresses = reinterpret_cast<std::intptr_t>(view.data);
    for (const plan::Axis& axis : lines) addresses |= axis.strides[operand];
    return holds<Value>(view.dtype) && job.axis.strides[operand] == sizeof(Value) &&
           addresses % gpu::pack_bytes == 0;
  };
  const int64_t count = plan::size(lines);
  const int64_t groups = ceil_div(count * job.chunks << team_bits, gpu::group_size);
  const LoopIndexer indexer{queue, lines};
  launch(queue, groups,
         GpuScan<R>{{},
                    job,
                    indexer,
                    plan::Divider::by(count),
                    groups,
                    team_bits,
                    in_packs(job.from, input),
                    in_packs(job.to, output)});
}

}  // namespace usmarray::kernels::scans
