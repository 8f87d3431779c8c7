// A scatter in which the last value for an element wins.
//
// A GPU cannot write in order. So each index first claims its element, by an atomic maximum of its place in
// the sequence of indices, and then only the winners' values are moved. Each line of indices has a table of
// claims: an entry for each element of the axis or, if the indices are few, a hash table.
// A CPU can write in order, and takes this way only to spare itself rows that would be overwritten.
#include <algorithm>

#include "kernels/lookup/indices.hpp"

namespace usmarray::kernels {
namespace {

using namespace lookup_operands;

// The loop over the indices has these operands beside them. It runs backwards, so that most claims on an
// element come after the winning one, and change nothing.
constexpr int losers = 0;
constexpr int countdown = 1;
constexpr int claims = 3;

/// The top `bits` bits of a multiplicative hash.
[[maybe_unused]] USMARRAY_INLINE inline int64_t hash(int64_t key, int bits) {
  return static_cast<int64_t>(static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15 >> (64 - bits));
}

/// An entry holds the place of an index in its sequence. An empty one is -1, or in a hash table 0.
template <class Place>
struct Table {
  std::byte* data;
  int64_t stride;
  Place last;  ///< of the sequence

  USMARRAY_INLINE Place& operator()(int64_t line, int64_t entry) const {
    return at<Place>(data + line + entry * stride);
  }
};

/// A claim on a table with an entry for each element.
template <class Place>
struct DirectClaim {
  Table<Place> table;
  bool is_crowded;  ///< so that a look at a cached entry spares most atomics

  USMARRAY_INLINE void operator()(int64_t position, auto offset) const {
    const auto place = static_cast<Place>(table.last - offset(countdown));
    Place& entry = table(offset(claims), position);
    if (is_crowded && Atomic<Place, sycl::memory_scope::work_group>{entry}.load() > place) return;
    Atomic<Place>{entry}.fetch_max(place);
  }

  static bool is_needless() { return false; }

  USMARRAY_INLINE void operator()(const Indices&, bool is_beaten, int64_t position, auto offset) const {
    if (!is_beaten) (*this)(position, offset);
  }
};

/// A claim on a hash table, whose keys are the indices at the places that it holds. The bits that a place
/// leaves free hold a fingerprint of the key, so that few collisions have to read one. Losers are marked with
/// -1.
template <class Place>
struct HashedClaim {
  Table<Place> table;
  int bits;
  Place place_mask;
  int64_t index_stride;  ///< from a place to the next
  std::byte* marks;
  int64_t mark_stride;
  const int* descends;  ///< what `GpuCheckAscent` has found; null if it has not run

  bool is_needless() const { return descends && *descends == 0; }

  USMARRAY_INLINE void operator()(const Indices& keys, bool is_beaten, int64_t position, auto offset) const {
    const auto place = static_cast<Place>(table.last - offset(countdown));
    const auto mark = [&](int64_t loser) USMARRAY_INLINE {
      at<std::int8_t>(marks + offset(losers) + (loser - place) * mark_stride) = -1;
    };
    if (is_beaten) return mark(place);
    const Place own = place | (~static_cast<Place>(hash(position, 8 * sizeof(Place) - 1)) & ~place_mask);
    // Double hashing. Neighbouring elements get neighbouring entries, which keeps runs of indices coalesced.
    const int64_t run = position >> plan::ceil_log2(gpu::lanes);
    const int64_t step = hash(run, 44) | 1;
#pragma nounroll
    for (int64_t number = hash(run, bits) + (position & (gpu::lanes - 1));; number += step) {
      Place& entry = table(offset(claims), number & ((int64_t{1} << bits) - 1));
      Place held = 0;  // which no claim is, since they are negative
      // atomic_ref's would come with a fence for the whole system on NVIDIA, and take four times as long.
      if (__atomic_compare_exchange_n(&entry, &held, own, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) return;
      if ((held ^ own) > place_mask) continue;
      // The fingerprints are equal, so they cancel in the difference and do not affect the maximum.
      if (resolve(keys, load<int64_t>(keys.view, offset(indices) + (held - own) * index_stride)) == position)
        return mark((held > own ? own : std::min(own, Atomic<Place>{entry}.fetch_max(own))) & place_mask);
    }
  }
};

/// Tells the host whether an index is out of range, once the last group has read its own. The host then need
/// not wait for the claims.
struct EarlyVerdict {
  runtime::Mailbox::Sender to_host;
  int64_t* tally =
      nullptr;  ///< from `start` on, it counts groups, and in its upper half those that saw the fault
  int64_t start = 0;
  int64_t groups = 0;

  USMARRAY_INLINE void join(const volatile std::uint8_t* fault) const {
    const int64_t own = 1 + (int64_t{*fault == 1} << 32);
    const int64_t total = Atomic<int64_t>{*tally}.fetch_add(own) + own - start;
    if (static_cast<std::uint32_t>(total) == groups) to_host.post(total != groups);
  }
};

/// Claims within a group are first settled in local memory, which spares a popular element's entry most of
/// its atomics.
template <class Claim>
struct GpuClaim : GpuKernel {
  static constexpr int size = gpu::batch * gpu::group_size;
  static constexpr int resident = 5;

