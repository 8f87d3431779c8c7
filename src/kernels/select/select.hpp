// Selection: the element of a given rank in sorted order, without sorting, and the partition around it.
#pragma once

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// The elements that share their counts.
inline constexpr std::int64_t selection_chunk = 4096;

/// The input is `lines` contiguous lines of `length` elements, and is ordered as by `sort`. A search is for
/// one rank in one line.
struct Selection {
  View input;  ///< not complex
  std::int64_t lines;
  std::int64_t length;
  bool descending;
  std::int64_t sample_size;  ///< may be 0
  const std::byte* samples;  ///< so many elements of each line, in order; they only guide the searches
  std::int64_t ranks_per_line;
  const std::int64_t* ranks;  ///< for each search
  std::byte* values;     ///< gets an element for each search; a zero or a NaN need not have the same bits
  std::int64_t* counts;  ///< for each search and chunk, gets how many elements come before the value, and how
                         ///< many equal it
};

void select(runtime::Queue& queue, const Selection& selection);

/// For one search in each line, whose `counts` have become running totals. Writes the elements before the
/// value, those equal to it and the others, each in their order, but only the first `limit` of a line. They
/// are written as they are, or as int64 positions.
void partition(runtime::Queue& queue, const Selection& selection, std::int64_t limit, bool as_positions,
               std::byte* results);

}  // namespace usmarray::kernels
