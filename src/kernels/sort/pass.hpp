// One pass of the radix sort, as its CPU and GPU kernels see it.
#pragma once

#include "kernels/indexer.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

template <class Bits>
struct Pass {
  /// Elements, and where each was in its line. The input has no positions, nor has anything if none are
  /// wanted.
  struct Arrays {
    Bits* elements;
    int64_t* positions;
  };

  /// The part of a line that one group takes.
  struct Span {
    int64_t line;
    int64_t index;  ///< among the line's spans
    int64_t line_start;
    int64_t begin;
    int64_t end;
  };

  static constexpr int digits = 8 * sizeof(Bits) / digit_bits;

  Keys<Bits> keys;
  int64_t length;
  Arrays input;
  Arrays result;
  Arrays spare;
  bool has_short_positions;  ///< of 32 bits, until the last pass widens them
  int number = 0;
  int64_t span_length = 0;
  plan::Divider spans{};  ///< in a line
  /// A bit for each pass whose digit differs within some line; the first count finds out. The other passes
  /// would move nothing, so their kernels return at once, and the host need not wait to know.
  std::uint32_t* needed = nullptr;

  /// A sort in place has to start by writing to the spare arrays, so it takes an even number of passes.
  USMARRAY_INLINE std::uint32_t passes() const {
    const std::uint32_t least = std::max(*needed, 1U);
    return input.elements == result.elements && sycl::popcount(least) % 2 == 1 ? least | (least + 1) : least;
  }
  USMARRAY_INLINE bool is_needed() const { return passes() >> number & 1; }
  USMARRAY_INLINE bool is_last() const { return passes() >> number == 1; }
  USMARRAY_INLINE bool ends_in_result() const { return sycl::popcount(passes() >> number) % 2 == 1; }
  /// By value: a choice between members would copy all of a GPU kernel's arguments to its stack.
  USMARRAY_INLINE static Arrays either(bool first, Arrays a, Arrays b) {
    return {first ? a.elements : b.elements, first ? a.positions : b.positions};
  }
  USMARRAY_INLINE Arrays target() const { return either(ends_in_result(), result, spare); }
  USMARRAY_INLINE Arrays source() const {
    const bool is_first = number == 0 || passes() % (1U << number) == 0;
    return either(is_first, input, either(ends_in_result(), spare, result));
  }

  /// Records that keys of a line differ in these bits.
  USMARRAY_INLINE void note(Bits differences) const {
    std::uint32_t differing = 0;
    unroll<digits>([&](int i) USMARRAY_INLINE { differing |= (digit_of(differences, i) != 0) << i; });
    const Atomic<std::uint32_t> all{*needed};
    if (differing & ~all.load()) all |= differing;
  }

  USMARRAY_INLINE static int digit_of(Bits key, int which) { return key >> which * digit_bits & (radix - 1); }
  USMARRAY_INLINE int digit(Bits element) const { return digit_of(keys(element), number); }

  /// Cuts each line into spans of so many elements, and returns their number.
  int64_t cut(int64_t elements) {
    span_length = elements;
    spans = plan::Divider::by(ceil_div(length, elements));
    return spans.divisor;
  }

  USMARRAY_INLINE Span span(int64_t group) const {
    const auto [line, index] = divide(group, spans);
    const int64_t start = line * length;
    return {line, index, start, start + index * span_length,
            start + std::min((index + 1) * span_length, length)};
  }
};

}  // namespace usmarray::kernels
