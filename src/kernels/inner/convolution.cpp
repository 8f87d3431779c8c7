#include "kernels/inner/convolution.hpp"
#include "kernels/for_each.hpp"
#include "kernels/functors/complex.hpp"

namespace usmarray::kernels {
namespace {

template <class T>
struct SumEnds {
  Correlation job;
  bool only_nans;

  USMARRAY_INLINE void operator()(int64_t i) const {
    const int64_t place = i < job.before ? i : i + job.length - job.tap_count + 1;
    T& result = reinterpret_cast<T*>(job.result.data)[place];
    if (only_nans && !is_nan(result)) return;
    const int64_t shift = place - job.before;
    T total{};
    for (int64_t j = std::max<int64_t>(-shift, 0); j < std::min(job.tap_count, job.length - shift); ++j)
      total =
          total + reinterpret_cast<const T*>(job.signal)[shift + j] * reinterpret_cast<const T*>(job.taps)[j];
    result = total;
  }
};

}  // namespace

void sum_ends(runtime::Queue& queue, const Correlation& job, bool only_nans) {
  dispatch<float32, float64, complex64, complex128>(job.result.dtype, [&]<DType D>(Tag<D>) {
    for_each_scalar(queue, job.before + job.after, SumEnds<Type<D>>{job, only_nans});
  });
}

}  // namespace usmarray::kernels
