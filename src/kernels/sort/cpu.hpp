// The radix sort for CPUs. A pass counts the digits of every span, scans the counts, and moves each element
// to its place. A block's digits come from vector instructions, so the scalar loops only count and move.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/scan/scan.hpp"
#include "kernels/sort/pass.hpp"

namespace usmarray::kernels {

/// Returns the bits in which some key differs from `reference`.
template <class Bits>
[[gnu::noinline]] Bits find_digits(std::uint8_t* digits, const Bits* elements, int count,
                                   const Keys<Bits> keys, int number, Bits reference) {
  constexpr int width = 16;
  Vector<Bits, width> differences = 0;
  int i = 0;
  for (; i + width <= count; i += width) {
    const auto key =
        keys(patches::load_vector<Bits, width>(reinterpret_cast<const std::byte*>(elements + i)));
    differences |= key ^ reference;
    patches::store_vector(
        reinterpret_cast<std::byte*>(digits + i),
        __builtin_convertvector(key >> Bits(number * digit_bits), Vector<std::uint8_t, width>));
  }
  Bits all = 0;
  unroll<width>([&](int k) USMARRAY_INLINE { all |= differences[k]; });
  for (; i < count; ++i) {
    all |= keys(elements[i]) ^ reference;
    digits[i] = Pass<Bits>::digit_of(keys(elements[i]), number);
  }
  return all;
}

template <class Bits>
struct CpuCount : ScalarCpuKernel {
  Pass<Bits> pass;
  int64_t* counts;  ///< by line, span and digit

  struct Local {
    std::uint8_t digits[cpu::digit_block];
    /// Several tables of counts, so that a run of equal digits is not one chain of dependent increments.
    std::uint32_t tables[4][radix];
  };

  void operator()(const WorkItem& item, Local& local) const {
    if (pass.number > 0 && !pass.is_needed()) return;
    auto& [digits, tables] = local;
    __builtin_memset(tables, 0, sizeof tables);
    const auto span = pass.span(item.group_id());
    const Bits* from = pass.source().elements;
    const Bits reference = pass.keys(from[span.line_start]);
    Bits differences = 0;
    for (int64_t first = span.begin; first < span.end; first += cpu::digit_block) {
      const int count = static_cast<int>(std::min<int64_t>(cpu::digit_block, span.end - first));
      differences |= find_digits(digits, from + first, count, pass.keys, pass.number, reference);
      int64_t i = 0;
      for (; i + 4 <= count; i += 4) unroll<4>([&](int k) USMARRAY_INLINE { ++tables[k][digits[i + k]]; });
      for (; i < count; ++i) ++tables[0][digits[i]];
    }
    for (int d = 0; d < radix; ++d)
      counts[item.group_id() * radix + d] = tables[0][d] + tables[1][d] + tables[2][d] + tables[3][d];
    if (pass.number == 0) pass.note(differences);
  }
};

template <class Bits, bool WithPositions>
struct CpuMove : ScalarCpuKernel {
  Pass<Bits> pass;
  const int64_t* counts;           ///< by line, span and digit, with those of the line's earlier spans
  Pass<Bits>::Arrays destination;  ///< of the last pass; it may have no elements

  struct Local {
    std::uint8_t digits[cpu::digit_block];
    int64_t next[radix];
  };

  /// The hardware prefetcher cannot follow 256 output streams. A prefetch costs a call, so there is one for
  /// each digit and block, for the memory just past where an average digit would end.
  template <class T>
  USMARRAY_INLINE static void look_ahead(T* array, const int64_t (&next)[radix]) {
    constexpr int share = cpu::digit_block / radix;
    for (const int64_t place : next) prefetch(array + place + 3 * share, share);
  }

  /// Reads positions as From, and writes them as To.
  template <class From, class To>
  USMARRAY_INLINE void move(Pass<Bits>::Span span, Pass<Bits>::Arrays to, Local& local) const {
    auto& [digits, next] = local;
    const auto from = pass.source();
    const auto* read = reinterpret_cast<const From*>(from.positions);
    auto* written = reinterpret_cast<To*>(to.positions);
    const bool moves_elements = !WithPositions || to.elements;
    for (int64_t first = span.begin; first < span.end; first += cpu::digit_block) {
      const int count = static_cast<int>(std::min<int64_t>(cpu::digit_block, span.end - first));
      find_digits(digits, from.elements + first, count, pass.keys, pass.number, Bits{0});
      if (moves_elements) look_ahead(to.elements, next);
      if constexpr (WithPositions) look_ahead(written, next);
#pragma unroll 4
      for (int64_t i = 0; i < count; ++i) {
        const int64_t place = next[digits[i]]++;
        if (moves_elements) to.elements[place] = from.elements[first + i];
        if constexpr (WithPositions) written[place] = read ? read[first + i] : first + i - span.line_start;
      }
    }
  }

  void operator()(const WorkItem& item, Local& local) const {
    if (!pass.is_needed()) return;
    const auto span = pass.span(item.group_id());
    int64_t start = span.line_start;
    const int64_t* totals = counts + ((span.line + 1) * pass.spans.divisor - 1) * radix;
    for (int d = 0; d < radix; start += totals[d++])
      local.next[d] = start + (span.index > 0 ? counts[(item.group_id() - 1) * radix + d] : 0);
    const auto to = pass.either(pass.is_last(), destination, pass.target());
    if (!WithPositions || !pass.has_short_positions) return move<int64_t, int64_t>(span, to, local);
    pass.is_last() ? move<std::uint32_t, int64_t>(span, to, local)
                   : move<std::uint32_t, std::uint32_t>(span, to, local);
  }
};

template <class Bits, bool WithPositions>
void radix_sort_on_cpu(runtime::Queue& queue, Pass<Bits> pass, int64_t lines,
                       typename Pass<Bits>::Arrays destination) {
  constexpr int64_t word = sizeof(int64_t);
  const int64_t wanted_spans =
      ceil_div(int64_t{queue.hardware().compute_units} * cpu::groups_per_unit, lines);
  const int64_t spans = pass.cut(
      plan::round_up(std::min<int64_t>(ceil_div(pass.length, wanted_spans), 1 << 30), cpu::group_elements));
  const int64_t line_bytes = radix * spans * word;
  const runtime::Block counts = queue.allocate(lines * line_bytes);
  const View table{counts.data(), int64};
  const plan::Loop digits = plan::simplify({{radix, {word, word}}, {lines, {line_bytes, line_bytes}}});
  const runtime::Block needed = queue.allocate(sizeof *pass.needed);
  pass.needed = needed.as<std::uint32_t>();
  queue.fill(pass.needed, 0, sizeof *pass.needed);
  for (; pass.number < pass.digits; ++pass.number) {
    launch(queue, lines * spans, CpuCount<Bits>{{}, pass, counts.as<int64_t>()});
    if (spans > 1) scan(queue, {Reducer::sum, table, table, digits, {spans, {radix * word, radix * word}}});
    launch(queue, lines * spans, CpuMove<Bits, WithPositions>{{}, pass, counts.as<int64_t>(), destination});
  }
}

}  // namespace usmarray::kernels
