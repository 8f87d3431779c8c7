#include "kernels/reduce/instances.hpp"

namespace usmarray::kernels {

const ReduceKernel& arg_extreme_kernel(DType dtype, bool largest) {
  return ordering_kernel<reducers::ArgExtreme>(dtype, largest);
}

}  // namespace usmarray::kernels
