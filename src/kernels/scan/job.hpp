// What the CPU's and the GPU's scans share.
#pragma once

#include "kernels/functors/reducers.hpp"
#include "kernels/indexer.hpp"
#include "kernels/scan/scan.hpp"

namespace usmarray::kernels::scans {

using plan::reduction::input;
using plan::reduction::output;

/// The operand that follows the table of the chunks' totals.
inline constexpr int totals = 3;

/// A kernel runs twice over a line of several chunks: to total each, and, once those totals have been
/// scanned in turn, to write the results. Both runs associate alike, so a chunk starts where the last ended.
template <class R>
struct ScanJob {
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr bool may_skip_nans =
      core::Number<Value> && !std::integral<Value> && !reducers::ComparesKeys<R>;

  View from;
  View to;
  std::uint64_t flips;  ///< for reducers::key
  plan::Axis axis;
  int64_t chunk_length;
  int64_t chunks;
  std::byte* table = nullptr;
  int64_t table_stride = 0;  ///< from chunk to chunk
  bool only_totals = false;
  int block = 1;  ///< elements that a CPU combines before they join a running total
  bool skips_nans = false;
  std::int8_t neutral = 0;  ///< what a NaN counts as if it is skipped

  USMARRAY_INLINE Value without_nan(Value value) const {
    return is_nan(value) ? convert<Value>(neutral) : value;
  }

  USMARRAY_INLINE State lift(Value value) const { return R::lift(reducers::key<R>(value, flips), 0); }

  /// States that are values need no epilogue, and neither do the totals of chunks.
  USMARRAY_INLINE auto finish(State state) const {
    if constexpr (std::same_as<State, Value>) {
      return reducers::key<R>(state, flips);
    } else {
      return R::finish(state, {});
    }
  }

  USMARRAY_INLINE State& total(int64_t line_offset, int64_t chunk) const {
    return at<State>(table + line_offset + chunk * table_stride);
  }

  USMARRAY_INLINE void put(int64_t offset, State state, DType dtype) const {
    store_result({to.data, dtype}, offset, finish(state));
  }
};

}  // namespace usmarray::kernels::scans
