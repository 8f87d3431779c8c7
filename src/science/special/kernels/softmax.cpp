// A group takes a row three times: for its peak, its sum and its results. The cache serves the last two.
#include <bit>

#include "../../launch.hpp"
#include "../kernels.hpp"

namespace usmarray::special::kernels {
namespace {

using namespace science;

template <class T>
struct Softmax {
  T* results;
  const T* elements;
  int64_t rows;
  int64_t length;
  int64_t rows_per_group;
  bool takes_logarithm;

  /// Calls `f(index, value)` for this work-item's part of a row.
  USMARRAY_INLINE void for_each(sycl::nd_item<1> item, const T* row, auto f) const {
    constexpr int batch = compiles_for_cpu ? 1 : 4;
    const auto lane = static_cast<int64_t>(item.get_local_id(0));
    const auto width = compiles_for_cpu ? lanes : static_cast<int64_t>(item.get_local_range(0));
    int64_t first = 0;
    for (; first + batch * width <= length; first += batch * width) {
      std::array<T, batch> values;
      unroll<batch>([&](auto k) USMARRAY_INLINE { values[k] = row[first + k * width + lane]; });
      unroll<batch>([&](auto k) USMARRAY_INLINE { f(first + k * width + lane, values[k]); });
    }
    for (; first < length; first += width) {
      if (first + lane < length) f(first + lane, row[first + lane]);
    }
  }

  USMARRAY_INLINE static T combine(sycl::nd_item<1> item, T value, auto operation) {
    if constexpr (compiles_for_cpu) {
      return sycl::reduce_over_group(item.get_sub_group(), value, operation);
    } else {
      return sycl::reduce_over_group(item.get_group(), value, operation);
    }
  }

#if USMARRAY_FOR_CPU
  [[USMARRAY_VECTOR_GROUP]]
#endif
  USMARRAY_INLINE void operator()(sycl::nd_item<1> item) const {
    const auto begin = static_cast<int64_t>(item.get_group(0)) * rows_per_group;
    for (int64_t row = begin; row < std::min(begin + rows_per_group, rows); ++row) {
      const T* from = elements + row * length;
      T* to = results + row * length;
      T peak = -std::numeric_limits<T>::infinity();
      for_each(item, from, [&](int64_t, T x) USMARRAY_INLINE { peak = x > peak ? x : peak; });
      peak = combine(item, peak, sycl::maximum<>{});
      if (takes_logarithm && sycl::isinf(peak)) peak = 0;

      // A CPU takes longer for an exponential than for a store.
      const bool keeps_powers = compiles_for_cpu && !takes_logarithm;
      T sum = 0;
      for_each(item, from, [&](int64_t i, T x) USMARRAY_INLINE {
        const T power = sycl::exp(x - peak);
        sum += power;
        if (keeps_powers) to[i] = power;
      });
      sum = combine(item, sum, sycl::plus<>{});

      if (takes_logarithm) {
        const T logarithm = sycl::log(sum);
        for_each(item, from, [&](int64_t i, T x) USMARRAY_INLINE { to[i] = (x - peak) - logarithm; });
      } else {
        const T scale = 1 / sum;
        for_each(item, compiles_for_cpu ? to : from, [&](int64_t i, T x) USMARRAY_INLINE {
          to[i] = (compiles_for_cpu ? x : sycl::exp(x - peak)) * scale;
        });
      }
    }
  }
};

}  // namespace

void softmax(const Operation& op, const Array& result, const Array& x, bool takes_logarithm) {
  constexpr int64_t cpu_group_elements = 1 << 14;
  const int64_t length = x.shape().back();
  const int64_t rows = x.size() / length;
  const int64_t per_group = on_cpu(op) ? std::max<int64_t>(cpu_group_elements / length, 1) : 1;
  const auto filled = static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(length / 8)));
  dispatch<float, double>(op, x.dtype(), [&]<class T> {
    const Softmax<T> kernel{data_of<T>(result), data_of<T>(x), rows, length, per_group, takes_logarithm};
    launch(op, {result, x}, (rows + per_group - 1) / per_group,
           on_cpu(op) ? lanes : std::clamp(filled, 32, gpu_group_size), x.size(),
           [&](sycl::handler&) { return kernel; });
  });
}

}  // namespace usmarray::special::kernels