  Indices keys;
  Rows rows;
  Claim claim;
  EarlyVerdict verdict;

  /// Of the elements of one line, the one with the lowest number has the latest place.
  struct Local {
    std::array<int, size> lowest;  ///< in each bucket
    std::array<int64_t, size> positions;
    std::array<int64_t, size> lines;
  };

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    if (claim.is_needless()) return;
    const Batch batch = rows.batch(item);
    const auto number = [&](int k) USMARRAY_INLINE { return k * gpu::group_size + item.local_id(); };
    auto positions = load<int64_t, gpu::batch>(keys.view, [&](int k) { return batch.offset(indices, k); });
    std::array<int, gpu::batch> buckets;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      local.positions[number(k)] = positions[k] = resolve(keys, positions[k]);
      local.lines[number(k)] = batch.offset(claims, k);
      local.lowest[number(k)] = size;
      buckets[k] =
          static_cast<int>(hash(positions[k] + (batch.offset(claims, k) << 24), plan::ceil_log2(size)));
    });
    item.barrier();
    if (verdict.tally && item.is_leader()) verdict.join(keys.fault);
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k < batch.count) LocalAtomic<int>{local.lowest[buckets[k]]}.fetch_min(number(k));
    });
    item.barrier();
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k >= batch.count) return;
      const int winner = local.lowest[buckets[k]];
      const bool is_beaten = winner != number(k) && local.positions[winner] == positions[k] &&
                             local.lines[winner] == batch.offset(claims, k);
      claim(keys, is_beaten, positions[k],
            [&](int operand) USMARRAY_INLINE { return batch.offset(operand, k); });
    });
  }
};

/// Marks each index that the next one repeats, and sets `descent` if the next is ever smaller. So for
/// sorted indices, such as those from `nonzero`, it finds all the losers.
struct GpuCheckAscent : GpuKernel {
  Indices keys;
  Rows rows;
  int64_t index_stride;
  std::byte* marks;
  int* descent;

  /// Only one work-item of a group touches the flag, or they would queue up at it.
  struct Local {
    int descended;
    int descends;
  };

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    if (item.is_leader()) local = {Atomic<int>{*descent}.load(), 0};
    item.barrier();
    if (local.descended != 0) return;
    if (const Batch batch = rows.batch(item); batch.count > 0) {
      const auto is_last = [&](int k) USMARRAY_INLINE { return batch.offset(countdown, k) == 0; };
      const auto own = load<int64_t, gpu::batch>(keys.view, [&](int k) { return batch.offset(indices, k); });
      const auto next = load<int64_t, gpu::batch>(
          keys.view, [&](int k) { return batch.offset(indices, k) + (is_last(k) ? 0 : index_stride); });
      bool descends = false;
      unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
        if (k >= batch.count) return;
        const int64_t step = resolve(keys, next[k]) - resolve(keys, own[k]);
        descends |= step < 0;
        if (step == 0 && !is_last(k)) at<std::int8_t>(marks + batch.offset(losers, k)) = -1;
      });
      if (descends) LocalAtomic<int>{local.descends}.fetch_or(1);
    }
    item.barrier();
    if (item.is_leader() && local.descends != 0) Atomic<int>{*descent}.store(1);
  }
};

template <class Claim>
void claim_on_gpu(runtime::Queue& queue, const Indices& keys, plan::Loop loop, const Claim& claim,
                  EarlyVerdict verdict) {
  const plan::RowPlan plan = plan::plan_rows(std::move(loop));
  const LoopIndexer indexer{queue, plan.rows};
  verdict.groups = plan.groups;
  launch(queue, plan.groups, GpuClaim<Claim>{{}, keys, {plan.grid, indexer}, claim, verdict});
}

/// Makes the operand `mask` a dense array over the axes along which the indices move, laid out as the operand
/// `like`. Returns its bytes.
int64_t lay_out(plan::Loop& loop, int like, int64_t size) {
  std::vector<plan::Axis*> axes;
  for (plan::Axis& axis : loop) axes.push_back(&axis);
  std::ranges::stable_sort(axes, {}, [&](const plan::Axis* axis) { return std::abs(axis->strides[like]); });
  for (plan::Axis* axis : axes)
    axis->strides[mask] = axis->strides[indices] == 0 ? 0 : std::exchange(size, size * axis->extent);
  return size;
}

bool moves_rows(const plan::Loop& loop) {
  return std::ranges::any_of(loop, [](const plan::Axis& axis) { return axis.strides[indices] == 0; });
}

