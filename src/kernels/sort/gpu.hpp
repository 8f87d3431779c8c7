// The radix sort for GPUs, after Adinets and Merrill's Onesweep. One kernel counts the digits of all passes.
// Then a pass is one launch, in which each group takes a tile and looks back for the counts of earlier tiles.
#pragma once

#include "kernels/look_back.hpp"
#include "kernels/sort/pass.hpp"

namespace usmarray::kernels {

static_assert(radix == gpu::group_size, "each digit has a work-item");

template <class Bits>
struct GpuCount : GpuKernel {
  static constexpr int batch = gpu::reduce_batch_bytes / std::max(sizeof(Bits), sizeof(float));
  static constexpr int digits = Pass<Bits>::digits;
  /// Of each counter, because atomic additions to one are serialised.
  static constexpr int copies = 16 / std::max(digits, 2);

  Pass<Bits> pass;
  std::uint64_t* histograms;  ///< by line, pass and digit; null if each line is one tile

  struct Local {
    std::uint32_t counts[digits][radix][copies];
  };

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& local) const {
    const int rank = item.local_id();
    const auto span = pass.span(item.group_id());
    for (auto& counts : local.counts) std::ranges::fill(counts[rank], 0);
    item.barrier();

    const Bits reference = pass.keys(pass.input.elements[span.line_start]);
    const Bits* from = pass.input.elements + span.begin + rank;
    Bits differences = 0;
#pragma nounroll
    for (int left = static_cast<int>(span.end - span.begin) - rank; left > 0; left -= batch * radix) {
      std::array<Bits, batch> elements;
      unroll<batch>([&](auto k) USMARRAY_INLINE { elements[k] = k * radix < left ? from[k * radix] : 0; });
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        if (k * radix >= left) return;
        const Bits key = pass.keys(elements[k]);
        differences |= key ^ reference;
        unroll<digits>([&](auto i) USMARRAY_INLINE {
          ++LocalAtomic<std::uint32_t>{local.counts[i][pass.digit_of(key, i)][rank % copies]};
        });
      });
      from += batch * radix;
    }
    item.barrier();

    unroll<digits>([&](auto i) USMARRAY_INLINE {
      std::uint32_t total = 0;
      for (const std::uint32_t count : local.counts[i][rank]) total += count;
      if (histograms && total > 0) Signal{histograms[(span.line * digits + i) * radix + rank]} += total;
    });
    using Word = std::common_type_t<Bits, std::uint32_t>;
    const Word all = sycl::reduce_over_group(item.work_group(), Word{differences}, sycl::bit_or<>{});
    if (item.is_leader()) pass.note(static_cast<Bits>(all));
  }
};

/// What a tile tells the later ones about a digit: first how many it has, then where they end in the output.
/// The high bits say which, and in what pass, so one clearing serves all passes.
struct Report {
  static constexpr int value_bits = 56;
  static constexpr int depth = gpu::look_back_depth;

  std::uint64_t* word;
  int pass;

  USMARRAY_INLINE std::uint64_t counted() const { return std::uint64_t(2 * pass + 1) << value_bits; }
  USMARRAY_INLINE std::uint64_t placed() const { return std::uint64_t(2 * pass + 2) << value_bits; }
  USMARRAY_INLINE void post_count(int count) const { Signal{*word}.store(counted() + count); }
  USMARRAY_INLINE void post_end(int64_t end) const { Signal{*word}.store(placed() + end); }

  /// Where the digit ends in the output of the `earlier` tiles. The first of them posts no count.
  USMARRAY_INLINE int64_t look_back(int64_t earlier) const {
    std::uint64_t sum = 0;
#pragma nounroll
    for (std::uint64_t* next = word - radix;; next -= depth * radix, earlier -= depth) {
      std::array<std::uint64_t, depth> words;
      unroll<depth>([&](int k)
                        USMARRAY_INLINE { words[k] = k < earlier ? Signal{*(next - k * radix)}.load() : 0; });
      bool is_done = false;
      unroll<depth>([&](int k) USMARRAY_INLINE {
        if (is_done) return;
        while (words[k] < counted()) words[k] = Signal{*(next - k * radix)}.load();
        sum += words[k];
        is_done = words[k] >= placed();
      });
      if (is_done) return static_cast<int64_t>(sum % (std::uint64_t{1} << value_bits));
    }
  }
};

