// Stable sorting, and searching in sorted order. NaNs come last, and -0 equals +0.
#pragma once

#include <cstdint>

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// All arrays are `lines` contiguous lines of `length` elements.
struct Sort {
  View input;  ///< not complex
  std::int64_t lines;
  std::int64_t length;
  bool descending;
  std::byte* sorted = nullptr;        ///< either may stay null
  std::int64_t* positions = nullptr;  ///< where each sorted element was in its line
};

void sort(runtime::Queue& queue, const Sort& sort);

/// Whether `sort.sorted`, which need not be set yet, may be the input itself.
bool can_sort_in_place(const runtime::Queue& queue, const Sort& sort);

/// All arrays are contiguous, and `sorted` and `needles` have the same dtype.
struct Search {
  View sorted;
  std::int64_t length;  ///< not 0
  View needles;
  std::int64_t count;
  bool right;   ///< whether a needle goes after its equals
  View result;  ///< int64 for its place, or bool for whether it equals the element at its left place
};

void search_sorted(runtime::Queue& queue, const Search& search);

}  // namespace usmarray::kernels
