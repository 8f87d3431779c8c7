// The scans for GPUs. Nothing is combined with the identity, which would turn an infinite complex product
// into NaN.
#pragma once

#include "kernels/look_back.hpp"
#include "kernels/scan/job.hpp"

namespace usmarray::kernels::scans {

/// The running results over each team of neighbouring work-items, of which this one is the `member`-th.
template <class R>
USMARRAY_INLINE inline typename R::State scan_team(const WorkItem& item, int member,
                                                   typename R::State state) {
  unroll<plan::ceil_log2(gpu::lanes)>([&](auto bit) USMARRAY_INLINE {
    const auto earlier = sycl::shift_group_right(item.sub_group(), state, 1 << bit);
    if (member >= 1 << bit) state = R::combine(earlier, state);
  });
  return state;
}

/// A team of neighbouring work-items scans a stretch of `Packs` packs for each of them. Each scans a pack by
/// itself, and the team scans the packs.
template <class R, int Packs>
struct Stretches {
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr int pack = std::bit_floor(std::max<std::size_t>(gpu::pack_bytes / sizeof(Value), 1));
  static constexpr int per_item = Packs * pack;

  struct alignas(pack * sizeof(Value) == gpu::pack_bytes ? gpu::pack_bytes : alignof(Value)) Pack {
    Value items[pack];
  };
  using States = std::array<std::array<State, pack>, Packs>;

  /// A work-item's part: packs that start `step` elements apart from `first`, as far as `end`.
  struct Share {
    int64_t first;
    int step;
    int64_t end;
  };

  ScanJob<R> job;
  bool reads_packs;
  bool writes_packs;

  Stretches(const ScanJob<R>& whole, const plan::Loop& lines) : job{whole} {
    const auto in_packs = [&](const View& view, int operand) {
      int64_t addresses = reinterpret_cast<std::intptr_t>(view.data);
      for (const plan::Axis& axis : lines) addresses |= axis.strides[operand];
      return holds<Value>(view.dtype) && job.axis.strides[operand] == sizeof(Value) &&
             addresses % gpu::pack_bytes == 0;
    };
    reads_packs = in_packs(job.from, input);
    writes_packs = in_packs(job.to, output);
  }

  /// What lies beyond the end is arbitrary.
  USMARRAY_INLINE std::array<Pack, Packs> fetch(int64_t line, Share share) const {
    std::array<Pack, Packs> fetched{};
    const int step = share.step;
    const int64_t stride = job.axis.strides[input];
    const View from{job.from.data + line + share.first * stride, job.from.dtype};
    const int left = static_cast<int>(std::min<int64_t>(share.end - share.first, Packs * step));
    if (reads_packs && left >= (Packs - 1) * step + pack) {
      unroll<Packs>([&](auto k)
                        USMARRAY_INLINE { fetched[k] = at<Pack>(from.data + k * step * sizeof(Value)); });
    } else if (share.first < share.end) {
      const auto values = load<Value, per_item>(from, [&](int n) USMARRAY_INLINE {
        return std::min(n / pack * step + n % pack, left - 1) * stride;
      });
      unroll<per_item>([&](auto n) USMARRAY_INLINE { fetched[n / pack].items[n % pack] = values[n]; });
    }
    if constexpr (ScanJob<R>::may_skip_nans) {
      if (!job.skips_nans) return fetched;
      unroll<per_item>([&](auto n) USMARRAY_INLINE {
        Value& value = fetched[n / pack].items[n % pack];
        value = job.without_nan(value);
      });
    }
    return fetched;
  }

  /// The running results, which go on from `carry` if there `is_carry`, and leave their last there. The whole
  /// sub-group must call this, for the shuffles.
  USMARRAY_INLINE States scan(const WorkItem& item, int team, const std::array<Pack, Packs>& fetched,
                              State& carry, bool is_carry) const {
    const int member = item.local_id() & (team - 1);
    const int last_member = (item.local_id() % gpu::lanes) | (team - 1);
    States all;
    unroll<Packs>([&](auto k) USMARRAY_INLINE {
      auto& states = all[k];
      unroll<pack>([&](auto i) USMARRAY_INLINE {
        states[i] = job.lift(fetched[k].items[i]);
        if constexpr (i > 0) states[i] = R::combine(states[i - 1], states[i]);
      });
      const bool continues = k > 0 || is_carry;
      State through = scan_team<R>(item, member, states[pack - 1]);
      if (continues) through = R::combine(carry, through);
      const State neighbour = sycl::shift_group_right(item.sub_group(), through, 1);
      const State base = member > 0 ? neighbour : carry;
      carry = sycl::select_from_group(item.sub_group(), through, last_member);
      unroll<pack - 1>([&](auto i) USMARRAY_INLINE {
        if (continues || member > 0) states[i] = R::combine(base, states[i]);
      });
      states[pack - 1] = through;
    });
    return all;
  }