/// The work-items of the sub-group whose `digit` has the same `Bit` as this one's.
template <int Bit>
USMARRAY_INLINE inline std::uint32_t agreeing([[maybe_unused]] const WorkItem& item, int digit) {
#ifdef __NVPTX__
  // The compiler takes twice the instructions for this, and they are a third of a pass.
  std::uint32_t votes;
  asm volatile(
      "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
      "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
      : "=r"(votes)
      : "r"(digit), "n"(1 << Bit));
  return votes;
#else
  const bool is_set = digit >> Bit & 1;
  return item.ballot(is_set) ^ (is_set ? 0 : ~0U);
#endif
}

/// Sorts the tile by digit in local memory, so that it leaves in runs that coalesce.
template <class Bits, bool WithPositions>
struct GpuMove : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  static constexpr int resident = WithPositions && sizeof(Bits) == 8 ? 2 : 3;
  static constexpr int batch = gpu::radix_batch<Bits, WithPositions>;
  static constexpr int sub_groups = gpu::group_size / gpu::lanes;
  static constexpr int tile_length = gpu::group_size * batch;
  using Span = typename Pass<Bits>::Span;

  Pass<Bits> pass;
  const std::uint64_t* histograms;
  std::uint64_t* tickets;  ///< by pass
  std::uint64_t* reports;  ///< by line, tile and digit, without the last tile of a line
  int64_t lines;

  struct Local {
    Bits elements[tile_length];
    /// Of each element, its short position if the source has those, and else where it was in the tile.
    std::uint32_t origins[WithPositions ? tile_length : 1];
    std::uint16_t slots[sub_groups][radix];  ///< first counts, then where each sub-group's elements start
    int64_t shifts[radix];                   ///< from a slot in the tile to a place in the output
    int64_t ticket;
  };

  /// How many earlier elements of this sub-group have the same digit. `counts` has those of earlier calls.
  USMARRAY_INLINE static int rank_among_equals(const WorkItem& item, int digit, std::uint16_t* counts) {
    std::uint32_t equals = ~0U;
    unroll<digit_bits>([&](auto bit) USMARRAY_INLINE { equals &= agreeing<bit>(item, digit); });
    const int lane = item.local_id() % gpu::lanes;
    const int rank = counts[digit] + sycl::popcount(equals & ((1U << lane) - 1));
    sycl::group_barrier(item.sub_group());
    if (equals >> lane == 1) counts[digit] = rank + 1;
    sycl::group_barrier(item.sub_group());
    return rank;
  }

  /// In a tile that is not `Full`, each work-item takes fewer elements. The padding has the largest digit,
  /// and so the last slots.
  template <bool Full>
  USMARRAY_INLINE void move_tile(const WorkItem& item, Local& shared, const Span& span) const {
    const int rank = item.local_id();
    const int count = Full ? tile_length : static_cast<int>(span.end - span.begin);
    const int steps = (count + gpu::group_size - 1) / gpu::group_size;
    const auto for_each_step = [&](auto step) USMARRAY_INLINE {
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        if (k < steps) step(k);
      });
    };
    const int origin = rank / gpu::lanes * steps * gpu::lanes + rank % gpu::lanes;
    const auto exists = [&](int k) USMARRAY_INLINE { return Full || origin + k * gpu::lanes < count; };
    std::uint16_t* own_slots = shared.slots[rank / gpu::lanes];
    const auto from = pass.source();

    std::array<Bits, batch> elements;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      elements[k] = k < steps && exists(k) ? (from.elements + span.begin + origin)[k * gpu::lanes] : 0;
    });
    std::array<int, batch> places{};
    for_each_step([&](auto k) USMARRAY_INLINE {
      const int digit = exists(k) ? pass.digit(elements[k]) : radix - 1;
      places[k] = rank_among_equals(item, digit, own_slots) * radix + digit;
    });
    item.barrier();

    int total = 0;
    for (const auto& slots : shared.slots) total += slots[rank];
    const int64_t reporters = pass.spans.divisor - 1;
    const Report report{reports + (span.line * reporters + span.index) * radix + rank, pass.number};
    if (span.index > 0 && span.index < reporters) report.post_count(total);
    const int first_slot = sycl::exclusive_scan_over_group(item.work_group(), total, sycl::plus<>{});
    for (int slot = first_slot; auto& slots : shared.slots) slot += std::exchange(slots[rank], slot);
    item.barrier();

    for_each_step([&](auto k) USMARRAY_INLINE {
      places[k] = own_slots[places[k] & (radix - 1)] + (places[k] >> digit_bits);
      shared.elements[places[k]] = elements[k];
    });
    const bool reads_short = pass.has_short_positions && from.positions;
    if constexpr (WithPositions) {
      const auto* positions = reinterpret_cast<const std::uint32_t*>(from.positions) + span.begin + origin;
      std::array<std::uint32_t, batch> origins;
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        origins[k] =
            reads_short && k < steps && exists(k) ? positions[k * gpu::lanes] : origin + k * gpu::lanes;
      });
      for_each_step([&](auto k) USMARRAY_INLINE { shared.origins[places[k]] = origins[k]; });
    }
    int64_t start = span.line_start + first_slot;
    if (span.index > 0) {
      start = report.look_back(span.index);
    } else if (histograms) {
      const auto all =
          static_cast<int64_t>(histograms[(span.line * pass.digits + pass.number) * radix + rank]);
      start = span.line_start + sycl::exclusive_scan_over_group(item.work_group(), all, sycl::plus<>{});
    }
    if (span.index < reporters) report.post_end(start + total);
    shared.shifts[rank] = start - first_slot;
    item.barrier();

    const auto to = pass.target();
    const auto write = [&](auto* positions, auto position_of) USMARRAY_INLINE {
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        const int slot = rank + k * gpu::group_size;
        if (!Full && slot >= count) return;
        const int64_t shift = shared.shifts[pass.digit(shared.elements[slot])];
        (to.elements + rank + shift)[k * gpu::group_size] = shared.elements[slot];
        if constexpr (WithPositions)
          (positions + rank + shift)[k * gpu::group_size] = position_of(shared.origins[slot]);
      });
    };
    const int64_t base = reads_short ? 0 : span.begin - span.line_start;
    const auto offset = [&](std::uint32_t place) USMARRAY_INLINE { return base + place; };
    if (!WithPositions || (pass.has_short_positions && !pass.is_last()))
      return write(reinterpret_cast<std::uint32_t*>(to.positions), offset);
    write(to.positions, [&](std::uint32_t place) USMARRAY_INLINE {
      return from.positions && !reads_short ? from.positions[span.begin + place] : offset(place);
    });
  }

  /// The tile of a ticket. If lines have few tiles, a bundle of lines goes first tiles first, so that the
  /// later ones need not wait. Longer lines go in order, which lets the cache merge the writes of their
  /// tiles.
  USMARRAY_INLINE int64_t tile_for(int64_t ticket) const {
    constexpr int bundle = gpu::radix_bundle;
    const int64_t tiles = pass.spans.divisor;
    if (tiles == 1 || tiles > gpu::radix_few_tiles) return ticket;
    const int64_t first_line = divide(ticket, pass.spans).quotient / bundle * bundle;
    const int within = static_cast<int>(ticket - first_line * tiles);
    const int width = static_cast<int>(std::min<int64_t>(bundle, lines - first_line));
    return (first_line + within % width) * tiles + within / width;
  }

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& shared) const {
    if (!pass.is_needed()) return;
    for (auto& slots : shared.slots) slots[item.local_id()] = 0;
    const Span span = pass.span(tile_for(take_ticket(item, tickets + pass.number, shared.ticket)));
    span.end - span.begin == tile_length ? move_tile<true>(item, shared, span)
                                         : move_tile<false>(item, shared, span);
  }
};

