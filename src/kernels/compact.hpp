// Stream compaction: keeping the elements where a mask is true.
#pragma once

#include <optional>

#include "kernels/view.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// A contiguous mask whose true elements have been counted, chunk by chunk.
class Compaction {
 public:
  /// Waits for the count. `size` is at least 1.
  Compaction(runtime::Queue& queue, View mask, std::int64_t size);

  std::int64_t count() const { return count_; }

  /// Writes to contiguous `output` the chosen elements of contiguous `input`, or without one their int64
  /// indices.
  void write(View output, std::optional<View> input) const;

 private:
  runtime::Queue& queue_;
  View mask_;
  std::int64_t size_;
  std::int64_t chunk_length_;
  runtime::Block ends_;  ///< for each chunk, the count up to its end
  std::int64_t count_ = 0;
};

}  // namespace usmarray::kernels