  /// Writes the results, which go on from `before` if the line `continues`.
  USMARRAY_INLINE void put(int64_t line, Share share, States all, State before, bool continues) const {
    const int64_t stride = job.axis.strides[output];
    unroll<Packs>([&](auto k) USMARRAY_INLINE {
      auto& states = all[k];
      const int64_t first = share.first + k * share.step;
      const int64_t offset = line + first * stride;
      if (continues) unroll<pack>([&](auto i) USMARRAY_INLINE { states[i] = R::combine(before, states[i]); });
      if constexpr (std::same_as<State, Value>) {
        Pack results;
        unroll<pack>([&](auto i) USMARRAY_INLINE { results.items[i] = job.finish(states[i]); });
        if (writes_packs && first + pack <= share.end) return void(at<Pack>(job.to.data + offset) = results);
      }
      unroll<pack>([&](auto i) USMARRAY_INLINE {
        if (first + i < share.end) job.put(offset + i * stride, states[i], job.to.dtype);
      });
    });
  }
};

/// 2^team_bits work-items scan one chunk: up to a sub-group when lines are contiguous, and a single work-item
/// when neighbouring lines are.
template <class R>
struct GpuScan : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  using State = typename R::State;
  using Stretch = Stretches<R, 2>;

  Stretch stretches;
  Indexer lines;
  plan::Divider line_count;
  int64_t groups;
  int team_bits;

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const ScanJob<R>& job = stretches.job;
    const int team = 1 << team_bits;
    const int member = item.local_id() & (team - 1);
    // The first run goes backwards, which leaves in the cache what the second reads first.
    const int64_t group = job.only_totals ? groups - 1 - item.group_id() : item.group_id();
    const auto [chunk, line] = divide((group * gpu::group_size + item.local_id()) >> team_bits, line_count);
    const int64_t begin = chunk * job.chunk_length;
    const int64_t end = chunk < job.chunks ? std::min(begin + job.chunk_length, job.axis.extent) : begin;
    const Offsets offsets = lines(line);
    const bool continues = chunk > 0 && begin < end && !job.only_totals;
    const State before = continues ? job.total(offsets[totals], chunk - 1) : R::identity();

    State carry = R::identity();
#pragma nounroll
    for (int done = 0; done < job.chunk_length; done += Stretch::per_item * team) {
      const typename Stretch::Share share{begin + done + member * Stretch::pack, Stretch::pack * team, end};
      const auto states = stretches.scan(item, team, stretches.fetch(offsets[input], share), carry, done > 0);
      if (!job.only_totals) stretches.put(offsets[output], share, states, before, continues);
    }
    if (job.only_totals && begin < end && member == 0) job.total(offsets[totals], chunk) = carry;
  }
};

template <class R>
void launch_on_gpu(runtime::Queue& queue, const ScanJob<R>& job, const plan::Loop& lines, int team_bits) {
  const int64_t count = plan::size(lines);
  const int64_t groups = ceil_div(count * job.chunks << team_bits, gpu::group_size);
  const LoopIndexer indexer{queue, lines};
  launch(queue, groups, GpuScan<R>{{}, {job, lines}, indexer, plan::Divider::by(count), groups, team_bits});
}

