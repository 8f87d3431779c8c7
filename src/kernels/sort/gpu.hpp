// The radix sort's kernels for GPUs. A span is one tile.
#pragma once

#include "kernels/sort/pass.hpp"

namespace usmarray::kernels {

static_assert(radix == gpu::group_size, "each digit has a work-item");

inline constexpr int sub_groups = gpu::group_size / gpu::lanes;
template <class Bits>
inline constexpr int tile_length = gpu::group_size * gpu::radix_batch<Bits>;

template <class Bits>
struct GpuCount : GpuKernel {
  static constexpr int batch = gpu::radix_batch<Bits>;

  Pass<Bits> pass;

  /// Several counters for a digit, because atomic additions to one counter are serialised.
  using Counters = std::array<std::uint32_t, 8>;
  struct alignas(gpu::pack_bytes) Local {
    Counters by_digit[radix];
  };

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    using Counter =
        sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                         sycl::access::address_space::local_space>;
    if (pass.number > 0 && !pass.is_needed()) return;
    const int rank = item.local_id();
    const auto span = pass.span(item);
    const Bits* from = pass.source().elements;
    const int left = static_cast<int>(span.end - span.begin) - rank;
    const Bits reference = from[span.line_start];
    std::array<Bits, batch> elements;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      elements[k] = k * gpu::group_size < left ? (from + span.begin + rank)[k * gpu::group_size] : reference;
    });
    local.by_digit[rank] = {};
    item.barrier();

    Bits differences = 0;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      const Bits key = pass.keys(elements[k]);
      differences |= key ^ pass.keys(reference);
      Counter{local.by_digit[pass.digit_of(key, pass.number)][rank % Counters{}.size()]} +=
          k * gpu::group_size < left;
    });
    item.barrier();

    std::uint32_t total = 0;
    for (const std::uint32_t count : local.by_digit[rank]) total += count;
    span.counts[rank] = total;
    if (pass.number > 0) return;
    using Word = std::common_type_t<Bits, std::uint32_t>;
    const Word all = sycl::reduce_over_group(item.work_group(), Word{differences}, sycl::bit_or<>{});
    if (item.is_leader()) pass.note(static_cast<Bits>(all));
  }
};

/// Sorts the tile by digit in local memory, so that it leaves in runs that coalesce.
template <class Bits, bool WithPositions>
struct GpuMove : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  static constexpr int resident = WithPositions || sizeof(Bits) == 8 ? 3 : 4;
  static constexpr int batch = gpu::radix_batch<Bits>;

  Pass<Bits> pass;

  struct Local {
    Bits elements[tile_length<Bits>];
    int64_t positions[WithPositions ? tile_length<Bits> : 1];
    std::uint16_t slots[sub_groups][radix];  ///< first counts, then where each sub-group's elements start
    int64_t shifts[radix];                   ///< from a slot in the tile to a place in the output
  };

  /// How many earlier elements of this sub-group have the same digit. `counts` has those of earlier calls.
  USMARRAY_INLINE static int rank_among_equals(const WorkItem& item, int digit, std::uint16_t* counts) {
    std::uint32_t others = 0;
    unroll<digit_bits>([&](auto bit) USMARRAY_INLINE {
      const int at_sign = digit << (31 - bit);
      others |= item.ballot(at_sign < 0) ^ at_sign >> 31;
    });
    const int lane = item.local_id() % gpu::lanes;
    const int rank = counts[digit] + sycl::popcount(~others & ((1U << lane) - 1));
    sycl::group_barrier(item.sub_group());
    if (~others >> lane == 1) counts[digit] = rank + 1;
    sycl::group_barrier(item.sub_group());
    return rank;
  }

  /// The padding of a tile that is not `Full` takes the largest digit, and so the last slots.
  template <bool Full>
  USMARRAY_INLINE void move_tile(const WorkItem& item, Local& shared,
                                 const typename Pass<Bits>::Span& span) const {
    const int rank = item.local_id();
    const int count = Full ? tile_length<Bits> : static_cast<int>(span.end - span.begin);
    const int origin = rank / gpu::lanes * batch * gpu::lanes + rank % gpu::lanes;
    const auto exists = [&](int k) USMARRAY_INLINE { return Full || origin + k * gpu::lanes < count; };
    std::uint16_t* own_slots = shared.slots[rank / gpu::lanes];
    const auto from = pass.source();
    const int64_t first = span.begin + origin;

    std::array<Bits, batch> elements;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      elements[k] = exists(k) ? (from.elements + first)[k * gpu::lanes] : 0;
    });
    shared.shifts[rank] =
        span.line_start + span.earlier(rank) +
        sycl::exclusive_scan_over_group(item.work_group(), span.totals[rank], sycl::plus<>{});
    for (auto& slots : shared.slots) slots[rank] = 0;
    item.barrier();

    std::array<int, batch> tickets;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      const int digit = exists(k) ? pass.digit(elements[k]) : radix - 1;
      tickets[k] = rank_among_equals(item, digit, own_slots) * radix + digit;
    });
    item.barrier();

    int total = 0;
    for (const auto& slots : shared.slots) total += slots[rank];
    int slot = sycl::exclusive_scan_over_group(item.work_group(), total, sycl::plus<>{});
    shared.shifts[rank] -= slot;
    for (auto& slots : shared.slots) slot += std::exchange(slots[rank], slot);
    item.barrier();

    unroll<batch>([&](auto k) USMARRAY_INLINE {
      tickets[k] = own_slots[tickets[k] & (radix - 1)] + (tickets[k] >> digit_bits);
      shared.elements[tickets[k]] = elements[k];
    });
    if (WithPositions && from.positions) {
      const auto carry = [&]<class Position>(const Position* memory) USMARRAY_INLINE {
        std::array<Position, batch> positions;
        unroll<batch>(
            [&](auto k) USMARRAY_INLINE { positions[k] = exists(k) ? (memory + first)[k * gpu::lanes] : 0; });
        unroll<batch>([&](auto k) USMARRAY_INLINE { shared.positions[tickets[k]] = positions[k]; });
      };
      pass.has_short_positions ? carry(reinterpret_cast<const std::uint32_t*>(from.positions))
                               : carry(from.positions);
    } else if (WithPositions) {
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        shared.positions[tickets[k]] = first - span.line_start + k * gpu::lanes;
      });
    }
    item.barrier();

    const auto to = pass.target();
    const bool stays_short = pass.has_short_positions && !pass.is_last();
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      const int i = rank + k * gpu::group_size;
      if (!Full && i >= count) return;
      const int64_t shift = shared.shifts[pass.digit(shared.elements[i])];
      (to.elements + rank + shift)[k * gpu::group_size] = shared.elements[i];
      if (WithPositions && stays_short) {
        reinterpret_cast<std::uint32_t*>(to.positions)[i + shift] = shared.positions[i];
      } else if (WithPositions) {
        to.positions[i + shift] = shared.positions[i];
      }
    });
  }

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& shared) const {
    if (!pass.is_needed()) return;
    const auto span = pass.span(item);
    span.end - span.begin == tile_length<Bits> ? move_tile<true>(item, shared, span)
                                               : move_tile<false>(item, shared, span);
  }
};

}  // namespace usmarray::kernels
