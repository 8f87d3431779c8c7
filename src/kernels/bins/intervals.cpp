#include "kernels/bins/bins.hpp"
#include "kernels/for_each.hpp"
#include "kernels/functors/complex.hpp"

namespace usmarray::kernels {
namespace {

template <class T>
struct Knots {
  const T* knots;
  int64_t last;

  /// The last knot that is not above `x`, which lies between the first and the last. Evenly spaced knots need
  /// no search.
  USMARRAY_INLINE int64_t below(T x) const {
    const T scaled = (x - knots[0]) / (knots[last] - knots[0]) * static_cast<T>(last);
    const int64_t guess =
        scaled >= 0 && scaled < static_cast<T>(last) ? std::min(static_cast<int64_t>(scaled), last - 1) : 0;
    if (last > 0 && knots[guess] <= x && x < knots[guess + 1]) return guess;
    int64_t low = 0;
    for (int64_t left = last + 1; left > 1; left -= left / 2)
      low += (knots[low + left / 2] <= x) * (left / 2);  // a branch would be mispredicted
    return low;
  }

  USMARRAY_INLINE bool spans(T x) const { return x >= knots[0] && x <= knots[last]; }
};

template <class T>
struct FindInterval {
  const T* values;
  Knots<T> knots;
  std::int32_t* intervals;

  USMARRAY_INLINE void operator()(int64_t i) const {
    const T x = values[i];
    intervals[i] = knots.spans(x) ? static_cast<std::int32_t>(std::min(knots.below(x), knots.last - 1)) : -1;
  }
};

template <class T>
struct Interpolate {
  const T* values;
  Knots<T> knots;
  const T* heights;
  const T* ends;
  T* results;

  /// As NumPy does it, also beside infinite heights.
  USMARRAY_INLINE T inside(T x) const {
    const int64_t j = knots.below(x);
    const T* at = knots.knots + j;
    if (j == knots.last || x == at[0]) return heights[j];
    const T slope = (heights[j + 1] - heights[j]) / (at[1] - at[0]);
    const T from_left = slope * (x - at[0]) + heights[j];
    if (!is_nan(from_left)) return from_left;
    const T from_right = slope * (x - at[1]) + heights[j + 1];
    return is_nan(from_right) && heights[j] == heights[j + 1] ? heights[j] : from_right;
  }

  USMARRAY_INLINE void operator()(int64_t i) const {
    const T x = values[i];
    results[i] = knots.spans(x) ? inside(x) : is_nan(x) ? x : ends[x > knots.knots[0]];
  }
};

template <class T>
const T* as(const std::byte* data) {
  return reinterpret_cast<const T*>(data);
}

}  // namespace

void find_intervals(runtime::Queue& queue, const Lookups& job) {
  dispatch<float32, float64>(job.values.dtype, [&]<DType D>(Tag<D>) {
    using T = Type<D>;
    for_each(queue, job.size,
             FindInterval<T>{as<T>(job.values.data),
                             {as<T>(job.knots.data), job.knot_count - 1},
                             reinterpret_cast<std::int32_t*>(job.results)});
  });
}

void interpolate(runtime::Queue& queue, const Lookups& job, const std::byte* heights, const std::byte* ends) {
  dispatch<float32, float64>(job.values.dtype, [&]<DType D>(Tag<D>) {
    using T = Type<D>;
    for_each(queue, job.size,
             Interpolate<T>{as<T>(job.values.data),
                            {as<T>(job.knots.data), job.knot_count - 1},
                            as<T>(heights),
                            as<T>(ends),
                            reinterpret_cast<T*>(job.results)});
  });
}

}  // namespace usmarray::kernels