/// Long contiguous lines in one pass. A group holds a tile in its registers while it looks back for the total
/// of the earlier tiles. Their totals form a fixed tree, whose nodes have a child for each lane, so the
/// result does not depend on which group is first.
template <class R>
struct GpuChainedScan : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  static constexpr int sub_groups = gpu::group_size / gpu::lanes;
  using State = typename R::State;
  using Node = Posted<State>;
  /// The more elements a compute unit holds, the better it hides the wait, but costly reducers would take
  /// long to compile.
  static constexpr bool is_cheap = std::same_as<State, typename R::Value> && sizeof(State) >= sizeof(float);
  using Stretch = Stretches<R, is_cheap ? 8 : 2>;
  static constexpr int resident = is_cheap ? 4 : 2;
  static constexpr int tile_length = Stretch::per_item * gpu::group_size;

  Stretch stretches;
  Indexer lines;
  plan::Divider tiles;  ///< in a line
  std::uint64_t* tickets;
  Node* trees;  ///< by line, level and position; the last of a level is left out, since nobody reads it
  int64_t tree_size;

  /// What precedes a sub-group: for each level of the tree from the top, the total of the tile's elder
  /// siblings there, and then those of the earlier sub-groups.
  struct Local {
    int64_t ticket;
    State totals[2 * sub_groups];
  };

  static constexpr int lane_bits = plan::ceil_log2(gpu::lanes);
  USMARRAY_INLINE static int elders_at(int level, int64_t tile) {
    return tile >> level * lane_bits & (gpu::lanes - 1);
  }

  /// The node above `tile` at that level.
  USMARRAY_INLINE Node* node_at(int level, int64_t line, int64_t tile) const {
    Node* nodes = trees + line * tree_size;
    for (int below = 0; below < level; ++below) nodes += (tiles.divisor - 1) >> below * lane_bits;
    return nodes + (tile >> level * lane_bits);
  }

  /// Whether `tile` is the last under its node at that level, and a later one will ask for the node.
  USMARRAY_INLINE bool completes(int level, int64_t tile) const {
    return tile + 1 < tiles.divisor && ((tile + 1) & ((int64_t{1} << level * lane_bits) - 1)) == 0;
  }

  /// Each sub-group looks back at one level. The first also posts the tile's total, and its parent's.
  USMARRAY_INLINE void look_back(const WorkItem& item, Local& local, int64_t line, int64_t tile) const {
    const int lane = item.local_id() % gpu::lanes;
    const int level = item.local_id() / gpu::lanes;
    Node* const own = node_at(level, line, tile);
    const int elders = elders_at(level, tile);
    State total = R::identity();
    if (level == 0) {
      total = local.totals[sub_groups];
#pragma nounroll
      for (int i = 1; i < sub_groups; ++i) total = R::combine(total, local.totals[sub_groups + i]);
      if (lane == 0 && completes(0, tile)) own->post(total);
    }
    const State through = scan_team<R>(item, lane, lane < elders ? own[lane - elders].await() : total);
    if (lane == elders - 1) local.totals[sub_groups - 1 - level] = through;
    if (level == 0 && lane == gpu::lanes - 1 && completes(1, tile)) node_at(1, line, tile)->post(through);
    item.barrier();
    if (item.local_id() != gpu::lanes - 1) return;
    total = through;
#pragma nounroll
    for (int above = 2; completes(above, tile); ++above)
      node_at(above, line, tile)->post(total = R::combine(local.totals[sub_groups - above], total));
  }

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    const auto [line, tile] = divide(take_ticket(item, tickets, local.ticket), tiles);
    const int lane = item.local_id() % gpu::lanes;
    const int sub_group = item.local_id() / gpu::lanes;
    const Offsets offsets = lines(line);
    const typename Stretch::Share share{
        tile * tile_length + sub_group * gpu::lanes * Stretch::per_item + lane * Stretch::pack,
        gpu::lanes * Stretch::pack, stretches.job.axis.extent};
    State before = R::identity();
    const auto states =
        stretches.scan(item, gpu::lanes, stretches.fetch(offsets[input], share), before, false);
    if (lane == 0) local.totals[sub_groups + sub_group] = before;
    item.barrier();
    look_back(item, local, line, tile);

    bool continues = false;
#pragma nounroll
    for (int i = 0; i < sub_groups + sub_group; ++i) {
      if (i < sub_groups && elders_at(sub_groups - 1 - i, tile) == 0) continue;
      before = std::exchange(continues, true) ? R::combine(before, local.totals[i]) : local.totals[i];
    }
    stretches.put(offsets[output], share, states, before, continues);
  }
};

template <class R>
void launch_chained(runtime::Queue& queue, const ScanJob<R>& job, const plan::Loop& lines) {
  using Kernel = GpuChainedScan<R>;
  using Node = typename Kernel::Node;
  const int64_t count = plan::size(lines);
  const int64_t tiles = ceil_div(job.axis.extent, Kernel::tile_length);
  int64_t tree_size = 0;
  for (int64_t nodes = tiles - 1; nodes > 0; nodes /= gpu::lanes) tree_size += nodes;
  const int64_t bytes = (1 + count * tree_size) * int64_t{sizeof(Node)};
  const runtime::Block signals = queue.allocate(bytes);
  if (tiles > 1) queue.fill(signals.data(), 0, bytes);
  const LoopIndexer indexer{queue, lines};
  launch(queue, count * tiles,
         Kernel{{},
                {job, lines},
                indexer,
                plan::Divider::by(tiles),
                tiles > 1 ? signals.as<std::uint64_t>() : nullptr,
                signals.as<Node>() + 1,
                tree_size});
}

}  // namespace usmarray::kernels::scans