/// `others` are the axes of the loop apart from `sequence`.
template <class Place>
bool scatter_winners(runtime::Queue& queue, Lookup lookup, const plan::Loop& others,
                     const plan::Axis& sequence) {
  const int64_t count = sequence.extent;
  const int64_t extent = lookup.indices.extent;
  // With an entry each, the elements fetch their winners' values. That leaves those without one idle.
  const bool is_direct = extent <= count * (moves_rows(others) ? 1 : gpu::scatter_elements_per_index);
  plan::Loop points = others;
  points.push_back(sequence);
  const int64_t mark_bytes = lay_out(points, indices, 1);
  const int64_t mark_stride = points.back().strides[mask];
  // Few indices are limited by latency, so they get fewer probes, from an emptier table, and fewer launches.
  const bool are_few = 8 * mark_bytes * int64_t{sizeof(Place)} <= gpu::launch_bytes;
  const int bits = plan::ceil_log2((are_few ? 8 : 2) * count);

  plan::Loop entries = others;
  entries.push_back({is_direct ? extent : int64_t{1} << bits, {0, lookup.stride, 1}});
  const int64_t table_bytes = plan::round_up(lay_out(entries, table, sizeof(Place)), sizeof(int64_t));

  plan::Loop backwards{{count, {-mark_stride, 1, -sequence.strides[indices], 0}}};
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (const int64_t stride = others[i].strides[indices]; stride != 0)
      backwards.push_back({others[i].extent, {points[i].strides[mask], 0, stride, entries[i].strides[mask]}});
  }
  backwards = plan::simplify(std::move(backwards));

  constexpr int64_t flag_bytes =
      2 * sizeof(int64_t);  // the fault, whether the indices descend, and the tally
  const int64_t bytes = table_bytes + flag_bytes + (is_direct ? 0 : mark_bytes);
  const runtime::Block block = queue.allocate(bytes);
  queue.fill(block.data(), is_direct ? 0xFF : 0, bytes);
  const Table<Place> winners{block.data(), entries.back().strides[mask], static_cast<Place>(count - 1)};
  Indices keys = lookup.indices;
  keys.view.data += (count - 1) * sequence.strides[indices];
  if (keys.bounds == Bounds::check) keys.fault = block.as<std::uint8_t>() + table_bytes;
  const std::optional mailbox = mailbox_for(queue, keys.fault);
  EarlyVerdict verdict;
  if (mailbox && are_few)
    verdict = {mailbox->sender(), reinterpret_cast<int64_t*>(block.data() + table_bytes) + 1,
               is_direct ? -1 : 0};

  if (is_direct) {
    const DirectClaim<Place> claim{winners, on_cpu(queue) || count >= gpu::scatter_crowd * extent};
    on_cpu(queue) ? for_each_index_on_cpu(queue, keys, std::move(backwards), claim)
                  : claim_on_gpu(queue, keys, std::move(backwards), claim, verdict);
    for (plan::Axis& axis : entries)
      axis.strides = {axis.strides[table], axis.strides[values], axis.strides[mask], axis.strides[mask]};
    const Indices places{{block.data(), dtype_for<Place>}, count, Bounds::trust};
    return move_unless<true>(
        queue, keys.fault, mailbox,
        {lookup.table, lookup.values, places, sequence.strides[values], block.data() + sizeof(Place) - 1},
        plan::simplify(std::move(entries)));
  }

  lookup.mask = block.data() + table_bytes + flag_bytes;
  std::byte* const last_mark = block.data() + table_bytes + flag_bytes + (count - 1) * mark_stride;
  int* const descends = are_few ? nullptr : reinterpret_cast<int*>(block.data() + table_bytes) + 1;
  if (descends) {
    const plan::RowPlan plan = plan::plan_rows(backwards);
    const LoopIndexer indexer{queue, plan.rows};
    launch(queue, plan.groups,
           GpuCheckAscent{{}, keys, {plan.grid, indexer}, sequence.strides[indices], last_mark, descends});
  }
  const auto place_mask = static_cast<Place>((int64_t{1} << plan::ceil_log2(count)) - 1);
  claim_on_gpu(queue, keys, std::move(backwards),
               HashedClaim<Place>{winners, bits, place_mask, sequence.strides[indices], last_mark,
                                  mark_stride, descends},
               verdict);
  return move_unless<false>(queue, keys.fault, mailbox, lookup, plan::simplify(std::move(points)));
}

}  // namespace

bool scatter_in_order(runtime::Queue& queue, Lookup lookup, plan::Loop loop) {
  const auto found = std::ranges::find(loop, 0, [](const plan::Axis& axis) { return axis.strides[table]; });
  if (found->strides[indices] == 0) {  // one index throughout, so only its last value counts
    lookup.values.data += (found->extent - 1) * found->strides[values];
    loop.erase(found);
    return scatter(queue, lookup, std::move(loop));
  }
  if (on_cpu(queue) && !(moves_rows(loop) && found->extent >= 2 * lookup.indices.extent)) {
    if (!are_in_range_on_cpu(queue, lookup.indices, loop)) return false;
    scatter_in_order_on_cpu(queue, lookup, std::move(loop));
    return true;
  }
  const plan::Axis sequence = plan::take_axis(loop, found - loop.begin());
  return std::in_range<std::int32_t>(sequence.extent)
             ? scatter_winners<std::int32_t>(queue, lookup, loop, sequence)
             : scatter_winners<int64_t>(queue, lookup, loop, sequence);
}

}  // namespace usmarray::kernels
