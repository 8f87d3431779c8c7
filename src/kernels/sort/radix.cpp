// Long lines: a radix sort, one byte a pass from the lowest. A line is cut into spans, one for each
// group. A pass counts the digits of every span, scans the counts, and moves each element to its place.
#include "kernels/scan.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

constexpr int digit_bits = 8;
constexpr int radix = 1 << digit_bits;
static_assert(radix == gpu::group_size, "the GPU kernels give each digit a work-item");

template <class Bits>
struct Pass {
  Keys<Bits> keys;
  int shift;
  int64_t length;
  int64_t span_length;
  int64_t spans;    ///< in a line
  int64_t* counts;  ///< by line, digit and span
  const Bits* from;
  Bits* to;
  const int64_t* from_positions;  ///< null in the first pass
  int64_t* to_positions;          ///< null if positions are not wanted

  struct Span {
    int64_t line_start;
    int64_t begin;
    int64_t end;
    int64_t counts;  ///< the index of its first
  };

  USMARRAY_INLINE Span span(const Group& group) const {
    const int64_t line = group.id() / spans;
    const int64_t number = group.id() % spans;
    const int64_t start = line * length;
    return {start, start + number * span_length, start + std::min((number + 1) * span_length, length),
            line * radix * spans + number};
  }

  USMARRAY_INLINE int digit(Bits element) const { return keys(element) >> shift & (radix - 1); }

  /// Where the span's first element with `digit` goes, once the counts have been scanned.
  USMARRAY_INLINE int64_t start(const Span& span, int digit) const {
    const bool is_first = digit == 0 && span.begin == span.line_start;
    return span.line_start + (is_first ? 0 : counts[span.counts + digit * spans - 1]);
  }

  USMARRAY_INLINE int64_t position(const Span& span, int64_t index) const {
    return from_positions ? from_positions[index] : index - span.line_start;
  }
};

template <class Bits>
struct CpuCount : ScalarCpuKernel {
  Pass<Bits> pass;

  /// Several tables, so that a run of equal digits is not one chain of dependent increments.
  using Local = std::uint32_t[4][radix];

  void operator()(const Group& group, Local& tables) const {
    __builtin_memset(tables, 0, sizeof tables);
    const auto span = pass.span(group);
    for (int64_t i = span.begin; i < span.end; ++i) ++tables[i & 3][pass.digit(pass.from[i])];
    for (int d = 0; d < radix; ++d) {
      pass.counts[span.counts + d * pass.spans] = tables[0][d] + tables[1][d] + tables[2][d] + tables[3][d];
    }
  }
};

template <class Bits>
struct CpuMove : ScalarCpuKernel {
  Pass<Bits> pass;

  using Local = int64_t[radix];

  void operator()(const Group& group, Local& next) const {
    const auto span = pass.span(group);
    for (int d = 0; d < radix; ++d) next[d] = pass.start(span, d);
    for (int64_t i = span.begin; i < span.end; ++i) {
      const Bits element = pass.from[i];
      const int64_t place = next[pass.digit(element)]++;
      pass.to[place] = element;
      if (pass.to_positions) pass.to_positions[place] = pass.position(span, i);
    }
  }
};

constexpr int sub_groups = gpu::group_size / gpu::lanes;
constexpr int tile_length = gpu::group_size * gpu::radix_batch;

template <class Bits>
struct GpuCount : GpuKernel {
  Pass<Bits> pass;

  using Local = std::uint32_t[sub_groups][radix];

  void operator()(const Group& group, Local& tables) const {
    using Counter =
        sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                         sycl::access::address_space::local_space>;
    const int rank = group.rank();
    for (auto& table : tables) table[rank] = 0;
    group.barrier();

    const auto span = pass.span(group);
    for (int64_t first = span.begin + rank; first < span.end; first += tile_length) {
      std::array<Bits, gpu::radix_batch> elements;
      const auto exists = [&](int k) { return first + k * gpu::group_size < span.end; };
      unroll<gpu::radix_batch>([&](auto k) USMARRAY_INLINE {
        elements[k] = exists(k) ? pass.from[first + k * gpu::group_size] : 0;
      });
      unroll<gpu::radix_batch>([&](auto k) USMARRAY_INLINE {
        if (exists(k)) ++Counter{tables[rank / gpu::lanes][pass.digit(elements[k])]};
      });
    }
    group.barrier();

    int64_t total = 0;
    for (const auto& table : tables) total += table[rank];
    pass.counts[span.counts + rank * pass.spans] = total;
  }
};

/// Sorts each tile of the span by digit in local memory, so that it leaves in runs that coalesce.
template <class Bits>
struct GpuMove : GpuKernel {
  static constexpr bool uses_sub_groups = true;

  Pass<Bits> pass;

  struct Local {
    Bits elements[tile_length];
    std::uint16_t origins[tile_length];      ///< where in the tile each came from
    std::uint16_t slots[sub_groups][radix];  ///< first counts, then where each sub-group's elements start
    int64_t shifts[radix];                   ///< from a slot in the tile to a place in the output
  };

  /// How many earlier elements of this sub-group have the same digit. `counts` has those of earlier calls.
  USMARRAY_INLINE static int rank_among_equals(const Group& group, int digit, std::uint16_t* counts) {
    std::uint32_t equals = ~0U;
    unroll<digit_bits>([&](auto bit) USMARRAY_INLINE {
      const bool set = digit >> bit & 1;
      equals &= group.ballot(set) ^ (set ? 0 : ~0U);
    });
    const int earlier = sycl::popcount(equals & ((1U << group.rank() % gpu::lanes) - 1));
    const int before = counts[digit];
    sycl::group_barrier(group.sub_group());
    if (earlier == 0) counts[digit] = before + sycl::popcount(equals);
    sycl::group_barrier(group.sub_group());
    return before + earlier;
  }