template <class Bits, bool WithPositions>
void radix_sort_on_gpu(runtime::Queue& queue, Pass<Bits> pass, int64_t lines) {
  using Move = GpuMove<Bits, WithPositions>;
  constexpr int digits = Pass<Bits>::digits;
  struct Header {
    std::uint64_t tickets[digits];
    std::uint32_t needed;
  };
  const int64_t tiles = pass.cut(Move::tile_length);
  // The header has a row of its own, to keep the others aligned.
  const int64_t histogram_rows = tiles > 1 ? lines * digits : 0;
  const int64_t bytes = (1 + histogram_rows + lines * (tiles - 1)) * radix * int64_t{sizeof(std::uint64_t)};
  const runtime::Block signals = queue.allocate(bytes);
  queue.fill(signals.data(), 0, bytes);
  std::uint64_t* const histograms = tiles > 1 ? signals.as<std::uint64_t>() + radix : nullptr;
  std::uint64_t* const reports = signals.as<std::uint64_t>() + (1 + histogram_rows) * radix;
  pass.needed = &signals.as<Header>()->needed;

  // Few groups count, since each has to hand in a histogram.
  Pass<Bits> counting = pass;
  const int64_t wanted_spans =
      ceil_div(int64_t{queue.hardware().compute_units} * gpu::counting_groups_per_unit, lines);
  const int64_t spans =
      counting.cut(std::min<int64_t>(ceil_div(tiles, wanted_spans) * Move::tile_length, 1 << 30));
  launch(queue, lines * spans, GpuCount<Bits>{{}, counting, histograms});
  for (; pass.number < digits; ++pass.number)
    launch(queue, lines * tiles, Move{{}, pass, histograms, signals.as<Header>()->tickets, reports, lines});
}

}  // namespace usmarray::kernels
