#include "kernels/reduce/instances.hpp"

namespace usmarray::kernels {
namespace {

template <Reducer Plain, class T>
const ReduceKernel& plain_continuation() {
  return find_kernel(Plain, dtype_for<T>).continuation();
}

/// Its states are those of the `Plain` reducer R, whose later passes need not be compiled again here.
template <Reducer Plain, class R>
const ReduceKernel& skipping() {
  return continued_by<reducers::SkipNans<R>, plain_continuation<Plain, typename R::Value>>();
}

template <class T>
const ReduceKernel& kernel_for(Reducer reducer) {
  using namespace reducers;
  switch (reducer) {
    case Reducer::sum: return skipping<Reducer::sum, Sum<T>>();
    case Reducer::prod: return skipping<Reducer::prod, Product<T>>();
    case Reducer::mean: return reduce_kernel<SkipNans<Mean<T>>>();
    case Reducer::variance:
    case Reducer::deviation: return skipping<Reducer::variance, Variance<T>>();
    case Reducer::min:
    case Reducer::max: return reduce_kernel<Max<T, true>>();
    case Reducer::argmin:
    case Reducer::argmax: return reduce_kernel<ArgMax<T, true>>();
    default: throw std::logic_error{"usmarray: this reducer does not skip NaNs"};
  }
}

}  // namespace

const ReduceKernel& nan_skipping_kernel(Reducer reducer, DType dtype) {
  const ReduceKernel* kernel = nullptr;
  dispatch_floating(dtype, [&]<DType D>(Tag<D>) { kernel = &kernel_for<Type<D>>(reducer); });
  return *kernel;
}

}  // namespace usmarray::kernels
