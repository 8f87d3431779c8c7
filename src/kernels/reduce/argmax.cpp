#include "kernels/reduce/instances.hpp"

namespace usmarray::kernels {

const ReduceKernel& argmax_kernel(DType keys) {
  const ReduceKernel* kernel = nullptr;
  dispatch_key(keys, [&]<DType D>(Tag<D>) { kernel = &reduce_kernel<reducers::ArgMax<Type<D>>>(); });
  return *kernel;
}

}  // namespace usmarray::kernels