  void operator()(const Group& group, Local& shared) const {
    const int rank = group.rank();
    std::uint16_t* own_slots = shared.slots[rank / gpu::lanes];
    const auto origin = [&](int k) {
      return (rank / gpu::lanes * gpu::radix_batch + k) * gpu::lanes + rank % gpu::lanes;
    };
    const auto span = pass.span(group);
    int64_t next_place = pass.start(span, rank);

    for (int64_t first = span.begin; first < span.end; first += tile_length) {
      const int count = static_cast<int>(std::min<int64_t>(tile_length, span.end - first));
      std::array<Bits, gpu::radix_batch> elements;
      unroll<gpu::radix_batch>([&](auto k) USMARRAY_INLINE {
        elements[k] = origin(k) < count ? pass.from[first + origin(k)] : 0;
      });
      for (auto& slots : shared.slots) slots[rank] = 0;
      group.barrier();

      // The padding of the last tile takes the largest digit, and so the last slots.
      std::array<int, gpu::radix_batch> tickets;
      unroll<gpu::radix_batch>([&](auto k) USMARRAY_INLINE {
        const int digit = origin(k) < count ? pass.digit(elements[k]) : radix - 1;
        tickets[k] = rank_among_equals(group, digit, own_slots) << digit_bits | digit;
      });
      group.barrier();

      int total = 0;
      for (const auto& slots : shared.slots) total += slots[rank];
      int slot = sycl::exclusive_scan_over_group(group.work_group(), total, sycl::plus<>{});
      shared.shifts[rank] = next_place - slot;
      next_place += total;
      for (auto& slots : shared.slots) slot += std::exchange(slots[rank], slot);
      group.barrier();

      unroll<gpu::radix_batch>([&](auto k) USMARRAY_INLINE {
        const int target = own_slots[tickets[k] & (radix - 1)] + (tickets[k] >> digit_bits);
        shared.elements[target] = elements[k];
        if (pass.to_positions) shared.origins[target] = origin(k);
      });
      group.barrier();

#pragma unroll 4
      for (int i = rank; i < count; i += gpu::group_size) {
        const int64_t place = shared.shifts[pass.digit(shared.elements[i])] + i;
        pass.to[place] = shared.elements[i];
        if (pass.to_positions) pass.to_positions[place] = pass.position(span, first + shared.origins[i]);
      }
    }
  }
};

template <class Bits>
void radix_sort(runtime::Queue& queue, const Sort& sort) {
  constexpr int64_t word = sizeof(int64_t);
  constexpr int passes = 8 * sizeof(Bits) / digit_bits;
  const int per_unit = on_cpu(queue) ? cpu::groups_per_unit : 2 * gpu::groups_per_unit;
  const int64_t wanted_spans = ceil_div(int64_t{queue.hardware().compute_units} * per_unit, sort.lines);
  const int64_t span_length = plan::round_up(std::min<int64_t>(ceil_div(sort.length, wanted_spans), 1 << 30),
                                             on_cpu(queue) ? cpu::group_elements : tile_length);
  const int64_t spans = ceil_div(sort.length, span_length);
  const int64_t groups = sort.lines * spans;

  const int64_t spare = passes > 1 ? sort.lines * sort.length : 0;
  const runtime::Block spare_elements = queue.allocate(spare * int64_t{sizeof(Bits)});
  const runtime::Block spare_positions = queue.allocate(sort.positions ? spare * word : 0);
  const runtime::Block counts = queue.allocate(groups * radix * word);
  const View table{counts.data(), int64};
  const int64_t line_bytes = radix * spans * word;

  Pass<Bits> pass{{sort.input.dtype, sort.descending},
                  0,
                  sort.length,
                  span_length,
                  spans,
                  counts.as<int64_t>(),
                  reinterpret_cast<const Bits*>(sort.input.data),
                  nullptr,
                  nullptr,
                  nullptr};
  for (int left = passes; left > 0; --left, pass.shift += digit_bits) {
    const bool to_result = left % 2 == 1;
    pass.to = to_result ? reinterpret_cast<Bits*>(sort.sorted) : spare_elements.as<Bits>();
    pass.to_positions = to_result || !sort.positions ? sort.positions : spare_positions.as<int64_t>();

    on_cpu(queue) ? launch(queue, groups, CpuCount<Bits>{{}, pass})
                  : launch(queue, groups, GpuCount<Bits>{{}, pass});
    scan(queue, {Reducer::sum,
                 table,
                 table,
                 plan::simplify({{sort.lines, {line_bytes, line_bytes}}}),
                 {radix * spans, {word, word}}});
    on_cpu(queue) ? launch(queue, groups, CpuMove<Bits>{{}, pass})
                  : launch(queue, groups, GpuMove<Bits>{{}, pass});

    pass.from = pass.to;
    pass.from_positions = pass.to_positions;
  }
}

}  // namespace

void sort(runtime::Queue& queue, const Sort& sort) {
  if (sort.length <= plan::max_local_sort) return sort_locally(queue, sort);
  dispatch_bits(sort.input.dtype,
                [&]<class Bits>(std::type_identity<Bits>) { radix_sort<Bits>(queue, sort); });
}

}  // namespace usmarray::kernels
