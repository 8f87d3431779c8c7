// The radix sort's kernels for CPUs. They compute a block's digits with vector instructions, so that the
// scalar loops have only to count and to move.
#pragma once

#include "kernels/cpu_tiles.hpp"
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

  struct Local {
    std::uint8_t digits[cpu::digit_block];
    /// Several tables of counts, so that a run of equal digits is not one chain of dependent increments.
    std::uint32_t tables[4][radix];
  };

  void operator()(const WorkItem& item, Local& local) const {
    if (pass.number > 0 && !pass.is_needed()) return;
    auto& [digits, tables] = local;
    __builtin_memset(tables, 0, sizeof tables);
    const auto span = pass.span(item);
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
      span.counts[d] = tables[0][d] + tables[1][d] + tables[2][d] + tables[3][d];
    if (pass.number == 0) pass.note(differences);
  }
};

template <class Bits, bool WithPositions>
struct CpuMove : ScalarCpuKernel {
  Pass<Bits> pass;

  struct Local {
    std::uint8_t digits[cpu::digit_block];
    int64_t next[radix];
  };

  /// The hardware prefetcher cannot follow 256 output streams. A prefetch costs a call, so there is one for
  /// each digit and block, for the memory just past where an average digit would end.
  template <class T>
  USMARRAY_INLINE static void look_ahead(T* array, const int64_t (&next)[radix]) {
    using enum sycl::access::address_space;
    constexpr int share = cpu::digit_block / radix;
    for (const int64_t place : next)
      sycl::address_space_cast<global_space, sycl::access::decorated::no>(array + place + 3 * share)
          .prefetch(share);
  }

  void operator()(const WorkItem& item, Local& local) const {
    if (!pass.is_needed()) return;
    auto& [digits, next] = local;
    const auto span = pass.span(item);
    const auto from = pass.source();
    const auto to = pass.target();
    int64_t start = span.line_start;
    for (int d = 0; d < radix; start += span.totals[d++]) next[d] = start + span.earlier(d);
    for (int64_t first = span.begin; first < span.end; first += cpu::digit_block) {
      const int count = static_cast<int>(std::min<int64_t>(cpu::digit_block, span.end - first));
      find_digits(digits, from.elements + first, count, pass.keys, pass.number, Bits{0});
      look_ahead(to.elements, next);
      if constexpr (WithPositions) look_ahead(to.positions, next);
#pragma unroll 4
      for (int64_t i = 0; i < count; ++i) {
        const int64_t place = next[digits[i]]++;
        to.elements[place] = from.elements[first + i];
        if constexpr (WithPositions)
          to.positions[place] = from.positions ? from.positions[first + i] : first + i - span.line_start;
      }
    }
  }
};

}  // namespace usmarray::kernels
