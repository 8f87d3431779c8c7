// Packing the chosen elements of a vector together, on a CPU.
#pragma once

#include "kernels/cpu_tiles.hpp"

namespace usmarray::kernels {

/// A bit for each lane in which a comparison of vectors holds.
template <int Lanes>
USMARRAY_INLINE inline unsigned bits_of(auto comparison) {
  return __builtin_bit_cast(core::Unsigned<Lanes / 8>,
                            __builtin_convertvector(comparison < 0, Vector<bool, Lanes>));
}

/// Appends elements to the memory from `next` to `end`, and drops those that do not fit. It stores whole
/// vectors, so all up to `end` must be its own.
template <class T>
struct Compressor {
  static constexpr int width = 8;

  T* next;
  T* end;

  /// Takes those of `width` elements whose bit is set. While there is room for `width` more, all are read.
  USMARRAY_INLINE void append(const T* elements, unsigned chosen) {
    if (end - next >= width) [[likely]] {
      unroll<width / lanes>([&](int step) USMARRAY_INLINE {
        const unsigned own = chosen >> step * lanes & ((1U << lanes) - 1);
        if constexpr (lanes == 1) {
          *next = elements[step];
        } else {
          permute(elements + step * lanes, own);
        }
        next += sycl::popcount(own);
      });
      return;
    }
#pragma nounroll
    for (; next < end && chosen != 0; chosen &= chosen - 1) *next++ = elements[sycl::ctz(chosen)];
  }

  /// The same for the numbers from `first` on.
  USMARRAY_INLINE void append_numbers(T first, unsigned chosen) {
    if (end - next >= width) [[likely]] {
      const auto order = patches::load_vector<std::uint8_t, width>(orders<width, width>[chosen].data());
      patches::store_vector(reinterpret_cast<std::byte*>(next),
                            __builtin_convertvector(order, Vector<T, width>) + first);
      next += sycl::popcount(chosen);
      return;
    }
#pragma nounroll
    for (; next < end && chosen != 0; chosen &= chosen - 1) *next++ = first + sycl::ctz(chosen);
  }

 private:
  /// AVX2 permutes 16 bytes or eight 32-bit words. Elements of other sizes are quicker one by one.
  using Word = std::conditional_t<sizeof(T) == 2, std::uint8_t, std::uint32_t>;
  static constexpr int words = sizeof(T) == 2 ? 16 : 8;
  static constexpr int lanes = sizeof(T) == 1 || sizeof(T) > 8 ? 1 : words * sizeof(Word) / sizeof(T);

  /// For each choice of lanes, their words.
  template <int Lanes, int Words>
  static constexpr auto orders = [] {
    std::array<std::array<std::byte, Words>, 1 << Lanes> table{};
    for (int chosen = 0; chosen < 1 << Lanes; ++chosen) {
      for (int word = 0, count = 0; word < Words; ++word) {
        if (chosen >> word * Lanes / Words & 1) table[chosen][count++] = static_cast<std::byte>(word);
      }
    }
    return table;
  }();

  USMARRAY_INLINE void permute(const T* elements, unsigned chosen) const {
    const auto given = patches::load_vector<Word, words>(reinterpret_cast<const std::byte*>(elements));
    const auto order = patches::load_vector<std::uint8_t, words>(orders<lanes, words>[chosen].data());
    patches::store_vector(
        reinterpret_cast<std::byte*>(next),
        __builtin_shufflevector(given, __builtin_convertvector(order, Vector<Word, words>)));
  }
};

}  // namespace usmarray::kernels
