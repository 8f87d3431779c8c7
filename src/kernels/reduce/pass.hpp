// What the CPU's and the GPU's reduction kernels share.
#pragma once

#include "kernels/functors/reducers.hpp"
#include "kernels/indexer.hpp"
#include "kernels/reduce/reduce.hpp"

namespace usmarray::kernels {

/// Where a pass writes: results, or if it has several slices, the state of each.
struct Destination {
  View view;
  int64_t slice_stride;  ///< 0 for results
  reducers::Epilogue epilogue;

  template <class R>
  USMARRAY_INLINE void put(int64_t offset, int64_t slice, typename R::State state) const {
    if (slice_stride == 0) {
      store_result(view, offset, R::finish(state, epilogue));
    } else {
      at<typename R::State>(view.data + offset + slice * slice_stride) = state;
    }
  }
};

/// Combines `state(First)` to `state(First + Count - 1)` pairwise.
template <class R, int Count, int First = 0, class F>
USMARRAY_INLINE inline typename R::State combine_pairwise(F state) {
  if constexpr (Count == 1) {
    return state(First);
  } else {
    return R::combine(combine_pairwise<R, Count / 2, First>(state),
                      combine_pairwise<R, Count / 2, First + Count / 2>(state));
  }
}

/// The state of `value(0)` to `value(Count - 1)`, whose `position`s rise.
template <class R, int Count, class F, class P>
USMARRAY_INLINE inline typename R::State reduce_batch(F value, P position) {
  if constexpr (reducers::Search<R> && sizeof(typename R::Value) <= 2) {
    // A narrow key and its place share an integer, so one maximum finds both.
    const unsigned best = combine_pairwise<reducers::Max<unsigned>, Count>(
        [&](int k) USMARRAY_INLINE { return unsigned{value(k)} * Count + (Count - 1 - k); });
    return R::lift(best / Count, position(Count - 1 - best % Count));
  } else if constexpr (reducers::Search<R>) {
    // The value first and then its place, which needs no positions to settle a tie.
    const auto best = combine_pairwise<typename R::OfValues, Count>(value);
    int index = Count - 1;
    unroll<Count - 1>(
        [&](int k) USMARRAY_INLINE { index = R::beats(best, value(Count - 2 - k)) ? index : Count - 2 - k; });
    return R::lift(best, position(index));
  } else if constexpr (std::same_as<R, reducers::Variance<typename R::Value>>) {
    return R::template of_batch<Count>(value);
  } else if constexpr (requires { R::counts; }) {
    return combine_pairwise<reducers::Sum<unsigned>, Count>(
        [&](int k) USMARRAY_INLINE { return R::lift(value(k), 0); });
  } else {
    return combine_pairwise<R, Count>([&](int k) USMARRAY_INLINE { return R::lift(value(k), position(k)); });
  }
}

}  // namespace usmarray::kernels
